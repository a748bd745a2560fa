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

struct recorded {
    struct tick_inputs inputs;
    uint64_t hash_chain;
};

struct player {
    ENetPeer *peer;
    uint32_t generation;
    bool greeted, leaving;
    struct time_sync clock;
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
};

static bool record(struct load *load, uint32_t ticks, volley_error *error) {
    struct snapshot snapshot = {0};
    struct tick_inputs inputs = {0};
    load->script = calloc(ticks + 1, sizeof *load->script);
    if (!load->script) return volley_fail(error, "out of memory");
    bool good = timeline_save(&load->timeline, &snapshot, error);
    for (uint64_t hash_chain = snapshot.hash; good;
         hash_chain = hash_chain_extend(hash_chain, snapshot.hash)) {
        load->script[load->script_ticks = load->timeline.tick] =
            (struct recorded){inputs, hash_chain};
        if (load->timeline.tick == ticks ||
            timeline_result(&load->timeline).outcome != VOLLEY_RUNNING)
            break;
        bots_fill_inputs(&load->timeline, 1, &inputs);
        good = timeline_step(&load->timeline, &inputs, NULL, error) &&
               timeline_save(&load->timeline, &snapshot, error);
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

static void receive_datagram(struct load *load, struct player *player, const ENetPacket *packet) {
    struct datagram_down datagram;
    struct wire wire = wire_reader(packet->data, packet->dataLength);
    wire_datagram_down(&wire, load->rules->input_size, &datagram);
    if (!wire_done(&wire)) return;
    time_sync_receive(&player->clock, &datagram, load->now_us);
    if (player->inputs_ack < datagram.inputs_ack) player->inputs_ack = datagram.inputs_ack;
    for (uint32_t i = 0; i < datagram.final_count && player->known_tick < load->script_ticks; i++) {
        if (datagram.first_tick + i != player->known_tick + 1) continue;
        const struct recorded *expected = &load->script[++player->known_tick];
        if (player->report.tick + 1 == player->known_tick &&
            inputs_same_effect(&datagram.inputs[i], &expected->inputs))
            player->report = (struct report){player->report.epoch, player->known_tick,
                                             (uint32_t)expected->hash_chain};
        load->inputs++;
        load->replaced += (datagram.inputs[i].commands &
                           COMMAND_REPLACED_INPUT << (player - load->players) % VOLLEY_SEATS) != 0;
        note_lateness(load, player);
    }
}

static void greet(struct load *load, struct player *player) {
    size_t index = (size_t)(player - load->players);
    struct hello hello = {.player = "load",
                          .seat = (int)(index % VOLLEY_SEATS),
                          .build = build_current(),
                          .pack_count = 1,
                          .identity = timeline_identity(&load->timeline, 1)};
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    snprintf(hello.match, sizeof hello.match, "load-%08x-%zu-%u", load->run, index / VOLLEY_SEATS,
             player->generation);
    randombytes_buf(hello.ticket, sizeof hello.ticket);
    endpoint_send(load->endpoint, player->peer, NULL, VOLLEY_RELIABLE, bytes,
                  hello_write(bytes, load->rules, &hello));
    player->greeted = true;
}

static void handle(void *context, const ENetEvent *event) {
    struct load *load = context;
    struct player *player = event->peer->data;
    struct message message;
    if (event->type == ENET_EVENT_TYPE_CONNECT) greet(load, player);
    if (event->type == ENET_EVENT_TYPE_DISCONNECT)
        *player = (struct player){.generation = player->generation + player->leaving};
    if (event->type != ENET_EVENT_TYPE_RECEIVE) return;
    if (event->channelID == VOLLEY_UNRELIABLE) {
        receive_datagram(load, player, event->packet);
    } else if (message_read(event->packet->data, event->packet->dataLength, load->rules->input_size,
                            &message)) {
        load->desyncs += message.type == MESSAGE_DESYNC;
        load->refusals += message.type == MESSAGE_REFUSAL;
        if (message.type != MESSAGE_SNAPSHOT) return;
        player->report = (struct report){message.snapshot.epoch, message.snapshot.tick,
                                         (uint32_t)message.snapshot.hash_chain};
        player->known_tick = message.snapshot.tick;
        if (message.snapshot.tick > 0) player->report.tick = 0;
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
               load->script[tick].inputs.input[(player - load->players) % VOLLEY_SEATS],
               VOLLEY_INPUT_MAX);
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_up(&wire, load->rules->input_size, &datagram);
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
        {"seed", "N", "The server's --seed", .u64 = &seed},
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
        "Start the server with the same --pack and --seed, and with no key.\n"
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
    free(load.players);
    free(load.script);
    return good ? EXIT_OK : command_fail(call, "%s", error.message);
}
