// `volley demo`: a real server, a bad link and two bots, one of which corrupts its own state.
#include "clients/cli/command.h"
#include "host/records/json_file.h"
#include "host/records/replay_file.h"
#include "host/system/child.h"
#include "host/system/clock.h"
#include "host/system/file.h"
#include "host/system/interrupt.h"
#include "host/system/terminal.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum {
    START_MS = 30000,
    POLL_MS = 20,
    SPARE_US = 30000000,
    PLAIN_PROGRESS_TICKS = 180,
    EARLY_FAULT_TICK = 100,
    ARGUMENTS_MAX = 15,
};

struct demo {
    const volley_rules *rules;
    const char *game_path; // NULL for the shooter.
    const char *pack;      // NULL for the game's default.
    int64_t ticks, fault_tick;
    char folder[PATH_MAX];
    struct child server, relay, bots[VOLLEY_SEATS];
    cJSON *figures[VOLLEY_SEATS]; // Each bot's latest line.
    char replay[PATH_MAX], bundle[PATH_MAX];
};

static uint32_t figure(const cJSON *line, const char *key) {
    uint32_t whole = 0;
    json_get_whole(line, key, &whole);
    return whole;
}

static bool start_listener(struct child *child, const char *const *arguments, char address[32],
                           volley_error *error) {
    if (!child_start(child, arguments, error)) return false;
    const char *text = child_line(child, START_MS);
    cJSON *line = text ? cJSON_Parse(text) : NULL;
    snprintf(address, 32, "127.0.0.1:%u", figure(line, "port"));
    cJSON_Delete(line);
    return text || volley_fail(error, "%s did not start", arguments[0]);
}

// Appends to a list that ends in NULL, unless `value` is NULL.
static void add_option(const char **arguments, const char *flag, const char *value) {
    if (!value) return;
    while (*arguments) arguments++;
    arguments[0] = flag;
    arguments[1] = value;
}

static bool start_bot(struct demo *demo, int seat, const char *address, volley_error *error) {
    char last[32], corrupt[32];
    snprintf(last, sizeof last, "--ticks=%" PRId64, demo->ticks);
    snprintf(corrupt, sizeof corrupt, "--corrupt-at=%" PRId64, seat ? demo->fault_tick : 0);
    const char *bot[ARGUMENTS_MAX + 1] = {"volley",     "bot", "--match=demo", "--json",
                                          "--progress", last,  corrupt};
    add_option(bot, "--connect", address);
    add_option(bot, "--seat", seat ? "1" : "0");
    add_option(bot, "--player", seat ? "bot 2" : "bot 1");
    add_option(bot, "--game", demo->game_path);
    return child_start(&demo->bots[seat], bot, error);
}

static bool start(struct demo *demo, volley_error *error) {
    char server[32], relay[32];
    const char *volleyd[ARGUMENTS_MAX + 1] = {"volleyd", "--port=0", "--http-port=0", "--drain=0"};
    add_option(volleyd, "--data", demo->folder);
    add_option(volleyd, "--game", demo->game_path);
    add_option(volleyd, "--pack", demo->pack);
    const char *const link[] = {"volley",   "relay",     "--port=0", "--delay=50", "--jitter=10",
                                "--loss=5", "--connect", server,     NULL};
    if (!start_listener(&demo->server, volleyd, server, error)) return false;
    if (!start_listener(&demo->relay, link, relay, error)) return false;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        if (!start_bot(demo, seat, relay, error)) return false;
    printf("volleyd is on %s. Two bots reach it with 100 ms round trip, jitter and 5%% loss.\n"
           "At tick %" PRId64 ", bot 2 flips one bit of its own state.\n\n",
           server, demo->fault_tick);
    return true;
}

static void read_server(struct demo *demo, progress *bar) {
    for (const char *text; (text = child_line(&demo->server, 0));) {
        cJSON *line = cJSON_Parse(text);
        const char *event = json_get_text(line, "event");
        if (strcmp(event, "desync") == 0 || strcmp(event, "resync") == 0) {
            progress_clear(bar);
            printf("  tick %4u  the server %s %s\n", figure(line, "tick"),
                   event[0] == 'd' ? "sees a wrong hash from" : "sends a snapshot to",
                   json_get_text(line, "player"));
        }
        if (strcmp(event, "bundle") == 0)
            snprintf(demo->bundle, sizeof demo->bundle, "%s", json_get_text(line, "path"));
        if (strcmp(event, "ended") == 0)
            file_join(demo->replay, demo->folder, json_get_text(line, "replay"), NULL);
        cJSON_Delete(line);
    }
}

static void follow(struct demo *demo) {
    progress bar = {0};
    uint64_t end_us = clock_now_us() + (uint64_t)tick_to_us(demo->ticks) + SPARE_US;
    uint32_t shown = 0;
    while (!(demo->bots[0].ended && demo->bots[1].ended && demo->replay[0]) &&
           clock_now_us() < end_us && !interrupted()) {
        for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
            for (const char *text; (text = child_line(&demo->bots[seat], 0));) {
                cJSON_Delete(demo->figures[seat]);
                demo->figures[seat] = cJSON_Parse(text);
            }
        }
        read_server(demo, &bar);
        uint32_t tick = figure(demo->figures[0], "confirmed_tick");
        uint32_t rollbacks =
            figure(demo->figures[0], "rollbacks") + figure(demo->figures[1], "rollbacks");
        progress_update(&bar, tick, (uint64_t)demo->ticks, "tick %u, %u rollbacks", tick,
                        rollbacks);
        if (!terminal_is_live(stderr) && tick / PLAIN_PROGRESS_TICKS > shown)
            printf("  tick %4u  %u rollbacks so far\n", tick, rollbacks);
        shown = tick / PLAIN_PROGRESS_TICKS;
        fflush(stdout);
        clock_sleep_us(POLL_MS * 1000);
    }
    progress_clear(&bar);
}

// The server's hash at the tick where the bots stopped: the one asked for, or the match's last.
static bool read_server_hash(const struct demo *demo, uint32_t *tick, uint64_t *hash,
                             volley_error *error) {
    struct replay_file file = {0};
    const struct replay *replay = &file.replay;
    bool opened = demo->replay[0] && replay_file_open(&file, demo->replay, NULL);
    bool decided = replay->ended && replay->result.outcome != VOLLEY_ABANDONED;
    *tick =
        decided && replay->tick_count < demo->ticks ? replay->tick_count : (uint32_t)demo->ticks;
    bool reached = opened && *tick > 0 && replay->tick_count >= *tick;
    if (reached) *hash = replay_hash(replay, *tick);
    replay_file_close(&file);
    return reached || volley_fail(error, "the match did not reach tick %" PRId64, demo->ticks);
}

static bool summarise(const struct demo *demo, volley_error *error) {
    uint32_t tick = 0;
    uint64_t server = 0, hash = 0;
    if (!read_server_hash(demo, &tick, &server, error)) return false;
    bool agree = true, rolled = true;
    uint32_t resyncs = 0;
    printf(
        "\n          hash at tick %-5u rollbacks  deepest  stalls  resyncs\n  server  %016" PRIx64
        "\n",
        tick, server);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const cJSON *f = demo->figures[seat];
        agree &= json_get_hash(f, "hash", &hash) && hash == server;
        rolled &= figure(f, "rollbacks") > 0;
        resyncs += figure(f, "resyncs");
        printf("  bot %d   %016" PRIx64 "   %9u  %7u  %6u  %7u\n", seat + 1, hash,
               figure(f, "rollbacks"), figure(f, "max_rollback"), figure(f, "stalled_ticks"),
               figure(f, "resyncs"));
    }
    if (!agree) return volley_fail(error, "the hashes differ");
    if (!rolled) return volley_fail(error, "a bot never rolled back");
    if (resyncs != 1 || !demo->bundle[0])
        return volley_fail(error, "expected one resync and its bundle, and saw %u resyncs",
                           resyncs);

    printf("\nAll three agree. `volley desync` on the bundle that the server wrote:\n\n");
    command_desync(&(command_call){demo->rules, "volley", "volley desync", "", 2,
                                   (char *[]){"desync", (char *)demo->bundle, NULL},
                                   demo->game_path});
    return true;
}

int command_demo(const command_call *call) {
    struct demo demo = {.rules = call->rules, .game_path = call->game_path, .ticks = 900};
    const option table[] = {
        {"ticks", "N", "How long to play", .integer = &demo.ticks, .min = 300, .max = 3600},
        {"pack", "NAME|DIR", "A built-in pack, or a pack's folder", .text = &demo.pack},
        {0},
    };
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;

    if (!call->game_path && strcmp(call->rules->name, "shooter") != 0)
        return options_usage_error(
            call->program, "the demo runs the stock programs: give it a module with --game");

    // The match of another game or pack may be short.
    demo.fault_tick = call->game_path || demo.pack ? EARLY_FAULT_TICK : demo.ticks / 2;
    volley_error error;
    if (!file_make_temporary_folder(demo.folder, "volley-demo", &error))
        return command_fail(call, "%s", error.message);
    interrupt_catch();
    bool good = start(&demo, &error);
    if (good) follow(&demo);

    for (int seat = 0; seat < VOLLEY_SEATS; seat++) child_finish(&demo.bots[seat], SIGTERM);
    child_finish(&demo.relay, SIGTERM);
    child_finish(&demo.server, SIGTERM);
    good = good && summarise(&demo, &error);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) cJSON_Delete(demo.figures[seat]);
    file_remove_tree(demo.folder, NULL);
    return good ? EXIT_OK : command_fail(call, "%s", error.message);
}
