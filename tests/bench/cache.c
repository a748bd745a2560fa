// Runs the same work with its state in the cache, or in the order in which it really comes.
// Usage: bench-cache ticks|frames|copies warm|cold PACK
// Prints how many pieces of work it did, and the microseconds of CPU that each took.
//
// Warm work finishes with one game before it goes on to the next. Cold work gives each game one
// piece, and then sleeps until the next tick is due. Callgrind counts what `do_piece` does.
#include "bs.h"
#include "clients/cli/load/recording.h"
#include "sim/hash/hash.h"
#include "tests/bench/measure.h"
#include "volley/shooter.h"

#include <string.h>

enum { SERVER_MATCHES = 200, PIECES = 120, ROLLBACK_TICKS = 8, SEED = 1 };
enum { MATCH_TICKS_MAX = 20000, FIRST_FRAME_TICK = 400 };

struct game {
    struct timeline timeline;
    struct snapshot states[2]; // The last final one, and room for the next.
    uint32_t final;            // Which of them is which.
};

struct work {
    const char *name;
    void (*run)(struct game *game);
    size_t game_count;
    bool spans_match; // Its games are at every stage of the match.
};

static struct recording recording;
static struct game games[SERVER_MATCHES];
static volley_error error;
static volatile uint64_t sink;

static void require(bool good) {
    if (!good) give_up(error.message);
}

static void step(struct timeline *timeline) {
    require(timeline_step(timeline, &recording.ticks[timeline->tick + 1].inputs, NULL, &error));
}

// ---- The kinds of work ----

// As on a server, all matches save into one buffer.
static void run_tick(struct game *game) {
    static struct snapshot scratch;
    step(&game->timeline);
    require(timeline_save(&game->timeline, &scratch, &error));
}

static void run_frame(struct game *game) {
    struct timeline *timeline = &game->timeline;
    require(timeline_restore(timeline, &game->states[game->final], &error));
    step(timeline);
    game->final ^= 1;
    require(timeline_save(timeline, &game->states[game->final], &error));
    for (int tick = 0; tick < ROLLBACK_TICKS; tick++) step(timeline);
    sink = bs_bullets(volley_shooter_look(timeline->game)->vm).count;
}

// The least that a frame can do with a state's bytes: one copy in, one copy out, and the hash.
static void run_copies(struct game *game) {
    const struct buffer *saved = &game->states[0].state, *live = &game->states[1].state;
    memcpy(live->bytes, saved->bytes, saved->size);
    memcpy(saved->bytes, live->bytes, saved->size);
    sink = hash_bytes(saved->bytes, saved->size);
}

static const struct work WORKS[] = {
    {"ticks", run_tick, SERVER_MATCHES, true},
    {"frames", run_frame, VOLLEY_SEATS, false},
    {"copies", run_copies, VOLLEY_SEATS, false},
};

// ---- Setting up ----

static void open_games(const struct work *work, const char *pack) {
    enum { TICKS_USED = PIECES + ROLLBACK_TICKS + 1 };
    const struct match_setup setup = {.instance = 1, .seed = SEED, .seats = VOLLEY_SEATS};
    const uint32_t ticks_max = work->spans_match ? MATCH_TICKS_MAX : FIRST_FRAME_TICK + TICKS_USED;
    struct timeline model;
    require(recording_make(&recording, volley_shooter_rules(), pack, &setup, ticks_max, &error) &&
            timeline_open_like(&model, &recording.timeline, &error));
    const uint32_t last_tick = recording.last_tick;
    if (last_tick < FIRST_FRAME_TICK + TICKS_USED) give_up("the match is too short");

    for (size_t i = 0; i < work->game_count; i++) {
        struct game *game = &games[i];
        const size_t first_tick =
            work->spans_match ? (last_tick - TICKS_USED) * i / work->game_count : FIRST_FRAME_TICK;
        while (model.tick < first_tick) step(&model);
        require(timeline_save(&model, &game->states[0], &error) &&
                timeline_save(&model, &game->states[1], &error) &&
                timeline_open_like(&game->timeline, &model, &error) &&
                timeline_restore(&game->timeline, &game->states[0], &error));
        work->run(game); // The first piece allocates.
    }
    timeline_close(&model);
}

// ---- Measuring ----

__attribute__((noinline)) void do_piece(const struct work *work, struct game *game);

void do_piece(const struct work *work, struct game *game) {
    work->run(game);
    sink++; // A tail call would hide the return from callgrind.
}

static double time_warm(const struct work *work) {
    const double start_us = thread_cpu_us();
    for (size_t i = 0; i < work->game_count; i++)
        for (int piece = 0; piece < PIECES; piece++) do_piece(work, &games[i]);
    return thread_cpu_us() - start_us;
}

static double time_cold(const struct work *work) {
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    double spent_us = 0;
    for (int piece = 0; piece < PIECES; piece++) {
        await_frame(&due);
        const double start_us = thread_cpu_us();
        for (size_t i = 0; i < work->game_count; i++) do_piece(work, &games[i]);
        spent_us += thread_cpu_us() - start_us;
    }
    return spent_us;
}

int main(int argc, char **argv) {
    if (argc != 4) give_up("expected a kind of work, warm or cold, and a pack");
    const struct work *work = WORKS, *end = WORKS + sizeof WORKS / sizeof *WORKS;
    while (work < end && strcmp(work->name, argv[1]) != 0) work++;
    if (work == end) give_up("there is no such kind of work");

    open_games(work, argv[3]);
    const double spent_us = strcmp(argv[2], "warm") == 0 ? time_warm(work) : time_cold(work);
    const size_t pieces = work->game_count * PIECES;
    printf("%zu %.2f\n", pieces, spent_us / (double)pieces);
    return 0;
}
