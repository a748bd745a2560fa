// Messages in order and without loss, over the unreliable channel.
#include "proto/wire/stream.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEGMENT_BYTES_MAX = 1080,
    SEGMENTS_PER_WINDOW = 4, // A narrow link gets short segments, which hold an input up for less.
    SEGMENT_BYTES_MIN = 256, // Unless the whole window is smaller.
    PROBE_BYTES = 64, // The first segment is short, to measure a round trip with no queue in it.
    SIZE_BYTES = 2,
    ACK_REPEATS = 6,
    ACK_BITS = 64,
    ROUND_TRIP_US_MAX = 10000000,
};

// A sender's byte is any of these. A receiver's is missing until it is done.
enum mark { MARK_MISSING, MARK_IN_FLIGHT, MARK_DONE };

struct segment {
    uint32_t number, offset;
    const uint8_t *bytes;
    size_t size;
};

static void wire_segment(struct wire *wire, struct segment *segment) {
    wire_u8(wire, &(uint8_t){STREAM_SEGMENT});
    wire_count(wire, &segment->number, UINT32_MAX);
    wire_u32(wire, &segment->offset);
    wire_span(wire, &segment->bytes, &segment->size, SEGMENT_BYTES_MAX);
    wire_require(wire, segment->number > 0 && segment->size > 0);
}

void wire_stream_ack(struct wire *wire, struct stream_ack *ack) {
    wire_count(wire, &ack->newest, UINT32_MAX);
    wire_u64(wire, &ack->earlier);
    wire_u8(wire, &ack->held_ms);
}

// ---- Spans ----

// Makes the span `size` bytes long, if it is shorter. The new bytes are missing.
static bool span_extend(struct stream_span *span, size_t size) {
    size_t old_size = span->bytes.size;
    if (size <= old_size) return true;
    if (!buffer_reserve(&span->bytes, size) || !buffer_reserve(&span->marks, size)) return false;
    memset(span->bytes.bytes + old_size, 0, size - old_size);
    memset(span->marks.bytes + old_size, MARK_MISSING, size - old_size);
    span->bytes.size = span->marks.size = size;
    return true;
}

static void span_free(struct stream_span *span) {
    buffer_free(&span->bytes);
    buffer_free(&span->marks);
}

static void span_drop_front(struct stream_span *span, size_t size) {
    assert(size <= span->bytes.size);
    size_t left = span->bytes.size - size;
    span->offset += (uint32_t)size;
    if (left == 0) {
        span_free(span);
    } else if (size > 0) {
        memmove(span->bytes.bytes, span->bytes.bytes + size, left);
        memmove(span->marks.bytes, span->marks.bytes + size, left);
        span->bytes.size = span->marks.size = left;
    }
}

// How many bytes in a row from `start` have this mark, up to `most`.
static size_t span_run(const struct stream_span *span, size_t start, enum mark mark, size_t most) {
    size_t end = start;
    while (end < span->marks.size && end - start < most && span->marks.bytes[end] == mark) end++;
    return end - start;
}

// ---- Sending ----

bool stream_queue(struct stream_sender *sender, const uint8_t *message, size_t size) {
    assert(size > 0 && size <= VOLLEY_MESSAGE_MAX);
    size_t start = sender->span.bytes.size;
    if (!sender->sendings) sender->sendings = calloc(STREAM_SENDINGS, sizeof *sender->sendings);
    if (!sender->sendings || !span_extend(&sender->span, start + SIZE_BYTES + size)) return false;
    uint8_t *bytes = sender->span.bytes.bytes + start;
    bytes[0] = (uint8_t)size;
    bytes[1] = (uint8_t)(size >> 8);
    memcpy(bytes + SIZE_BYTES, message, size);
    sender->unsent_bytes += (uint32_t)(SIZE_BYTES + size);
    return true;
}

// Marks what is left of a sending's bytes: another sending may have delivered some.
static void mark_sending(struct stream_sender *sender, const struct sending *sending,
                         enum mark mark) {
    for (uint32_t i = 0; i < sending->size; i++) {
        uint32_t at = sending->offset + i - sender->span.offset;
        if (at >= sender->span.marks.size || sender->span.marks.bytes[at] == MARK_DONE) continue;
        sender->unsent_bytes -= sender->span.marks.bytes[at] == MARK_MISSING;
        sender->unsent_bytes += mark == MARK_MISSING;
        sender->span.marks.bytes[at] = (uint8_t)mark;
    }
}

static void leave_flight(struct stream_sender *sender, struct sending *sending,
                         enum sending_state state) {
    if (sending->state == SENDING_IN_FLIGHT) {
        assert(sender->flight_bytes >= sending->size);
        sender->flight_bytes -= sending->size;
    }
    sending->state = state;
}

// While acknowledgements keep coming, a segment that none has overtaken is only in a long queue.
static void find_losses(struct stream_sender *sender, uint64_t now_us) {
    for (size_t i = 0; i < STREAM_SENDINGS && sender->flight_bytes > 0; i++) {
        struct sending *sending = &sender->sendings[i];
        if (sending->state != SENDING_IN_FLIGHT) continue;
        bool overtaken = sending->number < sender->acked_number;
        uint64_t since_us = sending->sent_us;
        if (!overtaken && since_us < sender->acked_us) since_us = sender->acked_us;
        if (now_us - since_us < congestion_timeout_us(&sender->congestion, overtaken)) continue;
        leave_flight(sender, sending, SENDING_LOST);
        mark_sending(sender, sending, MARK_MISSING);
        congestion_lost(&sender->congestion);
    }
}

static size_t write_segment(struct stream_sender *sender, size_t start, size_t size,
                            uint8_t bytes[VOLLEY_MESSAGE_MAX]) {
    struct segment segment = {++sender->last_number, sender->span.offset + (uint32_t)start,
                              sender->span.bytes.bytes + start, size};
    struct wire wire = wire_writer(bytes, VOLLEY_MESSAGE_MAX);
    wire_segment(&wire, &segment);
    return wire.at;
}

static size_t segment_bytes_wanted(const struct stream_sender *sender) {
    size_t share = sender->congestion.window_bytes / SEGMENTS_PER_WINDOW;
    if (sender->last_number == 0) return PROBE_BYTES;
    if (sender->congestion.window_bytes < SEGMENT_BYTES_MIN) return sender->congestion.window_bytes;
    if (share < SEGMENT_BYTES_MIN) return SEGMENT_BYTES_MIN;
    return share < SEGMENT_BYTES_MAX ? share : SEGMENT_BYTES_MAX;
}

size_t stream_next_segment(struct stream_sender *sender, uint64_t now_us,
                           uint8_t segment[VOLLEY_MESSAGE_MAX]) {
    assert(sender->congestion.window_bytes >= WINDOW_BYTES_MIN);
    find_losses(sender, now_us);
    if (sender->unsent_bytes == 0) return 0;
    const struct buffer *marks = &sender->span.marks;
    const uint8_t *first = memchr(marks->bytes, MARK_MISSING, marks->size);
    assert(first);
    size_t start = (size_t)(first - marks->bytes);
    size_t size = span_run(&sender->span, start, MARK_MISSING, segment_bytes_wanted(sender));

    struct sending *sending = &sender->sendings[(sender->last_number + 1) % STREAM_SENDINGS];
    if (sending->state == SENDING_IN_FLIGHT || start + size > STREAM_SPAN_BYTES) return 0;
    if (sender->flight_bytes + size > sender->congestion.window_bytes) return 0;
    sender->flight_bytes += (uint32_t)size;
    *sending = (struct sending){.number = sender->last_number + 1,
                                .offset = sender->span.offset + (uint32_t)start,
                                .flight_bytes = sender->flight_bytes,
                                .size = (uint16_t)size,
                                .state = SENDING_IN_FLIGHT,
                                .sent_us = now_us};
    mark_sending(sender, sending, MARK_IN_FLIGHT);
    return write_segment(sender, start, size, segment);
}

size_t stream_drain_segment(struct stream_sender *sender, uint8_t segment[VOLLEY_MESSAGE_MAX]) {
    size_t size = sender->span.bytes.size;
    if (size == 0) return 0;
    if (size > SEGMENT_BYTES_MAX) size = SEGMENT_BYTES_MAX;
    size_t written = write_segment(sender, 0, size, segment);
    span_drop_front(&sender->span, size);
    sender->unsent_bytes = 0;
    return written;
}

static void measure(struct stream_sender *sender, const struct sending *sending,
                    const struct stream_ack *ack, uint64_t now_us) {
    int64_t round_trip_us = (int64_t)(now_us - sending->sent_us) - ack->held_ms * 1000;
    if (ack->held_ms == UINT8_MAX || round_trip_us > ROUND_TRIP_US_MAX) return;
    congestion_measure(&sender->congestion, round_trip_us > 0 ? (uint32_t)round_trip_us : 1,
                       sending->flight_bytes);
}

void stream_take_ack(struct stream_sender *sender, const struct stream_ack *ack, uint64_t now_us) {
    if (ack->newest == 0 || ack->newest > sender->last_number) return;
    for (uint32_t back = 0; sender->sendings && back <= ACK_BITS && back < ack->newest; back++) {
        struct sending *sending = &sender->sendings[(ack->newest - back) % STREAM_SENDINGS];
        if (back > 0 && !(ack->earlier >> (back - 1) & 1)) continue;
        if (sending->number != ack->newest - back || sending->state == SENDING_SETTLED) continue;
        if (back == 0) measure(sender, sending, ack, now_us);
        leave_flight(sender, sending, SENDING_SETTLED);
        mark_sending(sender, sending, MARK_DONE);
        congestion_delivered(&sender->congestion, sending->size, sending->flight_bytes);
        sender->acked_us = now_us;
    }
    if (sender->acked_number < ack->newest) sender->acked_number = ack->newest;
    span_drop_front(&sender->span, span_run(&sender->span, 0, MARK_DONE, SIZE_MAX));
    if (!stream_is_idle(sender) || sender->flight_bytes > 0) return;
    free(sender->sendings);
    sender->sendings = NULL;
}

void stream_sender_free(struct stream_sender *sender) {
    span_free(&sender->span);
    free(sender->sendings);
    *sender = (struct stream_sender){0};
}

// ---- Receiving ----

static void note_number(struct stream_receiver *receiver, uint32_t number, uint64_t now_us) {
    struct stream_ack *ack = &receiver->ack;
    if (number > ack->newest) {
        uint32_t ahead = number - ack->newest;
        ack->earlier = ahead <= ACK_BITS ? (ack->earlier << 1 | 1) << (ahead - 1) : 0;
        ack->newest = number;
        receiver->newest_us = now_us;
    } else if (number < ack->newest && ack->newest - number <= ACK_BITS) {
        ack->earlier |= UINT64_C(1) << (ack->newest - number - 1);
    }
    receiver->acks_owed = ACK_REPEATS;
}

bool stream_take_segment(struct stream_receiver *receiver, const uint8_t *bytes, size_t size,
                         uint64_t now_us) {
    struct segment segment = {0};
    struct wire wire = wire_reader(bytes, size);
    wire_segment(&wire, &segment);
    if (!wire_done(&wire)) return false;

    // Where the segment lies in the span. Bytes before the span have been read already.
    struct stream_span *span = &receiver->span;
    int64_t start = (int32_t)(segment.offset - span->offset), end = start + (int64_t)segment.size;
    if (end > STREAM_SPAN_BYTES + SIZE_BYTES + VOLLEY_MESSAGE_MAX) return true;
    if (end > 0) {
        if (!span_extend(span, (size_t)end)) return true;
        size_t from = start > 0 ? (size_t)start : 0, fresh = (size_t)end - from;
        memcpy(span->bytes.bytes + from, segment.bytes + (segment.size - fresh), fresh);
        memset(span->marks.bytes + from, MARK_DONE, fresh);
    }
    note_number(receiver, segment.number, now_us);
    return true;
}

enum stream_read stream_next_message(struct stream_receiver *receiver,
                                     uint8_t message[VOLLEY_MESSAGE_MAX], size_t *size) {
    struct stream_span *span = &receiver->span;
    size_t ready = span_run(span, 0, MARK_DONE, SIZE_BYTES + VOLLEY_MESSAGE_MAX);
    if (ready < SIZE_BYTES) return STREAM_WAITING;
    *size = (size_t)(span->bytes.bytes[0] | span->bytes.bytes[1] << 8);
    if (*size == 0 || *size > VOLLEY_MESSAGE_MAX) return STREAM_MALFORMED;
    if (ready < SIZE_BYTES + *size) return STREAM_WAITING;
    memcpy(message, span->bytes.bytes + SIZE_BYTES, *size);
    span_drop_front(span, SIZE_BYTES + *size);
    return STREAM_MESSAGE;
}

struct stream_ack stream_next_ack(struct stream_receiver *receiver, uint64_t now_us) {
    if (receiver->acks_owed == 0) return (struct stream_ack){0};
    receiver->acks_owed--;
    uint64_t held_ms = (now_us - receiver->newest_us) / 1000;
    receiver->ack.held_ms = held_ms < UINT8_MAX ? (uint8_t)held_ms : UINT8_MAX;
    return receiver->ack;
}

void stream_receiver_free(struct stream_receiver *receiver) {
    span_free(&receiver->span);
    *receiver = (struct stream_receiver){0};
}
