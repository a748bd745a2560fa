// `volley bot`: plays a seat in real time, through the client library that a game uses.
#include "proto/timeline/bot.h"

#include "clients/cli/command.h"
#include "clients/net/join_options.h"
#include "host/records/json_file.h"
#include "host/system/clock.h"
#include "host/system/interrupt.h"
#include "host/system/terminal.h"
#include "proto/desync/state_index.h"
#include "proto/wire/message.h"

#include <inttypes.h>

enum { COMPLAIN_US = 3000000, WAIT_MS = 50, PROGRESS_TICKS = 30, SETTLE_TICKS = 300 };

struct bot {
    const volley_rules *rules;
    const volley_status *status;
    uint64_t seed;
    int64_t last_tick, corrupt_tick;
    bool json, shows_progress;

    uint32_t reached_tick;
    uint64_t hash; // Of `reached_tick`.
    char corrupted[CELL_NAME_BYTES];
};

static void choose_input(void *user, void *game, uint32_t tick, uint8_t *input) {
    const struct bot *bot = user;
    bot_choose(bot->rules, game, bot->status->seat, bot->seed, tick, input);
}

static void corrupt(void *user, void *game, uint32_t tick, uint32_t ticks_left) {
    (void)ticks_left;
    struct bot *bot = user;
    if (tick == bot->corrupt_tick)
        state_index_plant_fault(bot->rules, game, "bullets", bot->seed, 0, bot->corrupted);
}

// A snapshot can skip the last tick, and then the one that it lands on stands for it.
static void note_confirmed(void *user, uint32_t tick, uint64_t hash) {
    struct bot *bot = user;
    if (bot->last_tick > 0 && tick > bot->last_tick && bot->reached_tick >= bot->last_tick) return;
    bot->reached_tick = tick;
    bot->hash = hash;
}

static void print_json(const struct bot *bot, const volley_client *client) {
    const volley_status *s = bot->status;
    uint64_t up, down;
    volley_client_traffic(client, &up, &down);
    const struct {
        const char *key;
        double number;
    } figures[] = {{"confirmed_tick", bot->reached_tick},
                   {"seat", s->seat},
                   {"rollbacks", s->rollbacks},
                   {"max_rollback", s->max_rollback},
                   {"stalled_ticks", s->stalled_ticks},
                   {"replaced_inputs", s->replaced_inputs},
                   {"desyncs", s->desyncs},
                   {"resyncs", s->resyncs},
                   {"reconnects", s->reconnects},
                   {"round_trip_ms", (int)s->round_trip_ms},
                   {"bytes_up", (double)up},
                   {"bytes_down", (double)down}};
    cJSON *line = cJSON_CreateObject();
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        cJSON_AddNumberToObject(line, figures[i].key, figures[i].number);
    json_add_hash(line, "hash", bot->hash);
    json_add_result(line, &s->result);
    if (bot->corrupted[0]) cJSON_AddStringToObject(line, "corrupted", bot->corrupted);
    if (s->message[0]) cJSON_AddStringToObject(line, "message", s->message);
    json_print_line(stdout, line);
    fflush(stdout);
}

// A bot that has corrupted itself stays until the server has noticed, and has healed it.
static bool is_done(const struct bot *bot) {
    const volley_status *s = bot->status;
    if (s->phase >= VOLLEY_OVER || interrupted()) return true;
    if (bot->last_tick == 0 || bot->reached_tick < bot->last_tick) return false;
    bool unhealed = s->desynced ||
                    (bot->corrupted[0] && bot->corrupt_tick <= bot->last_tick && s->resyncs == 0);
    return !unhealed || s->confirmed_tick > bot->last_tick + SETTLE_TICKS;
}

static void play(struct bot *bot, volley_client *client, const char *address) {
    const volley_status *s = bot->status;
    progress line = {0};
    uint64_t complain_us = clock_now_us() + COMPLAIN_US;
    for (uint32_t shown = 0; volley_client_update(client), !is_done(bot);
         volley_client_wait(client, WAIT_MS)) {
        if (bot->shows_progress && bot->reached_tick / PROGRESS_TICKS != shown)
            print_json(bot, client);
        shown = bot->reached_tick / PROGRESS_TICKS;
        if (s->phase == VOLLEY_CONNECTING && clock_now_us() > complain_us) {
            complain_us = UINT64_MAX;
            progress_clear(&line);
            fprintf(stderr, "No answer yet from UDP %s. Trying for a minute.\n", address);
        }
        progress_update(&line, s->confirmed_tick, (uint64_t)bot->last_tick,
                        "%s, tick %u, %u rollbacks",
                        s->phase == VOLLEY_PLAYING   ? "playing"
                        : s->phase == VOLLEY_WAITING ? "waiting for a partner"
                                                     : "connecting",
                        s->confirmed_tick, s->rollbacks);
    }
    progress_clear(&line);
}

int command_bot(const command_call *call) {
    struct join_options joining = JOIN_DEFAULTS;
    struct bot bot = {.rules = call->rules, .seed = 1};
    const option table[] = {
        JOIN_OPTIONS(joining),
        JOIN_SETUP_OPTIONS(joining),
        {"ticks", "N", "Leave once this tick is confirmed", .integer = &bot.last_tick,
         .max = TICK_MAX},
        {"seed", "S", "Varies how it plays", .u64 = &bot.seed},
        {"corrupt-at", "TICK", "Change one field of its own state at this tick",
         .integer = &bot.corrupt_tick, .max = TICK_MAX},
        {"json", NULL, "End on one line of JSON", .flag = &bot.json},
        {"progress", NULL, "Print such a line twice a second too", .flag = &bot.shows_progress},
        {0},
    };
    int status = command_parse(call, table, NULL);
    if (status != OPTIONS_PARSED) return status;

    volley_session_options callbacks = VOLLEY_SESSION_DEFAULTS;
    callbacks.user = &bot;
    callbacks.input = choose_input;
    callbacks.stepped = corrupt;
    callbacks.confirmed = note_confirmed;
    volley_error error;
    bool wrong_call;
    volley_client *client =
        join_options_open(&joining, call->rules, callbacks, &wrong_call, &error);
    if (!client)
        return wrong_call ? options_usage_error(call->program, "%s", error.message)
                          : command_fail(call, "%s", error.message);

    const volley_status *s = bot.status = volley_session_status(volley_client_session(client));
    interrupt_catch();
    play(&bot, client, joining.address);
    if (bot.json) {
        print_json(&bot, client);
    } else if (s->phase != VOLLEY_FAILED && s->phase != VOLLEY_CONNECTING) {
        printf("tick %u, hash %016" PRIx64
               ", %s: %u rollbacks (%u deep at most), %u desyncs, %u resyncs\n",
               bot.reached_tick, bot.hash, outcome_label(s->result.outcome), s->rollbacks,
               s->max_rollback, s->desyncs, s->resyncs);
    }
    status = s->phase == VOLLEY_FAILED ? command_fail(call, "%s: %s", joining.address, s->message)
             : s->desyncs > (bot.corrupted[0] != 0)
                 ? command_fail(call, "it desynced %u times", s->desyncs)
                 : EXIT_OK;
    volley_client_close(client);
    return status;
}
