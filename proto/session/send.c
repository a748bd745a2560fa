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
    send_reliably(session, bytes, message_write(bytes, session->rules->input_size, message));
}

void session_send_in_stream(volley_session *session, struct message *message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    stream_queue(&session->stream_out, bytes,
                 message_write(bytes, session->rules->input_size, message));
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

static void add_inputs(volley_session *session, struct datagram_up *datagram) {
    uint32_t after =
        session->inputs_ack > session->own_from ? session->inputs_ack : session->own_from;
    if (session->epoch == 0 || after > session->own_tick) after = session->own_tick;
    if (session->own_tick - after > UP_INPUTS_MAX) after = session->own_tick - UP_INPUTS_MAX;
    datagram->older_inputs_omitted = false;
    datagram->input_count = session->own_tick - after;
    datagram->first_input = datagram->input_count > 0 ? after + 1 : session->known_tick;
    for (uint32_t i = 0; i < datagram->input_count; i++) {
        datagram->inputs[i] = (struct tick_inputs){0};
        memcpy(datagram->inputs[i].input[0], record_at(session, after + 1 + i)->own,
               VOLLEY_INPUT_MAX);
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
    wire_datagram_up(&wire, session->rules->input_size, datagram);
    return wire.at;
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
    send_bytes(session, VOLLEY_UNRELIABLE, bytes, size);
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
