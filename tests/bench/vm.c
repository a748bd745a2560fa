// Usage: bench-vm tick|save|restore|hash|rollback SCRIPT [EMITTERS]
// Prints live bullets, microseconds of CPU for one round of the work, and the VM's bytes.
#include "bs_inspect.h"
#include "tests/bench/measure.h"

#include <string.h>

enum { WARM_TICKS = 400, ROLLBACK_TICKS = 8 };

static uint8_t snapshot[STATE_ROOM_BYTES], later_snapshot[STATE_ROOM_BYTES];
static size_t snapshot_size;
static volatile uint64_t sink;

// As a host does, this reads the views after each tick.
static void tick(bs_vm *vm) {
    bs_tick(vm);
    sink = bs_bullets(vm).count + bs_lasers(vm).count + bs_events(vm).count;
    bs_clear_events(vm);
}

static void save(bs_vm *vm) {
    snapshot_size = bs_write_snapshot(vm, snapshot, sizeof snapshot);
}

static void restore(bs_vm *vm) {
    if (bs_restore(vm, snapshot, snapshot_size) != BS_OK) give_up(bs_errors(vm, NULL)->text);
}

static void hash(bs_vm *vm) {
    sink = bs_state_hash(vm);
}

// Goes back from the newest tick, and lands one tick further on each time.
static void roll_back(bs_vm *vm) {
    restore(vm);
    tick(vm);
    save(vm);
    for (int i = 1; i < ROLLBACK_TICKS; i++) {
        tick(vm);
        bs_write_snapshot(vm, later_snapshot, sizeof later_snapshot);
    }
}

static const struct work {
    const char *name;
    void (*run)(bs_vm *vm);
    long rounds;
} WORKS[] = {{"tick", tick, 3000},
             {"save", save, 1000},
             {"restore", restore, 1000},
             {"hash", hash, 1000},
             {"rollback", roll_back, 375}};

static const struct work *find_work(const char *name) {
    for (size_t i = 0; i < sizeof WORKS / sizeof *WORKS; i++)
        if (strcmp(WORKS[i].name, name) == 0) return &WORKS[i];
    give_up("there is no such work");
}

int main(int argc, char **argv) {
    if (argc < 3) give_up("expected a work and a script");
    const struct work *work = find_work(argv[1]);
    long emitters = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    char *script = read_text(argv[2]);

    bs_vm *vm = bs_vm_new(1, NULL);
    bs_set_bounds(vm, -32, -32, 416, 480);
    if (bs_load(vm, script, BS_NUL_TERMINATED) != BS_OK) give_up(bs_errors(vm, NULL)->text);
    for (long i = 0; i < emitters; i++)
        bs_spawn(vm, "main", BS_NUL_TERMINATED, 192, 224, NULL, 0, NULL, 0, NULL);
    for (int i = 0; i < WARM_TICKS; i++) tick(vm);
    save(vm);

    long rounds = work->rounds / emitters;
    double start_us = thread_cpu_us();
    for (long i = 0; i < rounds; i++) work->run(vm);
    double each_us = (thread_cpu_us() - start_us) / (double)rounds;
    printf("%zu %.2f %zu\n", bs_bullets(vm).count, each_us, bs_get_usage(vm).bytes);
    bs_vm_free(vm);
    free(script);
    return 0;
}
