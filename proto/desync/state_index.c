// A state taken apart: its bytes, and the name of every value in them.
#include "proto/desync/state_index.h"

#include "proto/timeline/hash_chain.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { PLANT_TRIES = 400 };

static size_t type_width(unsigned type) {
    static const uint8_t WIDTH[] = {
        [VOLLEY_U8] = 1,  [VOLLEY_U16] = 2, [VOLLEY_U32] = 4, [VOLLEY_U64] = 8,
        [VOLLEY_I32] = 4, [VOLLEY_I64] = 8, [VOLLEY_F32] = 4, [VOLLEY_F64] = 8,
    };
    return type < sizeof WIDTH ? WIDTH[type] : 0;
}

static bool lies_within(const volley_field *field, size_t size) {
    size_t width = type_width(field->type);
    return width > 0 && field->offset <= size && field->count <= (size - field->offset) / width;
}

// ---- Taking apart ----

static uint32_t keep(struct state_index *state_index, const char *text) {
    uint32_t offset = (uint32_t)state_index->strings.size;
    state_index->failed |= !buffer_append(&state_index->strings, text, strlen(text) + 1);
    return offset;
}

static void add_field(void *context, const volley_field *field) {
    struct state_index *state_index = context;
    state_index->failed |= !lies_within(field, state_index->state.size);
    struct cell cell = {.section = keep(state_index, field->section),
                        .name = keep(state_index, field->name),
                        .text = field->text ? keep(state_index, field->text) : 0,
                        .type = field->type,
                        .row_kind = field->scalar ? ROW_NONE
                                    : field->ids  ? ROW_ID
                                                  : ROW_INDEX};
    for (uint32_t i = 0; i < field->count && !state_index->failed; i++) {
        cell.row = field->scalar ? 0 : field->ids ? field->ids[i] : field->first_row + i;
        cell.offset = (uint32_t)(field->offset + i * cell_width(&cell));
        state_index->failed |= !buffer_append(&state_index->cells, &cell, sizeof cell);
    }
}

bool state_index_take(struct state_index *state_index, const volley_rules *rules, void *game,
                      volley_error *error) {
    struct timeline holder = {.rules = rules, .game = game};
    struct snapshot snapshot = {.state = state_index->state};
    bool saved = timeline_save(&holder, &snapshot, error);
    state_index->state = snapshot.state;
    state_index->cells.size = state_index->strings.size = state_index->count = 0;
    state_index->failed = false;
    if (!saved) return false;
    keep(state_index, "");
    rules->describe(game, add_field, state_index);
    if (state_index->failed)
        return volley_fail(error,
                           "the rules describe bytes that they do not save, or memory ran out");
    state_index->count = state_index->cells.size / sizeof(struct cell);
    return true;
}

void state_index_free(struct state_index *state_index) {
    buffer_free(&state_index->state);
    buffer_free(&state_index->cells);
    buffer_free(&state_index->strings);
    state_index->count = 0;
}

// ---- Values ----

size_t cell_width(const struct cell *cell) {
    return type_width(cell->type);
}

uint64_t cell_bits(const struct cell *cell, const uint8_t *state) {
    uint64_t bits = 0;
    for (size_t i = 0; i < cell_width(cell); i++)
        bits |= (uint64_t)state[cell->offset + i] << 8 * i;
    return bits;
}

double cell_number(const struct cell *cell, const uint8_t *state) {
    uint64_t bits = cell_bits(cell, state);
    switch (cell->type) {
    case VOLLEY_F32:
        return (union {
                   uint32_t bits;
                   float number;
               }){(uint32_t)bits}
            .number;
    case VOLLEY_F64:
        return (union {
                   uint64_t bits;
                   double number;
               }){bits}
            .number;
    case VOLLEY_I32: return (int32_t)bits;
    case VOLLEY_I64: return (double)(int64_t)bits;
    default: return (double)bits;
    }
}

void cell_print(const struct cell *cell, const uint8_t *state, char text[CELL_TEXT_BYTES]) {
    if (cell->type == VOLLEY_U64) {
        snprintf(text, CELL_TEXT_BYTES, "%" PRIu64, cell_bits(cell, state));
    } else if (cell->type == VOLLEY_I64) {
        snprintf(text, CELL_TEXT_BYTES, "%" PRId64, (int64_t)cell_bits(cell, state));
    } else {
        snprintf(text, CELL_TEXT_BYTES, "%.*g", cell->type == VOLLEY_F32 ? 9 : 17,
                 cell_number(cell, state));
    }
}

void cell_name(const struct state_index *state_index, const struct cell *cell, bool whole,
               char name[CELL_NAME_BYTES]) {
    char row[24] = "";
    if (cell->row_kind != ROW_NONE)
        snprintf(row, sizeof row, "[%s%u]", cell->row_kind == ROW_ID ? "id " : "", cell->row);
    snprintf(name, CELL_NAME_BYTES, "%s%s%s%s", state_index_string(state_index, cell->section), row,
             whole ? "." : "", whole ? state_index_string(state_index, cell->name) : "");
}

// ---- Planting a fault ----

// The rules may refuse the change, or take it as a change to other fields too.
static bool try_fault(struct state_index *state_index, const struct cell *cell, unsigned bit,
                      struct timeline *holder) {
    struct buffer *state = &state_index->state;
    struct snapshot after = {0};
    bit %= 8 * (unsigned)cell_width(cell);
    state->bytes[cell->offset + bit / 8] ^= 1U << bit % 8;
    bool taken = holder->rules->restore(holder->game, state->bytes, state->size, NULL);
    bool alone = taken && timeline_save(holder, &after, NULL) &&
                 after.hash == hash_bytes(state->bytes, state->size);
    state->bytes[cell->offset + bit / 8] ^= 1U << bit % 8;
    if (taken && !alone) holder->rules->restore(holder->game, state->bytes, state->size, NULL);
    buffer_free(&after.state);
    return alone;
}

bool state_index_plant_fault(const volley_rules *rules, void *game, const char *section,
                             uint64_t choice, unsigned bit, char name[CELL_NAME_BYTES]) {
    struct state_index state_index = {0};
    struct timeline holder = {.rules = rules, .game = game};
    bool planted = false;
    state_index_take(&state_index, rules, game, NULL);
    size_t first = 0, count = 0;
    for (size_t i = 0; section && i < state_index.count; i++) {
        if (strcmp(state_index_string(&state_index, state_index_cell(&state_index, i)->section),
                   section) != 0)
            continue;
        if (count++ == 0) first = i;
    }
    for (int tries = 0; !planted && state_index.count > 0 && tries < PLANT_TRIES; tries++) {
        choice = hash_chain_extend(choice, 0);
        bool anywhere = count == 0 || tries >= PLANT_TRIES / 8;
        const struct cell *cell = state_index_cell(
            &state_index, anywhere ? choice % state_index.count : first + choice % count);
        planted = try_fault(&state_index, cell, bit, &holder);
        if (planted) cell_name(&state_index, cell, true, name);
    }
    state_index_free(&state_index);
    return planted;
}

// ---- Sections ----

struct hasher {
    struct section_hashes *sections;
    const struct buffer *state;
    uint32_t current;
    size_t start, end;
};

static void close_run(struct hasher *h) {
    if (h->end == h->start) return;
    uint64_t *hash = &h->sections->hashes[h->current];
    *hash = hash_chain_extend(*hash, hash_bytes(h->state->bytes + h->start, h->end - h->start));
}

// Sections past the limit count towards the last.
static void hash_field(void *context, const volley_field *field) {
    struct hasher *h = context;
    struct section_hashes *all = h->sections;
    if (!lies_within(field, h->state->size)) return;
    if (all->count == 0 || field->offset != h->end ||
        strncmp(all->names[h->current], field->section, SECTION_NAME_BYTES - 1) != 0) {
        close_run(h);
        h->start = field->offset;
        for (h->current = 0; h->current < all->count; h->current++)
            if (strncmp(all->names[h->current], field->section, SECTION_NAME_BYTES - 1) == 0) break;
        if (h->current == SECTIONS_MAX) h->current--;
        if (h->current == all->count) {
            snprintf(all->names[all->count], SECTION_NAME_BYTES, "%s", field->section);
            all->hashes[all->count++] = 0;
        }
    }
    h->end = field->offset + field->count * type_width(field->type);
}

void sections_hash(struct section_hashes *sections, const volley_rules *rules, void *game,
                   const struct buffer *state) {
    struct hasher hasher = {sections, state};
    sections->count = 0;
    rules->describe(game, hash_field, &hasher);
    close_run(&hasher);
}
