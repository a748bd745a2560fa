// Saves, restores and describes a state by walking the game's one list of its fields.
#include "volley/state.h"

#include "sim/rules/byte_order.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// The fields of a game up to this size are kept on the stack while a restore might still fail.
enum { UNDO_STACK_BYTES = 2048 };

typedef enum pass { SAVE, RESTORE, DESCRIBE } pass;

struct volley_state {
    pass pass;
    size_t offset, size; // `size` is the capacity of `out`, or the length of `in`.
    uint8_t *out;
    const uint8_t *in;
    bool failed, ended;

    // The pass keeps the fields as they were before a restore, or puts them back. It checks
    // nothing, and leaves out an embedded part, which undoes a refused restore itself.
    bool is_undo;
    volley_error *error;

    const char *section;
    const uint32_t *ids;
    uint32_t row;
    bool in_row;
    volley_visit *visit;
    void *visitor;
};

// Values in memory, and the range that each must lie in.
typedef struct field {
    const char *name;
    volley_type type;
    void *values;
    size_t count;
    double min, max;
    bool single;
} field;

static const uint8_t WIDTH[] = {
    [VOLLEY_U8] = 1,  [VOLLEY_U16] = 2, [VOLLEY_U32] = 4, [VOLLEY_U64] = 8,
    [VOLLEY_I32] = 4, [VOLLEY_I64] = 8, [VOLLEY_F32] = 4, [VOLLEY_F64] = 8,
};

static inline double read_number(const uint8_t *bytes, volley_type type) {
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        int32_t i32;
        float f32;
        double f64;
    } value;
    copy_little(&value, bytes, 1, WIDTH[type]);
    switch (type) {
    case VOLLEY_U8: return value.u8;
    case VOLLEY_U16: return value.u16;
    case VOLLEY_U32: return value.u32;
    case VOLLEY_I32: return value.i32;
    case VOLLEY_F32: return value.f32;
    case VOLLEY_F64: return value.f64;
    default: return 0; // 64-bit integers have no range.
    }
}

static inline bool restore_field(volley_state *state, field f) {
    size_t width = WIDTH[f.type];
    if (f.count > (state->size - state->offset) / width)
        return volley_fail(state->error, "the state ends before %s.%s", state->section, f.name);

    const uint8_t *bytes = state->in + state->offset;
    for (size_t i = 0; !state->is_undo && i < f.count; i++) {
        double value = read_number(bytes + i * width, f.type);
        if (value >= f.min && value <= f.max) continue;
        return volley_fail(state->error, "%s.%s is %.10g, and must be from %.10g to %.10g",
                           state->section, f.name, value, f.min, f.max);
    }
    copy_little(f.values, bytes, f.count, width);
    return true;
}

static void describe_field(const volley_state *state, const field *f) {
    volley_field described = {
        .section = state->section,
        .name = f->name,
        .type = f->type,
        .offset = state->offset,
        .count = f->count,
        .scalar = f->single && !state->in_row,
        .ids = f->single ? NULL : state->ids,
        .first_row = f->single ? state->row : 0,
    };
    state->visit(state->visitor, &described);
}

// Inlined into each caller, where the type is a constant and a save becomes one store.
__attribute__((always_inline)) static inline void walk(volley_state *state, field f) {
    assert(!state->ended && "volley_state_embed must be the last call");
    if (f.count == 0) return;
    size_t size = f.count * WIDTH[f.type];
    if (state->pass == SAVE) {
        if (state->offset + size <= state->size)
            copy_little(state->out + state->offset, f.values, f.count, WIDTH[f.type]);
    } else if (state->pass == RESTORE) {
        state->failed = state->failed || !restore_field(state, f);
    } else {
        field copy = f;
        describe_field(state, &copy);
    }
    state->offset += size;
}

void volley_state_section(volley_state *state, const char *name) {
    state->section = name;
    state->ids = NULL;
    state->row = 0;
    state->in_row = false;
}

void volley_state_row(volley_state *state, uint32_t row) {
    state->row = row;
    state->in_row = true;
}

void volley_state_ids(volley_state *state, uint32_t *ids, size_t count) {
    state->ids = ids;
    volley_state_u32s(state, "id", ids, count, UINT32_MAX);
}

void volley_state_bool(volley_state *state, const char *name, bool *value) {
    uint8_t byte = *value;
    volley_state_u8(state, name, &byte, 1);
    if (state->pass == RESTORE) *value = byte;
}

void volley_state_u8(volley_state *state, const char *name, uint8_t *value, uint8_t max) {
    walk(state, (field){name, VOLLEY_U8, value, 1, 0, max, true});
}

void volley_state_u16(volley_state *state, const char *name, uint16_t *value, uint16_t max) {
    walk(state, (field){name, VOLLEY_U16, value, 1, 0, max, true});
}

void volley_state_u32(volley_state *state, const char *name, uint32_t *value, uint32_t max) {
    walk(state, (field){name, VOLLEY_U32, value, 1, 0, max, true});
}

void volley_state_u64(volley_state *state, const char *name, uint64_t *value) {
    walk(state, (field){name, VOLLEY_U64, value, 1, 0, 0, true});
}

void volley_state_i32(volley_state *state, const char *name, int32_t *value, int32_t min,
                      int32_t max) {
    walk(state, (field){name, VOLLEY_I32, value, 1, min, max, true});
}

void volley_state_f32(volley_state *state, const char *name, float *value, float min, float max) {
    walk(state, (field){name, VOLLEY_F32, value, 1, min, max, true});
}

void volley_state_f64(volley_state *state, const char *name, double *value, double min,
                      double max) {
    walk(state, (field){name, VOLLEY_F64, value, 1, min, max, true});
}

void volley_state_u8s(volley_state *state, const char *name, uint8_t *values, size_t count,
                      uint8_t max) {
    walk(state, (field){name, VOLLEY_U8, values, count, 0, max, false});
}

void volley_state_u16s(volley_state *state, const char *name, uint16_t *values, size_t count,
                       uint16_t max) {
    walk(state, (field){name, VOLLEY_U16, values, count, 0, max, false});
}

void volley_state_u32s(volley_state *state, const char *name, uint32_t *values, size_t count,
                       uint32_t max) {
    walk(state, (field){name, VOLLEY_U32, values, count, 0, max, false});
}

void volley_state_i32s(volley_state *state, const char *name, int32_t *values, size_t count,
                       int32_t min, int32_t max) {
    walk(state, (field){name, VOLLEY_I32, values, count, min, max, false});
}

void volley_state_f32s(volley_state *state, const char *name, float *values, size_t count,
                       float min, float max) {
    walk(state, (field){name, VOLLEY_F32, values, count, min, max, false});
}

void volley_state_require(volley_state *state, bool holds, const char *complaint) {
    if (holds || state->pass != RESTORE || state->failed || state->is_undo) return;
    state->failed = true;
    volley_fail(state->error, "%s: %s", state->section, complaint);
}

// An embedded part counts offsets from its own first byte.
static void visit_embedded(void *visitor, const volley_field *embedded) {
    const volley_state *state = visitor;
    volley_field moved = *embedded;
    moved.offset += state->offset;
    state->visit(state->visitor, &moved);
}

void volley_state_embed(volley_state *state, const volley_state_part *part, void *object) {
    assert(!state->ended && "a state embeds one part at most");
    state->ended = true;
    if (state->is_undo) return;
    size_t left = state->offset < state->size ? state->size - state->offset : 0;
    if (state->pass == SAVE) {
        state->offset += part->save(object, left ? state->out + state->offset : NULL, left);
    } else if (state->pass == DESCRIBE) {
        part->describe(object, visit_embedded, state);
    } else if (!state->failed) {
        state->failed = !part->restore(object, state->in + state->offset, left, state->error);
        state->offset = state->size;
    }
}

size_t volley_state_save(volley_state_fields *fields, void *game, uint8_t *bytes, size_t capacity) {
    volley_state state = {.pass = SAVE, .section = "game", .size = bytes ? capacity : 0};
    state.out = bytes;
    fields(&state, game);
    return state.offset;
}

static bool restore_fields(volley_state_fields *fields, void *game, volley_state state) {
    state.pass = RESTORE;
    state.section = "game";
    fields(&state, game);
    if (state.failed) return false;
    return state.offset == state.size ||
           volley_fail(state.error, "the state has %zu bytes too many", state.size - state.offset);
}

// Returns the size of the fields, which are written only if they fit.
static size_t keep_fields(volley_state_fields *fields, void *game, uint8_t *undo, size_t capacity) {
    volley_state state = {.pass = SAVE, .section = "game", .size = capacity, .is_undo = true};
    state.out = undo;
    fields(&state, game);
    return state.offset;
}

// A refused restore is undone by a restore of the old values, and never by copying the struct,
// whose pointers may lead to memory that the game's function has since freed.
bool volley_state_restore(volley_state_fields *fields, void *game, size_t game_size,
                          const uint8_t *bytes, size_t size, volley_error *error) {
    uint8_t small[UNDO_STACK_BYTES];
    size_t capacity = game_size > sizeof small ? game_size : sizeof small;
    uint8_t *undo = capacity > sizeof small ? malloc(capacity) : small;
    size_t kept = undo ? keep_fields(fields, game, undo, capacity) : 0;
    if (kept > capacity) {
        if (undo != small) free(undo);
        undo = malloc(kept);
        if (undo) keep_fields(fields, game, undo, kept);
    }
    if (!undo) return volley_fail(error, "out of memory");

    bool ok =
        restore_fields(fields, game, (volley_state){.in = bytes, .size = size, .error = error});
    if (!ok)
        restore_fields(fields, game, (volley_state){.in = undo, .size = kept, .is_undo = true});
    if (undo != small) free(undo);
    return ok;
}

void volley_state_describe(volley_state_fields *fields, void *game, volley_visit *visit,
                           void *visitor) {
    volley_state state = {.pass = DESCRIBE, .section = "game", .visit = visit, .visitor = visitor};
    fields(&state, game);
}
