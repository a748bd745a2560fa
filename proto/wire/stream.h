// Messages in order and without loss, over the unreliable channel, under congestion control.
//
// Packs, snapshots and evidence travel this way. A transport's own reliable channel cannot be told
// to keep a bottleneck's queue short, and ENet's waits twice as long after each loss.
//
// The messages, each after its 16-bit size, make one run of bytes. A segment carries some of them,
// and a number that is new even when the bytes are not, so that an acknowledgement always tells
// which sending it answers. Acknowledgements ride on the datagrams of the other direction.
#ifndef PROTO_WIRE_STREAM_H
#define PROTO_WIRE_STREAM_H

#include "proto/wire/congestion.h"
#include "proto/wire/wire.h"
#include "volley/session.h"

enum {
    STREAM_SEGMENT = 0x80,         // A segment's first byte.
    STREAM_SPAN_BYTES = 128 << 10, // From the first byte that is missing to the last that is sent.
    STREAM_SENDINGS = 128,
};

struct stream_ack {
    uint32_t newest;  // The highest number received, or 0 for no acknowledgement.
    uint64_t earlier; // Bit n: number `newest - 1 - n` has been received.
    uint8_t held_ms;  // Since `newest` came; UINT8_MAX if it is that long or longer.
};

void wire_stream_ack(struct wire *wire, struct stream_ack *ack);

static inline bool stream_is_segment(const uint8_t *bytes, size_t size) {
    return size > 0 && bytes[0] == STREAM_SEGMENT;
}

// Part of a stream, from `offset` on, with a mark for each byte. Offsets wrap.
struct stream_span {
    uint32_t offset;
    struct buffer bytes, marks;
};

// ---- Sending ----

// Start from all zero, with a `congestion` for its direction.
struct stream_sender {
    struct stream_span span; // From the first byte that is not acknowledged.
    uint32_t unsent_bytes, flight_bytes;
    uint32_t last_number, acked_number;
    uint64_t acked_us;
    struct congestion congestion;

    struct sending {
        uint32_t number, offset, flight_bytes;
        uint16_t size;
        enum sending_state { SENDING_SETTLED, SENDING_IN_FLIGHT, SENDING_LOST } state;
        uint64_t sent_us;
    } * sendings; // A ring of STREAM_SENDINGS by number, or NULL once all are settled.
};

// Returns false when out of memory.
bool stream_queue(struct stream_sender *sender, const uint8_t *message, size_t size);

static inline bool stream_is_idle(const struct stream_sender *sender) {
    return sender->span.bytes.size == 0;
}

// Writes the segment that may go now and returns its size, or returns 0.
size_t stream_next_segment(struct stream_sender *sender, uint64_t now_us,
                           uint8_t segment[VOLLEY_MESSAGE_MAX]);

// The same with no regard for the window, and for each byte that is not yet acknowledged: for a
// last delivery by a reliable channel. Each call forgets the bytes that it gives.
size_t stream_drain_segment(struct stream_sender *sender, uint8_t segment[VOLLEY_MESSAGE_MAX]);

void stream_take_ack(struct stream_sender *sender, const struct stream_ack *ack, uint64_t now_us);
void stream_sender_free(struct stream_sender *sender);

// ---- Receiving ----

// All zero has received nothing.
struct stream_receiver {
    struct stream_span span; // From the first byte of the next message.
    struct stream_ack ack;
    uint64_t newest_us;
    uint32_t acks_owed;
};

// Returns false if the segment is malformed. One that there is no room for is left unacknowledged.
bool stream_take_segment(struct stream_receiver *receiver, const uint8_t *bytes, size_t size,
                         uint64_t now_us);

enum stream_read { STREAM_WAITING, STREAM_MESSAGE, STREAM_MALFORMED };

enum stream_read stream_next_message(struct stream_receiver *receiver,
                                     uint8_t message[VOLLEY_MESSAGE_MAX], size_t *size);

// What the next datagram should carry. Each segment is acknowledged in a few, since some are lost.
struct stream_ack stream_next_ack(struct stream_receiver *receiver, uint64_t now_us);

void stream_receiver_free(struct stream_receiver *receiver);

#endif
