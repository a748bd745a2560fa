// A session's connection: dialling, greeting, hearing, and dialling again.
#include "proto/session/internal.h"

#include <stdio.h>
#include <string.h>

enum {
    REDIAL_US = 200000,
    DIAL_US = 2000000,
    GREETING_US = 4000000,
    SILENCE_US = 1000000, // Or four round trips, if that is longer.
};

// ---- Sending ----

static void send_bytes(volley_session *session, volley_channel channel, const uint8_t *bytes,
                       size_t size) {
    session->status.bytes_up += size;
    session->transport.send(session->transport.context, channel, bytes, size);
}

void session_send(volley_session *session, struct message *message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    if (session->connection == CONNECTION_OPEN)
        send_bytes(session, VOLLEY_RELIABLE, bytes,
                   message_write(bytes, session->rules->input_size, message));
}

static struct report current_report(const volley_session *session) {
    return (struct report){session->epoch, session->status.confirmed_tick,
                           (uint32_t)session->hash_chain};
}

void session_send_datagram(volley_session *session) {
    struct datagram_up d;
    uint32_t after =
        session->inputs_ack > session->own_from ? session->inputs_ack : session->own_from;
    if (session->epoch == 0 || after > session->own_tick) after = session->own_tick;
    if (session->own_tick - after > UP_INPUTS_MAX) after = session->own_tick - UP_INPUTS_MAX;
    d.sequence = time_sync_stamp(&session->clock, session->now_us);
    d.final_ack = session->known_tick;
    d.report = current_report(session);
    d.input_count = session->own_tick - after;
    d.first_input = d.input_count > 0 ? after + 1 : session->known_tick;
    for (uint32_t i = 0; i < d.input_count; i++) {
        d.inputs[i] = (struct tick_inputs){0};
        memcpy(d.inputs[i].input[0], record_at(session, d.first_input + i)->own, VOLLEY_INPUT_MAX);
    }
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_up(&wire, session->rules->input_size, &d);
    send_bytes(session, VOLLEY_UNRELIABLE, bytes, wire.at);
    session->sent_us = session->now_us;

    // At a quarter of the server's pace, since an uplink is the narrower.
    struct message chunk;
    for (int i = 0; i < CHUNKS_PER_TICK / 4 && sender_next(&session->sender, &chunk); i++)
        session_send(session, &chunk);
}

// ---- The connection's states ----

static void enter(volley_session *session, enum connection_state state) {
    session->connection = state;
    session->connection_us = session->heard_us = session->now_us;
}

void session_lose_connection(volley_session *session) {
    if (session->connection == CONNECTION_CLOSED) return;
    enter(session, CONNECTION_IDLE);
    receiver_stop(&session->receiver);
    sender_stop(&session->sender);
    session->epoch = 0;
    if (session->has_state) session->status.phase = VOLLEY_RECONNECTING;
}

// Evidence that is on its way goes first, all at once.
void session_close(volley_session *session, volley_phase phase) {
    if (session->connection == CONNECTION_CLOSED) return;
    struct message message;
    while (sender_next(&session->sender, &message)) session_send(session, &message);
    message = (struct message){.type = MESSAGE_LEAVE, .leave = current_report(session)};
    if (session->connection == CONNECTION_GREETING) session->connection = CONNECTION_OPEN;
    if (phase != VOLLEY_FAILED) session_send(session, &message);
    session->connection = CONNECTION_CLOSED;
    session->status.phase = phase;
    receiver_stop(&session->receiver);
    event_queue_settle(&session->events, session->status.confirmed_tick, true);
    session->transport.hang_up(session->transport.context);
}

void session_fail(volley_session *session, const char *message) {
    if (session->connection == CONNECTION_CLOSED) return;
    snprintf(session->message, sizeof session->message, "%s", message);
    session_close(session, VOLLEY_FAILED);
}

void session_keep_connected(volley_session *session) {
    uint64_t waited_us = session->now_us - session->connection_us,
             silence_us = 4 * (uint64_t)session->clock.round_trip_us;
    if (!session->clock.measured) silence_us = GREETING_US;
    if (silence_us < SILENCE_US) silence_us = SILENCE_US;
    bool dial = session->connection == CONNECTION_IDLE
                    ? session->connection_us == 0 || waited_us >= REDIAL_US
                : session->connection == CONNECTION_DIALING ? waited_us >= DIAL_US
                : session->connection == CONNECTION_GREETING
                    ? waited_us >= GREETING_US
                    : session->now_us - session->heard_us >= silence_us;
    if (!dial) return;

    // Time counts from the first dial, so a process that was suspended gets its full chance.
    if (session->connection == CONNECTION_OPEN || session->alive_us == 0)
        session->alive_us = session->now_us;
    if (session->options.give_up_ms &&
        session->now_us - session->alive_us >= (uint64_t)session->options.give_up_ms * 1000) {
        session_fail(session, "the server does not answer");
        return;
    }
    session_lose_connection(session);
    enter(session, CONNECTION_DIALING);
    session->transport.dial(session->transport.context);
}

void volley_session_connected(volley_session *session, uint64_t now_us) {
    if (session->connection != CONNECTION_DIALING) return;
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    session->now_us = now_us;
    session->hello.pack_count = session->timeline.pack_count;
    session->hello.identity = timeline_identity(&session->timeline, session->timeline.pack_count);
    session->hello.rejoin = session->known_tick > 0;
    enter(session, CONNECTION_GREETING);
    send_bytes(session, VOLLEY_RELIABLE, bytes,
               hello_write(bytes, session->rules, &session->hello));
}

void volley_session_disconnected(volley_session *session, uint64_t now_us) {
    session->now_us = now_us;
    if (session->connection == CONNECTION_OPEN) session->alive_us = now_us;
    if (session->connection != CONNECTION_IDLE) session_lose_connection(session);
}

// ---- Hearing ----

static bool receive_welcome(volley_session *session, const struct message *m, volley_error *error) {
    if (m->welcome.packs_kept != 0 && m->welcome.packs_kept != session->timeline.pack_count)
        return volley_fail(error, "the server named packs that this client does not have");
    session->status.reconnects += session->snapshots_taken > 0;
    if (m->welcome.packs_kept == 0) {
        timeline_close(&session->timeline);
        session->has_state = false;
    }
    session->status.seat =
        m->welcome.seat == VOLLEY_SEATS ? VOLLEY_SPECTATOR : (int)m->welcome.seat;
    session->seed = m->welcome.seed;
    session->clock = (struct time_sync){0};
    session->has_ending = false;
    session->message[0] = '\0';
    enter(session, CONNECTION_OPEN);
    return true;
}

static void take_transfer(volley_session *session, bool intact, struct buffer *plain) {
    volley_error error = {"the server sent a damaged pack or snapshot"};
    bool good = false;
    if (intact && session->receiver.type == MESSAGE_SNAPSHOT) {
        good = predict_take_snapshot(session, plain, &error);
    } else if (intact) {
        struct pack *pack = pack_from_bytes(plain->bytes, plain->size, &error);
        good = pack &&
               (session->timeline.game ? timeline_add_revision(&session->timeline, pack, &error)
                                       : timeline_open(&session->timeline, session->rules, pack,
                                                       session->seed, &error));
        pack_release(pack);
    }
    buffer_free(plain);
    receiver_stop(&session->receiver);
    if (!good) session_fail(session, error.message);
}

const uint8_t *volley_session_deflated(const volley_session *session, size_t *size,
                                       size_t *plain_size) {
    *size = session->receiver.bytes.size;
    *plain_size = session->receiver.bulk.plain_size;
    return receiver_is_whole(&session->receiver) ? session->receiver.bytes.bytes : NULL;
}

void volley_session_inflated(volley_session *session, const uint8_t *bytes, size_t size) {
    struct buffer plain = {0};
    if (!receiver_is_whole(&session->receiver)) return;
    take_transfer(session,
                  bytes && size == session->receiver.bulk.plain_size &&
                      decompress_inflated(session->receiver.bulk.compression, bytes, size, &plain),
                  &plain);
}

static bool receive_transfer(volley_session *session, const struct message *m) {
    const struct transfer_receiver *flow = &session->receiver;
    if (!receiver_take(&session->receiver, m)) return false;
    if (m->type == MESSAGE_SNAPSHOT) session->incoming = m->snapshot;
    if (!receiver_is_whole(flow) ||
        (!compression_available && flow->bulk.compression != COMPRESSION_NONE))
        return true;
    struct buffer plain = {0};
    take_transfer(session,
                  decompress_bytes(flow->bulk.compression, flow->bytes.bytes, flow->bytes.size,
                                   flow->bulk.plain_size, &plain),
                  &plain);
    return true;
}

static bool receive_message(volley_session *session, const struct message *m, volley_error *error) {
    if (m->type == MESSAGE_REFUSAL) {
        if (refusal_is_final(m->refusal)) return volley_fail(error, "%s", m->text);
        volley_session_disconnected(session, session->now_us);
        return true;
    }
    if (session->connection == CONNECTION_GREETING)
        return m->type == MESSAGE_WELCOME && receive_welcome(session, m, error);
    switch (m->type) {
    case MESSAGE_PACK:
    case MESSAGE_SNAPSHOT:
    case MESSAGE_CHUNK: return receive_transfer(session, m);
    case MESSAGE_DESYNC: return desync_evidence_send(session, &m->desync, error);
    case MESSAGE_NOTICE: memcpy(session->message, m->text, sizeof session->message); return true;
    case MESSAGE_END:
        session->ending = m->end;
        session->has_ending = true;
        return true;
    default: return false;
    }
}

static void receive_datagram(volley_session *session, const uint8_t *bytes, size_t size) {
    struct datagram_down datagram;
    struct wire wire = wire_reader(bytes, size);
    datagram.final_count = 0;
    wire_datagram_down(&wire, session->rules->input_size, &datagram);
    if (!wire_done(&wire) || session->connection != CONNECTION_OPEN) return;
    time_sync_receive(&session->clock, &datagram, session->now_us);
    if (session->epoch != 0) predict_take_inputs(session, &datagram);
}

void volley_session_receive(volley_session *session, uint64_t now_us, volley_channel channel,
                            const uint8_t *bytes, size_t size) {
    if (session->connection != CONNECTION_GREETING && session->connection != CONNECTION_OPEN)
        return;
    session->now_us = session->heard_us = now_us;
    session->status.bytes_down += size;
    if (channel == VOLLEY_UNRELIABLE) {
        receive_datagram(session, bytes, size);
        return;
    }
    struct message message;
    volley_error error = {"the server sent a malformed message"};
    if (!message_read(bytes, size, session->rules->input_size, &message) ||
        !receive_message(session, &message, &error))
        session_fail(session, error.message);
}
