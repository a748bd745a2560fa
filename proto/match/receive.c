// What a match hears from a peer: inputs, hashes, requests and evidence.
#include "proto/match/internal.h"

#include <stdlib.h>

enum {
    DATAGRAM_INTERVAL_US = 1000000 / 150,
    DATAGRAM_BURST = 300,
    MESSAGE_INTERVAL_US = 100000,
    MESSAGE_BURST = 30,
    EVIDENCE_INTERVAL_US = 10000000,
    EVIDENCE_BURST = 4,
};

// ---- Desyncs ----

void peer_close_desync(struct match_peer *peer, const struct evidence *evidence) {
    const struct match_host *host = &peer->match->host;
    const struct match_desync desync = {peer->seat,         peer->player,     &peer->build,
                                        peer->suspect_from, peer->suspect_to, evidence};
    peer->suspect = false;
    if (host->desync) host->desync(host->context, &desync);
}

// Evidence is asked for one desync at a time, and at a limited rate. The resync never waits on it.
static void open_desync(struct match_peer *peer, uint32_t tick, uint64_t now_us) {
    struct match *match = peer->match;
    struct message notice = {.type = MESSAGE_DESYNC, .desync.first_tick = peer->agreed_tick + 1};
    struct rate_limit *allowed =
        peer->seat == VOLLEY_SPECTATOR ? &match->spectators_evidence : &peer->allowance->evidence;
    if (!peer->suspect && !peer->receiver.type &&
        rate_limit_take(allowed, now_us, EVIDENCE_INTERVAL_US, EVIDENCE_BURST)) {
        struct desync_notice *asked = &notice.desync;
        if (asked->first_tick + HISTORY_TICKS <= match->timeline.tick)
            asked->first_tick = match->timeline.tick - HISTORY_TICKS + 1;
        for (uint32_t t = asked->first_tick; t <= tick && asked->count < DESYNC_TICKS_MAX; t++)
            asked->hashes[asked->count++] = match->past[t % HISTORY_TICKS].hash;
        peer->suspect = true;
        peer->uploads_owed++;
        peer->suspect_us = now_us;
        peer->suspect_from = peer->agreed_tick;
        peer->suspect_to = tick;
    }
    peer_send(peer, &notice);
    peer->wants_snapshot = true;
    peer->reason = SNAPSHOT_DESYNC;
    match->host.shared->desyncs++;
    if (peer->seat != VOLLEY_SPECTATOR) match->status.seats[peer->seat].desyncs++;
    const struct match_report report = {MATCH_DESYNC, tick, peer->seat, peer->player, ""};
    if (match->host.report) match->host.report(match->host.context, &report);
}

static void check_report(struct match_peer *peer, const struct report *report, uint64_t now_us) {
    const struct match *match = peer->match;
    if (report->epoch == 0 || report->epoch != peer->epoch) return;
    peer->reported_epoch = report->epoch;
    uint32_t tick = report->tick, newest = match->timeline.tick;
    if (peer->wants_snapshot || tick <= peer->agreed_tick || tick > newest ||
        newest - tick >= HISTORY_TICKS)
        return;
    if (report->hash_chain == match->past[tick % HISTORY_TICKS].hash_chain) {
        peer->agreed_tick = tick;
    } else {
        open_desync(peer, tick, now_us);
    }
}

static bool read_evidence(struct match_peer *peer) {
    const struct transfer_receiver *flow = &peer->receiver;
    struct buffer plain = {0};
    struct evidence *evidence = calloc(1, sizeof *evidence);
    bool good = evidence && decompress_bytes(flow->bulk.compression, flow->bytes.bytes,
                                             flow->bytes.size, flow->bulk.plain_size, &plain);
    if (good) {
        struct wire wire = wire_reader(plain.bytes, plain.size);
        wire_evidence(&wire, peer->match->timeline.rules->input_size, evidence);
        good = wire_done(&wire);
        bool plausible = evidence->first_tick > peer->suspect_from &&
                         evidence->first_tick <= peer->suspect_to &&
                         evidence->state_tick >= evidence->first_tick &&
                         evidence->state_tick <= peer->match->timeline.tick;
        if (peer->suspect) peer_close_desync(peer, good && plausible ? evidence : NULL);
    }
    free(evidence);
    buffer_free(&plain);
    receiver_stop(&peer->receiver);
    return good;
}

// ---- Datagrams ----

static void note_ack(struct match_peer *peer, uint32_t ack, uint64_t now_us) {
    struct match *match = peer->match;
    if (ack <= peer->final_ack || ack > match->timeline.tick) return;
    peer->final_ack = ack;
    if (peer->seat == VOLLEY_SPECTATOR || match->timeline.tick - ack >= HISTORY_TICKS) return;
    uint32_t *smoothed = &match->status.seats[peer->seat].round_trip_us;
    uint32_t sample = (uint32_t)now_us - match->past[ack % HISTORY_TICKS].ran_us;
    *smoothed = *smoothed ? *smoothed - *smoothed / 8 + sample / 8 : sample;
}

static bool receive_datagram(struct match_peer *peer, uint64_t now_us, const uint8_t *bytes,
                             size_t size) {
    struct match *match = peer->match;
    struct datagram_up datagram;
    struct wire wire = wire_reader(bytes, size);
    wire_datagram_up(&wire, match->timeline.rules->input_size, &datagram);
    if (!wire_done(&wire)) return false;

    // After a silence, sequence numbers may have wrapped, and any is taken as new.
    if (peer->echo_us == 0 || (int8_t)(datagram.sequence - peer->echo) > 0 ||
        now_us - peer->echo_us > 1000000) {
        peer->echo = datagram.sequence;
        peer->echo_us = now_us;
    }
    check_report(peer, &datagram.report, now_us);
    if (datagram.report.epoch == 0) return true;
    note_ack(peer, datagram.final_ack, now_us);
    if (peer->seat != VOLLEY_SPECTATOR && match->status.phase == MATCH_RUNNING)
        inputs_accept(match, peer->seat, &datagram, now_us);
    return true;
}

// ---- Messages ----

static void receive_pause(struct match_peer *peer, bool paused) {
    struct match *match = peer->match;
    if (peer->seat == VOLLEY_SPECTATOR || match->status.phase != MATCH_RUNNING) return;
    if (paused == (match->paused_by != VOLLEY_ANY_SEAT)) return;
    match->paused_by = paused ? peer->seat : VOLLEY_ANY_SEAT;
    match_announce(match, paused ? MATCH_PAUSED : MATCH_RESUMED, peer->seat, peer->player, "");
}

static void receive_leave(struct match_peer *peer, const struct report *report, uint64_t now_us) {
    struct match *match = peer->match;
    int seat = peer->seat;
    check_report(peer, report, now_us);
    if (seat == VOLLEY_SPECTATOR) match_announce(match, MATCH_LEFT, seat, peer->player, "");
    match->host.close(peer->connection);
    peer_remove(peer, now_us);
    if (seat != VOLLEY_SPECTATOR) seat_release(match, seat, "");
}

static bool receive_message(struct match_peer *peer, const struct message *message,
                            uint64_t now_us) {
    switch (message->type) {
    case MESSAGE_PAUSE: receive_pause(peer, message->paused); return true;
    case MESSAGE_LEAVE: receive_leave(peer, &message->leave, now_us); return true;
    case MESSAGE_EVIDENCE:
        if (peer->uploads_owed == 0) return false;
        peer->uploads_owed--;
        // fall through
    case MESSAGE_CHUNK:
        return receiver_take(&peer->receiver, message) &&
               (!receiver_is_whole(&peer->receiver) || read_evidence(peer));
    default: return false;
    }
}

void match_receive(struct match_peer *peer, uint64_t now_us, volley_channel channel,
                   const uint8_t *bytes, size_t size) {
    struct match_shared *shared = peer->match->host.shared;
    peer->heard_us = now_us;
    if (channel == VOLLEY_UNRELIABLE) {
        if (!rate_limit_take(&peer->datagrams, now_us, DATAGRAM_INTERVAL_US, DATAGRAM_BURST)) {
            shared->dropped_messages++;
        } else if (!receive_datagram(peer, now_us, bytes, size)) {
            peer_expel(peer, REFUSAL_MALFORMED, now_us);
        }
        return;
    }
    struct message message;
    bool good = message_read(bytes, size, peer->match->timeline.rules->input_size, &message);
    if (good && message.type != MESSAGE_CHUNK &&
        !rate_limit_take(&peer->messages, now_us, MESSAGE_INTERVAL_US, MESSAGE_BURST)) {
        peer_expel(peer, REFUSAL_RATE, now_us);
    } else if (!good || !receive_message(peer, &message, now_us)) {
        peer_expel(peer, REFUSAL_MALFORMED, now_us);
    }
}
