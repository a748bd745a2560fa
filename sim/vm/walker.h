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

#include "sim/rules/byte_order.h"
#include "sim/vm/vm.h"

typedef enum walk_mode { WALK_WRITE, WALK_DESCRIBE, WALK_READ } walk_mode;

// The parts of a walk that are large, or seldom needed.
typedef struct walk_notes {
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

    char message[MESSAGE_BYTES];
} walk_notes;

// A loop over thousands of rows walks with a copy of this, which the compiler keeps in registers.
// The original it could not: for all that it knows, any byte that is written might be the walker's.
typedef struct walker {
    walk_mode mode;
    bs_vm *vm; // Only reading changes the VM, or the world.
    world *world;
    uint8_t *bytes;
    size_t offset, size;
    numbering *numbering;
    uint32_t objects_seen; // When reading.
    bool failed;
    walk_notes *notes;
} walker;

// A rollback reads a state and writes several, so state_actors.c is compiled once for each mode, as
// WALK_MODE. That leaves straight code, from the one description.
static inline bool walk_is(const walker *w, walk_mode mode) {
#ifdef WALK_MODE
    (void)w;
    return mode == WALK_MODE;
#else
    return w->mode == mode;
#endif
}

#define WALK_INLINE __attribute__((always_inline)) static inline
#define WALK_LOOP __attribute__((flatten, noinline)) static // All that it calls is inlined.
#define WALK_UNROLLED _Pragma("GCC unroll 4")

void walk_section(walker *w, const char *name);
void walk_set_prefix(walker *w, const char *format, ...) PRINTF(2, 3);

#define WALK_PREFIX(w, ...) (walk_is(w, WALK_DESCRIBE) ? walk_set_prefix(w, __VA_ARGS__) : (void)0)

static inline void walk_clear_prefix(walker *w) {
    if (walk_is(w, WALK_DESCRIBE)) w->notes->prefix[0] = '\0';
}

// What follows belongs to the row with this id, or with a NULL `id`, to row number `row`.
static inline void walk_row(walker *w, const uint32_t *id, uint32_t row) {
    if (!walk_is(w, WALK_DESCRIBE)) return;
    w->notes->ids = id;
    w->notes->row = row;
    w->notes->scalar = false;
    w->notes->prefix[0] = '\0';
}

__attribute__((cold)) void walk_note_refusal(walk_notes *notes, const char *name,
                                             const char *complaint);

WALK_INLINE void walk_refuse(walker *w, const char *name, const char *complaint) {
    if (w->failed) return;
    walk_note_refusal(w->notes, name, complaint);
    w->failed = true;
    w->offset = w->size = 0;
}

// Returns whether the walk is still good.
WALK_INLINE bool walk_require(walker *w, bool holds, const char *name) {
    if (walk_is(w, WALK_READ) && !holds) walk_refuse(w, name, "is not possible");
    return walk_is(w, WALK_WRITE) || !w->failed;
}

void walk_describe(walker *w, const char *name, bs_field_type type, size_t count, const char *text);

static inline size_t walk_width(bs_field_type type) {
    static const uint8_t WIDTHS[] = {
        [BS_FIELD_U8] = 1,  [BS_FIELD_U16] = 2, [BS_FIELD_U32] = 4, [BS_FIELD_U64] = 8,
        [BS_FIELD_I32] = 4, [BS_FIELD_I64] = 8, [BS_FIELD_F32] = 4, [BS_FIELD_F64] = 8,
    };
    return WIDTHS[type];
}

// For one value, this is one load or store.
WALK_INLINE void walk_values(walker *w, const char *name, bs_field_type type, void *values,
                             size_t count) {
    if (count == 0) return;
    size_t width = walk_width(type), size = count * width;
    bool fits = __builtin_expect(w->offset + size <= w->size, true);
    if (walk_is(w, WALK_DESCRIBE)) {
        walk_describe(w, name, type, count, NULL);
    } else if (walk_is(w, WALK_WRITE)) {
        if (fits) copy_little(w->bytes + w->offset, values, count, width);
        w->offset += size;
    } else if (fits) {
        copy_little(values, w->bytes + w->offset, count, width);
        w->offset += size;
    } else {
        walk_refuse(w, name, "is cut short");
        memset(values, 0, size);
    }
}

#define WALK_WHOLE(function, type, field_type)                                    \
    WALK_INLINE void function(walker *w, const char *name, type *one, type max) { \
        walk_values(w, name, field_type, one, 1);                                 \
        if (walk_is(w, WALK_READ) && *one > max) {                                \
            walk_require(w, false, name);                                         \
            *one = 0;                                                             \
        }                                                                         \
    }

WALK_WHOLE(walk_u8, uint8_t, BS_FIELD_U8)
WALK_WHOLE(walk_u16, uint16_t, BS_FIELD_U16)
WALK_WHOLE(walk_u32, uint32_t, BS_FIELD_U32)
WALK_WHOLE(walk_u64, uint64_t, BS_FIELD_U64)

WALK_INLINE void walk_bool(walker *w, const char *name, bool *one) {
    uint8_t byte = *one;
    walk_u8(w, name, &byte, 1);
    if (walk_is(w, WALK_READ)) *one = byte;
}

WALK_INLINE void walk_f32(walker *w, const char *name, float *one) {
    walk_values(w, name, BS_FIELD_F32, one, 1);
    walk_require(w, *one >= -FLT_MAX && *one <= FLT_MAX, name);
}

static inline void walk_f64(walker *w, const char *name, double *one, double max) {
    walk_values(w, name, BS_FIELD_F64, one, 1);
    walk_require(w, *one >= -max && *one <= max, name);
}

// A count of things that each take at least `item_bytes` further on.
WALK_INLINE void walk_count(walker *w, const char *name, uint32_t *count, uint32_t max,
                            size_t item_bytes) {
    walk_u32(w, name, count, max);
    if (!walk_is(w, WALK_READ)) return;
    if (!walk_require(w, (uint64_t)*count * item_bytes <= w->size - w->offset, name)) *count = 0;
}

// In the default rounding mode, x - x is +0 only if x is finite.
WALK_INLINE void walk_finite_floats(walker *w, const char *name, float *values, size_t count) {
    walk_values(w, name, BS_FIELD_F32, values, count);
    if (!walk_is(w, WALK_READ)) return;
    uint32_t any_bits = 0;
    WALK_UNROLLED
    for (size_t i = 0; i < count; i++) {
        const float difference = values[i] - values[i];
        uint32_t bits;
        memcpy(&bits, &difference, sizeof bits);
        any_bits |= bits;
    }
    walk_require(w, any_bits == 0, name);
}

// Whether a value that was read could be in this state. Counts an object at its first mention.
WALK_INLINE bool walk_is_possible(walker *w, value v) {
    const program *p = &w->vm->program;
    uint32_t index = value_index(v);
    if (value_is_finite(v)) return true;
    if (value_is_number(v) || v != value_make((value_tag)(v >> 48), index)) return false;
    if (value_is(v, TAG_ATOM)) return v <= VALUE_UNSET;
    if (value_is(v, TAG_LAMBDA)) return index < p->routine_count;
    if (!value_is(v, TAG_OBJECT)) return index < p->symbol_count;
    if (index == w->objects_seen) w->objects_seen++;
    return index < w->objects_seen;
}

void walk_describe_value(walker *w, const char *name, value v);

// An object is stored as its number, which is its index in a restored heap.
WALK_INLINE void walk_value(walker *w, const char *name, value *v) {
    value stored = walk_is(w, WALK_READ) ? 0 : *v;
    if (value_is(stored, TAG_OBJECT))
        stored = value_make(TAG_OBJECT, numbering_visit(w->numbering, value_index(stored)));
    if (walk_is(w, WALK_DESCRIBE)) {
        walk_describe_value(w, name, *v);
        return;
    }
    walk_values(w, name, BS_FIELD_U64, &stored, 1);
    if (walk_is(w, WALK_READ))
        *v = walk_require(w, walk_is_possible(w, stored), name) ? stored : VALUE_NIL;
}

// Names, as the numbers that every peer gives them. Reading leaves those numbers in place, for
// `walk_translate_names` once the last section has said what they mean.
void walk_names(walker *w, const char *name, uint16_t *names, size_t count);
void walk_hosted_names(walker *w);
void walk_translate_names(const walker *w, uint16_t *names, size_t count);

// ---- state_actors.c ----

void write_actors(walker *w);
void read_actors(walker *w);
void describe_actors(walker *w);

#endif
