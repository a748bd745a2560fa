// Compares each peer's hash chain with the match's, and collects the evidence when they differ.
#include "proto/match/internal.h"

#include <stdlib.h>

enum { EVIDENCE_INTERVAL_US = 10000000, EVIDENCE_BURST = 4 };

void peer_close_desync(struct match_peer *peer, const struct evidence *evidence) {
    const struct match_host *host = &peer->match->host;
    const struct match_desync desync = {peer->seat,           peer->player,
                                        &peer->build,         peer->desync_after_tick,
                                        peer->desync_by_tick, evidence};
    peer->awaits_evidence = false;
    if (host->desync) host->desync(host->context, &desync);
}

// Evidence is asked for one desync at a time, and at a limited rate. The resync never waits on it.
static void open_desync(struct match_peer *peer, uint32_t tick, uint64_t now_us) {
    struct match *match = peer->match;
    struct message notice = {.type = MESSAGE_DESYNC, .desync.first_tick = peer->agreed_tick + 1};
    struct rate_limit *allowed =
        peer->seat == VOLLEY_SPECTATOR ? &match->spectators_evidence : &peer->allowance->evidence;
    if (!peer->awaits_evidence && !peer->receiver.type &&
        rate_limit_take(allowed, now_us, EVIDENCE_INTERVAL_US, EVIDENCE_BURST)) {
        struct desync_notice *asked = &notice.desync;
        if (asked->first_tick + HISTORY_TICKS <= match->timeline.tick)
            asked->first_tick = match->timeline.tick - HISTORY_TICKS + 1;
        for (uint32_t t = asked->first_tick; t <= tick && asked->count < DESYNC_TICKS_MAX; t++)
            asked->hashes[asked->count++] = match_past(match, t)->hash;
        peer->awaits_evidence = true;
        peer->uploads_owed++;
        peer->evidence_us = now_us;
        peer->desync_after_tick = peer->agreed_tick;
        peer->desync_by_tick = tick;
    }
    peer_send(peer, &notice);
    peer->wants_snapshot = true;
    peer->reason = SNAPSHOT_DESYNC;
    match->host.shared->desyncs++;
    if (peer->seat != VOLLEY_SPECTATOR) match->status.seats[peer->seat].desyncs++;
    const struct match_report report = {MATCH_DESYNC, tick, peer->seat, peer->player, ""};
    if (match->host.report) match->host.report(match->host.context, &report);
}

void peer_check_report(struct match_peer *peer, const struct report *report, uint64_t now_us) {
    const struct match *match = peer->match;
    if (report->epoch == 0 || report->epoch != peer->epoch) return;
    peer->reported_epoch = report->epoch;
    uint32_t tick = report->tick, newest = match->timeline.tick;
    if (peer->wants_snapshot || tick <= peer->agreed_tick || tick > newest ||
        newest - tick >= HISTORY_TICKS)
        return;
    if (report->hash_chain == match_past(match, tick)->hash_chain) {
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
        wire_evidence(&wire, timeline_shape(&peer->match->timeline), evidence);
        good = wire_done(&wire);
        bool plausible = evidence->first_tick > peer->desync_after_tick &&
                         evidence->first_tick <= peer->desync_by_tick &&
                         evidence->state_tick >= evidence->first_tick &&
                         evidence->state_tick <= peer->match->timeline.tick;
        if (peer->awaits_evidence) peer_close_desync(peer, good && plausible ? evidence : NULL);
    }
    free(evidence);
    buffer_free(&plain);
    receiver_stop(&peer->receiver);
    return good;
}

bool peer_take_evidence(struct match_peer *peer, const struct message *message, uint64_t now_us) {
    if (message->type == MESSAGE_EVIDENCE) {
        if (peer->uploads_owed == 0) return false;
        peer->uploads_owed--;
    }
    if (!receiver_take(&peer->receiver, message)) return false;
    peer->evidence_us = now_us;
    return !receiver_is_whole(&peer->receiver) || read_evidence(peer);
}
