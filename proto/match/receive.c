// What a match receives from a peer: inputs, commands, hashes, requests and evidence.
#include "proto/match/internal.h"

enum {
    DATAGRAM_INTERVAL_US = 1000000 / 150, // For each of the peer's seats.
    DATAGRAM_BURST = 300,
    SEGMENT_INTERVAL_US = 1000000 / 300,
    SEGMENT_BURST = 300,
    MESSAGE_INTERVAL_US = 100000,
    MESSAGE_BURST = 30,
    SEQUENCE_WRAP_US = 1000000,
    LOST_RUN_MIN = 2,
    LOSSY_US = 30000000,
};

// ---- Datagrams ----

// After a silence, sequence numbers may have wrapped, and any is taken as new.
static void note_sequence(struct match_peer *peer, uint8_t sequence, uint64_t now_us) {
    const bool is_first = peer->echo_us == 0;
    const uint8_t skipped = (uint8_t)(sequence - peer->echo - 1);
    if (!is_first && skipped >= INT8_MAX && now_us - peer->echo_us <= SEQUENCE_WRAP_US) return;
    if (!is_first && skipped >= LOST_RUN_MIN) peer->lossy_until_us = now_us + LOSSY_US;
    peer->echo = sequence;
    peer->echo_us = now_us;
}

static void note_ack(struct match_peer *peer, uint32_t ack, uint64_t now_us) {
    struct match *match = peer->match;
    if (ack <= peer->final_ack || ack > match->timeline.tick) return;
    peer->final_ack = ack;
    if (match->timeline.tick - ack >= HISTORY_TICKS || ack <= match->status.resumed_tick) return;
    const uint32_t sample = 1000U * (uint16_t)(now_us / 1000 - match_past(match, ack)->ran_ms);
    SEATS_EACH(peer->seats, seat) {
        uint32_t *smoothed = &match->status.seats[seat].round_trip_us;
        *smoothed = *smoothed ? *smoothed - *smoothed / 8 + sample / 8 : sample;
    }
}

static bool receive_datagram(struct match_peer *peer, uint64_t now_us, const uint8_t *bytes,
                             size_t size) {
    struct match *match = peer->match;
    struct datagram_up datagram;
    struct wire wire = wire_reader(bytes, size);
    wire_datagram_up(&wire, peer_shape(peer), &datagram);
    if (!wire_done(&wire)) return false;

    note_sequence(peer, datagram.sequence, now_us);
    stream_take_ack(&peer->stream_out, &datagram.stream_ack, now_us);
    peer_check_report(peer, &datagram.report, now_us);
    if (datagram.report.epoch == 0) return true;
    note_ack(peer, datagram.final_ack, now_us);
    if (peer->seats && match->status.phase == MATCH_RUNNING) inputs_accept(peer, &datagram, now_us);
    return true;
}

// ---- The stream, which from a client carries evidence alone ----

static bool receive_segment(struct match_peer *peer, uint64_t now_us, const uint8_t *bytes,
                            size_t size) {
    bool is_expected = peer->uploads_owed > 0 || peer->stream_in.ack.newest > 0;
    if (!is_expected || !stream_take_segment(&peer->stream_in, bytes, size, now_us)) return false;
    for (;;) {
        uint8_t whole[VOLLEY_MESSAGE_MAX];
        struct message message;
        enum stream_read read = stream_next_message(&peer->stream_in, whole, &size);
        if (read != STREAM_MESSAGE) return read == STREAM_WAITING;
        if (!message_read(whole, size, &message)) return false;
        if (message.type != MESSAGE_EVIDENCE && message.type != MESSAGE_CHUNK) return false;
        if (!peer_take_evidence(peer, &message, now_us)) return false;
    }
}

// ---- Messages ----

static void receive_leave(struct match_peer *peer, const struct report *report, uint64_t now_us) {
    struct match *match = peer->match;
    const seat_set seats = peer->seats;
    peer_check_report(peer, report, now_us);
    if (!seats) match_announce(match, MATCH_LEFT, VOLLEY_SPECTATOR, peer->player, "");
    match->host.close(peer->connection);
    peer_remove(peer, now_us);
    SEATS_EACH(seats, seat) seat_release(match, seat, "");
}

// A spectator's word is not logged: strangers could use up the match's warnings.
static void receive_failure(struct match_peer *peer, const char *text, uint64_t now_us) {
    struct match *match = peer->match;
    if (peer->seat == VOLLEY_SPECTATOR) return;
    volley_error warning;
    volley_fail(&warning, "the player's client says that it failed: %s", text);
    match_warn(match, peer->seat, peer->player, warning.message);
    if (match->status.phase == MATCH_RUNNING && match->timeline.revision == 0)
        match_check_state(match, now_us);
}

static bool receive_message(struct match_peer *peer, const struct message *message,
                            uint64_t now_us) {
    switch (message->type) {
    case MESSAGE_PAUSE: pause_request(peer->match, peer->seat, message->paused); return true;
    case MESSAGE_LEAVE: receive_leave(peer, &message->leave, now_us); return true;
    case MESSAGE_FAILURE: receive_failure(peer, message->text, now_us); return true;
    case MESSAGE_FILE_REQUEST: return peer_take_file_request(peer, &message->file_request);
    default: return false;
    }
}

// ---- Channels ----

static void receive_unreliable(struct match_peer *peer, uint64_t now_us, const uint8_t *bytes,
                               size_t size) {
    bool is_segment = stream_is_segment(bytes, size);
    const uint32_t shares = peer->seats ? seats_count(peer->seats) : 1;
    bool allowed =
        is_segment ? rate_limit_take(&peer->segments, now_us, SEGMENT_INTERVAL_US, SEGMENT_BURST)
                   : rate_limit_take(&peer->datagrams, now_us, DATAGRAM_INTERVAL_US / shares,
                                     DATAGRAM_BURST);
    if (!allowed) {
        peer->match->host.shared->dropped_messages++;
        return;
    }
    bool good = is_segment ? receive_segment(peer, now_us, bytes, size)
                           : receive_datagram(peer, now_us, bytes, size);
    if (!good) peer_expel(peer, REFUSAL_MALFORMED, now_us);
}

static void receive_reliable(struct match_peer *peer, uint64_t now_us, const uint8_t *bytes,
                             size_t size) {
    // A client that is leaving sends the rest of its stream this way.
    if (stream_is_segment(bytes, size)) {
        if (!receive_segment(peer, now_us, bytes, size))
            peer_expel(peer, REFUSAL_MALFORMED, now_us);
        return;
    }
    struct message message;
    enum refusal refusal;
    bool good = message_read(bytes, size, &message);

    // A file request needs no limit: it answers one manifest, and is otherwise malformed.
    if (good && message.type == MESSAGE_COMMAND) {
        if (!commands_accept(peer, message.command, now_us, &refusal))
            peer_expel(peer, refusal, now_us);
    } else if (good && message.type != MESSAGE_FILE_REQUEST &&
               !rate_limit_take(&peer->messages, now_us, MESSAGE_INTERVAL_US, MESSAGE_BURST)) {
        peer_expel(peer, REFUSAL_RATE, now_us);
    } else if (!good || !receive_message(peer, &message, now_us)) {
        peer_expel(peer, REFUSAL_MALFORMED, now_us);
    }
}

void match_receive(struct match_peer *peer, uint64_t now_us, volley_channel channel,
                   const uint8_t *bytes, size_t size) {
    peer->received_us = now_us;
    if (channel == VOLLEY_UNRELIABLE) {
        receive_unreliable(peer, now_us, bytes, size);
    } else {
        receive_reliable(peer, now_us, bytes, size);
    }
}
