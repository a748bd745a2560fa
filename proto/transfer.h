// Bytes that are too many for one message: a pack, a snapshot or evidence, in chunks.
#ifndef PROTO_TRANSFER_H
#define PROTO_TRANSFER_H

#include "proto/message.h"

// Pacing keeps chunks from queueing in front of inputs: this is 480 kB/s.
enum { CHUNKS_PER_TICK = 8 };

// All zero is idle.
struct outflow {
    struct buffer bytes;
    size_t sent;
};

// Compresses the bytes, and describes them for the message that announces them.
bool outflow_start(struct outflow *flow, enum squeeze how, const uint8_t *bytes, size_t size,
                   struct bulk *bulk);

// Fills in the next chunk, which is valid until the next call, or returns false at the end.
bool outflow_next(struct outflow *flow, struct message *chunk);

static inline bool outflow_is_busy(const struct outflow *flow) {
    return flow->sent < flow->bytes.size;
}

void outflow_stop(struct outflow *flow);

// All zero is idle. Memory grows with what has arrived, not with what was announced.
struct inflow {
    uint8_t type; // Of the message that announced it, or 0.
    struct bulk bulk;
    struct buffer bytes;
};

// Takes an announcement or a chunk. False if it is out of turn, or memory has run out.
bool inflow_take(struct inflow *flow, const struct message *message);

static inline bool inflow_is_whole(const struct inflow *flow) {
    return flow->type != 0 && flow->bytes.size == flow->bulk.size;
}

void inflow_stop(struct inflow *flow);

#endif
