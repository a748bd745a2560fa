// Bytes that grow.
#include "proto/wire/buffer.h"

#include <stdlib.h>
#include <string.h>

bool buffer_reserve(struct buffer *buffer, size_t capacity) {
    if (capacity <= buffer->capacity) return true;
    size_t grown = buffer->capacity + buffer->capacity / 2;
    if (grown < capacity) grown = capacity;
    uint8_t *bytes = realloc(buffer->bytes, grown);
    if (!bytes) return false;
    buffer->bytes = bytes;
    buffer->capacity = grown;
    return true;
}

bool buffer_append(struct buffer *buffer, const void *bytes, size_t size) {
    if (size == 0) return true;
    if (size > SIZE_MAX - buffer->size || !buffer_reserve(buffer, buffer->size + size))
        return false;
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return true;
}

bool buffer_assign(struct buffer *buffer, const void *bytes, size_t size) {
    if (!buffer_reserve(buffer, size)) return false;
    buffer->size = 0;
    return buffer_append(buffer, bytes, size);
}

void buffer_free(struct buffer *buffer) {
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
