// One pass over a state, field by field, that writes it, reads it back, or names its bytes.
//
// volley/state.h is a second walker, for a game's state. This one stays apart because the `bs`
// library stands alone, and because a VM's state is a graph of tasks and shared objects: a restore
// builds it anew, checks it against the program, and must take no more than tens of nanoseconds a
// task. A game's state is fixed fields that are restored in place, through a stable interface.
//
// On reading, the first failure sticks and every later field reads as zero: so a count or an index
// is safe to use as soon as its line has run.
#ifndef SIM_VM_WALKER_H
#define SIM_VM_WALKER_H

#include "sim/vm/vm.h"

typedef enum walk_mode { WALK_WRITE, WALK_DESCRIBE, WALK_READ } walk_mode;

typedef struct walker {
    walk_mode mode;
    bs_vm *vm; // Only reading changes it, or the world.
    world *world;
    uint8_t *bytes;
    size_t offset, size;

    numbering *numbering;
    uint32_t objects_seen; // When reading.

    // Names that no symbol has are numbered after the symbols, by first visit.
    uint16_t hosted[HOST_NAMES_MAX];
    uint32_t hosted_count;

    // What the next fields are called: `section[id or row].prefix` and then their own name.
    const char *section;
    const uint32_t *ids;
    uint32_t row;
    bool scalar;
    char prefix[2 * BS_MAX_NAME_BYTES];
    bs_field_visitor *visit;
    void *context;

    bool failed;
    char message[MESSAGE_BYTES];
} walker;

// Writing happens on every tick, so state_actors.c is compiled once more for that alone.
static inline bool walk_is(const walker *w, walk_mode mode) {
#ifdef WALK_WRITES_ONLY
    (void)w;
    return mode == WALK_WRITE;
#else
    return w->mode == mode;
#endif
}

void walk_section(walker *w, const char *name);
void walk_set_prefix(walker *w, const char *format, ...) PRINTF(2, 3);

#define WALK_PREFIX(w, ...) (walk_is(w, WALK_DESCRIBE) ? walk_set_prefix(w, __VA_ARGS__) : (void)0)

// What follows belongs to the row with this id, or with a NULL `id`, to row number `row`.
static inline void walk_row(walker *w, const uint32_t *id, uint32_t row) {
    if (walk_is(w, WALK_WRITE)) return;
    w->ids = id;
    w->row = row;
    w->scalar = false;
    w->prefix[0] = '\0';
}

void walk_refuse(walker *w, const char *name, const char *complaint);

// Returns whether the walk is still good.
static inline bool walk_require(walker *w, bool holds, const char *name) {
    if (walk_is(w, WALK_READ) && !holds) walk_refuse(w, name, "is not possible");
    return walk_is(w, WALK_WRITE) || !w->failed;
}

void walk_values(walker *w, const char *name, bs_field_type type, void *values, size_t count);

// The common cases are one load or store.
__attribute__((always_inline)) static inline void
walk_one(walker *w, const char *name, bs_field_type type, void *one, size_t width) {
    bool plain = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && w->offset + width <= w->size;
    if (plain && walk_is(w, WALK_WRITE)) {
        memcpy(w->bytes + w->offset, one, width);
    } else if (plain && walk_is(w, WALK_READ)) {
        memcpy(one, w->bytes + w->offset, width);
    } else {
        walk_values(w, name, type, one, 1);
        return;
    }
    w->offset += width;
}

#define WALK_WHOLE(function, type, field_type)                                      \
    static inline void function(walker *w, const char *name, type *one, type max) { \
        walk_one(w, name, field_type, one, sizeof *one);                            \
        if (*one > max && !walk_require(w, false, name)) *one = 0;                  \
    }

WALK_WHOLE(walk_u8, uint8_t, BS_FIELD_U8)
WALK_WHOLE(walk_u16, uint16_t, BS_FIELD_U16)
WALK_WHOLE(walk_u32, uint32_t, BS_FIELD_U32)
WALK_WHOLE(walk_u64, uint64_t, BS_FIELD_U64)

static inline void walk_bool(walker *w, const char *name, bool *one) {
    uint8_t byte = *one;
    walk_u8(w, name, &byte, 1);
    if (walk_is(w, WALK_READ)) *one = byte;
}

static inline void walk_f32(walker *w, const char *name, float *one) {
    walk_one(w, name, BS_FIELD_F32, one, sizeof *one);
    walk_require(w, *one >= -FLT_MAX && *one <= FLT_MAX, name);
}

static inline void walk_f64(walker *w, const char *name, double *one, double max) {
    walk_one(w, name, BS_FIELD_F64, one, sizeof *one);
    walk_require(w, *one >= -max && *one <= max, name);
}

// A count of things that each take at least `item_bytes` further on.
void walk_count(walker *w, const char *name, uint32_t *count, uint32_t max, size_t item_bytes);
void walk_floats(walker *w, const char *name, float *values, size_t count, float min, float max);
void walk_value(walker *w, const char *name, value *v);

// Names, as the numbers that every peer gives them. Reading leaves those numbers in place, for
// `walk_translate_names` once the last section has said what they mean.
void walk_names(walker *w, const char *name, uint16_t *names, size_t count);
void walk_hosted_names(walker *w);
void walk_translate_names(const walker *w, uint16_t *names, size_t count);

// ---- state_actors.c ----

void walk_actors(walker *w);
void write_actors(walker *w); // The same, compiled with WALK_WRITES_ONLY.

#endif
