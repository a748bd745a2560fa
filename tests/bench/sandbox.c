// Measures a sandboxed game beside the same source built natively, and prints the figures as JSON.
// Usage: bench-sandbox SANDBOXED.so NATIVE.so|shooter PACK
//
// Each kind of work has a match of its own, and they take turns, so that a busy spell of the
// machine falls on all of them. Times are the thread's, and each is the mean of a tick.
#include "host/records/pack_file.h"
#include "proto/sandbox/checkpoint.h"
#include "proto/sandbox/words.h"
#include "proto/timeline/bot.h"
#include "proto/wire/compress.h"
#include "sim/hash/hash.h"
#include "tests/bench/measure.h"
#include "volley/shooter.h"

#include <dlfcn.h>

enum { WARM_TICKS = 300, TURNS = 30, TURN_TICKS = 20, ROLLBACK_TICKS = 8, FURTHER_MATCHES = 10 };
enum { RING = ROLLBACK_TICKS + 2, SEED = 5 };

struct bench {
    struct timeline timeline;
    struct tick_inputs inputs[RING];
    struct snapshot states[RING];
    struct buffer memory;
};

static volley_error error;
static volatile uint64_t sink;

static void require(bool good) {
    if (!good) give_up(error.message);
}

static void step(struct bench *bench) {
    struct timeline *timeline = &bench->timeline;
    require(timeline_step(timeline, &bench->inputs[(timeline->tick + 1) % RING], NULL, &error));
}

static struct snapshot *step_and_keep(struct bench *bench) {
    step(bench);
    struct snapshot *state = &bench->states[bench->timeline.tick % RING];
    snapshot_release(state);
    require(timeline_checkpoint(&bench->timeline, state, &error));
    require(timeline_check_result(&bench->timeline, &(volley_result){0}, &error));
    return state;
}

// ---- The kinds of work ----

static void serve(struct bench *bench) {
    struct snapshot *state = step_and_keep(bench);
    sink = snapshot_compute_hash(state, bench->timeline.rules);
    snapshot_release(state);
}

static void roll_back(struct bench *bench) {
    uint32_t tick = bench->timeline.tick;
    if (tick >= WARM_TICKS) {
        const struct snapshot *base = &bench->states[(tick - ROLLBACK_TICKS) % RING];
        require(timeline_restore(&bench->timeline, base, &error));
        sink = snapshot_compute_hash(base, bench->timeline.rules);
    }
    while (bench->timeline.tick <= tick) step_and_keep(bench);
}

// What WASM-4 and Tangle add to a step: a copy of the whole memory, and its hash.
static void copy_everything(struct bench *bench) {
    struct buffer *memory = &bench->memory;
    const struct timeline *timeline = &bench->timeline;
    require(volley_sandbox_read(timeline->rules, timeline->game, 0, memory->bytes, memory->size,
                                &error));
    sink = hash_bytes(memory->bytes, memory->size);
}

// ---- Running ----

static double play(struct bench *bench, void (*work)(struct bench *), int ticks) {
    double spent_us = 0;
    for (int i = 0; i < ticks; i++) {
        uint32_t tick = bench->timeline.tick;
        bench->inputs[(tick + 1) % RING] = bench->inputs[tick % RING];
        bots_fill_inputs(&bench->timeline, SEED, &bench->inputs[(tick + 1) % RING]);
        double began_us = thread_cpu_us();
        work(bench);
        spent_us += thread_cpu_us() - began_us;
    }
    return spent_us / ticks;
}

static void start(struct bench *bench, const volley_rules *rules, struct pack *pack,
                  void (*work)(struct bench *)) {
    require(pack && timeline_open(&bench->timeline, rules, pack, SEED, &error));
    for (uint32_t seat = 0; seat < VOLLEY_SEATS; seat++) {
        const struct join join = {.number = seat + 1, .tick = 1, .seat = seat};
        require(joins_add(&bench->timeline.joins, &join, &error));
    }
    play(bench, work, WARM_TICKS);
}

static double kilobytes_in(const char *path, const char *label) {
    char *text = read_text(path);
    double kilobytes = strtod(strstr(text, label) + strlen(label), NULL);
    free(text);
    return kilobytes;
}

// Shared pages count once, and page tables count too.
static double process_kilobytes(void) {
    return kilobytes_in("/proc/self/smaps_rollup", "Pss:") +
           kilobytes_in("/proc/self/status", "VmPTE:");
}

static void print_sizes(struct bench *served, struct pack *pack) {
    static struct bench further[FURTHER_MATCHES];
    double before = process_kilobytes();
    for (int i = 0; i < FURTHER_MATCHES; i++)
        start(&further[i], served->timeline.rules, pack, serve);
    printf("\"match_kb\": %.0f, ", (process_kilobytes() - before) / FURTHER_MATCHES);

    struct snapshot snapshot = {0};
    struct buffer sent = {0};
    require(timeline_save(&served->timeline, &snapshot, &error));
    require(compress_bytes(COMPRESSION_PLANES, snapshot.state.bytes, snapshot.state.size, &sent));
    printf("\"join_kb\": %.0f, ", (double)sent.size / 1024);

    struct saved_blocks saved;
    require(saved_blocks_read(&saved, snapshot.state.bytes, snapshot.state.size, UINT32_MAX));
    size_t size = (size_t)load_u32(saved.blocks + HEADER_PAGES) * SANDBOX_PAGE_BYTES;
    require(buffer_reserve(&served->memory, size));
    served->memory.size = size;
    printf("\"memory_kb\": %zu, \"copy\": %.2f}\n", size / 1024, play(served, copy_everything, 50));
}

// The native games cannot save, so `module_open` would refuse them.
static const volley_rules *open_rules(const char *path) {
    if (strcmp(path, "shooter") == 0) return volley_shooter_rules();
    void *library = dlopen(path, RTLD_NOW);
    if (!library) give_up(dlerror());
    return ((const volley_rules *(*)(void))dlsym(library, "volley_game"))();
}

int main(int argc, char **argv) {
    if (argc != 4) give_up("usage: bench-sandbox SANDBOXED.so NATIVE.so|shooter PACK");
    static const char *const NAMES[] = {"native", "step", "server", "frame"};
    static void (*const WORK[])(struct bench *) = {step, step, serve, roll_back};
    static struct bench benches[4];
    const volley_rules *sandboxed = open_rules(argv[1]), *native = open_rules(argv[2]);
    struct pack *pack = pack_read(sandboxed, argv[3], &error);
    start(&benches[0], native, pack_read(native, argv[3], &error), step);
    for (int i = 1; i < 4; i++) start(&benches[i], sandboxed, pack, WORK[i]);

    double mean_us[4] = {0};
    for (int turn = 0; turn < TURNS; turn++)
        for (int i = 0; i < 4; i++) mean_us[i] += play(&benches[i], WORK[i], TURN_TICKS) / TURNS;
    printf("{");
    for (int i = 0; i < 4; i++) printf("\"%s\": %.2f, ", NAMES[i], mean_us[i]);
    print_sizes(&benches[2], pack);
}
