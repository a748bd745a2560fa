// Bytes that are too many for one message: a pack, a snapshot or evidence, in chunks.
#include "proto/wire/transfer.h"

bool sender_start(struct transfer_sender *flow, enum compression how, const uint8_t *bytes,
                  size_t size, struct bulk *bulk) {
    if (!compression_available) how = COMPRESSION_NONE;
    flow->sent = 0;
    if (!compress_bytes(how, bytes, size, &flow->bytes)) return false;
    *bulk = (struct bulk){how, (uint32_t)flow->bytes.size, (uint32_t)size};
    return true;
}

bool sender_next(struct transfer_sender *flow, struct message *chunk) {
    if (!sender_is_busy(flow)) {
        sender_stop(flow);
        return false;
    }
    size_t left = flow->bytes.size - flow->sent;
    chunk->type = MESSAGE_CHUNK;
    chunk->chunk.bytes = flow->bytes.bytes + flow->sent;
    chunk->chunk.size = left < CHUNK_BYTES ? left : CHUNK_BYTES;
    flow->sent += chunk->chunk.size;
    return true;
}

void sender_stop(struct transfer_sender *flow) {
    buffer_free(&flow->bytes);
    flow->sent = 0;
}

// Every chunk but the last is full, which bounds their number.
bool receiver_take(struct transfer_receiver *flow, const struct message *message) {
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

void receiver_stop(struct transfer_receiver *flow) {
    buffer_free(&flow->bytes);
    *flow = (struct transfer_receiver){0};
}
