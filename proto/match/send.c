// What a match sends a peer in each period: one datagram, and then its share of packs and
// snapshots.
#include "proto/match/internal.h"

#include <stdio.h>
#include <string.h>

enum {
    UNSENT_BYTES_MAX = 12 << 10, // Waiting in a stream.
    SNAPSHOT_INTERVAL_US = 1000000,
    SNAPSHOT_BURST = 4,
    LISTENING_US = 500000, // A peer that has been silent for longer gets no snapshot yet.

    // A match that waits less long for an input has no time for one that is repeated late.
    PATIENT_DEADLINE_TICKS = 6,

    // A peer that has loaded for this long is on a narrow link. Its datagrams then carry no inputs,
    // which it could not use yet, and come less often.
    QUICK_LOAD_PERIODS = 30,
    SLOW_LOAD_QUIET_PERIODS = 5,

    // Datagrams to a peer that is this far behind are long and nearly alike, so they are spaced
    // out.
    CATCHING_UP_TICKS = 64,
    CATCH_UP_BYTES_PER_PERIOD = 64,
};

static void send_directly(const struct match_peer *peer, struct message *message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    size_t size = message_write(bytes, peer->match->timeline.rules->input_size, message);
    peer->match->host.send(peer->connection, VOLLEY_RELIABLE, bytes, size);
}

// Out of memory, a stream has a gap. The client then finds a message out of turn, and says so.
void peer_send(struct match_peer *peer, struct message *message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    stream_queue(&peer->stream_out, bytes,
                 message_write(bytes, peer->match->timeline.rules->input_size, message));
}

void peer_welcome(struct match_peer *peer, const struct hello *hello) {
    const struct timeline *timeline = &peer->match->timeline;
    if (hello->pack_count <= timeline->pack_count &&
        hello->identity == timeline_identity(timeline, hello->pack_count))
        peer->packs_sent = hello->pack_count;
    peer->stream_out.congestion = CONGESTION_FOR_DOWNLOADS;
    struct message message = {
        .type = MESSAGE_WELCOME,
        .welcome = {.seat = peer->seat == VOLLEY_SPECTATOR ? VOLLEY_SEATS : (uint32_t)peer->seat,
                    .packs_kept = peer->packs_sent,
                    .setup = timeline->setup,
                    .protocol = PROTOCOL_VERSION,
                    .resumes = timeline->resumes}};
    send_directly(peer, &message);
}

void match_offer_servers(struct match_peer *peer, const char *addresses) {
    struct message message = {.type = MESSAGE_SERVERS};
    if (peer->stream_out.unsent_bytes > STREAM_SPAN_BYTES) return;
    snprintf(message.text, sizeof message.text, "%s", addresses);
    peer_send(peer, &message);
}

// ---- The datagram ----

static uint32_t ticks_behind(const struct match_peer *peer) {
    assert(peer->final_ack <= peer->match->timeline.tick);
    return peer->match->timeline.tick - peer->final_ack;
}

// A client that has desynced plays on while its snapshot travels, and so is not loading.
static bool is_loading(const struct match_peer *peer) {
    if (peer->reason == SNAPSHOT_DESYNC) return false;
    return peer->wants_snapshot || peer->reported_epoch != peer->epoch;
}

static void add_final_ticks(const struct match_peer *peer, struct datagram_down *datagram,
                            uint32_t room) {
    const struct match *match = peer->match;
    bool all_as_sent =
        peer->seat != VOLLEY_SPECTATOR && peer->final_ack + 1 >= peer->first_own_tick;
    datagram->first_tick = peer->final_ack + 1;
    datagram->final_count = ticks_behind(peer) < room ? ticks_behind(peer) : room;
    for (uint32_t i = 0; i < datagram->final_count; i++) {
        const struct past_tick *past = match_past(match, datagram->first_tick + i);
        datagram->inputs[i] = past->inputs;
        datagram->hash_chain = past->hash_chain;
        all_as_sent = all_as_sent && past->as_sent[peer->seat];
    }
    datagram->own_inputs_omitted = all_as_sent;
    for (uint32_t i = 0; all_as_sent && i < datagram->final_count; i++)
        memset(datagram->inputs[i].input[peer->seat], 0, VOLLEY_INPUT_MAX);
    if (match->game_takes_joins)
        datagram->join_number =
            joins_number_at(&match->timeline.joins, peer->final_ack + datagram->final_count);
}

// The partner's inputs that are final, of ticks that have not run.
static void add_inputs_ahead(const struct match_peer *peer, struct datagram_down *datagram,
                             uint32_t room) {
    int other = 1 - peer->seat;
    const struct seat *partner = &peer->match->seats[other];
    for (uint32_t at = datagram->final_count; at < room; at++) {
        uint32_t tick = datagram->first_tick + at;
        if (tick > partner->final_tick) return;
        datagram->inputs[at] = at > 0 ? datagram->inputs[at - 1] : (struct tick_inputs){0};
        memcpy(datagram->inputs[at].input[other], partner->inputs[tick % INPUT_RING].bytes,
               VOLLEY_INPUT_MAX);
        datagram->ahead_count++;
    }
}

static void add_timing(const struct match_peer *peer, struct datagram_down *datagram,
                       uint64_t now_us) {
    const struct match *match = peer->match;
    uint64_t held_ms = (now_us - peer->echo_us) / 1000;
    bool timed = match->timeline.tick > 0 && peer->echo_us > 0 && held_ms < HELD_NONE;
    int64_t arrival_us = (int64_t)(peer->echo_us - match->created_us) -
                         tick_to_us(datagram->first_tick + match->tick_offset);
    datagram->echo = peer->echo;
    datagram->held_ms = timed ? (uint8_t)held_ms : HELD_NONE;
    datagram->arrival_ms = timed ? arrival_us / 1000 : 0;
}

static void send_datagram(struct match_peer *peer, uint64_t now_us) {
    const struct match *match = peer->match;
    size_t input_size = match->timeline.rules->input_size;
    bool loads_slowly = peer->loading_periods > QUICK_LOAD_PERIODS;

    // Only the inputs that are used get written, since most datagrams hold a few.
    struct datagram_down datagram;
    datagram.sequence = ++peer->sequence;
    datagram.first_tick = match->timeline.tick + 1;
    datagram.final_count = datagram.ahead_count = datagram.join_number = 0;
    datagram.own_inputs_omitted = false;
    datagram.wants_every_repeat =
        now_us < peer->lossy_until_us || match->options.deadline_ticks < PATIENT_DEADLINE_TICKS;
    datagram.stream_ack = stream_next_ack(&peer->stream_in, now_us);
    if (peer->epoch != 0 && !loads_slowly && ticks_behind(peer) < HISTORY_TICKS) {
        uint32_t room = datagram_ticks_max(input_size);
        add_final_ticks(peer, &datagram, room);
        if (peer->seat != VOLLEY_SPECTATOR) add_inputs_ahead(peer, &datagram, room);
    }
    // A player's late inputs are still wanted, for their presses.
    datagram.inputs_ack = peer->seat == VOLLEY_SPECTATOR ? datagram.first_tick
                                                         : match->seats[peer->seat].received_tick;
    add_timing(peer, &datagram, now_us);

    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_down(&wire, input_size, &datagram);
    assert(wire_done(&wire));
    match->host.send(peer->connection, VOLLEY_UNRELIABLE, bytes, wire.at);
    if (loads_slowly) peer->quiet_periods = SLOW_LOAD_QUIET_PERIODS;
    if (datagram.final_count > CATCHING_UP_TICKS)
        peer->quiet_periods = (uint32_t)wire.at / CATCH_UP_BYTES_PER_PERIOD;
}

// ---- Packs and snapshots ----

// Compressing takes time, so it is charged to the budget as sending is.
static bool announce(struct match_peer *peer, struct message *message, enum compression how,
                     const struct buffer *bytes) {
    if (!sender_start(&peer->sender, how, bytes->bytes, bytes->size, &message->bulk)) return false;
    peer->match->host.shared->bulk_bytes -= (int64_t)bytes->size;
    peer_send(peer, message);
    return true;
}

static void start_snapshot(struct match_peer *peer) {
    struct match *match = peer->match;
    uint32_t tick = match->timeline.tick;
    uint8_t epoch = peer->epoch % UINT8_MAX + 1;
    struct message message = {.type = MESSAGE_SNAPSHOT,
                              .snapshot = {peer->reason, tick, match->timeline.revision, epoch,
                                           match->hash_chain, match->status.inputs}};
    struct snapshot *snapshot = &match->host.shared->scratch;
    if (!timeline_save_unhashed(&match->timeline, snapshot, NULL)) return;
    if (!announce(peer, &message, COMPRESSION_PLANES, &snapshot->state)) return;
    peer->epoch = epoch;
    peer->wants_snapshot = false;
    peer->agreed_tick = tick;

    // A client that has desynced plays on meanwhile, so its inputs go on from where they were.
    if (peer->reason != SNAPSHOT_DESYNC) peer->final_ack = tick;
    if (peer->reason == SNAPSHOT_JOIN) return;
    match->host.shared->resyncs++;
    if (peer->seat != VOLLEY_SPECTATOR) match->status.seats[peer->seat].resyncs++;
    match_announce(match, MATCH_RESYNC, peer->seat, peer->player,
                   peer->reason == SNAPSHOT_DESYNC ? "after a desync" : "too far behind");
}

static void start_transfer(struct match_peer *peer, uint64_t now_us) {
    const struct timeline *timeline = &peer->match->timeline;
    if (peer->packs_sent < timeline->pack_count) {
        peer->packs_sent +=
            announce(peer, &(struct message){.type = MESSAGE_PACK}, COMPRESSION_DEFLATE,
                     &timeline->packs[peer->packs_sent]->bytes);
    } else if (peer->wants_snapshot && now_us - peer->received_us < LISTENING_US &&
               rate_limit_take(&peer->allowance->snapshots, now_us, SNAPSHOT_INTERVAL_US,
                               SNAPSHOT_BURST)) {
        start_snapshot(peer);
    }
}

// ---- Messages ----

static bool is_owed_joins(const struct match_peer *peer) {
    return peer->last_join_sent < joins_number_at(&peer->match->timeline.joins, TICK_MAX);
}

// Of the joins before its own admission, a peer needs only the last of each seat, for the name.
static void send_joins(struct match_peer *peer) {
    const struct joins *joins = &peer->match->timeline.joins;
    for (const struct join *join = joins->items; join < joins->items + joins->count; join++) {
        if (join->number <= peer->last_join_sent) continue;
        peer->last_join_sent = join->number;
        if (join->tick > peer->admitted_tick ||
            join == joins_latest(joins, (int)join->seat, peer->admitted_tick))
            peer_send(peer, &(struct message){.type = MESSAGE_JOIN, .join = *join});
    }
}

static void send_messages(struct match_peer *peer, uint64_t now_us) {
    const struct match *match = peer->match;
    if (peer->stream_out.unsent_bytes > UNSENT_BYTES_MAX) return;
    if (is_owed_joins(peer)) send_joins(peer);
    struct message message = {.type = MESSAGE_NOTICE};
    if (!peer->told_notice) {
        snprintf(message.text, sizeof message.text, "%s", match->notice ? match->notice : "");
        peer_send(peer, &message);
        peer->told_notice = true;
    }
    if (match->status.phase == MATCH_OVER && !peer->told_end && !match->options.withholds_end) {
        message = (struct message){
            .type = MESSAGE_END,
            .end = {match->timeline.tick, match->hash_chain, match->status.result}};
        peer_send(peer, &message);
        peer->told_end = true;
    }
    for (int i = 0; i < CHUNKS_PER_TICK && match->host.shared->bulk_bytes > 0; i++) {
        if (!sender_is_busy(&peer->sender)) start_transfer(peer, now_us);
        if (!sender_next(&peer->sender, &message)) return;
        peer_send(peer, &message);
        match->host.shared->bulk_bytes -= CHUNK_BYTES;
    }
}

static void send_segments(struct match_peer *peer, uint64_t now_us) {
    uint8_t segment[VOLLEY_MESSAGE_MAX];
    for (int i = 0; i <= CHUNKS_PER_TICK; i++) {
        size_t size = stream_next_segment(&peer->stream_out, now_us, segment);
        if (size == 0) return;
        peer->match->host.send(peer->connection, VOLLEY_UNRELIABLE, segment, size);
    }
}

// A peer is left as far behind as its snapshot took to arrive. While it makes that up, another
// snapshot would only do the same to it again.
static void check_progress(struct match_peer *peer) {
    uint32_t behind = ticks_behind(peer);
    peer->loading_periods = is_loading(peer) ? peer->loading_periods + 1 : 0;
    if (is_loading(peer) || behind < peer->catch_up_ticks) peer->catch_up_ticks = behind;
    if (peer->wants_snapshot || peer->reported_epoch != peer->epoch) return;
    if (behind <= BEHIND_TICKS + peer->catch_up_ticks && behind < HISTORY_TICKS) return;
    peer->wants_snapshot = true;
    peer->reason = SNAPSHOT_BEHIND;
}

void peer_flush(struct match_peer *peer, uint64_t now_us) {
    const struct match *match = peer->match;
    check_progress(peer);
    if (peer->wants_snapshot || peer->sender.bytes.bytes || !peer->told_notice ||
        is_owed_joins(peer) || peer->packs_sent < match->timeline.pack_count ||
        match->status.phase == MATCH_OVER)
        send_messages(peer, now_us);

    if (peer->quiet_periods > 0) {
        peer->quiet_periods--;
    } else {
        send_datagram(peer, now_us);
    }
    if (!stream_is_idle(&peer->stream_out)) send_segments(peer, now_us);
}
