// A game for the server's tests: each player's presses are summed. It is built as several modules.
//
// Its faults happen only in a process with TALLY_SERVER set, so that clients can play on.
#include "volley/json.h"
#include "volley/state.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum rerun_fault { RERUN_WELL, RERUN_CRASH, RERUN_HANG, RERUN_SLOWLY };

typedef struct tally {
    uint32_t tick, sums[VOLLEY_SEATS];
    int32_t bonuses[VOLLEY_SEATS];

    // From the settings.
    int32_t length_ticks, crash_tick, sleep_us, rerun_fault;
} tally;

static bool is_server;
static pid_t first_process;
static int32_t cost_us;

static void each_field(volley_state *state, tally *game) {
    volley_state_section(state, "tally");
    volley_state_u32(state, "tick", &game->tick, UINT32_MAX);
    volley_state_u32s(state, "sums", game->sums, VOLLEY_SEATS, UINT32_MAX);
    volley_state_i32s(state, "bonuses", game->bonuses, VOLLEY_SEATS, 0, INT32_MAX);
}

VOLLEY_STATE_FUNCTIONS(tally, each_field)

static void *create(const void *content, uint64_t seed) {
    (void)content;
    tally *game = malloc(sizeof *game);
    if (!game) return NULL;
    *game = (tally){.sums = {seed % 1000}, .length_ticks = INT32_MAX};
    return game;
}

static bool configure(void *played, const char *settings, volley_error *error) {
    static const char *const FAULTS[] = {"well", "crash", "hang", "slowly", NULL};
    tally *game = played;
    return volley_json_integer(settings, "ticks", 1, INT32_MAX, &game->length_ticks, error) &&
           volley_json_integer(settings, "crash_at", 1, INT32_MAX, &game->crash_tick, error) &&
           volley_json_integer(settings, "sleep_us", 0, 999999, &game->sleep_us, error) &&
           volley_json_choice(settings, "rerun", FAULTS, &game->rerun_fault, error);
}

static void join(void *played, int seat, const volley_player *player) {
    tally *game = played;
    volley_json_integer(player->data, "bonus", 0, INT32_MAX, &game->bonuses[seat], NULL);
}

static int64_t thread_time_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// A rerun "slowly" waits for as long as the file that TALLY_HOLD names is there.
static void misbehave(const tally *game) {
    for (int64_t end_us = thread_time_us() + cost_us; thread_time_us() < end_us;) continue;
    if (game->sleep_us > 0) usleep((useconds_t)game->sleep_us);
    if ((int64_t)game->tick == game->crash_tick) abort();
    if (getpid() == first_process) return;
    if (game->rerun_fault == RERUN_CRASH) abort();
    while (game->rerun_fault == RERUN_HANG) pause();
    const char *hold = getenv("TALLY_HOLD");
    while (game->rerun_fault == RERUN_SLOWLY && hold && access(hold, F_OK) == 0) usleep(10000);
}

static bool step(void *played, const volley_step *tick) {
    tally *game = played;
    game->tick++;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) game->sums[seat] += tick->input[seat][0];
    if (is_server) misbehave(game);
    return true;
}

static volley_result result(const void *played) {
    const tally *game = played;
    return (volley_result){(int64_t)game->tick < game->length_ticks ? VOLLEY_RUNNING
                                                                    : VOLLEY_VICTORY,
                           (uint64_t)game->sums[0] + game->sums[1],
                           {game->sums[0], game->sums[1]}};
}

static void stats(const void *played, volley_stat *add, void *to) {
    const tally *game = played;
    add(to, "steps", VOLLEY_TEAM, game->tick);
    add(to, "gold", VOLLEY_TEAM, 5000000000000001);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) add(to, "bonus", seat, game->bonuses[seat]);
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
        .restore = tally_restore,
        .describe = tally_describe,
        .result = result,
        .configure = configure,
        .join = TALLY_JOINS ? join : NULL,
        .stats = stats,
    };
    const char *cost = getenv("TALLY_COST_US");
    cost_us = cost ? (int32_t)strtol(cost, NULL, 10) : 0;
    is_server = getenv("TALLY_SERVER") != NULL;
    first_process = getpid();
    return &RULES;
}
