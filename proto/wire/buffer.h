// Bytes that grow. All zero is an empty buffer.
#ifndef PROTO_WIRE_BUFFER_H
#define PROTO_WIRE_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct buffer {
    uint8_t *bytes;
    size_t size, capacity;
};

// These return false when out of memory, and leave the buffer as it was.
bool buffer_reserve(struct buffer *buffer, size_t capacity);
bool buffer_append(struct buffer *buffer, const void *bytes, size_t size);
bool buffer_assign(struct buffer *buffer, const void *bytes, size_t size);

// Leaves it empty, and fit for use.
void buffer_free(struct buffer *buffer);

#endif
