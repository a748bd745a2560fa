// Usage: bench-vm tick|rollback|draw SCRIPT [SCALE]
// Prints live bullets, microseconds of CPU for one round of the work, and the VM's bytes.
#include "bs_inspect.h"
#include "clients/view/view.h"
#include "host/system/clock.h"
#include "host/system/file.h"
#include "tests/net/simulator.h"

#include <stdlib.h>
#include <string.h>

enum { WARM_TICKS = 400, ROUNDS = 3000, DEPTH = 8, SNAPSHOT_BYTES = 1 << 20 };

static volatile float sink;

static void tick(bs_vm *vm) {
    bs_tick(vm);
    bs_bullet_view b = bs_bullets(vm);
    sink = b.x[b.count - 1] + (float)bs_lasers(vm).count + (float)bs_events(vm).count;
    bs_clear_events(vm);
}

// As a client does, it goes back from the newest tick, and one tick further each time.
static void roll_back(bs_vm *vm) {
    static uint8_t ring[2][SNAPSHOT_BYTES];
    static size_t size;
    if (size > 0 && bs_restore(vm, ring[0], size) != BS_OK) abort();
    for (int i = 0; i < DEPTH; i++) {
        tick(vm);
        size_t written = bs_write_snapshot(vm, ring[i > 0], SNAPSHOT_BYTES);
        if (i == 0) size = written;
    }
}

static int time_drawing(const char *script) {
    static struct view view;
    struct timeline timeline;
    if (!timeline_open(&timeline, volley_shooter_rules(),
                       sim_pack(script, "\"field\": {\"margin\": 32}"), 1, NULL))
        return 1;
    while (timeline.tick < WARM_TICKS)
        timeline_step(&timeline, &(struct tick_inputs){0}, NULL, NULL);
    uint64_t start_us = clock_cpu_us();
    for (int i = 0; i < ROUNDS; i++) view_draw(&view, &(struct scene){timeline.game, 0.5F, 0.016F});
    printf("%zu %.2f 0\n", bs_bullets(volley_shooter_look(timeline.game)->vm).count,
           (double)(clock_cpu_us() - start_us) / ROUNDS);
    return 0;
}

// SCALE emitters run the script at once.
int main(int argc, char **argv) {
    const char *script = argc > 2 ? file_read(argv[2], 1 << 20, &(size_t){0}, NULL) : NULL;
    if (!script) return 2;
    if (strcmp(argv[1], "draw") == 0) return time_drawing(script);

    bs_vm *vm = bs_vm_new(1, NULL);
    long scale = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    bs_set_bounds(vm, -32, -32, 416, 480);
    if (bs_load(vm, script, BS_NUL_TERMINATED) != BS_OK) return 1;
    for (long i = 0; i < scale; i++)
        bs_spawn(vm, "main", BS_NUL_TERMINATED, 192, 224, NULL, 0, NULL, 0, NULL);
    for (int i = 0; i < WARM_TICKS; i++) tick(vm);

    bool rolls = strcmp(argv[1], "rollback") == 0;
    long rounds = ROUNDS / (rolls ? DEPTH : scale);
    uint64_t start_us = clock_cpu_us();
    for (long i = 0; i < rounds; i++) (rolls ? roll_back : tick)(vm);
    printf("%zu %.2f %zu\n", bs_bullets(vm).count,
           (double)(clock_cpu_us() - start_us) / (double)rounds, bs_get_usage(vm).bytes);
    return 0;
}
