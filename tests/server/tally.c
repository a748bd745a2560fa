// A game for the server's tests: each player's presses are summed. It is built as several modules.
//
// Its faults happen only in a process with TALLY_SERVER set, so that clients can play on. That
// variable holds the id of the server's parent, which tells the server from its helper processes.
#include "volley/json.h"
#include "volley/state.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum rerun_fault { RERUN_WELL, RERUN_CRASH, RERUN_HANG, RERUN_SLOWLY };

// A seed of FAULTY_SEED + 10 * call + fault makes that call fail in that way. The seed carries
// this because `create` is given no settings.
enum { FAULTY_SEED = 666000, FAULTY_TICK = 90, STACK_FRAME_SIZE = 1024 };
enum call { CALL_NONE, CALL_CREATE, CALL_CONFIGURE, CALL_STEP, CALL_RESTORE, CALL_STATS };
enum fault {
    FAULT_CRASH,
    FAULT_EXIT,
    FAULT_HANG,
    FAULT_ABORT,
    FAULT_OVERFLOW,
    FAULT_BLOCK,
    FAULT_BARE_EXIT,
    FAULT_QUICK_EXIT
};

enum { STAT_NAME_MAX = 200 };

typedef struct tally {
    uint32_t tick, sums[VOLLEY_SEATS];
    int32_t bonuses[VOLLEY_SEATS];

    // From the seed.
    enum call faulty_call;
    enum fault fault;

    // From the settings.
    int32_t length_ticks, sleep_us, rerun_fault, extra_stat_count, stat_name_size;
    bool has_long_score, has_invalid_stats;
    bool needs_both; // It stands still unless both seats are played, so a test says when it is won.
} tally;

static bool is_server;
static pid_t server_parent;
static int32_t cost_us, default_sleep_us;

static void each_field(volley_state *state, tally *game) {
    volley_state_section(state, "tally");
    volley_state_u32(state, "tick", &game->tick, UINT32_MAX);
    volley_state_u32s(state, "sums", game->sums, VOLLEY_SEATS, UINT32_MAX);
    volley_state_i32s(state, "bonuses", game->bonuses, VOLLEY_SEATS, 0, INT32_MAX);
}

VOLLEY_STATE_FUNCTIONS(tally, each_field)

static bool is_serving(void) {
    return is_server && getppid() == server_parent;
}

static int64_t time_us(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// NOLINTNEXTLINE(misc-no-recursion): The recursion is the fault.
static int overflow_stack(const volatile char *caller) {
    volatile char frame[STACK_FRAME_SIZE] = {*caller};
    return frame[0] ? overflow_stack(frame) + frame[1] : 0;
}

// Each fault is announced on standard error, with its time.
static void fail_if_faulty(const tally *game, enum call call) {
    if (game->faulty_call != call || !is_serving()) return;
    fprintf(stderr, "tally fails at %lld\n", (long long)time_us(CLOCK_REALTIME) / 1000);
    switch (game->fault) {
    case FAULT_CRASH: raise(SIGSEGV); break;
    case FAULT_EXIT: exit(0);
    case FAULT_BARE_EXIT: _exit(0);
    case FAULT_QUICK_EXIT: quick_exit(0);
    case FAULT_ABORT: abort();
    case FAULT_OVERFLOW: overflow_stack("x"); break;
    case FAULT_HANG:
        for (volatile bool forever = true; forever;) continue;
        break;
    case FAULT_BLOCK:
        for (;;) pause();
    }
}

static void *create(const void *content, uint64_t seed) {
    (void)content;
    tally *game = malloc(sizeof *game);
    if (!game) return NULL;
    *game = (tally){.sums = {seed % 1000},
                    .length_ticks = INT32_MAX,
                    .sleep_us = default_sleep_us,
                    .stat_name_size = 8};
    if (seed / 100 == FAULTY_SEED / 100) {
        game->faulty_call = (enum call)(seed / 10 % 10);
        game->fault = (enum fault)(seed % 10);
    }
    fail_if_faulty(game, CALL_CREATE);
    return game;
}

static bool configure(void *played, const char *settings, volley_error *error) {
    static const char *const FAULTS[] = {"well", "crash", "hang", "slowly", NULL};
    tally *game = played;
    fail_if_faulty(game, CALL_CONFIGURE);
    return volley_json_integer(settings, "ticks", 1, INT32_MAX, &game->length_ticks, error) &&
           volley_json_integer(settings, "extra_stats", 0, 9999, &game->extra_stat_count, error) &&
           volley_json_integer(settings, "stat_name_size", 4, STAT_NAME_MAX, &game->stat_name_size,
                               error) &&
           volley_json_bool(settings, "invalid_stats", &game->has_invalid_stats, error) &&
           volley_json_bool(settings, "needs_both", &game->needs_both, error) &&
           volley_json_bool(settings, "long_score", &game->has_long_score, error) &&
           volley_json_integer(settings, "sleep_us", 0, 999999, &game->sleep_us, error) &&
           volley_json_choice(settings, "rerun", FAULTS, &game->rerun_fault, error);
}

static void join(void *played, int seat, const volley_player *player) {
    tally *game = played;
    volley_json_integer(player->data, "bonus", 0, INT32_MAX, &game->bonuses[seat], NULL);
}

static bool restore(void *played, const uint8_t *bytes, size_t size, volley_error *error) {
    fail_if_faulty(played, CALL_RESTORE);
    return tally_restore(played, bytes, size, error);
}

// Waits for as long as the file that TALLY_HOLD names is there, and marks it to say so.
static void hold(void) {
    const char *path = getenv("TALLY_HOLD");
    while (path && truncate(path, 1) == 0) usleep(10000);
}

static void misbehave(const tally *game) {
    int64_t end_us = time_us(CLOCK_THREAD_CPUTIME_ID) + cost_us;
    while (time_us(CLOCK_THREAD_CPUTIME_ID) < end_us) continue;
    if (game->sleep_us > 0) usleep((useconds_t)game->sleep_us);
    if (game->tick == FAULTY_TICK) fail_if_faulty(game, CALL_STEP);
    if (is_serving()) return;
    if (game->rerun_fault == RERUN_CRASH) abort();
    while (game->rerun_fault == RERUN_HANG) pause();
    if (game->rerun_fault == RERUN_SLOWLY) hold();
}

static bool step(void *played, const volley_step *tick) {
    tally *game = played;
    for (int seat = 0; game->needs_both && seat < VOLLEY_SEATS; seat++)
        if (tick->presence[seat] != VOLLEY_SEAT_PLAYING) return true;
    game->tick++;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) game->sums[seat] += tick->input[seat][0];
    if (is_server) misbehave(game);
    return true;
}

static volley_result result(const void *played) {
    const tally *game = played;
    uint64_t first = game->has_long_score ? 76561198012345677 : game->sums[0];
    uint64_t second = game->has_long_score ? 0 : game->sums[1];
    bool is_won = (int64_t)game->tick >= game->length_ticks;
    return (volley_result){
        is_won ? VOLLEY_VICTORY : VOLLEY_RUNNING, first + second, {first, second}};
}

static void stats(const void *played, volley_stat *add, void *to) {
    const tally *game = played;
    if (game->tick > 0) fail_if_faulty(game, CALL_STATS);
    add(to, "steps", VOLLEY_TEAM, game->tick);
    add(to, "gold", VOLLEY_TEAM, 5000000000000001);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) add(to, "bonus", seat, game->bonuses[seat]);

    // These names are padded with zeros, so they differ only at their ends.
    for (int32_t i = 0; i < game->extra_stat_count; i++) {
        char name[STAT_NAME_MAX + 1];
        snprintf(name, sizeof name, "%0*d", (int)game->stat_name_size, (int)i);
        add(to, name, VOLLEY_TEAM, i);
    }
    if (game->has_long_score) add(to, "account", VOLLEY_TEAM, 0x1p60);
    if (!game->has_invalid_stats) return;
    add(to, "not a number", VOLLEY_TEAM, NAN);
    add(to, "of nobody", VOLLEY_SEATS, 1);
}

// It does not say which files it wants, and takes any folder that has a level.txt.
static void *load(const volley_pack *pack, volley_error *error) {
    bool has_level = pack->file_count == 0;
    for (size_t i = 0; i < pack->file_count; i++)
        has_level |= strcmp(pack->files[i].name, "level.txt") == 0;
    if (has_level) return malloc(1);
    volley_fail(error, "it has no level.txt");
    return NULL;
}

const volley_rules *volley_game(void) {
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = TALLY_NAME,
        .version = TALLY_VERSION,
        .input_size = 1,
        .load = load,
        .unload = free,
        .create = create,
        .destroy = free,
        .step = step,
        .save = tally_save,
        .restore = restore,
        .describe = tally_describe,
        .result = result,
        .configure = configure,
        .join = TALLY_JOINS ? join : NULL,
        .stats = stats,
    };
    const char *cost = getenv("TALLY_COST_US");
    cost_us = cost ? (int32_t)strtol(cost, NULL, 10) : 0;
    const char *delay = getenv("TALLY_SLEEP_US");
    default_sleep_us = delay ? (int32_t)strtol(delay, NULL, 10) : 0;
    const char *parent = getenv("TALLY_SERVER");
    is_server = parent != NULL;
    server_parent = parent ? (pid_t)strtol(parent, NULL, 10) : 0;
    return &RULES;
}
