// What a match sends a peer in each period: its messages, its datagram, and its share of packs
// and snapshots.
#include "proto/match/internal.h"

#include <stdio.h>
#include <string.h>

enum {
    UNSENT_BYTES_MAX = 12 << 10, // Waiting in a stream.
    SNAPSHOT_INTERVAL_US = 1000000,
    SNAPSHOT_BURST = 4,
    LISTENING_US = 500000, // A peer that has been silent for longer gets no snapshot yet.
};

static void send_directly(const struct match_peer *peer, struct message *message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    size_t size = message_write(bytes, message);
    peer->match->host.send(peer->connection, VOLLEY_RELIABLE, bytes, size);
}

// Out of memory, a stream has a gap. The client then finds a message out of turn, and says so.
void peer_send(struct match_peer *peer, struct message *message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    stream_queue(&peer->stream_out, bytes, message_write(bytes, message));
}

void peer_welcome(struct match_peer *peer, const struct hello *hello,
                  const struct admission *admission) {
    const struct timeline *timeline = &peer->match->timeline;
    if (hello->pack_count <= timeline->pack_count &&
        hello->identity == timeline_identity(timeline, hello->pack_count))
        peer->packs_sent = hello->pack_count;
    peer->shipped_packs = hello->shipped_packs;
    peer->stream_out.congestion = CONGESTION_FOR_DOWNLOADS;
    struct message message = {.type = MESSAGE_WELCOME,
                              .welcome = {.seat_count = seats_count(peer->seats),
                                          .packs_kept = peer->packs_sent,
                                          .setup = timeline->setup,
                                          .protocol = PROTOCOL_VERSION,
                                          .resumes = timeline->resumes}};
    for (uint32_t i = 0; i < message.welcome.seat_count; i++) {
        const struct seating *seating = &admission->seatings[i];
        message.welcome.seats[i] = (uint32_t)seating->seat;
        if (seating->same_player) message.welcome.kept_seats |= seat_bit(seating->seat);
    }
    send_directly(peer, &message);
}

void match_offer_servers(struct match_peer *peer, const char *addresses) {
    struct message message = {.type = MESSAGE_SERVERS};
    if (peer->stream_out.unsent_bytes > STREAM_SPAN_BYTES) return;
    snprintf(message.text, sizeof message.text, "%s", addresses);
    peer_send(peer, &message);
}

// A client that has desynced plays on while its snapshot travels, and so is not loading.
static bool is_loading(const struct match_peer *peer) {
    if (peer->reason == SNAPSHOT_DESYNC) return false;
    return peer->wants_snapshot || peer->reported_epoch != peer->epoch;
}

// ---- Packs and snapshots ----

// Compressing takes time, so it is charged to the budget as sending is.
bool peer_announce(struct match_peer *peer, struct message *message, enum compression how,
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
    SEATS_EACH(match_seats(match), seat) {
        const struct command_list *commands = &match->timeline.commands[seat];
        message.snapshot.commands_run[seat] = commands_number_at(commands, tick);
        message.snapshot.commands_taken[seat] = commands_number_at(commands, TICK_MAX);
    }
    struct snapshot *snapshot = &match->host.shared->scratch;
    if (!timeline_save_unhashed(&match->timeline, snapshot, NULL)) return;
    if (!peer_announce(peer, &message, COMPRESSION_PLANES, &snapshot->state)) return;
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
    peer_go_on_with_packs(peer);
    if (peer_lacks_packs(peer) || !peer->wants_snapshot) return;
    if (now_us - peer->received_us < LISTENING_US &&
        rate_limit_take(&peer->allowance->snapshots, now_us, SNAPSHOT_INTERVAL_US, SNAPSHOT_BURST))
        start_snapshot(peer);
}

static int chunks_per_period(const struct match_peer *peer) {
    return peer->download == DOWNLOAD_SENDING ? FILE_CHUNKS_PER_TICK : CHUNKS_PER_TICK;
}

static bool is_within_budget(const struct match_peer *peer) {
    const bool is_large_download = peer->download == DOWNLOAD_SENDING &&
                                   pack_is_large(peer->match->timeline.packs[peer->packs_sent - 1]);
    return peer->match->host.shared->bulk_bytes > (is_large_download ? SNAPSHOT_RESERVE_BYTES : 0);
}

// ---- Messages ----

static bool is_owed_joins(const struct match_peer *peer) {
    return peer->last_join_sent < joins_number_at(&peer->match->timeline.joins, TICK_MAX);
}

// A peer that is about to start afresh from a snapshot needs only the commands after that.
static bool is_owed_commands(const struct match_peer *peer) {
    return peer->long_commands_seen != peer->match->long_command_count &&
           (!peer->wants_snapshot || peer->reason == SNAPSHOT_DESYNC);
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
    if (is_owed_commands(peer)) peer_send_long_commands(peer);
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
    for (int i = 0; i < chunks_per_period(peer) && is_within_budget(peer); i++) {
        if (!sender_is_busy(&peer->sender)) start_transfer(peer, now_us);
        if (!sender_next(&peer->sender, &message)) return;
        peer_send(peer, &message);
        match->host.shared->bulk_bytes -= CHUNK_BYTES;
    }
}

static void send_segments(struct match_peer *peer, uint64_t now_us) {
    uint8_t segment[VOLLEY_MESSAGE_MAX];
    for (int i = 0; i <= chunks_per_period(peer); i++) {
        size_t size = stream_next_segment(&peer->stream_out, now_us, segment);
        if (size == 0) return;
        peer->match->host.send(peer->connection, VOLLEY_UNRELIABLE, segment, size);
    }
}

// A peer is left as far behind as its snapshot took to arrive. While it makes that up, another
// snapshot would only do the same to it again.
static void check_progress(struct match_peer *peer) {
    uint32_t behind = peer_ticks_behind(peer);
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
        is_owed_joins(peer) || is_owed_commands(peer) || peer_lacks_packs(peer) ||
        match->status.phase == MATCH_OVER)
        send_messages(peer, now_us);

    if (peer->quiet_periods > 0) {
        peer->quiet_periods--;
    } else {
        peer_send_datagrams(peer, now_us);
    }
    if (!stream_is_idle(&peer->stream_out)) send_segments(peer, now_us);
}
