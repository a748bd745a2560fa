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

static void send_bytes(volley_session *s, volley_channel channel, const uint8_t *bytes,
                       size_t size) {
    s->status.bytes_up += size;
    s->transport.send(s->transport.context, channel, bytes, size);
}

void line_send(volley_session *s, struct message *message) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    if (s->line == LINE_OPEN)
        send_bytes(s, VOLLEY_RELIABLE, bytes, message_write(bytes, s->rules->input_size, message));
}

static struct report current_report(const volley_session *s) {
    return (struct report){s->epoch, s->status.confirmed_tick, (uint32_t)s->running};
}

void line_send_datagram(volley_session *s) {
    struct datagram_up d;
    uint32_t after = s->inputs_ack > s->own_from ? s->inputs_ack : s->own_from;
    if (s->epoch == 0 || after > s->own_tick) after = s->own_tick;
    if (s->own_tick - after > UP_INPUTS_MAX) after = s->own_tick - UP_INPUTS_MAX;
    d.sequence = clock_stamp(&s->clock, s->now_us);
    d.frames_ack = s->known_tick;
    d.report = current_report(s);
    d.input_count = s->own_tick - after;
    d.first_input = d.input_count > 0 ? after + 1 : s->known_tick;
    for (uint32_t i = 0; i < d.input_count; i++) {
        d.inputs[i] = (struct frame){0};
        memcpy(d.inputs[i].input[0], moment_at(s, d.first_input + i)->own, VOLLEY_INPUT_MAX);
    }
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_up(&wire, s->rules->input_size, &d);
    send_bytes(s, VOLLEY_UNRELIABLE, bytes, wire.at);
    s->sent_us = s->now_us;

    // At a quarter of the server's pace, since an uplink is the narrower.
    struct message chunk;
    for (int i = 0; i < CHUNKS_PER_TICK / 4 && outflow_next(&s->outflow, &chunk); i++)
        line_send(s, &chunk);
}

// ---- The connection's states ----

static void enter(volley_session *s, enum line_state state) {
    s->line = state;
    s->line_us = s->heard_us = s->now_us;
}

void line_lose(volley_session *s) {
    if (s->line == LINE_CLOSED) return;
    enter(s, LINE_IDLE);
    inflow_stop(&s->inflow);
    outflow_stop(&s->outflow);
    s->epoch = 0;
    if (s->has_state) s->status.phase = VOLLEY_RECONNECTING;
}

// Evidence that is on its way goes first, all at once.
void line_close(volley_session *s, volley_phase phase) {
    if (s->line == LINE_CLOSED) return;
    struct message message;
    while (outflow_next(&s->outflow, &message)) line_send(s, &message);
    message = (struct message){.type = MESSAGE_LEAVE, .leave = current_report(s)};
    if (s->line == LINE_GREETING) s->line = LINE_OPEN;
    if (phase != VOLLEY_FAILED) line_send(s, &message);
    s->line = LINE_CLOSED;
    s->status.phase = phase;
    inflow_stop(&s->inflow);
    effects_settle(&s->effects, s->status.confirmed_tick, true);
    s->transport.hang_up(s->transport.context);
}

void session_fail(volley_session *s, const char *message) {
    if (s->line == LINE_CLOSED) return;
    snprintf(s->message, sizeof s->message, "%s", message);
    line_close(s, VOLLEY_FAILED);
}

void line_keep(volley_session *s) {
    uint64_t waited_us = s->now_us - s->line_us, silence_us = 4 * (uint64_t)s->clock.round_trip_us;
    if (!s->clock.measured) silence_us = GREETING_US;
    if (silence_us < SILENCE_US) silence_us = SILENCE_US;
    bool dial = s->line == LINE_IDLE       ? s->line_us == 0 || waited_us >= REDIAL_US
                : s->line == LINE_DIALING  ? waited_us >= DIAL_US
                : s->line == LINE_GREETING ? waited_us >= GREETING_US
                                           : s->now_us - s->heard_us >= silence_us;
    if (!dial) return;

    // Time counts from the first dial, so a process that was suspended gets its full chance.
    if (s->line == LINE_OPEN || s->alive_us == 0) s->alive_us = s->now_us;
    if (s->options.give_up_ms &&
        s->now_us - s->alive_us >= (uint64_t)s->options.give_up_ms * 1000) {
        session_fail(s, "the server does not answer");
        return;
    }
    line_lose(s);
    enter(s, LINE_DIALING);
    s->transport.dial(s->transport.context);
}

void volley_session_connected(volley_session *s, uint64_t now_us) {
    if (s->line != LINE_DIALING) return;
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    s->now_us = now_us;
    s->hello.pack_count = s->timeline.pack_count;
    s->hello.identity = timeline_identity(&s->timeline, s->timeline.pack_count);
    s->hello.rejoin = s->known_tick > 0;
    enter(s, LINE_GREETING);
    send_bytes(s, VOLLEY_RELIABLE, bytes, hello_write(bytes, s->rules, &s->hello));
}

void volley_session_disconnected(volley_session *s, uint64_t now_us) {
    s->now_us = now_us;
    if (s->line == LINE_OPEN) s->alive_us = now_us;
    if (s->line != LINE_IDLE) line_lose(s);
}

// ---- Hearing ----

static bool hear_welcome(volley_session *s, const struct message *m, volley_error *error) {
    if (m->welcome.packs_kept != 0 && m->welcome.packs_kept != s->timeline.pack_count)
        return volley_fail(error, "the server named packs that this client does not have");
    s->status.reconnects += s->snapshots_taken > 0;
    if (m->welcome.packs_kept == 0) {
        timeline_close(&s->timeline);
        s->has_state = false;
    }
    s->status.seat = m->welcome.seat == VOLLEY_SEATS ? VOLLEY_SPECTATOR : (int)m->welcome.seat;
    s->seed = m->welcome.seed;
    s->clock = (struct tick_clock){0};
    s->has_ending = false;
    s->message[0] = '\0';
    enter(s, LINE_OPEN);
    return true;
}

static void take_transfer(volley_session *s, bool intact, struct buffer *plain) {
    volley_error error = {"the server sent a damaged pack or snapshot"};
    bool good = false;
    if (intact && s->inflow.type == MESSAGE_SNAPSHOT) {
        good = predict_take_snapshot(s, plain, &error);
    } else if (intact) {
        struct pack *pack = pack_from_bytes(plain->bytes, plain->size, &error);
        good = pack &&
               (s->timeline.game ? timeline_add_revision(&s->timeline, pack, &error)
                                 : timeline_open(&s->timeline, s->rules, pack, s->seed, &error));
        pack_release(pack);
    }
    buffer_free(plain);
    inflow_stop(&s->inflow);
    if (!good) session_fail(s, error.message);
}

const uint8_t *volley_session_deflated(const volley_session *s, size_t *size, size_t *plain_size) {
    *size = s->inflow.bytes.size;
    *plain_size = s->inflow.bulk.plain_size;
    return inflow_is_whole(&s->inflow) ? s->inflow.bytes.bytes : NULL;
}

void volley_session_inflated(volley_session *s, const uint8_t *bytes, size_t size) {
    struct buffer plain = {0};
    if (!inflow_is_whole(&s->inflow)) return;
    take_transfer(s,
                  bytes && size == s->inflow.bulk.plain_size &&
                      unsqueeze_inflated(s->inflow.bulk.squeeze, bytes, size, &plain),
                  &plain);
}

static bool hear_transfer(volley_session *s, const struct message *m) {
    const struct inflow *flow = &s->inflow;
    if (!inflow_take(&s->inflow, m)) return false;
    if (m->type == MESSAGE_SNAPSHOT) s->incoming = m->snapshot;
    if (!inflow_is_whole(flow) || (!squeeze_available && flow->bulk.squeeze != SQUEEZE_NONE))
        return true;
    struct buffer plain = {0};
    take_transfer(s,
                  unsqueeze(flow->bulk.squeeze, flow->bytes.bytes, flow->bytes.size,
                            flow->bulk.plain_size, &plain),
                  &plain);
    return true;
}

static bool hear_message(volley_session *s, const struct message *m, volley_error *error) {
    if (m->type == MESSAGE_REFUSAL) {
        if (refusal_is_final(m->refusal)) return volley_fail(error, "%s", m->text);
        volley_session_disconnected(s, s->now_us);
        return true;
    }
    if (s->line == LINE_GREETING) return m->type == MESSAGE_WELCOME && hear_welcome(s, m, error);
    switch (m->type) {
    case MESSAGE_PACK:
    case MESSAGE_SNAPSHOT:
    case MESSAGE_CHUNK: return hear_transfer(s, m);
    case MESSAGE_DESYNC: return witness_desync(s, &m->desync, error);
    case MESSAGE_NOTICE: memcpy(s->message, m->text, sizeof s->message); return true;
    case MESSAGE_END:
        s->ending = m->end;
        s->has_ending = true;
        return true;
    default: return false;
    }
}

static void hear_datagram(volley_session *s, const uint8_t *bytes, size_t size) {
    struct datagram_down datagram;
    struct wire wire = wire_reader(bytes, size);
    datagram.final_count = 0;
    wire_datagram_down(&wire, s->rules->input_size, &datagram);
    if (!wire_done(&wire) || s->line != LINE_OPEN) return;
    clock_hear(&s->clock, &datagram, s->now_us);
    if (s->epoch != 0) predict_take_frames(s, &datagram);
}

void volley_session_receive(volley_session *s, uint64_t now_us, volley_channel channel,
                            const uint8_t *bytes, size_t size) {
    if (s->line != LINE_GREETING && s->line != LINE_OPEN) return;
    s->now_us = s->heard_us = now_us;
    s->status.bytes_down += size;
    if (channel == VOLLEY_UNRELIABLE) {
        hear_datagram(s, bytes, size);
        return;
    }
    struct message message;
    volley_error error = {"the server sent a malformed message"};
    if (!message_read(bytes, size, s->rules->input_size, &message) ||
        !hear_message(s, &message, &error))
        session_fail(s, error.message);
}
