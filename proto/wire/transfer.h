// Bytes that are too many for one message: a manifest, a piece of a file, a snapshot or evidence,
// in chunks.
#ifndef PROTO_WIRE_TRANSFER_H
#define PROTO_WIRE_TRANSFER_H

#include "proto/wire/message.h"

// The most that a connection is sent in a tick, whatever its link could take: about 500 kB/s, and
// 2 MB/s of a pack's files.
enum { CHUNKS_PER_TICK = 8, FILE_CHUNKS_PER_TICK = 32 };

// All zero is idle.
struct transfer_sender {
    struct buffer bytes;
    size_t sent;
};

// Compresses the bytes, and describes them for the message that announces them.
bool sender_start(struct transfer_sender *flow, enum compression how, const uint8_t *bytes,
                  size_t size, struct bulk *bulk);

// Fills in the next chunk, which is valid until the next call, or returns false at the end.
bool sender_next(struct transfer_sender *flow, struct message *chunk);

static inline bool sender_is_busy(const struct transfer_sender *flow) {
    return flow->sent < flow->bytes.size;
}

void sender_stop(struct transfer_sender *flow);

// All zero is idle. Memory grows with what has arrived, not with what was announced.
struct transfer_receiver {
    uint8_t type; // Of the message that announced it, or 0.
    struct bulk bulk;
    struct buffer bytes;
};

// Takes an announcement or a chunk. False if it is out of turn, or memory has run out.
bool receiver_take(struct transfer_receiver *flow, const struct message *message);

static inline bool receiver_is_whole(const struct transfer_receiver *flow) {
    return flow->type != 0 && flow->bytes.size == flow->bulk.size;
}

void receiver_stop(struct transfer_receiver *flow);

#endif
