// `volley load`: hundreds of real connections that play one recorded match, and simulate nothing.
#include "clients/cli/command.h"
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
    BIN_US = 100,
    BINS = 10000,
    DIAL_US = 5000,
    IDLE_US = 33000,
    POLL_US = 400,
    WARM_TICKS = 120,
    SOCKET_BYTES = 8 << 20
};

#define PLAYER_NAME "load"

struct recorded {
    struct tick_inputs inputs;
    uint64_t hash_chain;
};

struct player {
    ENetPeer *peer;
    uint32_t generation;
    bool greeted, leaving;
    int seat;
    struct time_sync clock;
    struct stream_receiver stream;
    struct report report; // The report stops where the match departs from the recording.
    uint32_t known_tick, inputs_ack;
    int64_t due_tick, earliest_us;
    uint64_t sent_us;
};

struct load {
    const volley_rules *rules;
    struct timeline timeline;
    struct recorded *script;
    uint32_t script_ticks, run;
    ENetAddress address;
    struct endpoint *endpoint;
    struct player *players;
    size_t count;
    uint64_t now_us, dialled_us;
    uint64_t bins[BINS], worst_us, samples; // Of lateness.
    uint64_t inputs, replaced, desyncs, refusals, finished;
    char last_refusal[256];
};

// As on a server, both players join just before the first tick.
static bool seat_players(struct timeline *timeline, volley_error *error) {
    for (uint32_t seat = 0; seat < VOLLEY_SEATS; seat++)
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

// ---- Receiving ----

// The earliest that a tick has ever arrived stands for its being on time.
static void note_lateness(struct load *load, struct player *player) {
    int64_t offset_us = (int64_t)load->now_us - tick_to_us(player->known_tick);
    if (player->known_tick < WARM_TICKS / 2 || offset_us < player->earliest_us)
        player->earliest_us = offset_us;
    if (player->known_tick < WARM_TICKS) return;
    uint64_t late_us = (uint64_t)(offset_us - player->earliest_us);
    load->bins[late_us / BIN_US < BINS ? late_us / BIN_US : BINS - 1]++;
    load->samples++;
    if (load->worst_us < late_us) load->worst_us = late_us;
}

static void take_next_tick(struct load *load, struct player *player, struct tick_inputs inputs,
                           bool own_input_omitted) {
    const struct recorded *expected = &load->script[++player->known_tick];
    if (own_input_omitted)
        memcpy(inputs.input[player->seat], expected->inputs.input[player->seat], VOLLEY_INPUT_MAX);
    if (player->report.tick + 1 == player->known_tick &&
        inputs_same_effect(&inputs, &expected->inputs)) {
        player->report.tick = player->known_tick;
        player->report.hash_chain = (uint32_t)expected->hash_chain;
    }
    load->inputs++;
    load->replaced += (inputs.commands & COMMAND_REPLACED_INPUT << player->seat) != 0;
    note_lateness(load, player);
}

static void receive_datagram(struct load *load, struct player *player, const ENetPacket *packet) {
    struct datagram_down datagram;
    struct wire wire = wire_reader(packet->data, packet->dataLength);
    datagram.final_count = 0;
    wire_datagram_down_for(&wire, PROTOCOL_VERSION, load->rules->input_size, &datagram);
    if (!wire_done(&wire)) return;
    time_sync_receive(&player->clock, &datagram, load->now_us);
    if (player->inputs_ack < datagram.inputs_ack) player->inputs_ack = datagram.inputs_ack;
    for (uint32_t i = 0; i < datagram.final_count && player->known_tick < load->script_ticks; i++)
        if (datagram.first_tick + i == player->known_tick + 1)
            take_next_tick(load, player, datagram.inputs[i], datagram.own_inputs_omitted);
}

// A snapshot's bytes are not looked at. One past tick 0 is of a match that has left the recording.
static void receive_message(struct load *load, struct player *player, const uint8_t *bytes,
                            size_t size) {
    struct message message;
    if (!message_read(bytes, size, load->rules->input_size, &message)) return;
    load->desyncs += message.type == MESSAGE_DESYNC;
    load->refusals += message.type == MESSAGE_REFUSAL;
    if (message.type == MESSAGE_REFUSAL)
        snprintf(load->last_refusal, sizeof load->last_refusal, "%.200s", message.text);
    if (message.type != MESSAGE_SNAPSHOT) return;
    player->report =
        (struct report){message.snapshot.epoch, 0, (uint32_t)message.snapshot.hash_chain};
    player->known_tick = message.snapshot.tick;
}

static void receive_segment(struct load *load, struct player *player, const ENetPacket *packet) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    size_t size;
    stream_take_segment(&player->stream, packet->data, packet->dataLength, load->now_us);
    while (stream_next_message(&player->stream, bytes, &size) == STREAM_MESSAGE)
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
    struct hello hello = {.protocol = PROTOCOL_VERSION,
                          .player = PLAYER_NAME,
                          .seat = player->seat,
                          .build = build_current(),
                          .pack_count = 1,
                          .identity = timeline_identity(&load->timeline, 1),
                          .request = {.has_seed = true, .seed = load->timeline.setup.seed}};
    snprintf(hello.request.pack, sizeof hello.request.pack, "%s",
             load->timeline.packs[0]->files.name);
    snprintf(hello.match, sizeof hello.match, "load-%08x-%zu-%u", load->run, index / VOLLEY_SEATS,
             player->generation);
    randombytes_buf(hello.ticket, sizeof hello.ticket);
    hello_send(load->rules, &hello, send_hello_part,
               &(struct greeting){load->endpoint, player->peer});
    player->greeted = true;
}

static void handle(void *context, const ENetEvent *event) {
    struct load *load = context;
    struct player *player = event->peer->data;
    const ENetPacket *packet = event->packet;
    if (event->type == ENET_EVENT_TYPE_CONNECT) {
        greet(load, player);
    } else if (event->type == ENET_EVENT_TYPE_DISCONNECT) {
        stream_receiver_free(&player->stream);
        *player = (struct player){.generation = player->generation + player->leaving};
    } else if (event->channelID == VOLLEY_RELIABLE) {
        receive_message(load, player, packet->data, packet->dataLength);
    } else if (stream_is_segment(packet->data, packet->dataLength)) {
        receive_segment(load, player, packet);
    } else {
        receive_datagram(load, player, packet);
    }
}

// ---- Sending ----

static void leave(struct load *load, struct player *player) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct message message = {.type = MESSAGE_LEAVE, .leave = player->report};
    endpoint_send(load->endpoint, player->peer, NULL, VOLLEY_RELIABLE, bytes,
                  message_write(bytes, load->rules->input_size, &message));
    player->leaving = true;
}

static void send_inputs(struct load *load, struct player *player) {
    if (player->known_tick >= load->script_ticks) {
        load->finished++;
        leave(load, player);
        return;
    }
    time_sync_steer(&player->clock, 0, load->now_us);
    int64_t due =
        player->clock.running ? us_to_tick((int64_t)load->now_us - player->clock.origin_us) : 0;
    if (due == player->due_tick && load->now_us - player->sent_us < IDLE_US) return;
    player->due_tick = due;
    player->sent_us = load->now_us;

    struct datagram_up datagram = {time_sync_stamp(&player->clock, load->now_us),
                                   player->known_tick, player->report,
                                   (player->inputs_ack > 0 ? player->inputs_ack : 1) + 1};
    for (uint32_t tick = datagram.first_input;
         tick <= due && tick <= load->script_ticks && datagram.input_count < UP_INPUTS_MAX; tick++)
        memcpy(datagram.inputs[datagram.input_count++].input[0],
               load->script[tick].inputs.input[player->seat], VOLLEY_INPUT_MAX);
    datagram.stream_ack = stream_next_ack(&player->stream, load->now_us);
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_up_for(&wire, PROTOCOL_VERSION, load->rules->input_size, &datagram);
    endpoint_send(load->endpoint, player->peer, NULL, VOLLEY_UNRELIABLE, bytes, wire.at);
}

// The two players of a match dial together, and matches a little apart.
static void dial_if_due(struct load *load, struct player *player, uint64_t elapsed_us,
                        uint64_t ramp_us) {
    size_t index = (size_t)(player - load->players), seat = index % VOLLEY_SEATS;
    if (load->now_us - load->dialled_us < DIAL_US) return;
    if (elapsed_us < ramp_us * (index - seat) / load->count) return;
    player->peer = endpoint_connect(load->endpoint, &load->address);
    if (!player->peer) return;
    player->peer->data = player;
    player->seat = (int)seat;
    if (seat == VOLLEY_SEATS - 1) load->dialled_us = load->now_us;
}

static void play(struct load *load, uint64_t duration_us, uint64_t ramp_us) {
    progress bar = {0};
    const uint64_t start_us = clock_now_us();
    while ((load->now_us = clock_now_us()) - start_us < duration_us && !interrupted()) {
        endpoint_receive(load->endpoint);
        for (struct player *player = load->players; player < load->players + load->count;
             player++) {
            if (player->greeted && !player->leaving) send_inputs(load, player);
            if (!player->peer) dial_if_due(load, player, load->now_us - start_us, ramp_us);
        }
        endpoint_flush(load->endpoint);
        progress_update(&bar, load->now_us - start_us, duration_us, "%" PRIu64 " ticks",
                        load->inputs / VOLLEY_SEATS);
        clock_sleep_us(POLL_US);
    }
    progress_clear(&bar);
    for (struct player *player = load->players; player < load->players + load->count; player++)
        if (player->greeted && !player->leaving) leave(load, player);
    endpoint_flush(load->endpoint);
}

static double percentile_ms(const struct load *load, double share) {
    size_t bin = 0;
    for (uint64_t below = load->bins[0];
         bin + 1 < BINS && (double)below < share * (double)load->samples;)
        below += load->bins[++bin];
    return (double)(bin + 1) * BIN_US / 1000;
}

static void report(const struct load *load, bool json) {
    const char *const names[] = {"ticks",          "matches_finished",  "lateness_median_ms",
                                 "lateness_99_ms", "lateness_worst_ms", "replaced_inputs",
                                 "desyncs",        "refusals"};
    const double numbers[] = {(double)(load->inputs >> 1),   (double)(load->finished >> 1),
                              percentile_ms(load, 0.5),      percentile_ms(load, 0.99),
                              (double)load->worst_us / 1000, (double)load->replaced,
                              (double)load->desyncs,         (double)load->refusals};
    cJSON *line = cJSON_CreateObject();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        cJSON_AddNumberToObject(line, names[i], numbers[i]);
        if (!json) printf("%-20s %.10g\n", names[i], numbers[i]);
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
    return pack_start(load->rules, pack, seed, &load->timeline, error) &&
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
    uint64_t seed = 1;
    bool json = false;
    const option table[] = {
        {"connect", "HOST:PORT", "The server", .text = &address},
        {"pack", "NAME|DIR", "The server's pack", .text = &pack},
        {"seed", "N", "Of every match", .u64 = &seed},
        {"matches", "N", "Matches at once", .integer = &matches, .min = 1, .max = 1900},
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
        "Lateness is measured where a tick arrives, so it includes this program's own.");
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    struct load load = {.rules = call->rules, .count = (size_t)matches * VOLLEY_SEATS};
    if (!address_resolve(address, &load.address, &error))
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
        stream_receiver_free(&load.players[i].stream);
    free(load.players);
    free(load.script);
    return good ? EXIT_OK : command_fail(call, "%s", error.message);
}
