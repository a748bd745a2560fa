// The C half of the volley-web package: sessions and replays as functions of plain numbers.
//
// volley-wasm links this into every game, and sandbox.wasm has it for sandboxed ones. JavaScript
// knows no struct's layout: it passes options as arguments, and gets a status as named fields.
// Callbacks go to the `listener` that it chose.
#include "clients/web/wasm/bridge.h"

#include "proto/session/observer.h"
#include "proto/timeline/bot.h"
#include "proto/wire/rules.h"
#include "volley/replay.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Raise it, and BRIDGE_VERSION in module.js, when either half would misread the other.
enum { BRIDGE_VERSION = 4 };

enum { SINGLE = -1 }; // In place of an index, for a field that is not a list.

// Who plays the other seats offline, in the order of PARTNERS in session.js.
enum partner { PARTNER_NONE, PARTNER_BOT, PARTNER_LOCAL };

IMPORT(number) void js_number(const char *name, int index, double value);
IMPORT(integer) void js_integer(const char *name, int index, uint64_t value);
IMPORT(text) void js_text(const char *name, int index, const char *value);

IMPORT(dial) void js_dial(int listener, const char *server);
IMPORT(send) void js_send(int listener, volley_channel channel, const uint8_t *bytes, size_t size);
IMPORT(hang_up) void js_hang_up(int listener);
IMPORT(input) void js_input(int listener, void *game, uint32_t tick, int seat, uint8_t *input);
IMPORT(stepped) void js_stepped(int listener, void *game, uint32_t tick, uint32_t ticks_left);
IMPORT(confirmed) void js_confirmed(int listener, uint32_t tick, uint64_t hash);
IMPORT(print) void js_print(int listener, const char *line);
IMPORT(downloaded)
void js_downloaded(int listener, const char *hash, const uint8_t *bytes, size_t size);
IMPORT(event)
void js_event(int listener, uint32_t type, uint32_t id, int seat, float x, float y, float value,
              uint32_t tick, volley_certainty certainty);

struct client {
    int listener;
    volley_session *session;
};

volley_error bridge_error;

// Times come as milliseconds, and a session's clock must not start at 0.
static uint64_t to_us(double ms) {
    return (uint64_t)(ms * 1000) + 1;
}

// Returns whether there are any.
static bool give_bytes(const uint8_t *bytes, size_t size) {
    js_number("address", SINGLE, (double)(uintptr_t)bytes);
    js_number("size", SINGLE, (double)size);
    return bytes;
}

// ---- The module ----

EXPORT(int, version, (void)) {
    return BRIDGE_VERSION;
}

EXPORT(const char *, error, (void)) {
    return bridge_error.message;
}

EXPORT(void *, allocate, (size_t size)) {
    void *block = malloc(size ? size : 1);
    if (!block) volley_fail(&bridge_error, "out of memory");
    return block;
}

EXPORT(void, free, (void *block)) {
    free(block);
}

EXPORT(bool, check_game, (void)) {
    return rules_check(volley_game(), &bridge_error);
}

EXPORT(void, describe_game, (void)) {
    const volley_rules *rules = volley_game();
    js_text("name", SINGLE, rules->name);
    js_number("version", SINGLE, rules->version);
    js_number("inputSize", SINGLE, (double)rules->input_size);
    js_number("seats", SINGLE, rules_most_seats(rules));
    for (int i = 0; rules->packs && rules->packs[i]; i++)
        js_text("packs", i, rules->packs[i]->name);
}

// ---- A session's callbacks ----

static void dial(void *context) {
    const struct client *client = context;
    js_dial(client->listener, volley_session_status(client->session)->server);
}

static void send_message(void *context, volley_channel channel, const uint8_t *bytes, size_t size) {
    const struct client *client = context;
    js_send(client->listener, channel, bytes, size);
}

static void hang_up(void *context) {
    const struct client *client = context;
    js_hang_up(client->listener);
}

static void ask_seat(void *user, void *game, int seat, uint32_t tick, uint8_t *input) {
    const struct client *client = user;
    js_input(client->listener, game, tick, seat, input);
}

static void ask_player(void *user, void *game, uint32_t tick, uint8_t *input) {
    const struct client *client = user;
    ask_seat(user, game, volley_session_status(client->session)->seat, tick, input);
}

static bool is_guest(const volley_status *status, int seat) {
    for (int i = 0; i < status->guest_count; i++)
        if (status->guest_seats[i] == seat) return true;
    return false;
}

static void ask_guest_or_bot(void *user, void *game, int seat, uint32_t tick, uint8_t *input) {
    const struct client *client = user;
    const volley_status *status = volley_session_status(client->session);
    if (is_guest(status, seat)) {
        ask_seat(user, game, seat, tick, input);
        return;
    }
    bot_choose(volley_game(), game, seat, status->seed, tick, input);
    uint8_t command[VOLLEY_COMMAND_MAX];
    const size_t size = bot_choose_command(volley_game(), game, seat, status->seed, tick, command);
    if (size > 0) volley_session_command(client->session, seat, command, size);
}

static void tell_event(void *user, const volley_event *event, uint32_t tick,
                       volley_certainty certainty) {
    const struct client *client = user;
    js_event(client->listener, event->type, event->id, event->seat, event->x, event->y,
             event->value, tick, certainty);
}

static void tell_stepped(void *user, void *game, uint32_t tick, uint32_t ticks_left) {
    const struct client *client = user;
    js_stepped(client->listener, game, tick, ticks_left);
}

static void tell_confirmed(void *user, uint32_t tick, uint64_t hash) {
    const struct client *client = user;
    js_confirmed(client->listener, tick, hash);
}

static void tell_printed(void *user, const char *line) {
    const struct client *client = user;
    js_print(client->listener, line);
}

static void tell_downloaded(void *user, const volley_file_id *file, const uint8_t *bytes) {
    const struct client *client = user;
    js_downloaded(client->listener, file->hash, bytes, file->size);
}

// ---- Opening a session ----

// What online and offline sessions share. The options point into the arguments' memory, and the
// caller frees them.
EXPORT(volley_session_options *, options,
       (const char *player, const char *pack, const char *settings, const char *player_data,
        const uint8_t *save, size_t save_size, const volley_player *guests, size_t guest_count,
        uint32_t seats)) {
    volley_session_options *options = volley_web_allocate(sizeof *options);
    if (!options) return NULL;
    *options = (volley_session_options)VOLLEY_SESSION_DEFAULTS;
    options->input = ask_player;
    options->other_input = guest_count > 0 ? ask_seat : NULL;
    options->event = tell_event;
    options->stepped = tell_stepped;
    options->confirmed = tell_confirmed;
    options->print = tell_printed;
    options->player = player;
    options->pack = pack;
    options->settings = settings;
    options->player_data = player_data;
    options->save = save;
    options->save_size = save_size;
    options->guests = guests;
    options->guest_count = guest_count;
    options->seats = seats;
    return options;
}

static struct client *open_client(int listener, volley_session_options *options, bool online,
                                  const volley_pack *offline_pack) {
    struct client *client = volley_web_allocate(sizeof *client);
    if (!client) return NULL;
    const volley_transport transport = {client, dial, send_message, hang_up};
    options->user = client;
    client->listener = listener;
    client->session =
        online ? volley_session_create(volley_game(), options, &transport, &bridge_error)
               : volley_session_create_offline(volley_game(), offline_pack, options, &bridge_error);
    if (client->session) return client;
    free(client);
    return NULL;
}

// A number that is NaN keeps its default. Any other fits an int.
EXPORT(struct client *, connect,
       (int listener, volley_session_options *options, const char *match, const char *token,
        const uint8_t *ticket, bool has_seed, uint64_t seed, int seat, double delay_ticks,
        double window_ticks, double give_up_ms, volley_intent intent, uint32_t min_players,
        bool ships_files)) {
    options->match = match;
    options->token = token;
    memcpy(options->ticket, ticket, sizeof options->ticket);
    options->has_seed = has_seed;
    options->seed = seed;
    options->seat = seat;
    if (!isnan(delay_ticks)) options->input_delay_ticks = (int)delay_ticks;
    if (!isnan(window_ticks)) options->window_ticks = (uint32_t)window_ticks;
    if (!isnan(give_up_ms)) options->give_up_ms = (uint32_t)give_up_ms;
    options->intent = intent;
    options->min_players = min_players;

    // Only a page that ships files has the server wait to be asked for a small pack's.
    options->has_files = ships_files;
    struct client *client = open_client(listener, options, true, NULL);
    if (client) session_keep_files(client->session, tell_downloaded, client);
    return client;
}

static int compare_names(const void *left, const void *right) {
    return strcmp(((const volley_file *)left)->name, ((const volley_file *)right)->name);
}

// Any `files` become the pack, in the order in which a server has a folder's, so that saves fit it.
EXPORT(struct client *, play_offline,
       (int listener, volley_session_options *options, volley_file *files, size_t file_count,
        uint64_t seed, enum partner partner)) {
    if (files) qsort(files, file_count, sizeof *files, compare_names);
    const volley_pack pack = {options->pack ? options->pack : "default", files, file_count};
    options->has_seed = true;
    options->seed = seed;
    if (partner == PARTNER_NONE) options->min_players = 1;
    if (partner == PARTNER_BOT) options->other_input = ask_guest_or_bot;
    if (partner == PARTNER_LOCAL) options->other_input = ask_seat;
    return open_client(listener, options, false, files ? &pack : NULL);
}

EXPORT(void, destroy, (struct client * client)) {
    volley_session_destroy(client->session);
    free(client);
}

// ---- Driving a session ----

EXPORT(void, connected, (struct client * client, double now_ms)) {
    volley_session_connected(client->session, to_us(now_ms));
}

EXPORT(void, disconnected, (struct client * client, double now_ms)) {
    volley_session_disconnected(client->session, to_us(now_ms));
}

EXPORT(void, receive,
       (struct client * client, double now_ms, int channel, const uint8_t *bytes, size_t size)) {
    volley_session_receive(client->session, to_us(now_ms),
                           channel ? VOLLEY_RELIABLE : VOLLEY_UNRELIABLE, bytes, size);
}

// Gives no fields if nothing waits to be inflated.
EXPORT(void, deflated, (struct client * client)) {
    size_t size, plain_size;
    const uint8_t *bytes = volley_session_deflated(client->session, &size, &plain_size);
    if (!bytes) return;
    give_bytes(bytes, size);
    js_number("plainSize", SINGLE, (double)plain_size);
}

EXPORT(void, inflated, (struct client * client, const uint8_t *bytes, size_t size)) {
    volley_session_inflated(client->session, bytes, size);
}

// Returns how many milliseconds it is until there is work again.
EXPORT(double, update, (struct client * client, double now_ms)) {
    uint64_t now_us = to_us(now_ms), due_us = volley_session_update(client->session, now_us);
    return due_us > now_us ? (double)(due_us - now_us) / 1000 : 0;
}

EXPORT(void, set_address_count, (struct client * client, size_t count)) {
    session_set_address_count(client->session, count);
}

EXPORT(void, set_ticket, (struct client * client, const uint8_t *ticket)) {
    session_set_ticket(client->session, ticket);
}

EXPORT(void, pause, (struct client * client, bool paused)) {
    volley_session_pause(client->session, paused);
}

EXPORT(void, leave, (struct client * client)) {
    volley_session_leave(client->session);
}

// VOLLEY_ANY_SEAT stands for the player's own.
EXPORT(bool, command, (struct client * client, int seat, const uint8_t *bytes, size_t size)) {
    if (seat == VOLLEY_ANY_SEAT) seat = volley_session_status(client->session)->seat;
    return volley_session_command(client->session, seat, bytes, size);
}

EXPORT(bool, save, (struct client * client)) {
    size_t size = 0;
    const uint8_t *bytes = volley_session_save(client->session, &size, &bridge_error);
    return give_bytes(bytes, size);
}

// ---- A pack's files ----

// Gives no fields if none is wanted.
EXPORT(void, wanted_file, (const struct client *client)) {
    const volley_file_id *file = volley_session_wanted_file(client->session);
    if (!file) return;
    js_text("name", SINGLE, file->name);
    js_text("hash", SINGLE, file->hash);
    js_number("size", SINGLE, (double)file->size);
}

// Returns whether these are the bytes of the file that is wanted.
EXPORT(bool, offer_file, (struct client * client, const uint8_t *bytes, size_t size)) {
    return session_offer_file(client->session, bytes, size);
}

// The file that is wanted will be downloaded, unless an offer was right.
EXPORT(void, next_file, (struct client * client)) {
    volley_session_provide_file(client->session, NULL, 0);
}

// ---- Reading a session ----

EXPORT(volley_session *, session, (const struct client *client)) {
    return client->session;
}

EXPORT(void *, game, (const struct client *client)) {
    return volley_session_game(client->session);
}

EXPORT(float, fraction, (const struct client *client, double now_ms)) {
    return volley_session_fraction(client->session, to_us(now_ms));
}

// Lists by seat have the default length until the server has told the match's.
static int listed_seats(int seats) {
    return seats > 0 ? seats : VOLLEY_SEATS;
}

// As a list: the outcome, the team's score, and each seat's.
static void give_result(const char *name, const volley_result *result, int seats) {
    js_number(name, 0, result->outcome);
    js_integer(name, 1, result->team_score);
    for (int seat = 0; seat < listed_seats(seats); seat++)
        js_integer(name, 2 + seat, result->score[seat]);
}

static void give_seats(const volley_presence *presence, const char *const *players, int seats) {
    js_number("seats", SINGLE, seats);
    for (int seat = 0; seat < listed_seats(seats); seat++) {
        js_number("presence", seat, presence[seat]);
        js_text("players", seat, players[seat]);
    }
}

static void give_setup(const char *pack, const char *settings, uint64_t instance, uint64_t seed) {
    js_text("pack", SINGLE, pack);
    js_text("settings", SINGLE, settings);
    js_integer("instance", SINGLE, instance);
    js_integer("seed", SINGLE, seed);
}

static void give_figures(const volley_status *status) {
    js_number("roundTripMs", SINGLE, status->round_trip_ms);
    js_number("loss", SINGLE, status->loss);
    js_number("inputDelayTicks", SINGLE, status->input_delay_ticks);
    js_number("rollbackTicks", SINGLE, status->rollback_ticks);
    js_number("rollbacks", SINGLE, status->rollbacks);
    js_number("maxRollback", SINGLE, status->max_rollback);
    js_number("stalledTicks", SINGLE, status->stalled_ticks);
    js_number("replacedInputs", SINGLE, status->replaced_inputs);
    js_number("desyncs", SINGLE, status->desyncs);
    js_number("resyncs", SINGLE, status->resyncs);
    js_number("reconnects", SINGLE, status->reconnects);
    js_number("bytesUp", SINGLE, (double)status->bytes_up);
    js_number("bytesDown", SINGLE, (double)status->bytes_down);
}

EXPORT(void, command_status, (const struct client *client)) {
    const volley_status *status = volley_session_status(client->session);
    js_number("pendingCommands", SINGLE, status->pending_commands);
    js_text("commandError", SINGLE, status->command_error);
}

EXPORT(void, status, (const struct client *client)) {
    const volley_status *status = volley_session_status(client->session);
    js_number("phase", SINGLE, status->phase);
    js_number("seat", SINGLE, status->seat);
    js_number("paused", SINGLE, status->paused);
    js_text("message", SINGLE, status->message);
    js_text("refusal", SINGLE, status->refusal);
    js_number("tick", SINGLE, status->tick);
    js_number("confirmedTick", SINGLE, status->confirmed_tick);
    js_integer("confirmedHash", SINGLE, status->confirmed_hash);
    js_number("desynced", SINGLE, status->desynced);
    js_number("downloadedBytes", SINGLE, status->downloaded_bytes);
    js_number("downloadBytes", SINGLE, status->download_bytes);
    for (int i = 0; i < status->guest_count; i++)
        js_number("guestSeats", i, status->guest_seats[i]);
    for (int seat = 0; seat < listed_seats(status->seats); seat++) {
        js_number("correctionX", seat, status->correction_x[seat]);
        js_number("correctionY", seat, status->correction_y[seat]);
    }
    give_result("result", &status->result, status->seats);
    give_result("confirmedResult", &status->confirmed_result, status->seats);
    give_seats(status->presence, status->players, status->seats);
    give_setup(status->pack, status->settings, status->instance, status->seed);
    give_figures(status);
    volley_web_command_status(client);
}

// ---- Replays ----

EXPORT(volley_replay *, replay_open, (const uint8_t *bytes, size_t size)) {
    return volley_replay_open(volley_game(), bytes, size, &bridge_error);
}

EXPORT(void, replay_close, (volley_replay * replay)) {
    volley_replay_close(replay);
}

static void tell_replayed_event(void *user, const volley_event *event) {
    tell_event(user, event, 0, VOLLEY_CONFIRMED);
}

EXPORT(bool, replay_step, (volley_replay * replay, int listener)) {
    return volley_replay_step(replay, tell_replayed_event, &(struct client){listener},
                              &bridge_error);
}

EXPORT(bool, replay_seek, (volley_replay * replay, uint32_t tick)) {
    return volley_replay_seek(replay, tick, &bridge_error);
}

EXPORT(bool, replay_save, (volley_replay * replay)) {
    size_t size = 0;
    const uint8_t *bytes = volley_replay_save(replay, &size, &bridge_error);
    return give_bytes(bytes, size);
}

EXPORT(void *, replay_game, (const volley_replay *replay)) {
    return volley_replay_game(replay);
}

EXPORT(void, replay_status, (const volley_replay *replay)) {
    const volley_replay_status *status = volley_replay_get_status(replay);
    js_number("tick", SINGLE, status->tick);
    js_number("tickCount", SINGLE, status->tick_count);
    js_number("paused", SINGLE, status->paused);
    js_text("match", SINGLE, status->match);
    js_number("startedUnixSeconds", SINGLE, (double)status->started_unix_s);
    js_number("cutShort", SINGLE, status->cut_short);
    js_number("damaged", SINGLE, status->damaged);
    js_integer("continues", SINGLE, status->continues);
    js_text("message", SINGLE, status->message);
    give_result("result", &status->result, status->seats);
    give_seats(status->presence, status->players, status->seats);
    give_setup(status->pack, status->settings, status->instance, status->seed);
}
