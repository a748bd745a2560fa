// One match and its clients in one process, joined by links that are as bad as a test wants.
#include "tests/net/simulator.h"

#include "proto/session/observer.h"
#include "proto/timeline/bot.h"
#include "tests/net/event_audit.h"
#include "volley/shooter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint32_t sim_draw(struct simulator *sim, uint32_t below) {
    return network_draw(&sim->random, below);
}

// ---- Connections ----

static void post(struct connection *connection, struct lane *lane, enum packet_kind kind,
                 const uint8_t *bytes, size_t size) {
    struct client *c = connection->client;
    *(lane == &connection->up ? &c->bytes_up : &c->bytes_down) += size + PACKET_OVERHEAD_BYTES;
    if (connection->dead && kind == PACKET_DATAGRAM) return;
    lane_post(lane, &c->weather, &c->sim->random, c->sim->now_us, kind, bytes, size);
}

static struct packet *take(struct connection *connection, struct lane *lane) {
    if (connection->dead || connection->client->weather.cut) return NULL;
    return lane_take(lane, connection->client->sim->now_us);
}

static enum packet_kind kind_of(volley_channel channel) {
    return channel == VOLLEY_RELIABLE ? PACKET_MESSAGE : PACKET_DATAGRAM;
}

static volley_channel channel_of(const struct packet *packet) {
    return packet->kind == PACKET_MESSAGE ? VOLLEY_RELIABLE : VOLLEY_UNRELIABLE;
}

// ---- The server ----

static void server_send(void *context, volley_channel channel, const uint8_t *bytes, size_t size) {
    struct connection *link = context;
    post(link, &link->down, kind_of(channel), bytes, size);
}

static void server_close(void *context) {
    struct connection *link = context;
    link->peer = NULL;
    link->refused = true;
    post(link, &link->down, PACKET_CLOSE, NULL, 0);
}

static void server_report(void *context, const struct match_report *report) {
    struct simulator *sim = context;
    sim->reports[report->event]++;
    snprintf(sim->details[report->event], sizeof *sim->details, "%s", report->detail);
}

static void server_ticked(void *context, struct timeline *timeline,
                          const struct tick_inputs *inputs, const struct snapshot *snapshot) {
    struct simulator *sim = context;
    buffer_append(&sim->hashes, &snapshot->hash, sizeof snapshot->hash);
    buffer_append(&sim->inputs, inputs, sizeof *inputs);
    record_tick_entries(&sim->journal, timeline, inputs, FILES_INSIDE);
    record_ticks(&sim->journal, timeline_shape(timeline),
                 &(struct tick_batch){snapshot->tick, 1, {*inputs}, {snapshot->hash}});
}

static void server_desync(void *context, const struct match_desync *desync) {
    struct simulator *sim = context;
    struct wire wire = wire_appender(&sim->evidence);
    sim->evidence_count++;
    if (desync->evidence && sim->evidence.size == 0)
        wire_evidence(&wire, sim_shape(sim), (struct evidence[]){*desync->evidence});
}

static void start_match(struct simulator *sim, struct timeline *timeline) {
    const struct match_host host = {sim,           &sim->shared,  server_send,  server_close,
                                    server_report, server_ticked, server_desync};
    sim->match = match_create(timeline, &sim->options, &host, sim->now_us, NULL);
    sim->due_us = 0;
}

static void server_refuse(struct connection *link, enum refusal refusal, const char *text) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    post(link, &link->down, PACKET_MESSAGE, bytes, refusal_write(bytes, refusal, text));
    server_close(link);
}

// The simulator has one match, so a hello that would create another is refused.
static void server_greet(struct simulator *sim, struct connection *link,
                         const struct packet *packet) {
    struct hello hello;
    if (hello_receive(&link->hello_parts, packet->bytes, packet->size, &hello, NULL) != HELLO_READ)
        return;
    const struct admission_request request = {.hello = &hello,
                                              .match = match_status(sim->match),
                                              .why_not_create = REFUSAL_BUSY,
                                              .can_spectate = true};
    struct admission admission = admission_decide(&request);
    if (admission.verdict == ADMIT_REFUSE) {
        server_refuse(link, admission.refusal, admission.text);
    } else {
        link->peer = match_admit(sim->match, link, &request, &admission, sim->now_us);
    }
}

static void server_receive(struct simulator *sim, struct connection *link,
                           const struct packet *packet) {
    if (packet->kind == PACKET_OPEN) {
        post(link, &link->down, PACKET_OPEN, NULL, 0);
    } else if (link->peer && packet->kind == PACKET_CLOSE) {
        match_drop(link->peer, sim->now_us);
        link->peer = NULL;
    } else if (link->peer) {
        match_receive(link->peer, sim->now_us, channel_of(packet), packet->bytes, packet->size);
    } else if (packet->kind == PACKET_MESSAGE && !link->refused) {
        server_greet(sim, link, packet);
    }
}

static void stop_match(struct simulator *sim) {
    match_destroy(sim->match);
    sim->match = NULL;
    for (struct connection *link = sim->connections; link; link = link->next) link->dead = true;
}

void sim_replace_match(struct simulator *sim) {
    stop_match(sim);
    sim->setup.instance++;
    sim->journal.size = sim->hashes.size = sim->inputs.size = 0;
}

void sim_crash(struct simulator *sim, uint32_t lost_ticks) {
    struct match_status old = *match_status(sim->match);
    struct replay replay;
    struct timeline timeline;
    uint32_t kept = old.tick > lost_ticks ? old.tick - lost_ticks : 1;
    replay_open(&replay, sim->journal.bytes, sim->journal.size, NULL);
    while (replay.tick_count > kept) {
        size_t size = replay.ticks_size - 1 - (replay.tick_count - kept - 1) * 16;
        replay_close(&replay);
        replay_open(&replay, sim->journal.bytes, size, NULL);
    }
    audit_note_server_events(sim, replay.tick_count);
    replay_start(&replay, sim->rules, &timeline, NULL);
    replay_seek(&replay, &timeline, replay.tick_count, NULL);
    timeline_drop_future(&timeline);
    sim->journal.size = replay.ticks_size;
    sim->hashes.size = replay.tick_count * sizeof(uint64_t);
    sim->inputs.size = replay.tick_count * sizeof(struct tick_inputs);

    stop_match(sim);
    start_match(sim, &timeline);
    match_resume_from(sim->match, &replay);
    replay_close(&replay);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        if (old.seats[seat].held)
            match_restore_seat(sim->match, seat, &old.seats[seat], sim->now_us);
}

// ---- Clients ----

static void client_dial(void *context) {
    struct client *c = context;
    struct connection *link = calloc(1, sizeof *link);
    if (c->connection) c->connection->dead = true;
    *link = (struct connection){c->sim->connections, c, .dead = c->sim->server_down};
    c->sim->connections = c->connection = link;
    post(link, &link->up, PACKET_OPEN, NULL, 0);
}

static void client_send(void *context, volley_channel channel, const uint8_t *bytes, size_t size) {
    struct connection *link = ((struct client *)context)->connection;
    post(link, &link->up, kind_of(channel), bytes, size);
}

static void client_hang_up(void *context) {
    struct connection *link = ((struct client *)context)->connection;
    if (link) post(link, &link->up, PACKET_CLOSE, NULL, 0);
}

static void client_play_seat(void *user, void *game, int seat, uint32_t tick, uint8_t *input) {
    struct client *c = user;
    const volley_rules *rules = c->rules;
    if (c->uses_bot) bot_choose(rules, game, seat, c->sim->seed, tick, input);
    if (!c->uses_bot && !c->still) bot_mash(rules, seat, c->sim->seed, tick, input);
    if (tick == c->press_tick) input[0] |= rules->press_mask[0];
    if (c->command_ticks > 0 && sim_draw(c->sim, c->command_ticks) == 0)
        sim_send_command(c, seat,
                         8 + (sim_draw(c->sim, 4) ? 0 : sim_draw(c->sim, VOLLEY_COMMAND_MAX - 7)));
}

static void client_input(void *user, void *game, uint32_t tick, uint8_t *input) {
    client_play_seat(user, game, ((const struct client *)user)->status->seat, tick, input);
}

static void client_event(void *user, const volley_event *event, uint32_t tick,
                         volley_certainty certainty) {
    audit_note_client_event(user, event, tick, certainty);
}

static void client_stepped(void *user, void *game, uint32_t tick, uint32_t ticks_left) {
    (void)ticks_left;
    struct client *c = user;
    if (tick == c->fault_tick)
        state_index_plant_fault(c->rules, game, c->fault_section, c->sim->seed, c->fault_bit,
                                c->fault);
    if (c->watch) c->watch(c, game, tick);
}

static bool is_servers_hash(const struct simulator *sim, uint32_t tick, uint64_t hash) {
    return tick == 0 ||
           (tick <= sim_tick(sim) &&
            memcmp(sim->hashes.bytes + (tick - 1) * sizeof hash, &hash, sizeof hash) == 0);
}

static void client_confirmed(void *user, uint32_t tick, uint64_t hash) {
    struct client *c = user;
    c->wrong_hashes += !is_servers_hash(c->sim, tick, hash);
}

struct client *sim_add(struct simulator *sim, int seat, struct weather weather) {
    struct client *c = &sim->clients[sim->client_count++];
    *c = (struct client){sim, .options = VOLLEY_SESSION_DEFAULTS, .rules = sim->rules,
                         .weather = weather, .clock_rate = 1};
    c->options.seat = seat;
    c->options.match = "simulated";
    c->options.ticket[0] = (uint8_t)sim->client_count;
    c->options.user = c;
    c->options.input = client_input;
    c->options.other_input = client_play_seat;
    c->options.event = client_event;
    c->options.stepped = client_stepped;
    c->options.confirmed = client_confirmed;
    return c;
}

struct client *sim_add_couch(struct simulator *sim, size_t guest_count, struct weather weather) {
    static const volley_player GUESTS[] = {{"first guest"}, {"second guest"}, {"third guest"}};
    struct client *c = sim_add(sim, VOLLEY_ANY_SEAT, weather);
    c->options.guests = GUESTS;
    c->options.guest_count = guest_count;
    return c;
}

void sim_restart_client(struct client *c) {
    c->session_number = ++c->sim->session_count;
    memset(c->commands_sent, 0, sizeof c->commands_sent);
    volley_session_destroy(c->session);
    c->session = volley_session_create(
        c->rules, &c->options, &(volley_transport){c, client_dial, client_send, client_hang_up},
        NULL);
    c->pending_events.size = c->confirmed_events.size = 0;
    c->status = volley_session_status(c->session);
    c->due_us = 0;
    if (c->connection) c->connection->dead = true;
}

static void run_client(struct client *c) {
    uint64_t now_us = (uint64_t)((double)c->sim->now_us * c->clock_rate);
    if (!c->session) sim_restart_client(c);
    for (struct packet *p; c->connection && (p = take(c->connection, &c->connection->down));
         free(p)) {
        if (p->kind == PACKET_OPEN) volley_session_connected(c->session, now_us);
        if (p->kind == PACKET_CLOSE) volley_session_disconnected(c->session, now_us);
        if (p->kind <= PACKET_MESSAGE)
            volley_session_receive(c->session, now_us, channel_of(p), p->bytes, p->size);
    }
    if (now_us >= c->due_us) c->due_us = volley_session_update(c->session, now_us);
}

// ---- The whole ----

struct pack *sim_pack(const char *script, const char *settings) {
    char config[1024];
    snprintf(config, sizeof config,
             "{\"playlist\": [{\"run\": \"main\"}], \"kinds\": {\"foe\": {\"radius\": 30, "
             "\"health\": 9}}, %s}",
             settings ? settings : "\"ship\": {\"lives\": 99, \"safe_ticks\": 36000}");
    const volley_file files[] = {{"game.json", (const uint8_t *)config, strlen(config)},
                                 {"main.bs", (const uint8_t *)script, strlen(script)}};
    return pack_from_files(&(volley_pack){"test", files, 2}, NULL);
}

struct simulator *sim_create(const volley_rules *rules, struct pack *pack, uint64_t seed) {
    static const char LIVELY[] =
        "(defvar seen [1 2])"
        "(defn foe [] (on-death (fn [] (wait 40))) (move-to (rand 384) 300 :over 50)"
        "  (for [i 4] (fan 3 :speed 4 :tags 'aimed :accel 0.01) (set! seen [i (x)]) (wait 20)))"
        "(defn main [] (fork (forever (laser :turn 1) (curvy-laser :length 4 :speed 5) (wait 60) "
        "(cancel :tags 'aimed)))"
        "  (forever (spawn 'foe (rand 384) 400 :do foe) (ring 5 :speed 5) (wait 30)))";
    struct simulator *sim = calloc(1, sizeof *sim);
    *sim = (struct simulator){rules ? rules : volley_shooter_rules(),
                              pack ? pack : sim_pack(LIVELY, NULL),
                              MATCH_DEFAULTS,
                              seed,
                              seed,
                              1000000,
                              .setup.instance = 1};
    return sim;
}

void sim_run(struct simulator *sim, uint32_t ms) {
    if (!sim->match) {
        struct timeline timeline;
        volley_error error;
        sim->setup.seed = sim->seed;
        if (!timeline_open_with(&timeline, sim->rules, sim->pack, &sim->setup, &error))
            exit(puts(error.message));
        struct replay_header header = replay_header_for(&timeline, "simulated", 0);
        record_start(&sim->journal, &header, &timeline, FILES_INSIDE);
        start_match(sim, &timeline);
    }
    for (; ms > 0; ms--, sim->now_us += 1000) {
        for (int i = 0; i < sim->client_count; i++)
            if (!sim->clients[i].suspended) run_client(&sim->clients[i]);
        for (struct connection *link = sim->connections; link; link = link->next)
            for (struct packet *p; (p = take(link, &link->up)); free(p))
                server_receive(sim, link, p);
        sim->shared.bulk_bytes = sim->has_servers_budget ? BULK_BYTES_MAX : 1 << 20;
        if (sim->now_us >= sim->due_us) sim->due_us = match_update(sim->match, sim->now_us);
    }
}

void sim_destroy(struct simulator *sim) {
    match_destroy(sim->match);
    for (struct client *c = sim->clients; c < sim->clients + sim->client_count; c++) {
        volley_session_destroy(c->session);
        buffer_free(&c->pending_events);
        buffer_free(&c->confirmed_events);
    }
    for (struct connection *next; sim->connections; sim->connections = next) {
        next = sim->connections->next;
        lane_empty(&sim->connections->up);
        lane_empty(&sim->connections->down);
        buffer_free(&sim->connections->hello_parts);
        free(sim->connections);
    }
    struct buffer *buffers[] = {&sim->hashes,   &sim->inputs,        &sim->journal,
                                &sim->evidence, &sim->server_events, &sim->shared.scratch.state};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++) buffer_free(buffers[i]);
    pack_release(sim->pack);
    free(sim);
}

struct input_shape sim_shape(const struct simulator *sim) {
    return timeline_shape(match_timeline(sim->match));
}

uint32_t sim_tick(const struct simulator *sim) {
    return (uint32_t)(sim->hashes.size / sizeof(uint64_t));
}

const struct tick_inputs *sim_inputs(const struct simulator *sim, uint32_t tick) {
    return (const struct tick_inputs *)sim->inputs.bytes + tick - 1;
}

bool sim_in_step(const struct client *c) {
    const volley_status *s = c->status;
    return s->phase == VOLLEY_PLAYING && s->confirmed_tick + 40 > sim_tick(c->sim) &&
           !s->desynced && is_servers_hash(c->sim, s->confirmed_tick, s->confirmed_hash) &&
           (s->seat < 0 || s->presence[s->seat] == VOLLEY_SEAT_PLAYING);
}

struct finding *sim_investigate(struct simulator *sim) {
    struct evidence evidence = {0};
    struct replay replay;
    struct finding *finding = calloc(1, sizeof *finding);
    struct wire wire = wire_reader(sim->evidence.bytes, sim->evidence.size);
    wire_evidence(&wire, sim_shape(sim), &evidence);
    bool good =
        replay_open(&replay, sim->journal.bytes, sim->journal.size, NULL) && wire_done(&wire) &&
        finding_investigate(finding, sim->rules, &replay, &evidence, &(struct buffer){0}, NULL);
    replay_close(&replay);
    if (!good) finding_free(finding);
    return good ? finding : NULL;
}
