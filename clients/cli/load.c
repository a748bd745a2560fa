// `volley load`: hundreds of real connections that play one recorded match, and simulate nothing.
#include "clients/cli/command.h"
#include "host/net/udp.h"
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
    struct report report; // It stops where the match departs from the recording.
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
    ENetHost *host;
    struct player *players;
    size_t count;
    uint64_t now_us, bins[BINS], worst_us, samples, inputs, replaced, desyncs, refusals, finished;
};

static bool record(struct load *l, uint32_t ticks, volley_error *error) {
    struct snapshot snapshot = {0};
    struct tick_inputs inputs = {0};
    l->script = calloc(ticks + 1, sizeof *l->script);
    if (!l->script) return volley_fail(error, "out of memory");
    bool good = timeline_save(&l->timeline, &snapshot, error);
    for (uint64_t hash_chain = snapshot.hash; good;
         hash_chain = hash_chain_extend(hash_chain, snapshot.hash)) {
        l->script[l->script_ticks = l->timeline.tick] = (struct recorded){inputs, hash_chain};
        if (l->timeline.tick == ticks || timeline_result(&l->timeline).outcome != VOLLEY_RUNNING)
            break;
        bots_fill_inputs(&l->timeline, 1, &inputs);
        good = timeline_step(&l->timeline, &inputs, NULL, error) &&
               timeline_save(&l->timeline, &snapshot, error);
    }
    buffer_free(&snapshot.state);
    return good;
}

// ---- Hearing ----

// The earliest that a tick has ever arrived stands for its being on time.
static void note_lateness(struct load *l, struct player *p) {
    int64_t offset_us = (int64_t)l->now_us - tick_to_us(p->known_tick);
    if (p->known_tick < WARM_TICKS / 2 || offset_us < p->earliest_us) p->earliest_us = offset_us;
    if (p->known_tick < WARM_TICKS) return;
    uint64_t late_us = (uint64_t)(offset_us - p->earliest_us);
    l->bins[late_us / BIN_US < BINS ? late_us / BIN_US : BINS - 1]++;
    l->samples++;
    if (l->worst_us < late_us) l->worst_us = late_us;
}

static void hear_datagram(struct load *l, struct player *p, const ENetPacket *packet) {
    struct datagram_down d;
    struct wire wire = wire_reader(packet->data, packet->dataLength);
    wire_datagram_down(&wire, l->rules->input_size, &d);
    if (!wire_done(&wire)) return;
    time_sync_receive(&p->clock, &d, l->now_us);
    if (p->inputs_ack < d.inputs_ack) p->inputs_ack = d.inputs_ack;
    for (uint32_t i = 0; i < d.final_count && p->known_tick < l->script_ticks; i++) {
        if (d.first_tick + i != p->known_tick + 1) continue;
        const struct recorded *expected = &l->script[++p->known_tick];
        if (p->report.tick + 1 == p->known_tick &&
            inputs_same_effect(&d.inputs[i], &expected->inputs))
            p->report =
                (struct report){p->report.epoch, p->known_tick, (uint32_t)expected->hash_chain};
        l->inputs++;
        l->replaced +=
            (d.inputs[i].commands & COMMAND_REPLACED_INPUT << (p - l->players) % VOLLEY_SEATS) != 0;
        note_lateness(l, p);
    }
}

static void greet(struct load *l, struct player *p) {
    size_t index = (size_t)(p - l->players);
    struct hello hello = {.player = "load",
                          .seat = (int)(index % VOLLEY_SEATS),
                          .build = build_current(),
                          .pack_count = 1,
                          .identity = timeline_identity(&l->timeline, 1)};
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    snprintf(hello.match, sizeof hello.match, "load-%08x-%zu-%u", l->run, index / VOLLEY_SEATS,
             p->generation);
    randombytes_buf(hello.ticket, sizeof hello.ticket);
    udp_send(p->peer, NULL, VOLLEY_RELIABLE, bytes, hello_write(bytes, l->rules, &hello), NULL);
    p->greeted = true;
}

static void handle(void *context, const ENetEvent *event) {
    struct load *l = context;
    struct player *p = event->peer->data;
    struct message m;
    if (event->type == ENET_EVENT_TYPE_CONNECT) greet(l, p);
    if (event->type == ENET_EVENT_TYPE_DISCONNECT)
        *p = (struct player){.generation = p->generation + p->leaving};
    if (event->type != ENET_EVENT_TYPE_RECEIVE) return;
    if (event->channelID == VOLLEY_UNRELIABLE) {
        hear_datagram(l, p, event->packet);
    } else if (message_read(event->packet->data, event->packet->dataLength, l->rules->input_size,
                            &m)) {
        l->desyncs += m.type == MESSAGE_DESYNC;
        l->refusals += m.type == MESSAGE_REFUSAL;
        if (m.type != MESSAGE_SNAPSHOT) return;
        p->report =
            (struct report){m.snapshot.epoch, m.snapshot.tick, (uint32_t)m.snapshot.hash_chain};
        p->known_tick = m.snapshot.tick;
        if (m.snapshot.tick > 0) p->report.tick = 0;
    }
}

// ---- Speaking ----

static void leave(struct load *l, struct player *p) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct message m = {.type = MESSAGE_LEAVE, .leave = p->report};
    udp_send(p->peer, NULL, VOLLEY_RELIABLE, bytes, message_write(bytes, l->rules->input_size, &m),
             NULL);
    p->leaving = true;
}

static void speak(struct load *l, struct player *p) {
    if (p->known_tick >= l->script_ticks) {
        l->finished++;
        leave(l, p);
        return;
    }
    time_sync_steer(&p->clock, 0, l->now_us);
    int64_t due = p->clock.running ? us_to_tick((int64_t)l->now_us - p->clock.origin_us) : 0;
    if (due == p->due_tick && l->now_us - p->sent_us < IDLE_US) return;
    p->due_tick = due;
    p->sent_us = l->now_us;

    struct datagram_up d = {time_sync_stamp(&p->clock, l->now_us), p->known_tick, p->report,
                            (p->inputs_ack > 0 ? p->inputs_ack : 1) + 1};
    for (uint32_t tick = d.first_input;
         tick <= due && tick <= l->script_ticks && d.input_count < UP_INPUTS_MAX; tick++)
        memcpy(d.inputs[d.input_count++].input[0],
               l->script[tick].inputs.input[(p - l->players) % VOLLEY_SEATS], VOLLEY_INPUT_MAX);
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_up(&wire, l->rules->input_size, &d);
    udp_send(p->peer, NULL, VOLLEY_UNRELIABLE, bytes, wire.at, NULL);
}

static void play(struct load *l, uint64_t duration_us, uint64_t ramp_us) {
    progress bar = {0};
    uint64_t start_us = clock_now_us(), dialled_us = 0;
    while ((l->now_us = clock_now_us()) - start_us < duration_us && !interrupted()) {
        udp_drain(l->host, handle, l);
        for (struct player *p = l->players; p < l->players + l->count; p++) {
            if (p->greeted && !p->leaving) speak(l, p);
            if (p->peer || l->now_us - dialled_us < DIAL_US ||
                l->now_us - start_us <
                    ramp_us * (uint64_t)((p - l->players) / VOLLEY_SEATS * VOLLEY_SEATS) / l->count)
                continue;
            p->peer = enet_host_connect(l->host, &l->address, UDP_CHANNELS, 0);
            if (!p->peer) continue;
            p->peer->data = p;
            udp_tune(p->peer);
            dialled_us = (p - l->players) % VOLLEY_SEATS ? l->now_us : dialled_us;
        }
        enet_host_flush(l->host);
        progress_update(&bar, l->now_us - start_us, duration_us, "%" PRIu64 " ticks",
                        l->inputs / VOLLEY_SEATS);
        clock_sleep_us(POLL_US);
    }
    progress_clear(&bar);
    for (struct player *p = l->players; p < l->players + l->count; p++)
        if (p->greeted && !p->leaving) leave(l, p);
    enet_host_flush(l->host);
}

static double percentile_ms(const struct load *l, double share) {
    size_t bin = 0;
    for (uint64_t below = l->bins[0]; bin + 1 < BINS && (double)below < share * (double)l->samples;)
        below += l->bins[++bin];
    return (double)(bin + 1) * BIN_US / 1000;
}

static void report(const struct load *l, bool json) {
    const char *const names[] = {"ticks",          "matches_finished",  "lateness_median_ms",
                                 "lateness_99_ms", "lateness_worst_ms", "replaced_inputs",
                                 "desyncs",        "refusals"};
    const double numbers[] = {(double)(l->inputs >> 1),   (double)(l->finished >> 1),
                              percentile_ms(l, 0.5),      percentile_ms(l, 0.99),
                              (double)l->worst_us / 1000, (double)l->replaced,
                              (double)l->desyncs,         (double)l->refusals};
    cJSON *line = cJSON_CreateObject();
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        cJSON_AddNumberToObject(line, names[i], numbers[i]);
        if (!json) printf("%-20s %.10g\n", names[i], numbers[i]);
    }
    if (json) json_print_line(stdout, cJSON_Duplicate(line, true));
    cJSON_Delete(line);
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

    volley_error error = {"cannot open a socket"};
    struct load l = {
        .rules = call->rules, .count = (size_t)matches * VOLLEY_SEATS, .run = randombytes_random()};
    if (!udp_resolve(address, &l.address, &error))
        return options_usage_error(call->program, "--connect: %s", error.message);
    l.players = calloc(l.count, sizeof *l.players);
    l.host = udp_open(NULL, l.count);
    bool good = l.players && l.host && pack_start(call->rules, pack, seed, &l.timeline, &error) &&
                record(&l, (uint32_t)match_ticks, &error);
    if (good) {
        enet_socket_set_option(l.host->socket, ENET_SOCKOPT_RCVBUF, SOCKET_BYTES);
        interrupt_catch();
        play(&l, (uint64_t)seconds * 1000000, (uint64_t)ramp_s * 1000000);
        report(&l, json);
        good =
            l.inputs > 0
                ? l.desyncs == 0 ||
                      volley_fail(&error,
                                  "the hashes differ: has the server the same --pack and --seed?")
                : volley_fail(&error, "%s: no match started", address);
    }
    enet_host_destroy(l.host);
    timeline_close(&l.timeline);
    free(l.players);
    free(l.script);
    return good ? EXIT_OK : command_fail(call, "%s", error.message);
}
