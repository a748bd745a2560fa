// One seat's inputs over some ticks, as differences.
//
// Volley does not know what an input's bytes mean, so the writer cuts them into lanes of one or two
// bytes, whichever comes out shorter. A lane is a run of bits, lowest first:
//
//     1   it is two bytes wide
//     1   it has a slope: each value is predicted from the last two, and not just the last
//     4   the width of each residual: 0 to 14 bits, and 15 for 16
//     then the first value whole; with a slope, the second too; then a signed residual a tick
//
// All arithmetic wraps at the lane's width, so any bytes can be sent.
#include "proto/wire/input_deltas.h"

#include <assert.h>

enum { HEADER_BITS = 6, WIDEST_CODE = 15 };

struct lane {
    uint32_t value_bits;  // 8 or 16.
    uint32_t whole_count; // Values that are sent whole: 1, or 2 with a slope.
    uint32_t residual_bits;
};

// ---- Bits on a wire ----

struct bits {
    struct wire *wire;
    uint32_t pending, pending_count;
};

static uint32_t low_bits(uint32_t value, uint32_t count) {
    return value & ((1U << count) - 1);
}

// Writes `value`, or reads in its place, and returns it.
static uint32_t wire_bits(struct bits *bits, uint32_t value, uint32_t count) {
    assert(count <= 16);
    if (bits->wire->reading) {
        for (; bits->pending_count < count; bits->pending_count += 8) {
            uint8_t byte = 0;
            wire_u8(bits->wire, &byte);
            bits->pending |= (uint32_t)byte << bits->pending_count;
        }
        value = low_bits(bits->pending, count);
        bits->pending >>= count;
        bits->pending_count -= count;
        return value;
    }
    bits->pending |= low_bits(value, count) << bits->pending_count;
    for (bits->pending_count += count; bits->pending_count >= 8; bits->pending_count -= 8) {
        wire_u8(bits->wire, &(uint8_t){(uint8_t)bits->pending});
        bits->pending >>= 8;
    }
    return value;
}

// ---- One lane ----

static uint32_t predict(const struct lane *lane, const uint16_t *values, uint32_t at) {
    return lane->whole_count == 2 ? 2U * values[at - 1] - values[at - 2] : values[at - 1];
}

// The sign is the lowest bit, so that small residuals of either sign are short.
static uint32_t residual(const struct lane *lane, const uint16_t *values, uint32_t at) {
    uint32_t difference = low_bits(values[at] - predict(lane, values, at), lane->value_bits);
    bool negative = difference >> (lane->value_bits - 1);
    return low_bits(negative ? ~difference << 1 | 1 : difference << 1, lane->value_bits);
}

static uint32_t lane_bits(const struct lane *lane, uint32_t count) {
    uint32_t whole = count < lane->whole_count ? count : lane->whole_count;
    return HEADER_BITS + whole * lane->value_bits + (count - whole) * lane->residual_bits;
}

static void wire_values(struct bits *bits, const struct lane *lane, uint16_t *values,
                        uint32_t count) {
    for (uint32_t at = 0; at < count; at++) {
        if (at < lane->whole_count) {
            values[at] = (uint16_t)wire_bits(bits, values[at], lane->value_bits);
            continue;
        }
        uint32_t folded = wire_bits(bits, residual(lane, values, at), lane->residual_bits);
        uint32_t difference = folded & 1 ? ~(folded >> 1) : folded >> 1;
        values[at] = (uint16_t)low_bits(predict(lane, values, at) + difference, lane->value_bits);
    }
}

static void wire_lane_header(struct bits *bits, struct lane *lane) {
    uint32_t code = lane->residual_bits < WIDEST_CODE ? lane->residual_bits : WIDEST_CODE;
    lane->value_bits = wire_bits(bits, lane->value_bits == 16, 1) ? 16 : 8;
    lane->whole_count = 1 + wire_bits(bits, lane->whole_count == 2, 1);
    code = wire_bits(bits, code, 4);
    lane->residual_bits = code < WIDEST_CODE ? code : 16;
}

// ---- Lanes of an input ----

struct column {
    struct tick_inputs *inputs;
    uint32_t count;
    int seat;
};

static void load_values(const struct column *column, size_t offset, uint32_t value_bits,
                        uint16_t *values) {
    for (uint32_t at = 0; at < column->count; at++) {
        const uint8_t *bytes = column->inputs[at].input[column->seat] + offset;
        values[at] = (uint16_t)(value_bits == 16 ? bytes[0] | bytes[1] << 8 : bytes[0]);
    }
}

static void store_values(const struct column *column, size_t offset, uint32_t value_bits,
                         const uint16_t *values) {
    for (uint32_t at = 0; at < column->count; at++) {
        uint8_t *bytes = column->inputs[at].input[column->seat] + offset;
        bytes[0] = (uint8_t)values[at];
        if (value_bits == 16) bytes[1] = (uint8_t)(values[at] >> 8);
    }
}

// The shorter of the two lanes of this width that could start at `offset`.
static struct lane fit_lane(const struct column *column, size_t offset, uint32_t value_bits) {
    uint16_t values[DELTA_TICKS_MAX];
    struct lane lanes[] = {{value_bits, 1}, {value_bits, 2}};
    load_values(column, offset, value_bits, values);
    for (struct lane *lane = lanes; lane < lanes + 2; lane++) {
        uint32_t all = 0;
        for (uint32_t at = lane->whole_count; at < column->count; at++)
            all |= residual(lane, values, at);
        while (all >> lane->residual_bits) lane->residual_bits++;
        if (lane->residual_bits == WIDEST_CODE) lane->residual_bits = 16;
    }
    return lanes[lane_bits(&lanes[1], column->count) < lane_bits(&lanes[0], column->count)];
}

static struct lane choose_lane(const struct column *column, size_t offset, size_t input_size) {
    struct lane low = fit_lane(column, offset, 8);
    if (offset + 1 == input_size) return low;
    struct lane high = fit_lane(column, offset + 1, 8), both = fit_lane(column, offset, 16);
    uint32_t apart_bits = lane_bits(&low, column->count) + lane_bits(&high, column->count);
    return lane_bits(&both, column->count) <= apart_bits ? both : low;
}

void wire_input_deltas(struct wire *wire, size_t input_size, int seat, struct tick_inputs *inputs,
                       uint32_t count) {
    assert(count <= DELTA_TICKS_MAX && input_size <= VOLLEY_INPUT_MAX);
    const struct column column = {inputs, count, seat};
    struct bits bits = {wire};
    for (size_t offset = 0; offset < input_size;) {
        uint16_t values[DELTA_TICKS_MAX];
        struct lane lane = {0};
        if (!wire->reading) lane = choose_lane(&column, offset, input_size);
        wire_lane_header(&bits, &lane);
        if (!wire_require(wire, offset + lane.value_bits / 8 <= input_size)) return;
        load_values(&column, offset, lane.value_bits, values);
        wire_values(&bits, &lane, values, count);
        store_values(&column, offset, lane.value_bits, values);
        offset += lane.value_bits / 8;
    }
    if (!wire->reading) wire_bits(&bits, 0, 7);
}
