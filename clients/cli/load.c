// `volley load`: hundreds of real connections that play one recorded match, and simulate nothing.
#include "clients/cli/command.h"
#include "clients/cli/percentiles.h"
#include "host/net/address.h"
#include "host/net/endpoint.h"
#include "host/records/json_file.h"
#include "host/records/pack_file.h"
#include "host/system/clock.h"
#include "host/system/interrupt.h"
#include "host/system/terminal.h"
#include "proto/session/time_sync.h"
#include "proto/timeline/bot.h"
#include "proto/timeline/hash_chain.h"
#include "proto/wire/hello.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    DIAL_US = 5000,
    IDLE_US = 33000,
    POLL_US = 400,
    WARM_TICKS = 120,
    SOCKET_BYTES = 8 << 20,

    // As a real client has them.
    SILENCE_US = 1000000,
    GREETING_US = 4000000,
    REDIAL_US = 200000,
};

#define PLAYER_NAME "load"

struct recorded {
    struct tick_inputs inputs;
    uint64_t hash_chain;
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
    ENetPeer *peer;
    struct time_sync clock;
    struct stream_receiver stream;
    struct report report; // The report stops where the match departs from the recording.
    uint32_t ticks, inputs_ack;
    int64_t due_tick, earliest_us;
    uint64_t sent_us, heard_us;
    bool has_ending;
};

// What lasts for one match.
struct stay {
    uint8_t ticket[VOLLEY_TICKET_SIZE];
    uint64_t instance, tick_us; // The latter is when the last tick came.
    uint32_t known_tick, resumed_tick;
    bool is_over;
};

struct player {
    int seat;
    uint32_t generation, failed_dials;
    ENetAddress server;
    bool dials_given; // `server` is to be the one of `load.given` that is in use.
    char other_servers[NOTICE_BYTES];
    uint64_t dial_us; // It dials no sooner.
    struct stay stay;
    struct connection connection;
};

struct load {
    const volley_rules *rules;
    struct timeline timeline;
    struct recorded *script;
    uint32_t script_ticks, run, seats;
    ENetAddress given[ADDRESSES_MAX];
    size_t given_count, given_index; // All players move on from an address that has failed one.
    struct endpoint *endpoint;
    struct player *players;
    size_t count;
    uint64_t now_us, dialled_us;
    struct percentiles lateness;
    uint64_t inputs, replaced, desyncs, refusals, finished;
    uint64_t redirects, seats_regained, seats_lost, longest_gap_us, most_ticks_lost;
    char last_refusal[256];
};

// As on a server, all players join just before the first tick.
static bool seat_players(struct timeline *timeline, volley_error *error) {
    for (uint32_t seat = 0; seat < timeline->setup.seats; seat++)
        if (!joins_add(&timeline->joins, &(struct join){seat + 1, 1, seat, PLAYER_NAME}, error))
            return false;
    return true;
}

static bool record(struct load *load, uint32_t ticks, volley_error *error) {
    struct timeline *timeline = &load->timeline;
    struct snapshot snapshot = {0};
    struct tick_inputs inputs = {0};
    load->script = calloc(ticks + 1, sizeof *load->script);
    if (!load->script) return volley_fail(error, "out of memory");
    bool good = seat_players(timeline, error) && timeline_save(timeline, &snapshot, error);
    for (uint64_t hash_chain = snapshot.hash; good;
         hash_chain = hash_chain_extend(hash_chain, snapshot.hash)) {
        load->script_ticks = timeline->tick;
        load->script[timeline->tick] = (struct recorded){inputs, hash_chain};
        if (timeline->tick == ticks || timeline_result(timeline).outcome != VOLLEY_RUNNING) break;
        bots_fill_inputs(timeline, 1, &inputs);
        good = timeline_step(timeline, &inputs, NULL, error) &&
               timeline_save(timeline, &snapshot, error);
    }
    buffer_free(&snapshot.state);
    return good;
}

// ---- Finding a server ----

// The name of a server that is gone may be gone too, so one name that is found is enough.
static bool resolve_given(struct load *load, const char *addresses, volley_error *error) {
    struct address_list parsed;
    if (!address_list_parse(addresses, &parsed, error)) return false;
    for (size_t i = 0; i < parsed.count; i++) {
        struct host_list found;
        if (address_find_hosts(parsed.items[i].name, &found, error))
            load->given[load->given_count++] = (ENetAddress){found.hosts[0], parsed.items[i].port};
    }
    return load->given_count > 0;
}

// After each dial that fails comes the next of the other servers, and after them a given address.
static void choose_next_server(struct load *load, struct player *player) {
    const ENetAddress *in_use = &load->given[load->given_index];
    if (player->server.host == in_use->host && player->server.port == in_use->port)
        load->given_index = (load->given_index + 1) % load->given_count;

    const char *others = player->other_servers;
    for (uint32_t i = 0; i < player->failed_dials && *others; i++) {
        others += strcspn(others, " ");
        others += strspn(others, " ");
    }
    char address[NOTICE_BYTES];
    snprintf(address, sizeof address, "%.*s", (int)strcspn(others, " "), others);
    player->failed_dials = *others ? player->failed_dials + 1 : 0;
    player->dials_given = !*others || !address_resolve(address, &player->server, NULL);
}

static void break_connection(const struct load *load, struct player *player, uint64_t wait_us) {
    player->stay.is_over |= player->connection.state == CONNECTION_LEAVING;
    player->connection.state = CONNECTION_BROKEN;
    player->dial_us = load->now_us + wait_us;
}

static void lose_connection(struct load *load, struct player *player, uint64_t wait_us) {
    if (player->connection.state == CONNECTION_BROKEN) return;
    if (player->connection.state < CONNECTION_OPEN) choose_next_server(load, player);
    break_connection(load, player, player->connection.state == CONNECTION_LEAVING ? 0 : wait_us);
}

static void take_refusal(struct load *load, struct player *player, const struct message *message) {
    const bool was_open = player->connection.state == CONNECTION_OPEN;
    const bool moved = message->refusal == REFUSAL_MOVED;
    break_connection(load, player, moved && was_open ? 0 : REDIAL_US);
    if (moved) {
        player->dials_given = !address_resolve(message->text, &player->server, NULL);
        load->redirects += !player->dials_given;
        return;
    }
    if (message->refusal == REFUSAL_RESUMING) return;
    load->refusals++;
    snprintf(load->last_refusal, sizeof load->last_refusal, "%.200s", message->text);
    if (!refusal_is_final(message->refusal) || player->stay.known_tick == 0) return;
    load->seats_lost += !player->stay.is_over;
    player->stay.is_over = true;
}

// ---- Receiving ----

// The earliest that a tick has ever arrived stands for its being on time.
static void note_lateness(struct load *load, struct connection *connection, uint32_t tick) {
    int64_t offset_us = (int64_t)load->now_us - tick_to_us(tick);
    if (++connection->ticks < WARM_TICKS / 2 || offset_us < connection->earliest_us)
        connection->earliest_us = offset_us;
    if (connection->ticks < WARM_TICKS) return;
    percentiles_add(&load->lateness, (uint64_t)(offset_us - connection->earliest_us));
}

// A match counts down between its first two ticks.
static void note_gap(struct load *load, const struct stay *stay) {
    if (stay->known_tick < 2 || stay->tick_us == 0) return;
    if (load->longest_gap_us < load->now_us - stay->tick_us)
        load->longest_gap_us = load->now_us - stay->tick_us;
}

// A wide input's base is taken from the recording, which the match follows until it departs for
// good.
static void take_next_tick(struct load *load, struct player *player,
                           const struct datagram_down *datagram, struct tick_inputs inputs) {
    const struct tick_inputs *base = &load->script[datagram->first_tick - 1].inputs;
    struct report *report = &player->connection.report;
    note_gap(load, &player->stay);
    player->stay.tick_us = load->now_us;
    const uint32_t tick = ++player->stay.known_tick;
    const struct recorded *expected = &load->script[tick];
    for (uint32_t seat = 0; seat < load->seats; seat++)
        input_fill_unchanged(inputs.input[seat], base->input[seat], datagram->changed_bytes,
                             load->rules->input_size);
    if (datagram->own_inputs_omitted)
        memcpy(inputs.input[player->seat], expected->inputs.input[player->seat], VOLLEY_INPUT_MAX);
    if (report->tick + 1 == tick && inputs_same_effect(&inputs, &expected->inputs)) {
        report->tick = tick;
        report->hash_chain = (uint32_t)expected->hash_chain;
    }
    load->inputs++;
    load->replaced += (inputs.flags & replaced_input_flag(player->seat)) != 0;
    note_lateness(load, &player->connection, tick);
}

static struct datagram_shape shape_of(const struct load *load, const struct player *player) {
    return (struct datagram_shape){timeline_shape(&load->timeline), seat_bit(player->seat)};
}

static void receive_datagram(struct load *load, struct player *player, const ENetPacket *packet) {
    struct connection *connection = &player->connection;
    struct datagram_down datagram;
    struct wire wire = wire_reader(packet->data, packet->dataLength);
    wire_datagram_down(&wire, shape_of(load, player), &datagram);
    if (!wire_done(&wire)) return;
    time_sync_receive(&connection->clock, &datagram, load->now_us);
    if (connection->inputs_ack < datagram.inputs_ack) connection->inputs_ack = datagram.inputs_ack;
    for (uint32_t i = 0;
         i < datagram.final_count && datagram.first_tick > 0 && connection->report.epoch > 0; i++) {
        const uint32_t tick = datagram.first_tick + i;
        if (tick == player->stay.known_tick + 1 && tick <= load->script_ticks)
            take_next_tick(load, player, &datagram, datagram.inputs[i]);
    }
}

static void take_welcome(struct load *load, struct player *player, const struct welcome *welcome) {
    const uint32_t known_tick = player->stay.known_tick;
    player->connection.state = CONNECTION_OPEN;
    player->stay.instance = welcome->setup.instance;
    player->failed_dials = 0;
    load->seats_regained += known_tick > 0;
    const struct resumes *resumes = &welcome->resumes;
    const uint32_t resumed_tick = resumes->count > 0 ? resumes->ticks[resumes->count - 1] : 0;
    const bool has_moved = resumed_tick != player->stay.resumed_tick;
    if (has_moved && known_tick > resumed_tick + load->most_ticks_lost)
        load->most_ticks_lost = known_tick - resumed_tick;
    player->stay.resumed_tick = resumed_tick;
}

// A snapshot's bytes are not looked at. One past tick 0 is of a match that has left the recording.
static void take_snapshot(struct player *player, const struct snapshot_header *snapshot) {
    player->connection.report = (struct report){snapshot->epoch, 0, (uint32_t)snapshot->hash_chain};
    player->stay.known_tick = snapshot->tick;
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
    case MESSAGE_DESYNC: load->desyncs++; break;
    case MESSAGE_END: player->connection.has_ending = true; break;
    default: break;
    }
}

static void receive_segment(struct load *load, struct player *player, const ENetPacket *packet) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    size_t size;
    stream_take_segment(&player->connection.stream, packet->data, packet->dataLength, load->now_us);
    while (stream_next_message(&player->connection.stream, bytes, &size) == STREAM_MESSAGE)
        receive_message(load, player, bytes, size);
}

struct greeting {
    struct endpoint *endpoint;
    ENetPeer *peer;
};

static void send_hello_part(void *context, const uint8_t *bytes, size_t size) {
    const struct greeting *greeting = context;
    endpoint_send(greeting->endpoint, greeting->peer, NULL, VOLLEY_RELIABLE, bytes, size);
}

static void greet(struct load *load, struct player *player) {
    size_t index = (size_t)(player - load->players);
    struct hello hello = {.player = PLAYER_NAME,
                          .seat = player->seat,
                          .rejoin = player->stay.known_tick > 0,
                          .instance = player->stay.instance,
                          .build = build_current(),
                          .pack_count = 1,
                          .identity = timeline_identity(&load->timeline, 1),
                          .request = {.has_seed = true,
                                      .seed = load->timeline.setup.seed,
                                      .seats = load->seats,
                                      .min_players = load->seats}};
    snprintf(hello.request.pack, sizeof hello.request.pack, "%s",
             load->timeline.packs[0]->files.name);
    snprintf(hello.match, sizeof hello.match, "load-%08x-%zu-%u", load->run, index / load->seats,
             player->generation);
    memcpy(hello.ticket, player->stay.ticket, sizeof hello.ticket);
    hello_send(load->rules, &hello, send_hello_part,
               &(struct greeting){load->endpoint, player->connection.peer});
    player->connection.state = CONNECTION_GREETED;
}

static void handle(void *context, const ENetEvent *event) {
    struct load *load = context;
    struct player *player = event->peer->data;
    const ENetPacket *packet = event->packet;
    if (!player) return;
    player->connection.heard_us = load->now_us;
    if (event->type == ENET_EVENT_TYPE_DISCONNECT) {
        event->peer->data = player->connection.peer = NULL;
        lose_connection(load, player, REDIAL_US);
    } else if (player->connection.state == CONNECTION_BROKEN) {
        return;
    } else if (event->type == ENET_EVENT_TYPE_CONNECT) {
        greet(load, player);
    } else if (event->channelID == VOLLEY_RELIABLE) {
        receive_message(load, player, packet->data, packet->dataLength);
    } else if (stream_is_segment(packet->data, packet->dataLength)) {
        receive_segment(load, player, packet);
    } else {
        receive_datagram(load, player, packet);
    }
}

// ---- Sending ----

static void leave(struct load *load, struct connection *connection) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct message message = {.type = MESSAGE_LEAVE, .leave = connection->report};
    endpoint_send(load->endpoint, connection->peer, NULL, VOLLEY_RELIABLE, bytes,
                  message_write(bytes, &message));
    connection->state = CONNECTION_LEAVING;
}

static void send_inputs(struct load *load, struct player *player) {
    struct connection *connection = &player->connection;
    const uint32_t known_tick = connection->report.epoch > 0 ? player->stay.known_tick : 0;
    if (known_tick >= load->script_ticks || connection->has_ending) {
        load->finished += known_tick > 0;
        leave(load, connection);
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
    datagram.changed_bytes = input_whole_mask(load->rules->input_size);
    datagram.first_input = later_tick(connection->inputs_ack, 1) + 1;
    const uint32_t most =
        earlier_tick(UP_INPUTS_MAX, datagram_ticks_max(1, datagram.changed_bytes, 0));
    for (uint32_t tick = datagram.first_input;
         tick <= due && tick <= load->script_ticks && datagram.input_count < most; tick++) {
        struct tick_inputs *inputs = &datagram.inputs[datagram.input_count++];
        *inputs = (struct tick_inputs){0};
        memcpy(inputs->input[player->seat], load->script[tick].inputs.input[player->seat],
               VOLLEY_INPUT_MAX);
    }
    datagram.stream_ack = stream_next_ack(&connection->stream, load->now_us);
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_up(&wire, shape_of(load, player), &datagram);
    endpoint_send(load->endpoint, connection->peer, NULL, VOLLEY_UNRELIABLE, bytes, wire.at);
}

// ---- Playing ----

static void begin_stay(struct player *player) {
    player->stay = (struct stay){0};
    randombytes_buf(player->stay.ticket, sizeof player->stay.ticket);
}

// The next match is the one that a partner may already be waiting in.
static void hang_up(const struct load *load, struct player *player) {
    if (player->connection.peer) {
        player->connection.peer->data = NULL;
        enet_peer_disconnect_now(player->connection.peer, 0);
    }
    stream_receiver_free(&player->connection.stream);
    player->connection = (struct connection){0};
    if (!player->stay.is_over) return;
    const struct player *first = player - player->seat;
    player->generation++;
    for (const struct player *partner = first; partner < first + load->seats; partner++)
        if (player->generation < partner->generation) player->generation = partner->generation;
    begin_stay(player);
}

// The players of a new match dial together, and matches a little apart.
static void dial_if_due(struct load *load, struct player *player) {
    const bool is_new = player->stay.known_tick == 0;
    if (load->now_us < player->dial_us) return;
    if (is_new && load->now_us - load->dialled_us < DIAL_US) return;
    if (player->dials_given) player->server = load->given[load->given_index];
    ENetPeer *peer = endpoint_connect(load->endpoint, &player->server);
    if (!peer) return;
    peer->data = player;
    player->connection = (struct connection){CONNECTION_DIALLING, peer, .heard_us = load->now_us};
    if (is_new && player->seat == (int)load->seats - 1) load->dialled_us = load->now_us;
}

static void update_player(struct load *load, struct player *player) {
    const struct connection *connection = &player->connection;
    const bool is_greeting = connection->state == CONNECTION_GREETED ||
                             (connection->state == CONNECTION_OPEN && !connection->clock.measured);
    if (connection->peer &&
        load->now_us - connection->heard_us > (is_greeting ? GREETING_US : SILENCE_US))
        lose_connection(load, player, 0);
    if (connection->state == CONNECTION_BROKEN) hang_up(load, player);
    if (connection->state == CONNECTION_IDLE) dial_if_due(load, player);
    if (connection->state == CONNECTION_OPEN) send_inputs(load, player);
}

static void play(struct load *load, uint64_t duration_us, uint64_t ramp_us) {
    progress bar = {0};
    const uint64_t start_us = clock_now_us();
    for (size_t index = 0; index < load->count; index++) {
        const size_t seat = index % load->seats;
        load->players[index] =
            (struct player){.seat = (int)seat,
                            .dials_given = true,
                            .dial_us = start_us + ramp_us * (index - seat) / load->count};
        begin_stay(&load->players[index]);
    }
    while ((load->now_us = clock_now_us()) - start_us < duration_us && !interrupted()) {
        endpoint_receive(load->endpoint);
        for (size_t index = 0; index < load->count; index++)
            update_player(load, &load->players[index]);
        endpoint_flush(load->endpoint);
        progress_update(&bar, load->now_us - start_us, duration_us, "%" PRIu64 " ticks",
                        load->inputs / load->seats);
        clock_sleep_us(POLL_US);
    }
    progress_clear(&bar);

    // A player who is still looking for its match has lost its seat, for all that can be told.
    for (struct player *player = load->players; player < load->players + load->count; player++) {
        const enum connection_state state = player->connection.state;
        if (state != CONNECTION_LEAVING) note_gap(load, &player->stay);
        load->seats_lost += state < CONNECTION_OPEN && player->stay.known_tick > 0;
        if (state == CONNECTION_GREETED || state == CONNECTION_OPEN)
            leave(load, &player->connection);
    }
    endpoint_flush(load->endpoint);
}

// ---- The command ----

static double percentile_ms(const struct load *load, double share) {
    return (double)percentiles_at(&load->lateness, share) / 1000;
}

static void report(const struct load *load, bool json) {
    const uint64_t ticks = load->inputs / load->seats, finished = load->finished / load->seats;
    const struct {
        const char *name;
        double value;
    } figures[] = {
        {"ticks", (double)ticks},
        {"matches_finished", (double)finished},
        {"lateness_median_ms", percentile_ms(load, 0.5)},
        {"lateness_99_ms", percentile_ms(load, 0.99)},
        {"lateness_worst_ms", percentile_ms(load, 1)},
        {"replaced_inputs", (double)load->replaced},
        {"desyncs", (double)load->desyncs},
        {"refusals", (double)load->refusals},
        {"redirects", (double)load->redirects},
        {"seats_regained", (double)load->seats_regained},
        {"seats_lost", (double)load->seats_lost},
        {"longest_gap_ms", (double)load->longest_gap_us / 1000},
        {"most_ticks_lost", (double)load->most_ticks_lost},
    };
    cJSON *line = cJSON_CreateObject();
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        cJSON_AddNumberToObject(line, figures[i].name, figures[i].value);
        if (!json) printf("%-20s %.10g\n", figures[i].name, figures[i].value);
    }
    if (json) json_print_line(stdout, cJSON_Duplicate(line, true));
    cJSON_Delete(line);
}

static bool prepare(struct load *load, const char *pack, uint64_t seed, uint32_t match_ticks,
                    volley_error *error) {
    load->players = calloc(load->count, sizeof *load->players);
    if (!load->players || sodium_init() < 0) return volley_fail(error, "out of memory");
    load->run = randombytes_random();
    load->endpoint = endpoint_open(NULL, load->count, (struct endpoint_handler){load, handle});
    if (!load->endpoint) return volley_fail(error, "cannot open a socket");
    enet_socket_set_option(endpoint_host(load->endpoint)->socket, ENET_SOCKOPT_RCVBUF,
                           SOCKET_BYTES);
    const struct match_setup setup = {.instance = 1, .seed = seed, .seats = load->seats};
    return pack_start_with(load->rules, pack, &setup, &load->timeline, error) &&
           record(load, match_ticks, error);
}

static bool check_outcome(const struct load *load, const char *address, volley_error *error) {
    if (load->inputs == 0 && load->refusals > 0)
        return volley_fail(error, "%s: no match started: %s", address, load->last_refusal);
    if (load->inputs == 0) return volley_fail(error, "%s: no match started", address);
    if (load->desyncs == 0) return true;
    return volley_fail(error, "the hashes differ: has the server the same --pack and --seed?");
}

int command_load(const command_call *call) {
    const char *address = "127.0.0.1:7777", *pack = NULL;
    int64_t matches = 100, seconds = 30, ramp_s = 0, match_ticks = 20000;
    int64_t seats = rules_usual_seats(call->rules);
    uint64_t seed = 1;
    bool json = false;
    const option table[] = {
        {"connect", "HOST:PORT,...", "The server, or any servers of a fleet", .text = &address},
        {"pack", "NAME|DIR", "The server's pack", .text = &pack},
        {"seed", "N", "Of every match", .u64 = &seed},
        {"matches", "N", "Matches at once", .integer = &matches, .min = 1, .max = 1900},
        {"seats", "N", "Players in each", .integer = &seats, .min = 1, .max = VOLLEY_SEATS_MAX},
        {"seconds", "N", "How long to go on", .integer = &seconds, .min = 1, .max = 86400},
        {"ramp", "SECONDS", "Spread the first matches' starts over this time", .integer = &ramp_s,
         .max = 86400},
        {"match-ticks", "N", "Leave a match, and start another, after this many",
         .integer = &match_ticks, .min = 200, .max = 1e6},
        {"json", NULL, "Print one line of JSON", .flag = &json},
        {0},
    };
    int status = command_parse(
        call, table,
        "Start the server with the same --pack, no key, and room for the matches: see its\n"
        "--max-matches and --busy-percent. If it has a --seed, give the same here.\n"
        "Lateness is measured where a tick arrives, so it includes this program's own.\n"
        "Players follow a fleet's redirects, and come back for their seats, as real ones do.");
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    struct load load = {
        .rules = call->rules, .seats = (uint32_t)seats, .count = (size_t)(matches * seats)};
    if (!resolve_given(&load, address, &error))
        return options_usage_error(call->program, "--connect: %s", error.message);
    bool good = prepare(&load, pack, seed, (uint32_t)match_ticks, &error);
    if (good) {
        interrupt_catch();
        play(&load, (uint64_t)seconds * 1000000, (uint64_t)ramp_s * 1000000);
        report(&load, json);
        good = check_outcome(&load, address, &error);
    }
    endpoint_close(load.endpoint);
    timeline_close(&load.timeline);
    for (size_t i = 0; load.players && i < load.count; i++)
        stream_receiver_free(&load.players[i].connection.stream);
    free(load.players);
    free(load.script);
    return good ? EXIT_OK : command_fail(call, "%s", error.message);
}
