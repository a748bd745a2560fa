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
#include "proto/wire/refusal.h"

#include <inttypes.h>
#include <string.h>

enum { COMPLAIN_US = 3000000, WAIT_MS = 50, PROGRESS_TICKS = 30, SETTLE_TICKS = 300 };

struct bot {
    const volley_rules *rules;
    volley_session *session;
    const volley_status *status;
    uint64_t seed;
    int64_t last_tick, corrupt_tick;
    bool json, shows_progress;

    uint32_t reached_tick, commands;
    uint64_t hash; // Of `reached_tick`, as is the result.
    volley_result result;
    uint64_t started_us;
    bool has_explained;
    char corrupted[CELL_NAME_BYTES];
};

static void play_seat(void *user, void *game, int seat, uint32_t tick, uint8_t *input) {
    struct bot *bot = user;
    uint8_t command[VOLLEY_COMMAND_MAX];
    bot_choose(bot->rules, game, seat, bot->seed, tick, input);
    const size_t size = bot_choose_command(bot->rules, game, seat, bot->seed, tick, command);
    bot->commands += size > 0 && volley_session_command(bot->session, seat, command, size);
}

static void choose_input(void *user, void *game, uint32_t tick, uint8_t *input) {
    play_seat(user, game, ((const struct bot *)user)->status->seat, tick, input);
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
    bot->result = bot->status->confirmed_result;
}

// The result of the tick that the bot reports, or the match's own if that is its last.
static volley_result reached_result(const struct bot *bot) {
    const volley_status *status = bot->status;
    bool is_last = status->phase == VOLLEY_OVER && status->confirmed_tick == bot->reached_tick;
    return is_last ? status->result : bot->result;
}

static void print_json(const struct bot *bot, const volley_client *client) {
    const volley_status *status = bot->status;
    uint64_t up, down;
    volley_client_traffic(client, &up, &down);
    const struct {
        const char *key;
        double number;
    } figures[] = {{"confirmed_tick", bot->reached_tick},
                   {"seat", status->seat},
                   {"rollbacks", status->rollbacks},
                   {"max_rollback", status->max_rollback},
                   {"stalled_ticks", status->stalled_ticks},
                   {"replaced_inputs", status->replaced_inputs},
                   {"desyncs", status->desyncs},
                   {"resyncs", status->resyncs},
                   {"reconnects", status->reconnects},
                   {"commands", bot->commands},
                   {"downloaded_bytes", status->downloaded_bytes},
                   {"round_trip_ms", (int)status->round_trip_ms},
                   {"bytes_up", (double)up},
                   {"bytes_down", (double)down},
                   {"stray_datagrams", (double)volley_client_stray_datagrams(client)}};
    cJSON *line = cJSON_CreateObject();
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
        cJSON_AddNumberToObject(line, figures[i].key, figures[i].number);
    json_add_hash(line, "hash", bot->hash);
    const volley_result result = reached_result(bot);
    json_add_result(line, &result, status->seats > 0 ? (uint32_t)status->seats : VOLLEY_SEATS);
    if (status->instance) json_add_hash(line, "instance", status->instance);
    if (bot->corrupted[0]) cJSON_AddStringToObject(line, "corrupted", bot->corrupted);
    if (status->message[0]) cJSON_AddStringToObject(line, "message", status->message);
    json_print_line(stdout, line);
    fflush(stdout);
}

// A bot that has corrupted itself stays until the server has noticed, and has healed it.
static bool is_done(const struct bot *bot) {
    const volley_status *status = bot->status;
    if (status->phase >= VOLLEY_OVER || interrupted()) return true;
    if (bot->last_tick == 0 || bot->reached_tick < bot->last_tick) return false;
    bool unhealed = status->desynced || (bot->corrupted[0] && bot->corrupt_tick <= bot->last_tick &&
                                         status->resyncs == 0);
    return !unhealed || status->confirmed_tick > bot->last_tick + SETTLE_TICKS;
}

static bool is_downloading(const volley_status *status) {
    return status->downloaded_bytes < status->download_bytes;
}

static const char *activity(volley_phase phase) {
    if (phase == VOLLEY_PLAYING) return "playing";
    return phase == VOLLEY_WAITING ? "waiting for a partner" : "connecting";
}

// Says once why the bot is not in a match yet.
static void explain_wait(struct bot *bot, progress *line, const char *address) {
    const volley_status *status = bot->status;
    if (status->phase != VOLLEY_CONNECTING || status->seats > 0 || bot->has_explained) return;
    bool is_early = strcmp(status->refusal, refusal_label(REFUSAL_NO_MATCH_YET)) == 0;
    if (!is_early && clock_now_us() - bot->started_us < COMPLAIN_US) return;
    bot->has_explained = true;
    progress_clear(line);
    if (status->message[0]) {
        fprintf(stderr, "%s: %s. Trying for a minute.\n", address, status->message);
    } else {
        fprintf(stderr, "No answer yet from UDP %s. Trying for a minute.\n", address);
    }
}

static void play(struct bot *bot, volley_client *client, const char *address) {
    const volley_status *status = bot->status;
    progress line = {0};
    uint32_t shown = 0;
    bot->started_us = clock_now_us();
    for (volley_client_update(client); !is_done(bot); volley_client_update(client)) {
        if (bot->shows_progress && bot->reached_tick / PROGRESS_TICKS != shown)
            print_json(bot, client);
        shown = bot->reached_tick / PROGRESS_TICKS;
        explain_wait(bot, &line, address);
        if (is_downloading(status))
            progress_update(&line, status->downloaded_bytes, status->download_bytes,
                            "downloading the pack");
        else
            progress_update(&line, status->confirmed_tick, (uint64_t)bot->last_tick,
                            "%s, tick %u, %u rollbacks", activity(status->phase),
                            status->confirmed_tick, status->rollbacks);
        volley_client_wait(client, WAIT_MS);
    }
    progress_clear(&line);
}

// The one desync that the bot has caused itself is no failure.
static int judge(const command_call *call, const struct bot *bot, const char *address) {
    const volley_status *status = bot->status;
    if (status->phase == VOLLEY_FAILED)
        return command_fail(call, "%s: %s", address, status->message);
    if (status->desyncs > (bot->corrupted[0] != 0))
        return command_fail(call, "it desynced %u times", status->desyncs);
    return EXIT_OK;
}

int command_bot(const command_call *call) {
    struct join_options joining = JOIN_DEFAULTS;
    struct bot bot = {.rules = call->rules, .seed = 1};
    static const volley_player GUESTS[GUESTS_MAX] = {{"guest 1"}, {"guest 2"}, {"guest 3"}};
    int64_t guest_count = 0;
    const option table[] = {
        JOIN_OPTIONS(joining),
        JOIN_SETUP_OPTIONS(joining),
        {"guests", "N", "Play this many more seats", .integer = &guest_count, .max = GUESTS_MAX},
        {"ticks", "N", "Leave once this tick is confirmed", .integer = &bot.last_tick,
         .max = TICK_MAX},
        {"seed", "S", "Varies how it plays", .u64 = &bot.seed},
        {"corrupt-at", "TICK", "Change one field of its own state at this tick",
         .integer = &bot.corrupt_tick, .max = TICK_MAX},
        {"json", NULL, "End on one line of JSON", .flag = &bot.json},
        {"progress", NULL, "Print such a line twice a second too", .flag = &bot.shows_progress},
        {0},
    };
    int exit_status = command_parse(call, table, NULL);
    if (exit_status != OPTIONS_PARSED) return exit_status;

    volley_session_options callbacks = VOLLEY_SESSION_DEFAULTS;
    callbacks.user = &bot;
    callbacks.input = choose_input;
    callbacks.other_input = play_seat;
    callbacks.guests = GUESTS;
    callbacks.guest_count = (size_t)guest_count;
    callbacks.stepped = corrupt;
    callbacks.confirmed = note_confirmed;
    volley_error error;
    bool wrong_call;
    volley_client *client =
        join_options_open(&joining, call->rules, callbacks, &wrong_call, &error);
    if (!client)
        return wrong_call ? options_usage_error(call->program, "%s", error.message)
                          : command_fail(call, "%s", error.message);

    bot.session = volley_client_session(client);
    const volley_status *status = bot.status = volley_session_status(bot.session);
    interrupt_catch();
    play(&bot, client, joining.address);
    if (bot.json) {
        print_json(&bot, client);
    } else if (status->phase != VOLLEY_FAILED && status->phase != VOLLEY_CONNECTING) {
        printf("tick %u, hash %016" PRIx64
               ", %s: %u rollbacks (%u deep at most), %u desyncs, %u resyncs\n",
               bot.reached_tick, bot.hash, outcome_label(reached_result(&bot).outcome),
               status->rollbacks, status->max_rollback, status->desyncs, status->resyncs);
        if (status->phase == VOLLEY_OVER && status->message[0])
            terminal_error(call->program, status->message);
    }
    exit_status = judge(call, &bot, joining.address);
    volley_client_close(client);
    return exit_status;
}
