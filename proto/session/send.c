// What a session sends: its hello, a datagram a tick, evidence, and its goodbye.
#include "proto/session/internal.h"

#include <stdio.h>
#include <string.h>

// A quarter of the server's pace, since an uplink is the narrower.
enum { UPLOAD_CHUNKS_PER_TICK = CHUNKS_PER_TICK / 4, UNSENT_BYTES_MAX = 4 << 10 };

static void send_bytes(volley_session *session, volley_channel channel, const uint8_t *bytes,
                       size_t size) {
    session->status.bytes_up += size;
    session->transport.send(session->transport.context, channel, bytes, size);
}

static void send_reliably(void *session, const uint8_t *bytes, size_t size) {
    send_bytes(session, VOLLEY_RELIABLE, bytes, size);
}

void session_send(volley_session *session, struct message *message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    if (session->connection != CONNECTION_OPEN && session->connection != CONNECTION_GREETING)
        return;
    send_reliably(session, bytes, message_write(bytes, message));
}

void session_send_in_stream(volley_session *session, struct message *message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    stream_queue(&session->stream_out, bytes, message_write(bytes, message));
}

void session_send_pause(volley_session *session) {
    session->pause_asked_tick = session->status.tick;
    session_send(session, &(struct message){.type = MESSAGE_PAUSE, .paused = session->wants_pause});
}

void session_send_hello(volley_session *session) {
    struct hello *hello = &session->hello;
    hello->pack_count = session->timeline.pack_count;
    hello->identity = timeline_identity(&session->timeline, hello->pack_count);
    hello->rejoin |= session->known_tick > 0;
    hello->instance = session->welcome.setup.instance;
    hello_send(session->rules, hello, send_reliably, session);
}

static struct report current_report(const volley_session *session) {
    return (struct report){session->epoch, session->status.confirmed_tick,
                           (uint32_t)session->hash_chain};
}

// The server's base is an input of this connection's, from the acknowledged one on.
static byte_mask find_changed_bytes(volley_session *session, uint32_t after) {
    const size_t size = session->rules->input_size;
    const bool has_base = after == session->inputs_ack && after > session->own_from;
    if (size <= NARROW_INPUT_BYTES || (!has_base && after < session->own_tick))
        return input_whole_mask(size);
    const struct tick_inputs *base = &record_at(session, after)->early;
    byte_mask changed = 0;
    for (uint32_t tick = after + 1; tick <= session->own_tick; tick++)
        SEATS_EACH(session->own_seats, seat) {
            const uint8_t *input = record_at(session, tick)->early.input[seat];
            changed |= input_differences(base->input[seat], input, size);
        }
    return changed;
}

static void add_inputs(volley_session *session, struct datagram_up *datagram) {
    uint32_t after = later_tick(session->inputs_ack, session->own_from);
    if (session->epoch == 0 || after > session->own_tick) after = session->own_tick;
    if (session->own_tick - after > UP_INPUTS_MAX) after = session->own_tick - UP_INPUTS_MAX;
    datagram->older_inputs_omitted = false;
    datagram->changed_bytes = find_changed_bytes(session, after);
    datagram->input_count = session->own_tick - after;
    datagram->first_input = datagram->input_count > 0 ? after + 1 : session->known_tick;
    for (uint32_t i = 0; i < datagram->input_count; i++) {
        const struct tick_inputs *early = &record_at(session, after + 1 + i)->early;
        datagram->inputs[i] = (struct tick_inputs){0};
        SEATS_EACH(session->own_seats, seat) {
            memcpy(datagram->inputs[i].input[seat], early->input[seat], VOLLEY_INPUT_MAX);
        }
    }
}

static void send_evidence(volley_session *session) {
    struct message chunk;
    uint8_t segment[VOLLEY_MESSAGE_MAX];
    for (int i = 0; i < UPLOAD_CHUNKS_PER_TICK; i++) {
        if (session->stream_out.unsent_bytes < UNSENT_BYTES_MAX &&
            sender_next(&session->sender, &chunk))
            session_send_in_stream(session, &chunk);
        if (stream_is_idle(&session->stream_out)) continue;
        size_t size = stream_next_segment(&session->stream_out, session->now_us, segment);
        if (size > 0) send_bytes(session, VOLLEY_UNRELIABLE, segment, size);
    }
}

static size_t write_datagram(const volley_session *session, struct datagram_up *datagram,
                             uint8_t bytes[VOLLEY_MESSAGE_MAX]) {
    struct wire wire = wire_writer(bytes, VOLLEY_MESSAGE_MAX);
    wire_datagram_up(&wire, session_shape(session), datagram);
    return wire_done(&wire) ? wire.at : SIZE_MAX;
}

// Wide inputs of several seats may not fit one datagram.
static void send_in_parts(volley_session *session, struct datagram_up *datagram) {
    const uint32_t most =
        datagram_ticks_max(seats_count(session->own_seats), datagram->changed_bytes, 0);
    for (uint32_t left = datagram->input_count; left > 0;) {
        uint8_t bytes[VOLLEY_MESSAGE_MAX];
        datagram->input_count = earlier_tick(left, most);
        send_bytes(session, VOLLEY_UNRELIABLE, bytes, write_datagram(session, datagram, bytes));
        left -= datagram->input_count;
        datagram->first_input += datagram->input_count;
        datagram->older_inputs_omitted = true;
        memmove(datagram->inputs, datagram->inputs + datagram->input_count,
                left * sizeof *datagram->inputs);
    }
}

void session_send_datagram(volley_session *session) {
    struct datagram_up datagram;
    datagram.sequence = time_sync_stamp(&session->clock, session->now_us);
    datagram.final_ack = session->known_tick;
    datagram.report = current_report(session);
    datagram.stream_ack = stream_next_ack(&session->stream_in, session->now_us);
    add_inputs(session, &datagram);

    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    size_t size = write_datagram(session, &datagram, bytes);
    if (redundancy_trim(&session->redundancy, &datagram, size))
        size = write_datagram(session, &datagram, bytes);
    if (size <= VOLLEY_MESSAGE_MAX) {
        send_bytes(session, VOLLEY_UNRELIABLE, bytes, size);
    } else {
        send_in_parts(session, &datagram);
    }
    session->sent_us = session->now_us;
    session->ack_is_due = false;
    send_evidence(session);
}

// The transport delivers what is reliable even after the hang-up, so evidence that is on its way
// goes by that channel, all at once. A session that has failed keeps its seat, for another try.
void session_send_goodbye(volley_session *session, volley_phase phase) {
    struct message message;
    uint8_t segment[VOLLEY_MESSAGE_MAX];
    while (sender_next(&session->sender, &message)) session_send_in_stream(session, &message);
    for (size_t size; (size = stream_drain_segment(&session->stream_out, segment)) > 0;)
        send_reliably(session, segment, size);

    if (phase != VOLLEY_FAILED) {
        message = (struct message){.type = MESSAGE_LEAVE, .leave = current_report(session)};
        session_send(session, &message);
    } else if (session->connection == CONNECTION_OPEN) {
        message = (struct message){.type = MESSAGE_FAILURE};
        snprintf(message.text, sizeof message.text, "%s", session->message);
        session_send(session, &message);
    }
}
