// The players of a load: how each finds a server, follows its match, and sends its inputs.
#include "clients/cli/load/player.h"

#include "host/system/clock.h"
#include "proto/session/time_sync.h"
#include "proto/wire/hello.h"
#include "proto/wire/message.h"
#include "proto/wire/token.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    DIAL_US = 5000,
    IDLE_US = 33000,
    WARM_TICKS = 120,
    TOKEN_LIFE_S = 600,

    // A TLS handshake costs this program milliseconds. With no bound, a crowd of them would keep
    // each other from finishing in time, and all would start again.
    TLS_DIALS_MAX = 16,

    // As a real client has them.
    SILENCE_US = 1000000,
    GREETING_US = 4000000,
    REDIAL_US = 200000,
};

enum connection_state {
    CONNECTION_IDLE,
    CONNECTION_DIALLING,
    CONNECTION_GREETED,
    CONNECTION_OPEN,
    CONNECTION_LEAVING,
    CONNECTION_BROKEN
};

// What lasts for one connection.
struct connection {
    enum connection_state state;
    struct time_sync clock;
    struct stream_receiver stream;
    struct report report; // The report stops where the match departs from the recording.
    uint32_t ticks, inputs_ack;
    int64_t due_tick, earliest_us;
    uint64_t sent_us, heard_us;
    bool has_ending;
};

// What lasts for one match.
struct participation {
    uint8_t ticket[VOLLEY_TICKET_SIZE];
    uint64_t instance, tick_us; // The latter is when the last tick came.
    uint32_t known_tick, resumed_tick;
    bool is_over;
    char match[VOLLEY_NAME_MAX + 1];
    char token[VOLLEY_TOKEN_MAX + 1]; // Empty until a dial needs one.
};

struct player {
    int seat;
    uint32_t generation, failed_dials;
    struct server_address server;
    bool dials_given; // `server` is to be the one of `load.given` that is in use.
    char other_servers[NOTICE_BYTES];
    uint64_t dial_us; // It dials no sooner.
    struct participation participation;
    struct connection connection;
};

static size_t link_of(const struct load *load, const struct player *player) {
    return (size_t)(player - load->players);
}

static void send_message(struct load *load, const struct player *player, volley_channel channel,
                         const uint8_t *bytes, size_t size) {
    load->transport->send(load->transport, link_of(load, player), channel, bytes, size);
}

// Once matches have run, even a final failure may be of one server alone, and the load goes on.
static void note_failure(struct load *load, const char *text, bool is_final) {
    if (load->has_given_up) return;
    volley_fail(&load->last_failure, "%.200s", text);
    load->has_given_up = is_final && load->figures.ticks == 0;
}

// ---- Finding a server ----

// Has the player dial an address that a server has sent, or else a given one.
static void aim(const struct load *load, struct player *player, const char *text, size_t size) {
    player->dials_given =
        !server_address_follow(text, size, load->given.items[0].scheme, &player->server);
}

// After each dial that fails comes the next of the other servers, and after them a given address.
static void choose_next_server(struct load *load, struct player *player) {
    const ENetAddress *in_use = &load->given.items[load->given_index].resolved;
    const ENetAddress *failed = &player->server.resolved;
    if (failed->host == in_use->host && failed->port == in_use->port)
        load->given_index = (load->given_index + 1) % load->given.count;

    const char *others = player->other_servers;
    for (uint32_t i = 0; i < player->failed_dials && *others; i++) {
        others += strcspn(others, " ");
        others += strspn(others, " ");
    }
    player->failed_dials = *others ? player->failed_dials + 1 : 0;
    aim(load, player, others, strcspn(others, " "));
}

static void break_connection(const struct load *load, struct player *player, uint64_t wait_us) {
    player->participation.is_over |= player->connection.state == CONNECTION_LEAVING;
    player->connection.state = CONNECTION_BROKEN;
    player->dial_us = load->now_us + wait_us;
}

static void lose_connection(struct load *load, struct player *player, uint64_t wait_us) {
    if (player->connection.state == CONNECTION_BROKEN) return;
    if (player->connection.state < CONNECTION_OPEN) choose_next_server(load, player);
    break_connection(load, player, player->connection.state == CONNECTION_LEAVING ? 0 : wait_us);
}

// Some refusals show that the load and the server were started with flags that do not agree.
static void note_refusal(struct load *load, const struct message *message) {
    const enum refusal refusal = message->refusal;
    const bool is_of_key = refusal == REFUSAL_TOKEN_MISSING || refusal == REFUSAL_TOKEN_INVALID;
    char text[sizeof message->text + 64];
    snprintf(text, sizeof text, "%s%s", message->text,
             is_of_key ? "; give the server's key, if it has one, with --key-file" : "");
    load->figures.refusals++;
    note_failure(load, text,
                 is_of_key || refusal == REFUSAL_PROTOCOL || refusal == REFUSAL_RULES ||
                     refusal == REFUSAL_SETUP);
}

static void take_refusal(struct load *load, struct player *player, const struct message *message) {
    const bool was_open = player->connection.state == CONNECTION_OPEN;
    const bool moved = message->refusal == REFUSAL_MOVED;
    break_connection(load, player, moved && was_open ? 0 : REDIAL_US);
    if (moved) {
        aim(load, player, message->text, strlen(message->text));
        load->figures.redirects += !player->dials_given;
        return;
    }
    if (message->refusal == REFUSAL_RESUMING) return;
    note_refusal(load, message);
    if (message->refusal == REFUSAL_TOKEN_EXPIRED || message->refusal == REFUSAL_TOKEN_REUSED)
        player->participation.token[0] = '\0';
    if (!refusal_is_final(message->refusal) || player->participation.known_tick == 0) return;
    load->figures.seats_lost += !player->participation.is_over;
    player->participation.is_over = true;
}

// ---- Receiving ----

// The earliest that a tick has ever arrived stands for its being on time.
static void note_lateness(struct load *load, struct connection *connection, uint32_t tick) {
    int64_t offset_us = (int64_t)load->now_us - tick_to_us(tick);
    if (++connection->ticks < WARM_TICKS / 2 || offset_us < connection->earliest_us)
        connection->earliest_us = offset_us;
    if (connection->ticks < WARM_TICKS || load->now_us < load->timed_since_us) return;
    figures_add_lateness(&load->figures, (uint64_t)(offset_us - connection->earliest_us));
}

// A match counts down between its first two ticks.
static void note_gap(struct load *load, const struct participation *participation) {
    if (participation->known_tick < 2 || participation->tick_us == 0) return;
    if (load->figures.longest_gap_us < load->now_us - participation->tick_us)
        load->figures.longest_gap_us = load->now_us - participation->tick_us;
}

// A wide input's base is taken from the recording, which the match follows until it departs for
// good.
static void take_next_tick(struct load *load, struct player *player,
                           const struct datagram_down *datagram, struct tick_inputs inputs) {
    const struct tick_inputs *base = &load->recording.ticks[datagram->first_tick - 1].inputs;
    struct report *report = &player->connection.report;
    note_gap(load, &player->participation);
    player->participation.tick_us = load->now_us;
    const uint32_t tick = ++player->participation.known_tick;
    const struct recorded_tick *expected = &load->recording.ticks[tick];
    for (uint32_t seat = 0; seat < load->seats; seat++)
        input_fill_unchanged(inputs.input[seat], base->input[seat], datagram->changed_bytes,
                             load->recording.rules->input_size);
    if (datagram->own_inputs_omitted)
        memcpy(inputs.input[player->seat], expected->inputs.input[player->seat], VOLLEY_INPUT_MAX);
    if (report->tick + 1 == tick && inputs_same_effect(&inputs, &expected->inputs)) {
        report->tick = tick;
        report->hash_chain = (uint32_t)expected->hash_chain;
    }
    load->figures.ticks++;
    load->figures.replaced += (inputs.flags & replaced_input_flag(player->seat)) != 0;
    note_lateness(load, &player->connection, tick);
}

static struct datagram_shape shape_of(const struct load *load, const struct player *player) {
    return (struct datagram_shape){timeline_shape(&load->recording.timeline),
                                   seat_bit(player->seat)};
}

static void receive_datagram(struct load *load, struct player *player, const uint8_t *bytes,
                             size_t size) {
    struct connection *connection = &player->connection;
    struct datagram_down datagram;
    struct wire wire = wire_reader(bytes, size);
    wire_datagram_down(&wire, shape_of(load, player), &datagram);
    if (!wire_done(&wire)) return;
    time_sync_receive(&connection->clock, &datagram, load->now_us);
    if (connection->inputs_ack < datagram.inputs_ack) connection->inputs_ack = datagram.inputs_ack;
    for (uint32_t i = 0;
         i < datagram.final_count && datagram.first_tick > 0 && connection->report.epoch > 0; i++) {
        const uint32_t tick = datagram.first_tick + i;
        if (tick == player->participation.known_tick + 1 && tick <= load->recording.last_tick)
            take_next_tick(load, player, &datagram, datagram.inputs[i]);
    }
}

// A match of another seed or size would only depart from the recording at its first tick.
static void check_setup(struct load *load, const struct match_setup *setup) {
    const uint64_t seed = load->recording.timeline.setup.seed;
    if (setup->seed == seed && setup->seats == load->seats) return;
    volley_fail(&load->last_failure,
                "its match has the seed %" PRIu64
                " and %u seats: start both the server and the load "
                "with --seed %" PRIu64 " --seats %u",
                setup->seed, setup->seats, seed, load->seats);
    load->has_given_up = true;
}

static void take_welcome(struct load *load, struct player *player, const struct welcome *welcome) {
    const uint32_t known_tick = player->participation.known_tick;
    check_setup(load, &welcome->setup);
    player->connection.state = CONNECTION_OPEN;
    player->participation.instance = welcome->setup.instance;
    player->failed_dials = 0;
    load->figures.seats_regained += known_tick > 0;
    const struct resumes *resumes = &welcome->resumes;
    const uint32_t resumed_tick = resumes->count > 0 ? resumes->ticks[resumes->count - 1] : 0;
    const bool has_moved = resumed_tick != player->participation.resumed_tick;
    if (has_moved && known_tick > resumed_tick + load->figures.most_ticks_lost)
        load->figures.most_ticks_lost = known_tick - resumed_tick;
    player->participation.resumed_tick = resumed_tick;
}

// A snapshot's bytes are not looked at. One past tick 0 is of a match that has left the recording.
static void take_snapshot(struct player *player, const struct snapshot_header *snapshot) {
    player->connection.report = (struct report){snapshot->epoch, 0, (uint32_t)snapshot->hash_chain};
    player->participation.known_tick = snapshot->tick;
}

static void receive_message(struct load *load, struct player *player, const uint8_t *bytes,
                            size_t size) {
    struct message message;
    if (!message_read(bytes, size, &message)) return;
    switch (message.type) {
    case MESSAGE_REFUSAL: take_refusal(load, player, &message); break;
    case MESSAGE_WELCOME: take_welcome(load, player, &message.welcome); break;
    case MESSAGE_SNAPSHOT: take_snapshot(player, &message.snapshot); break;
    case MESSAGE_SERVERS: memcpy(player->other_servers, message.text, NOTICE_BYTES); break;
    case MESSAGE_DESYNC: load->figures.desyncs++; break;
    case MESSAGE_END: player->connection.has_ending = true; break;
    default: break;
    }
}

static void receive_segment(struct load *load, struct player *player, const uint8_t *segment,
                            size_t segment_size) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    size_t size;
    stream_take_segment(&player->connection.stream, segment, segment_size, load->now_us);
    while (stream_next_message(&player->connection.stream, bytes, &size) == STREAM_MESSAGE)
        receive_message(load, player, bytes, size);
}

// ---- Sending ----

struct greeting {
    struct load *load;
    const struct player *player;
};

static void send_hello_part(void *context, const uint8_t *bytes, size_t size) {
    const struct greeting *greeting = context;
    send_message(greeting->load, greeting->player, VOLLEY_RELIABLE, bytes, size);
}

static void greet(struct load *load, struct player *player) {
    struct hello hello = {.player = LOAD_PLAYER_NAME,
                          .seat = player->seat,
                          .rejoin = player->participation.known_tick > 0,
                          .instance = player->participation.instance,
                          .build = build_current(),
                          .pack_count = 1,
                          .identity = timeline_identity(&load->recording.timeline, 1),
                          .request = {.has_seed = true,
                                      .seed = load->recording.timeline.setup.seed,
                                      .seats = load->seats,
                                      .min_players = load->seats}};
    snprintf(hello.request.pack, sizeof hello.request.pack, "%s",
             load->recording.timeline.packs[0]->files.name);
    strcpy(hello.match, player->participation.match);
    if (load->transport->needs_token_in_hello) strcpy(hello.token, player->participation.token);
    memcpy(hello.ticket, player->participation.ticket, sizeof hello.ticket);
    hello_send(load->recording.rules, &hello, send_hello_part, &(struct greeting){load, player});
    player->connection.state = CONNECTION_GREETED;
}

static void leave(struct load *load, struct player *player) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct message message = {.type = MESSAGE_LEAVE, .leave = player->connection.report};
    send_message(load, player, VOLLEY_RELIABLE, bytes, message_write(bytes, &message));
    player->connection.state = CONNECTION_LEAVING;
}

static void send_inputs(struct load *load, struct player *player) {
    struct connection *connection = &player->connection;
    const uint32_t known_tick = connection->report.epoch > 0 ? player->participation.known_tick : 0;
    if (known_tick >= load->recording.last_tick || connection->has_ending) {
        load->figures.finished += known_tick > 0;
        leave(load, player);
        return;
    }
    time_sync_steer(&connection->clock, 0, load->now_us);
    int64_t due = connection->clock.running
                      ? us_to_tick((int64_t)load->now_us - connection->clock.origin_us)
                      : 0;
    if (due == connection->due_tick && load->now_us - connection->sent_us < IDLE_US) return;
    connection->due_tick = due;
    connection->sent_us = load->now_us;

    struct datagram_up datagram;
    memset(&datagram, 0, offsetof(struct datagram_up, inputs));
    datagram.sequence = time_sync_stamp(&connection->clock, load->now_us);
    datagram.final_ack = known_tick;
    datagram.report = connection->report;
    datagram.changed_bytes = input_whole_mask(load->recording.rules->input_size);
    datagram.first_input = later_tick(connection->inputs_ack, 1) + 1;
    const uint32_t most =
        earlier_tick(UP_INPUTS_MAX, datagram_ticks_max(1, datagram.changed_bytes, 0));
    for (uint32_t tick = datagram.first_input;
         tick <= due && tick <= load->recording.last_tick && datagram.input_count < most; tick++) {
        struct tick_inputs *inputs = &datagram.inputs[datagram.input_count++];
        *inputs = (struct tick_inputs){0};
        memcpy(inputs->input[player->seat], load->recording.ticks[tick].inputs.input[player->seat],
               VOLLEY_INPUT_MAX);
    }
    datagram.stream_ack = stream_next_ack(&connection->stream, load->now_us);
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_up(&wire, shape_of(load, player), &datagram);
    send_message(load, player, VOLLEY_UNRELIABLE, bytes, wire.at);
}

// ---- The transport's events ----

// Returns NULL for a player who is about to hang up.
static struct player *hear_from(struct load *load, size_t link) {
    struct player *player = &load->players[link];
    player->connection.heard_us = load->now_us = clock_now_us();
    return player->connection.state == CONNECTION_BROKEN ? NULL : player;
}

static void on_opened(void *load, size_t link) {
    struct player *player = hear_from(load, link);
    if (player) greet(load, player);
}

static void on_received(void *load, size_t link, volley_channel channel, const uint8_t *bytes,
                        size_t size) {
    struct player *player = hear_from(load, link);
    if (!player) return;
    if (channel == VOLLEY_RELIABLE)
        receive_message(load, player, bytes, size);
    else if (stream_is_segment(bytes, size))
        receive_segment(load, player, bytes, size);
    else
        receive_datagram(load, player, bytes, size);
}

static void on_closed(void *load, size_t link, struct link_failure failure) {
    struct player *player = hear_from(load, link);
    if (!player) return;
    if (failure.text) note_failure(load, failure.text, failure.is_final);
    lose_connection(load, player, REDIAL_US);
}

struct transport_handlers players_handlers(struct load *load) {
    return (struct transport_handlers){load, on_opened, on_received, on_closed};
}

// ---- Playing ----

static void begin_participation(const struct load *load, struct player *player) {
    struct participation *participation = &player->participation;
    *participation = (struct participation){0};
    randombytes_buf(participation->ticket, sizeof participation->ticket);
    snprintf(participation->match, sizeof participation->match, "load-%08x-%zu-%u", load->run,
             link_of(load, player) / load->seats, player->generation);
}

// A seat is held by its ticket and its token, so a player keeps one token for the whole match.
static bool ensure_token(const struct load *load, struct player *player, volley_error *error) {
    if (!load->key || player->participation.token[0]) return true;
    struct claims claims = {.player = LOAD_PLAYER_NAME,
                            .seat = player->seat,
                            .expires_unix_s = (uint32_t)(time(NULL) + TOKEN_LIFE_S)};
    strcpy(claims.match, player->participation.match);
    return token_mint(load->key, &claims, player->participation.token, error);
}

// The next match is the one that a partner may already be waiting in.
static void hang_up(const struct load *load, struct player *player) {
    load->transport->hang_up(load->transport, link_of(load, player));
    stream_receiver_free(&player->connection.stream);
    player->connection = (struct connection){0};
    if (!player->participation.is_over) return;
    const struct player *first = player - player->seat;
    player->generation++;
    for (const struct player *partner = first; partner < first + load->seats; partner++)
        if (player->generation < partner->generation) player->generation = partner->generation;
    begin_participation(load, player);
}

// The players of a new match dial together, and matches a little apart.
static void dial_if_due(struct load *load, struct player *player) {
    const bool is_new = player->participation.known_tick == 0;
    if (load->now_us < player->dial_us) return;
    if (is_new && load->now_us - load->dialled_us < DIAL_US) return;
    if (player->dials_given) player->server = load->given.items[load->given_index];
    if (player->server.scheme == SCHEME_WSS && load->dialling_count >= TLS_DIALS_MAX) return;
    load->dialling_count++;
    player->connection = (struct connection){CONNECTION_DIALLING, .heard_us = load->now_us};
    volley_error error;
    if (!ensure_token(load, player, &error) ||
        !load->transport->dial(load->transport, link_of(load, player), &player->server,
                               player->participation.token, &error)) {
        note_failure(load, error.message, false);
        lose_connection(load, player, REDIAL_US);
    }
    if (is_new && player->seat == (int)load->seats - 1) load->dialled_us = load->now_us;
}

// A WebSocket is silent through several round trips, and while it waits to be accepted.
static uint64_t longest_silence_us(const struct player *player) {
    switch (player->connection.state) {
    case CONNECTION_DIALLING:
        return player->server.scheme == SCHEME_ENET ? SILENCE_US : GREETING_US;
    case CONNECTION_GREETED: return GREETING_US;
    case CONNECTION_OPEN: return player->connection.clock.measured ? SILENCE_US : GREETING_US;
    default: return SILENCE_US;
    }
}

static void update_player(struct load *load, struct player *player) {
    const struct connection *connection = &player->connection;
    if (connection->state != CONNECTION_IDLE &&
        load->now_us - connection->heard_us > longest_silence_us(player))
        lose_connection(load, player, 0);
    if (connection->state == CONNECTION_BROKEN) hang_up(load, player);
    if (connection->state == CONNECTION_IDLE) dial_if_due(load, player);
    if (connection->state == CONNECTION_OPEN) send_inputs(load, player);
}

bool players_create(struct load *load, uint64_t ramp_us, volley_error *error) {
    load->players = calloc(load->player_count, sizeof *load->players);
    if (!load->players) return volley_fail(error, "out of memory");
    load->run = randombytes_random();
    for (size_t index = 0; index < load->player_count; index++) {
        const size_t seat = index % load->seats;
        load->players[index] = (struct player){.seat = (int)seat,
                                               .dials_given = true,
                                               .dial_us = load->now_us + ramp_us * (index - seat) /
                                                                             load->player_count};
        begin_participation(load, &load->players[index]);
    }
    return true;
}

void players_update(struct load *load) {
    load->dialling_count = 0;
    uint64_t playing = 0;
    for (size_t index = 0; index < load->player_count; index++) {
        const struct player *player = &load->players[index];
        const enum connection_state state = player->connection.state;
        load->dialling_count += state == CONNECTION_DIALLING;
        playing += state == CONNECTION_OPEN && player->participation.known_tick > 0;
    }
    if (load->figures.most_playing < playing) load->figures.most_playing = playing;
    for (size_t index = 0; index < load->player_count; index++)
        update_player(load, &load->players[index]);
}

// A player who is still looking for its match has lost its seat, for all that can be told.
void players_leave(struct load *load) {
    for (size_t index = 0; index < load->player_count; index++) {
        struct player *player = &load->players[index];
        const enum connection_state state = player->connection.state;
        if (state != CONNECTION_LEAVING) note_gap(load, &player->participation);
        load->figures.seats_lost += state < CONNECTION_OPEN && player->participation.known_tick > 0;
        if (state == CONNECTION_GREETED || state == CONNECTION_OPEN) leave(load, player);
    }
}

void players_free(struct load *load) {
    for (size_t index = 0; load->players && index < load->player_count; index++)
        stream_receiver_free(&load->players[index].connection.stream);
    free(load->players);
}
