// What each target runs. Its input comes on standard input, so that wasm needs no files.
// Usage: runner save < SCRIPT            writes the script, then its snapshot after 600 ticks
//        runner resume < WHAT_SAVE_WROTE prints the hash after 1,000 more, at each SIMD level
//        runner replay < REPLAY          checks every hash, and prints the last
//        runner hash < SCRIPTS           prints a hash for each script; a NUL ends each
#include "bs_inspect.h"
#include "proto/replay/replay.h"
#include "volley/shooter.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static uint8_t input[4 << 20], snapshot[1 << 20];

static void run(bs_vm *vm, int ticks) {
    for (; ticks > 0; ticks--) {
        double tick = (double)bs_tick_count(vm);
        bs_set_targets(vm,
                       (bs_target[]){{192 + 150 * bs_sin(tick), 60, 2.6 * bs_cos(tick), 0},
                                     {tick / 7, 300, 0.1, 0}},
                       2);
        bs_set_input(vm, "rank", BS_NUL_TERMINATED, 0.5 + bs_sin(tick / 3) / 2);
        bs_tick(vm);
        bs_clear_events(vm);
    }
}

static bs_vm *start(const uint8_t *script) {
    bs_vm *vm = bs_vm_new(0x123456789ABCDEF, NULL);
    bs_set_bounds(vm, -32, -32, 416, 480);
    bs_set_beat(vm, 143.7, 11);
    bs_load(vm, (const char *)script, BS_NUL_TERMINATED);
    if (bs_spawn(vm, "main", BS_NUL_TERMINATED, 192, 224, NULL, 0, "director", BS_NUL_TERMINATED,
                 NULL) != BS_OK)
        puts("it does not load");
    return vm;
}

static int resume(size_t size) {
    size_t script = strlen((const char *)input) + 1;
    uint64_t last = 0;
    for (int level = 0; level < BS_SIMD_COUNT; level++) {
        bs_vm *vm = start(input);
        if (bs_restore(vm, input + script, size - script) != BS_OK)
            return puts(bs_errors(vm, NULL)->message), 1;
        if (bs_set_simd(vm, (bs_simd)level)) {
            run(vm, 1000);
            if (last != bs_state_hash(vm))
                printf("resumed %016" PRIx64 "\n", last = bs_state_hash(vm));
        }
        bs_vm_free(vm);
    }
    return 0;
}

static int verify(size_t size) {
    struct replay replay;
    struct timeline timeline;
    struct snapshot state = {0};
    volley_error error = {"a hash differs"};
    bool good = replay_open(&replay, input, size, &error) &&
                replay_start(&replay, volley_shooter_rules(), &timeline, &error);
    while (good && timeline.tick < replay.tick_count)
        good = replay_step(&replay, &timeline, NULL, &error) &&
               timeline_save(&timeline, &state, &error) &&
               state.hash == replay_hash(&replay, state.tick);
    printf("tick %u %016" PRIx64 " %s\n", state.tick, state.hash,
           good ? "verified" : error.message);
    return !good;
}

int main(int argc, char **argv) {
    size_t size = fread(input, 1, sizeof input - 1, stdin);
    if (argc != 2) return 2;
    if (strcmp(argv[1], "resume") == 0) return resume(size);
    if (strcmp(argv[1], "replay") == 0) return verify(size);

    bool saves = strcmp(argv[1], "save") == 0;
    for (const uint8_t *script = input; script < input + size;
         script += strlen((const char *)script) + 1) {
        bs_vm *vm = start(script);
        run(vm, saves ? 600 : 300);
        if (saves) fwrite(input, 1, size + 1, stdout);
        if (saves) fwrite(snapshot, 1, bs_write_snapshot(vm, snapshot, sizeof snapshot), stdout);
        if (!saves) printf("%016" PRIx64 "\n", bs_state_hash(vm));
        bs_vm_free(vm);
    }
    return 0;
}
