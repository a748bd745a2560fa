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

enum { START_MS = 5000, POLL_MS = 20, SPARE_US = 12000000, PLAIN_PROGRESS_TICKS = 180 };

struct demo {
    const volley_rules *rules;
    int64_t ticks;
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

static bool start(struct demo *d, volley_error *error) {
    char server[32], relay[32], last[24], corrupt[24];
    snprintf(last, sizeof last, "%" PRId64, d->ticks);
    snprintf(corrupt, sizeof corrupt, "%" PRId64, d->ticks / 2);
    const char *const volleyd[] = {"volleyd", "--port=0", "--http-port=0", "--drain=0", "--data",
                                   d->folder, NULL};
    const char *const link[] = {"volley",   "relay",     "--port=0", "--delay=50", "--jitter=10",
                                "--loss=5", "--connect", server,     NULL};
    if (!start_listener(&d->server, volleyd, server, error) ||
        !start_listener(&d->relay, link, relay, error))
        return false;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const char *const bot[] = {"volley",
                                   "bot",
                                   "--match=demo",
                                   "--json",
                                   "--progress",
                                   "--connect",
                                   relay,
                                   "--ticks",
                                   last,
                                   seat ? "--seat=1" : "--seat=0",
                                   seat ? "--player=bot 2" : "--player=bot 1",
                                   seat ? "--corrupt-at" : NULL,
                                   corrupt,
                                   NULL};
        if (!child_start(&d->bots[seat], bot, error)) return false;
    }
    printf("volleyd is on %s. Two bots reach it with 100 ms round trip, jitter and 5%% loss.\n"
           "At tick %s, bot 2 flips one bit of its own state.\n\n",
           server, corrupt);
    return true;
}

static void read_server(struct demo *d, progress *bar) {
    for (const char *text; (text = child_line(&d->server, 0));) {
        cJSON *line = cJSON_Parse(text);
        const char *event = json_get_text(line, "event");
        if (strcmp(event, "desync") == 0 || strcmp(event, "resync") == 0) {
            progress_clear(bar);
            printf("  tick %4u  the server %s %s\n", figure(line, "tick"),
                   event[0] == 'd' ? "sees a wrong hash from" : "sends a snapshot to",
                   json_get_text(line, "player"));
        }
        if (strcmp(event, "bundle") == 0)
            snprintf(d->bundle, sizeof d->bundle, "%s", json_get_text(line, "path"));
        if (strcmp(event, "ended") == 0)
            file_join(d->replay, d->folder, json_get_text(line, "replay"), NULL);
        cJSON_Delete(line);
    }
}

static void follow(struct demo *d) {
    progress bar = {0};
    uint64_t end_us = clock_now_us() + (uint64_t)tick_to_us(d->ticks) + SPARE_US;
    uint32_t shown = 0;
    while (!(d->bots[0].ended && d->bots[1].ended && d->replay[0]) && clock_now_us() < end_us &&
           !interrupted()) {
        for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
            for (const char *text; (text = child_line(&d->bots[seat], 0));) {
                cJSON_Delete(d->figures[seat]);
                d->figures[seat] = cJSON_Parse(text);
            }
        }
        read_server(d, &bar);
        uint32_t tick = figure(d->figures[0], "confirmed_tick");
        uint32_t rollbacks =
            figure(d->figures[0], "rollbacks") + figure(d->figures[1], "rollbacks");
        progress_update(&bar, tick, (uint64_t)d->ticks, "tick %u, %u rollbacks", tick, rollbacks);
        if (!terminal_is_live(stderr) && tick / PLAIN_PROGRESS_TICKS > shown)
            printf("  tick %4u  %u rollbacks so far\n", tick, rollbacks);
        shown = tick / PLAIN_PROGRESS_TICKS;
        fflush(stdout);
        clock_sleep_us(POLL_MS * 1000);
    }
    progress_clear(&bar);
}

static bool summarise(const struct demo *d, volley_error *error) {
    struct replay_file file = {0};
    bool whole = d->replay[0] && replay_file_open(&file, d->replay, NULL) &&
                 file.replay.tick_count >= d->ticks;
    uint64_t server = whole ? replay_tick(&file.replay, (uint32_t)d->ticks)->hash : 0, hash = 0;
    replay_file_close(&file);
    if (!whole) return volley_fail(error, "the match did not reach tick %" PRId64, d->ticks);

    bool agree = true, rolled = true;
    uint32_t resyncs = 0;
    printf("\n          hash at tick %-5" PRId64
           " rollbacks  deepest  stalls  resyncs\n  server  %016" PRIx64 "\n",
           d->ticks, server);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        const cJSON *f = d->figures[seat];
        agree &= json_get_hash(f, "hash", &hash) && hash == server;
        rolled &= figure(f, "rollbacks") > 0;
        resyncs += figure(f, "resyncs");
        printf("  bot %d   %016" PRIx64 "   %9u  %7u  %6u  %7u\n", seat + 1, hash,
               figure(f, "rollbacks"), figure(f, "max_rollback"), figure(f, "stalled_ticks"),
               figure(f, "resyncs"));
    }
    if (!agree) return volley_fail(error, "the hashes differ");
    if (!rolled) return volley_fail(error, "a bot never rolled back");
    if (resyncs != 1 || !d->bundle[0])
        return volley_fail(error, "expected one resync and its bundle, and saw %u resyncs",
                           resyncs);

    printf("\nAll three agree. `volley desync` on the bundle that the server wrote:\n\n");
    command_desync(&(command_call){d->rules, "volley", "volley desync", "", 2,
                                   (char *[]){"desync", (char *)d->bundle, NULL}});
    return true;
}

int command_demo(const command_call *call) {
    struct demo d = {.rules = call->rules, .ticks = 900};
    const option table[] = {
        {"ticks", "N", "How long to play", .integer = &d.ticks, .min = 300, .max = 3600}, {0}};
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    const char *temporary = getenv("TMPDIR");
    snprintf(d.folder, sizeof d.folder, "%s/volley-demo-XXXXXX",
             temporary && temporary[0] ? temporary : P_tmpdir);
    if (!mkdtemp(d.folder) && !file_fail(&error, d.folder))
        return command_fail(call, "%s", error.message);
    interrupt_catch();
    bool good = start(&d, &error);
    if (good) follow(&d);

    for (int seat = 0; seat < VOLLEY_SEATS; seat++) child_finish(&d.bots[seat], SIGTERM);
    child_finish(&d.relay, SIGTERM);
    child_finish(&d.server, SIGTERM);
    good = good && summarise(&d, &error);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) cJSON_Delete(d.figures[seat]);
    file_remove_tree(d.folder, NULL);
    return good ? EXIT_OK : command_fail(call, "%s", error.message);
}
