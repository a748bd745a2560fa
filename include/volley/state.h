// Describe a game's state once, and get `save`, `restore` and `describe` for its `volley_rules`.
//
// One function names each field, with the values that it may take. Volley calls it to write the
// state, to read it back and to name its bytes in a desync report, so no field can be in one of
// these and missing from another.
//
//     static void pong_fields(volley_state *state, pong *game) {
//         volley_state_section(state, "ball");
//         volley_state_f32(state, "x", &game->x, 0, 640);                // ball.x
//
//         volley_state_section(state, "paddles");
//         for (uint32_t seat = 0; seat < VOLLEY_SEATS; seat++) {
//             volley_state_row(state, seat);
//             volley_state_u8(state, "score", &game->score[seat], 11);   // paddles[1].score
//         }
//
//         volley_state_section(state, "coins");
//         volley_state_u32(state, "count", &game->coins, MAX_COINS);
//         volley_state_ids(state, game->coin_id, game->coins);
//         volley_state_f32s(state, "x", game->coin_x, game->coins, 0, 640); // coins[id 7].x
//     }
//
//     VOLLEY_STATE_FUNCTIONS(pong, pong_fields) // pong_save, pong_restore and pong_describe
//
// There is no error to check. A value that is out of its range is not stored, every later call
// does nothing, and the restore fails with the field's name and puts the game back as it was. So a
// count or an index is safe to use as soon as its line has run.
//
// Volley puts the game back by calling your function again with the old values, and never copies
// the struct. So fields may lie behind pointers, or in a C++ container:
//
//     uint32_t count = game->shots.size();
//     volley_state_u32(state, "count", &count, MAX_SHOTS);
//     game->shots.resize(count);
//     volley_state_f32s(state, "x", game->shots.data(), count, 0, 640);
#ifndef VOLLEY_STATE_H
#define VOLLEY_STATE_H

#include "rules.h"

#ifdef __cplusplus
extern "C" {
#endif

// One pass over a state: a save, a restore or a description.
typedef struct volley_state volley_state;

// ---- Names ----

// Starts a group of fields. Hash logs have a hash for each section.
VOLLEY_API void volley_state_section(volley_state *state, const char *name);

// Says that the single values which follow belong to one row of the section.
VOLLEY_API void volley_state_row(volley_state *state, uint32_t row);

// A column called "id", by which the rows of the section's later columns are named.
VOLLEY_API void volley_state_ids(volley_state *state, uint32_t *ids, size_t count);

// ---- Single values ----
//
// Ranges include both ends. No range of floats includes NaN.

VOLLEY_API void volley_state_bool(volley_state *state, const char *name, bool *value);
VOLLEY_API void volley_state_u8(volley_state *state, const char *name, uint8_t *value, uint8_t max);
VOLLEY_API void volley_state_u16(volley_state *state, const char *name, uint16_t *value,
                                 uint16_t max);
VOLLEY_API void volley_state_u32(volley_state *state, const char *name, uint32_t *value,
                                 uint32_t max);
VOLLEY_API void volley_state_u64(volley_state *state, const char *name, uint64_t *value);
VOLLEY_API void volley_state_i32(volley_state *state, const char *name, int32_t *value, int32_t min,
                                 int32_t max);
VOLLEY_API void volley_state_f32(volley_state *state, const char *name, float *value, float min,
                                 float max);
VOLLEY_API void volley_state_f64(volley_state *state, const char *name, double *value, double min,
                                 double max);

// ---- Columns ----
//
// `count` values, one for each row. Saving a column costs one memcpy.

VOLLEY_API void volley_state_u8s(volley_state *state, const char *name, uint8_t *values,
                                 size_t count, uint8_t max);
VOLLEY_API void volley_state_u16s(volley_state *state, const char *name, uint16_t *values,
                                  size_t count, uint16_t max);
VOLLEY_API void volley_state_u32s(volley_state *state, const char *name, uint32_t *values,
                                  size_t count, uint32_t max);
VOLLEY_API void volley_state_i32s(volley_state *state, const char *name, int32_t *values,
                                  size_t count, int32_t min, int32_t max);
VOLLEY_API void volley_state_f32s(volley_state *state, const char *name, float *values,
                                  size_t count, float min, float max);

// Refuses a restore for a reason that no range expresses, such as two fields that disagree.
VOLLEY_API void volley_state_require(volley_state *state, bool holds, const char *complaint);

// ---- Parts that save themselves ----

// The same three functions as in `volley_rules`, with the same duties.
typedef struct volley_state_part {
    size_t (*save)(void *object, uint8_t *bytes, size_t capacity);
    bool (*restore)(void *object, const uint8_t *bytes, size_t size, volley_error *error);
    void (*describe)(void *object, volley_visit *visit, void *visitor);
} volley_state_part;

// Ends the state with an object's own bytes. This must be the last call, so that the object is
// restored only when nothing else can fail.
VOLLEY_API void volley_state_embed(volley_state *state, const volley_state_part *part,
                                   void *object);

// Ends the state with a pattern VM (see bs.h), as `volley_state_embed` does.
struct bs_vm;
VOLLEY_API void volley_state_vm(volley_state *state, struct bs_vm *vm);

// ---- The three functions ----

typedef void volley_state_fields(volley_state *state, void *game);

VOLLEY_API size_t volley_state_save(volley_state_fields *fields, void *game, uint8_t *bytes,
                                    size_t capacity);

// `game_size` is the size of the struct that `game` points to: a first guess at that of its fields.
VOLLEY_API bool volley_state_restore(volley_state_fields *fields, void *game, size_t game_size,
                                     const uint8_t *bytes, size_t size, volley_error *error);

VOLLEY_API void volley_state_describe(volley_state_fields *fields, void *game, volley_visit *visit,
                                      void *visitor);

// Defines static TYPE_save, TYPE_restore and TYPE_describe from
// `void FIELDS(volley_state *, TYPE *)`.
#define VOLLEY_STATE_FUNCTIONS(TYPE, FIELDS)                                                       \
    static void TYPE##_each_field(volley_state *state_, void *played_) {                           \
        FIELDS(state_, (TYPE *)played_);                                                           \
    }                                                                                              \
    static size_t TYPE##_save(void *played_, uint8_t *bytes, size_t capacity) {                    \
        return volley_state_save(TYPE##_each_field, played_, bytes, capacity);                     \
    }                                                                                              \
    static bool TYPE##_restore(void *played_, const uint8_t *bytes, size_t size,                   \
                               volley_error *error) {                                              \
        return volley_state_restore(TYPE##_each_field, played_, sizeof(TYPE), bytes, size, error); \
    }                                                                                              \
    static void TYPE##_describe(void *played_, volley_visit *visit, void *visitor) {               \
        volley_state_describe(TYPE##_each_field, played_, visit, visitor);                         \
    }

#ifdef __cplusplus
}
#endif

#endif
