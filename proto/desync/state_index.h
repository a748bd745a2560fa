// An index of a state: its bytes, and the name of every value in them.
#ifndef PROTO_DESYNC_STATE_INDEX_H
#define PROTO_DESYNC_STATE_INDEX_H

#include "proto/timeline/timeline.h"

#include <assert.h>

enum { CELL_NAME_BYTES = 200, CELL_TEXT_BYTES = 128, SECTIONS_MAX = 64, SECTION_NAME_BYTES = 48 };

enum row_kind { ROW_NONE, ROW_INDEX, ROW_ID };

// One value. Its strings are offsets into the index's `strings`; `text` is 0 if it has none.
struct cell {
    uint32_t section, name, text, row, offset;
    uint8_t type, row_kind;
};

// All zero is empty.
struct state_index {
    struct buffer state, cells, strings;
    size_t count;
    bool failed;
};

// Indexes the state that the game is in, in place of what the index held.
bool state_index_take(struct state_index *index, const volley_rules *rules, void *game,
                      volley_error *error);

// Puts other bytes of the same size and layout under the index's names.
void state_index_replace_bytes(struct state_index *index, const uint8_t *bytes);

// Carries an index between two processes of one program.
void wire_state_index(struct wire *wire, struct state_index *index);

void state_index_free(struct state_index *index);

static inline const struct cell *state_index_cell(const struct state_index *index,
                                                  size_t position) {
    assert(position < index->count);
    return (const struct cell *)(const void *)index->cells.bytes + position;
}

static inline const char *state_index_string(const struct state_index *index, uint32_t offset) {
    assert(offset < index->strings.size);
    return (const char *)index->strings.bytes + offset;
}

size_t cell_width(const struct cell *cell);

// Each of these reads `state`, which may be other bytes of the same layout than the index's.
uint64_t cell_bits(const struct cell *cell, const uint8_t *state);
double cell_number(const struct cell *cell, const uint8_t *state);
void cell_print(const struct cell *cell, const uint8_t *state, char text[CELL_TEXT_BYTES]);

// "bullets[id 881]", or "bullets[id 881].x".
enum name_scope { NAME_OF_ROW, NAME_OF_VALUE };

void cell_name(const struct state_index *index, const struct cell *cell, enum name_scope scope,
               char name[CELL_NAME_BYTES]);

// Changes the lowest bit of one value of the game's state, or a higher one with `bit`, and names
// it. `choice` picks the value: one of `section`, if that is not NULL and has any that can change.
bool state_index_plant_fault(const volley_rules *rules, void *game, const char *section,
                             uint64_t choice, unsigned bit, char name[CELL_NAME_BYTES]);

struct section_hashes {
    uint32_t count;
    char names[SECTIONS_MAX][SECTION_NAME_BYTES];
    uint64_t hashes[SECTIONS_MAX];
};

// `state` is what the game would save now. A sandboxed game seldom has that at hand, so it is saved
// here instead.
void sections_hash(struct section_hashes *sections, const volley_rules *rules, void *game,
                   const struct buffer *state);

#endif
