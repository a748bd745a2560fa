// What a match sends a peer on each beat: one datagram, and its share of packs and snapshots.
#include "proto/match/internal.h"

#include <stdio.h>
#include <string.h>

enum {
    BACKLOG_BYTES_MAX = 48 << 10,
    SNAPSHOT_INTERVAL_US = 1000000,
    SNAPSHOT_BURST = 4,
    LISTENING_US = 500000, // A peer that has been silent for longer gets no snapshot yet.
};

void peer_send(const struct match_peer *peer, struct message *message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    size_t size = message_write(bytes, peer->match->timeline.rules->input_size, message);
    peer->match->host.send(peer->connection, VOLLEY_RELIABLE, bytes, size);
}

// ---- The datagram ----

static void add_inputs(const struct match_peer *peer, struct datagram_down *d) {
    const struct match *match = peer->match;
    uint32_t newest = match->timeline.tick,
             room = datagram_ticks_max(match->timeline.rules->input_size);
    if (peer->epoch == 0 || newest - peer->final_ack >= HISTORY_TICKS) return;

    uint32_t tick = d->first_tick = peer->final_ack + 1;
    for (; tick <= newest && d->final_count < room; tick++)
        d->inputs[d->final_count++] = match->past[tick % HISTORY_TICKS].inputs;
    if (peer->seat == VOLLEY_SPECTATOR || tick <= newest) return;

    int other = 1 - peer->seat;
    const struct seat *partner = &match->seats[other];
    for (uint32_t at = d->final_count; tick <= partner->final_tick && at < room; tick++, at++) {
        d->inputs[at] = at > 0 ? d->inputs[at - 1] : (struct tick_inputs){0};
        memcpy(d->inputs[at].input[other], partner->inputs[tick % INPUT_RING].bytes,
               VOLLEY_INPUT_MAX);
        d->ahead_count++;
    }
}

static void send_datagram(struct match_peer *peer, uint64_t now_us) {
    const struct match *match = peer->match;
    struct datagram_down d;
    d.sequence = ++peer->sequence;
    d.echo = peer->echo;
    d.first_tick = match->timeline.tick + 1;
    d.final_count = d.ahead_count = 0;
    add_inputs(peer, &d);

    // A player's late inputs are still wanted, for their presses.
    d.inputs_ack =
        peer->seat == VOLLEY_SPECTATOR ? d.first_tick : match->seats[peer->seat].heard_tick;
    uint64_t held_ms = (now_us - peer->echo_us) / 1000;
    bool timed = match->status.phase != MATCH_WAITING && peer->echo_us > 0 && held_ms < HELD_NONE;
    int64_t arrival_us =
        (int64_t)(peer->echo_us - match->created_us) - tick_to_us(d.first_tick + match->shift);
    d.held_ms = timed ? (uint8_t)held_ms : HELD_NONE;
    d.arrival_ms = timed ? arrival_us / 1000 : 0;

    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_down(&wire, match->timeline.rules->input_size, &d);
    match->host.send(peer->connection, VOLLEY_UNRELIABLE, bytes, wire.at);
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
    if (!timeline_save(&match->timeline, snapshot, NULL) ||
        !announce(peer, &message, COMPRESSION_PLANES, &snapshot->state))
        return;
    peer->epoch = epoch;
    peer->wants_snapshot = false;
    peer->agreed_tick = tick;

    // A client that has desynced plays on meanwhile, so its frames go on from where they were.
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
    } else if (peer->wants_snapshot && now_us - peer->heard_us < LISTENING_US &&
               rate_limit_take(&peer->allowance->snapshots, now_us, SNAPSHOT_INTERVAL_US,
                               SNAPSHOT_BURST)) {
        start_snapshot(peer);
    }
}

static void send_reliably(struct match_peer *peer, uint64_t now_us) {
    const struct match *match = peer->match;
    if (match->host.backlog(peer->connection) > BACKLOG_BYTES_MAX) return;
    struct message message = {.type = MESSAGE_NOTICE};
    if (!peer->told_notice) {
        snprintf(message.text, sizeof message.text, "%s", match->notice ? match->notice : "");
        peer_send(peer, &message);
        peer->told_notice = true;
    }
    if (match->status.phase == MATCH_OVER && !peer->told_end) {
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

void peer_flush(struct match_peer *peer, uint64_t now_us) {
    const struct match *match = peer->match;
    if (match->timeline.tick - peer->final_ack > BEHIND_TICKS && !peer->wants_snapshot &&
        peer->reported_epoch == peer->epoch) {
        peer->wants_snapshot = true;
        peer->reason = SNAPSHOT_BEHIND;
    }
    if (peer->wants_snapshot || peer->sender.bytes.bytes || !peer->told_notice ||
        peer->packs_sent < match->timeline.pack_count || match->status.phase == MATCH_OVER)
        send_reliably(peer, now_us);
    send_datagram(peer, now_us);
}
