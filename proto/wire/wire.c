// Writes and reads the values that messages and files are made of.
#include "proto/wire/wire.h"

#include "proto/wire/text.h"

#include <string.h>

struct wire wire_reader(const uint8_t *bytes, size_t size) {
    return (struct wire){.source = bytes, .size = size, .reading = true};
}

struct wire wire_writer(uint8_t *bytes, size_t capacity) {
    return (struct wire){.target = bytes, .size = capacity};
}

struct wire wire_appender(struct buffer *buffer) {
    return (struct wire){.buffer = buffer, .size = SIZE_MAX};
}

bool wire_require(struct wire *wire, bool condition) {
    if (!condition) wire->failed = true;
    return !wire->failed;
}

struct wire *wire_field(struct wire *wire, const char *name) {
    if (!wire->failed) wire->field = name;
    return wire;
}

bool wire_has_more(const struct wire *wire) {
    return !wire->failed && wire->at < wire->size;
}

bool wire_done(const struct wire *wire) {
    return !wire->failed && (!wire->reading || wire->at == wire->size);
}

static void put(struct wire *wire, const void *bytes, size_t size) {
    if (size == 0 || !wire_require(wire, size <= wire->size - wire->at)) return;
    if (wire->buffer)
        wire_require(wire, buffer_append(wire->buffer, bytes, size));
    else
        memcpy(wire->target + wire->at, bytes, size);
    wire->at += size;
}

// The next `size` bytes of a reader, or NULL.
static const uint8_t *take(struct wire *wire, size_t size) {
    if (size == 0 || !wire_require(wire, size <= wire->size - wire->at)) return NULL;
    wire->at += size;
    return wire->source + wire->at - size;
}

void wire_bytes(struct wire *wire, void *bytes, size_t size) {
    if (!wire->reading) {
        put(wire, bytes, size);
        return;
    }
    const uint8_t *taken = take(wire, size);
    if (taken)
        memcpy(bytes, taken, size);
    else if (size > 0)
        memset(bytes, 0, size);
}

static uint64_t fixed(struct wire *wire, uint64_t value, size_t size) {
    uint8_t bytes[sizeof value];
    for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)(value >> (8 * i));
    wire_bytes(wire, bytes, size);
    value = 0;
    for (size_t i = 0; i < size; i++) value |= (uint64_t)bytes[i] << (8 * i);
    return value;
}

void wire_u8(struct wire *wire, uint8_t *value) {
    wire_bytes(wire, value, 1);
}

void wire_u32(struct wire *wire, uint32_t *value) {
    *value = (uint32_t)fixed(wire, wire->reading ? 0 : *value, sizeof *value);
}

void wire_u64(struct wire *wire, uint64_t *value) {
    *value = fixed(wire, wire->reading ? 0 : *value, sizeof *value);
}

static uint64_t varint(struct wire *wire, uint64_t value) {
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 63; shift += 7) {
        uint64_t rest = value >> shift;
        uint8_t byte = (uint8_t)((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
        wire_u8(wire, &byte);
        result |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) return wire->reading && wire->failed ? 0 : result;
    }
    wire->failed = true;
    return 0;
}

void wire_count(struct wire *wire, uint32_t *value, uint32_t max) {
    uint64_t count = varint(wire, wire->reading ? 0 : *value);
    bool good = wire_require(wire, count <= max);
    if (wire->reading) *value = good ? (uint32_t)count : 0;
}

void wire_bool(struct wire *wire, bool *value) {
    uint32_t count = !wire->reading && *value;
    wire_count(wire, &count, 1);
    *value = count;
}

// The sign is the lowest bit, so that small values of either sign are short.
void wire_signed(struct wire *wire, int64_t *value) {
    uint64_t bits = wire->reading ? 0 : (uint64_t)*value;
    uint64_t folded = varint(wire, bits >> 63 ? ~bits << 1 | 1 : bits << 1);
    int64_t half = (int64_t)(folded >> 1);
    if (wire->reading) *value = folded & 1 ? -half - 1 : half;
}

void wire_near(struct wire *wire, uint32_t *value, uint32_t base, uint32_t max) {
    int64_t distance = wire->reading ? 0 : (int64_t)*value - base;
    wire_signed(wire, &distance);
    int64_t sum = base + distance;
    bool good = wire_require(wire, sum >= 0 && sum <= max);
    if (wire->reading) *value = good ? (uint32_t)sum : 0;
}

void wire_span(struct wire *wire, const uint8_t **bytes, size_t *size, uint32_t max) {
    if (!wire->reading) wire_require(wire, *size <= max);
    uint32_t count = wire->reading ? 0 : (uint32_t)*size;
    wire_count(wire, &count, max);
    if (wire->reading) {
        *bytes = take(wire, count);
        *size = *bytes ? count : 0;
    } else {
        put(wire, *bytes, count);
    }
}

static void string(struct wire *wire, char *text, size_t capacity) {
    uint32_t length = wire->reading ? 0 : (uint32_t)strlen(text);
    wire_count(wire, &length, (uint32_t)capacity - 1);
    wire_bytes(wire, text, length);
    if (!wire->reading) return;
    text[length] = '\0';
    wire_require(wire, strlen(text) == length);
}

void wire_text(struct wire *wire, char *text, size_t capacity) {
    string(wire, text, capacity);
    if (wire->reading) text_mend(text);
}

void wire_name(struct wire *wire, char *name, size_t capacity) {
    string(wire, name, capacity);
    if (!wire_require(wire, text_is_plain(name)) && wire->reading) name[0] = '\0';
}
