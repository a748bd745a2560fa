// What a session receives: its welcome, packs and snapshots, the match's messages, and datagrams.
#include "proto/session/internal.h"

#include <string.h>

static bool is_connected(const volley_session *session) {
    return session->connection == CONNECTION_GREETING || session->connection == CONNECTION_OPEN;
}

// ---- The welcome ----

static bool check_welcome(volley_session *session, const struct welcome *welcome,
                          volley_error *error) {
    if (!protocol_check(PROTOCOL_VERSION, welcome->protocol, error)) return false;
    if (welcome->packs_kept != 0 && welcome->packs_kept != session->timeline.pack_count)
        return volley_fail(error, "the server named packs that this client does not have");

    if (welcome->setup.seats > rules_most_seats(session->rules))
        return volley_fail(error, "the match has more seats than this build of the game");

    // A token decides between playing and watching, so only a second welcome can contradict it.
    bool spectates = welcome->seat_count == 0;
    if (session->status.seat != VOLLEY_ANY_SEAT && spectates == session_is_player(session))
        return volley_fail(error, "the server took this %s for a %s",
                           spectates ? "player" : "spectator", spectates ? "spectator" : "player");
    return true;
}

// The commands stay, since the session may have to send its own again.
static void drop_game(volley_session *session) {
    struct timeline *timeline = &session->timeline, emptied = {0};
    if (timeline->pack_count > 0) download_keep(&session->download, timeline->packs[0]);
    timeline_swap_entries(timeline, &emptied);
    state_ring_clear(&session->states);
    timeline_close(timeline);
    *timeline = emptied;
    session->has_state = false;
}

static bool receive_welcome(volley_session *session, const struct welcome *welcome,
                            volley_error *error) {
    if (!check_welcome(session, welcome, error)) return false;
    uint32_t rewound_tick = resumes_first_new(&welcome->resumes, &session->welcome.resumes);
    if (rewound_tick != 0 && (session->rewound_tick == 0 || rewound_tick < session->rewound_tick))
        session->rewound_tick = rewound_tick;
    const bool is_same_match = welcome->setup.instance == session->welcome.setup.instance;
    if (welcome->packs_kept == 0) drop_game(session);
    joins_free(&session->timeline.joins);
    session->welcome = *welcome;
    session->timeline.setup = welcome->setup;
    confirm_show_seats(session);
    session_commands_after_welcome(session, is_same_match);
    session->status.reconnects += session->snapshots_taken > 0;
    session->status.refusal = "";
    session->clock = (struct time_sync){0};
    session->has_ending = false;
    session->message[0] = '\0';
    session->failed_dials = 0;
    session->refusals_for_room = 0;
    confirm_show_match(session);
    session_enter(session, CONNECTION_OPEN);
    return true;
}

// ---- Packs and snapshots ----

static void finish_transfer(volley_session *session, bool intact, struct buffer *plain) {
    volley_error error = {"the server sent a damaged pack or snapshot"};
    bool taken = false;
    if (intact && session->receiver.type == MESSAGE_SNAPSHOT) {
        taken = predict_take_snapshot(session, plain, &error);
    } else if (intact && session->receiver.type == MESSAGE_PACK) {
        taken = download_take_manifest(session, plain, &error);
    } else if (intact) {
        taken = download_take_piece(session, plain, &error);
    }
    buffer_free(plain);
    receiver_stop(&session->receiver);
    if (!taken) session_fail(session, error.message);
}

static bool receive_transfer(volley_session *session, const struct message *message) {
    const struct transfer_receiver *receiver = &session->receiver;
    if (!receiver_take(&session->receiver, message)) return false;
    if (message->type == MESSAGE_SNAPSHOT) session->incoming = message->snapshot;
    if (message->type == MESSAGE_FILE_PIECE) session->download.piece = message->file_piece;
    bool host_inflates = !compression_available && receiver->bulk.compression != COMPRESSION_NONE;
    if (!receiver_is_whole(receiver) || host_inflates) return true;
    struct buffer plain = {0};
    bool intact = decompress_bytes(receiver->bulk.compression, receiver->bytes.bytes,
                                   receiver->bytes.size, receiver->bulk.plain_size, &plain);
    finish_transfer(session, intact, &plain);
    return true;
}

// ---- Messages ----

static bool receive_join(volley_session *session, const struct join *join, volley_error *error) {
    if (join->seat >= session->welcome.setup.seats) return false;
    if (!joins_add(&session->timeline.joins, join, error)) return false;
    confirm_show_match(session);
    if (session->rules->join) predict_mark_stale(session, join->tick);
    return true;
}

static bool act_on_message(volley_session *session, const struct message *message,
                           volley_error *error) {
    if (message->type == MESSAGE_REFUSAL) return session_take_refusal(session, message, error);
    if (session->connection == CONNECTION_GREETING)
        return message->type == MESSAGE_WELCOME &&
               receive_welcome(session, &message->welcome, error);
    switch (message->type) {
    case MESSAGE_PACK:
    case MESSAGE_FILE_PIECE:
    case MESSAGE_SNAPSHOT:
    case MESSAGE_CHUNK: return receive_transfer(session, message);
    case MESSAGE_DESYNC: return desync_evidence_send(session, &message->desync, error);
    case MESSAGE_JOIN: return receive_join(session, &message->join, error);
    case MESSAGE_COMMAND:
        if (!message->command.bytes || !session_take_command(session, &message->command))
            return false;
        session_commands_after_ticks(session);
        return true;
    case MESSAGE_NOTICE: memcpy(session->message, message->text, NOTICE_BYTES); return true;
    case MESSAGE_SERVERS: memcpy(session->other_servers, message->text, NOTICE_BYTES); return true;
    case MESSAGE_END:
        session->ending = message->end;
        session->has_ending = true;
        return true;
    default: return false;
    }
}

static void receive_message(volley_session *session, const uint8_t *bytes, size_t size) {
    struct message message;
    volley_error error = {"the server sent a malformed message"};
    if (!message_read(bytes, size, &message) || !act_on_message(session, &message, &error))
        session_fail(session, error.message);
}

// The stream's messages wait for the welcome, and for a host that is inflating a transfer.
static void read_stream(volley_session *session) {
    while (session->connection == CONNECTION_OPEN && !receiver_is_whole(&session->receiver)) {
        uint8_t bytes[VOLLEY_MESSAGE_MAX];
        size_t size = 0;
        if (stream_next_message(&session->stream_in, bytes, &size) == STREAM_WAITING) return;
        receive_message(session, bytes, size <= sizeof bytes ? size : 0);
    }
}

// ---- The unreliable channel ----

static void receive_datagram(volley_session *session, const uint8_t *bytes, size_t size) {
    struct datagram_down datagram;
    struct wire wire = wire_reader(bytes, size);
    if (session->connection != CONNECTION_OPEN) return;
    wire_datagram_down(&wire, session_shape(session), &datagram);
    if (!wire_done(&wire)) return;
    time_sync_receive(&session->clock, &datagram, session->now_us);
    stream_take_ack(&session->stream_out, &datagram.stream_ack, session->now_us);
    session->redundancy.wants_every_repeat = datagram.wants_every_repeat;
    if (session->epoch != 0) confirm_take_inputs(session, &datagram);
}

// ---- The host's calls ----

void volley_session_receive(volley_session *session, uint64_t now_us, volley_channel channel,
                            const uint8_t *bytes, size_t size) {
    // A transport's own handshake comes before it counts as connected, and can be refused.
    const bool refuses_dial = session->connection == CONNECTION_DIALING &&
                              channel == VOLLEY_RELIABLE && size > 0 && bytes[0] == MESSAGE_REFUSAL;
    if (!is_connected(session) && !refuses_dial) return;
    session->now_us = session->received_us = now_us;
    session->status.bytes_down += size;
    if (channel == VOLLEY_RELIABLE) {
        receive_message(session, bytes, size);
    } else if (stream_is_segment(bytes, size)) {
        session->ack_is_due |= stream_take_segment(&session->stream_in, bytes, size, now_us);
    } else {
        receive_datagram(session, bytes, size);
    }
    read_stream(session);
}

const uint8_t *volley_session_deflated(const volley_session *session, size_t *size,
                                       size_t *plain_size) {
    *size = session->receiver.bytes.size;
    *plain_size = session->receiver.bulk.plain_size;
    return receiver_is_whole(&session->receiver) ? session->receiver.bytes.bytes : NULL;
}

void volley_session_inflated(volley_session *session, const uint8_t *bytes, size_t size) {
    const struct bulk *bulk = &session->receiver.bulk;
    if (!receiver_is_whole(&session->receiver)) return;
    struct buffer plain = {0};
    bool intact = bytes && size == bulk->plain_size &&
                  decompress_inflated(bulk->compression, bytes, size, &plain);
    finish_transfer(session, intact, &plain);
    read_stream(session);
}
