// A cursor with which one function both writes and reads a layout.
//
// Each call takes a pointer to a value, and writes it or fills it in. The first failure sticks:
// later calls do nothing, and read zeros. So a layout is a plain list of calls, checked once at its
// end. Fixed-size numbers are little-endian; counts are LEB128.
#ifndef PROTO_WIRE_WIRE_H
#define PROTO_WIRE_WIRE_H

#include "proto/wire/buffer.h"

struct wire {
    const uint8_t *source; // When reading.
    uint8_t *target;       // When writing to fixed room.
    struct buffer *buffer; // When appending.
    size_t at, size;
    bool reading, failed;
    const char *field; // The last that `wire_field` named before any failure.
};

struct wire wire_reader(const uint8_t *bytes, size_t size);
struct wire wire_writer(uint8_t *bytes, size_t capacity);
struct wire wire_appender(struct buffer *buffer);

// Fails the wire unless `condition` holds. Returns whether the wire is still good.
bool wire_require(struct wire *wire, bool condition);

// Names the calls that follow, so that a failure among them can be reported. Returns `wire`.
struct wire *wire_field(struct wire *wire, const char *name);

// True while a reader is good and has bytes left.
bool wire_has_more(const struct wire *wire);

// True if nothing failed and, when reading, nothing is left over.
bool wire_done(const struct wire *wire);

void wire_bytes(struct wire *wire, void *bytes, size_t size);
void wire_bool(struct wire *wire, bool *value);
void wire_u8(struct wire *wire, uint8_t *value);
void wire_u32(struct wire *wire, uint32_t *value);
void wire_u64(struct wire *wire, uint64_t *value);

// From 0 to `max`: one byte below 128, two below 16,384.
void wire_count(struct wire *wire, uint32_t *value, uint32_t max);
void wire_signed(struct wire *wire, int64_t *value);

// From 0 to `max`, as its signed distance from `base`.
void wire_near(struct wire *wire, uint32_t *value, uint32_t base, uint32_t max);

// A count and that many bytes. A reader points into its source rather than copy.
void wire_span(struct wire *wire, const uint8_t **bytes, size_t *size, uint32_t max);

// A string that fits `capacity` with its NUL. Reading mends text, and refuses an odd name.
void wire_text(struct wire *wire, char *text, size_t capacity);
void wire_name(struct wire *wire, char *name, size_t capacity);

#endif
