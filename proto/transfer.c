// Bytes that are too many for one message: a pack, a snapshot or evidence, in chunks.
#include "proto/transfer.h"

bool outflow_start(struct outflow *flow, enum squeeze how, const uint8_t *bytes, size_t size,
                   struct bulk *bulk) {
    if (!squeeze_available) how = SQUEEZE_NONE;
    flow->sent = 0;
    if (!squeeze(how, bytes, size, &flow->bytes)) return false;
    *bulk = (struct bulk){how, (uint32_t)flow->bytes.size, (uint32_t)size};
    return true;
}

bool outflow_next(struct outflow *flow, struct message *chunk) {
    if (!outflow_is_busy(flow)) {
        outflow_stop(flow);
        return false;
    }
    size_t left = flow->bytes.size - flow->sent;
    chunk->type = MESSAGE_CHUNK;
    chunk->chunk.bytes = flow->bytes.bytes + flow->sent;
    chunk->chunk.size = left < CHUNK_BYTES ? left : CHUNK_BYTES;
    flow->sent += chunk->chunk.size;
    return true;
}

void outflow_stop(struct outflow *flow) {
    buffer_free(&flow->bytes);
    flow->sent = 0;
}

// Every chunk but the last is full, which bounds their number.
bool inflow_take(struct inflow *flow, const struct message *message) {
    if (message->type != MESSAGE_CHUNK) {
        if (flow->type != 0) return false;
        flow->type = message->type;
        flow->bulk = message->bulk;
        return true;
    }
    size_t left = flow->bulk.size - flow->bytes.size;
    return flow->type != 0 && message->chunk.size == (left < CHUNK_BYTES ? left : CHUNK_BYTES) &&
           buffer_append(&flow->bytes, message->chunk.bytes, message->chunk.size);
}

void inflow_stop(struct inflow *flow) {
    buffer_free(&flow->bytes);
    *flow = (struct inflow){0};
}
