// An index of a state: its bytes, and the name of every value in them.
#include "proto/desync/state_index.h"

#include "proto/timeline/hash_chain.h"
#include "sim/rules/utf8.h"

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

// ---- Indexing ----

static uint32_t keep_string(struct state_index *index, const char *text) {
    uint32_t offset = (uint32_t)index->strings.size;
    index->failed |= !buffer_append(&index->strings, text, strlen(text) + 1);
    return offset;
}

static enum row_kind row_kind_of(const volley_field *field) {
    if (field->scalar) return ROW_NONE;
    return field->ids ? ROW_ID : ROW_INDEX;
}

static void add_field(void *context, const volley_field *field) {
    struct state_index *index = context;
    index->failed |= !lies_within(field, index->state.size);
    struct cell cell = {.section = keep_string(index, field->section),
                        .name = keep_string(index, field->name),
                        .text = field->text ? keep_string(index, field->text) : 0,
                        .type = field->type,
                        .row_kind = row_kind_of(field)};
    for (uint32_t i = 0; i < field->count && !index->failed; i++) {
        if (cell.row_kind == ROW_ID) cell.row = field->ids[i];
        if (cell.row_kind == ROW_INDEX) cell.row = field->first_row + i;
        cell.offset = (uint32_t)(field->offset + i * cell_width(&cell));
        index->failed |= !buffer_append(&index->cells, &cell, sizeof cell);
    }
}

bool state_index_take(struct state_index *index, const volley_rules *rules, void *game,
                      volley_error *error) {
    struct timeline holder = {.rules = rules, .game = game};
    struct snapshot snapshot = {.state = index->state};
    bool saved = timeline_save(&holder, &snapshot, error);
    index->state = snapshot.state;
    index->cells.size = index->strings.size = index->count = 0;
    index->failed = false;
    if (!saved) return false;
    keep_string(index, "");
    rules->describe(game, add_field, index);
    if (index->failed)
        return volley_fail(error,
                           "the rules describe bytes that they do not save, or memory ran out");
    index->count = index->cells.size / sizeof(struct cell);
    return true;
}

void state_index_replace_bytes(struct state_index *index, const uint8_t *bytes) {
    struct cell *cells = (void *)index->cells.bytes;
    for (size_t i = 0; i < index->count; i++)
        if (cell_bits(&cells[i], bytes) != cell_bits(&cells[i], index->state.bytes))
            cells[i].text = 0;
    memcpy(index->state.bytes, bytes, index->state.size);
}

static void wire_buffer(struct wire *wire, struct buffer *buffer) {
    const uint8_t *bytes = buffer->bytes;
    size_t size = buffer->size;
    wire_span(wire, &bytes, &size, INT32_MAX);
    if (wire->reading && !wire->failed) wire_require(wire, buffer_assign(buffer, bytes, size));
}

void wire_state_index(struct wire *wire, struct state_index *index) {
    wire_buffer(wire, &index->state);
    wire_buffer(wire, &index->cells);
    wire_buffer(wire, &index->strings);
    index->count = index->cells.size / sizeof(struct cell);
}

void state_index_free(struct state_index *index) {
    buffer_free(&index->state);
    buffer_free(&index->cells);
    buffer_free(&index->strings);
    index->count = 0;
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
    uint32_t low_bits = (uint32_t)bits;
    float as_float;
    double as_double;
    memcpy(&as_float, &low_bits, sizeof as_float);
    memcpy(&as_double, &bits, sizeof as_double);
    switch (cell->type) {
    case VOLLEY_F32: return as_float;
    case VOLLEY_F64: return as_double;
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

void cell_name(const struct state_index *index, const struct cell *cell, enum name_scope scope,
               char name[CELL_NAME_BYTES]) {
    bool whole = scope == NAME_OF_VALUE;
    char row[24] = "";
    if (cell->row_kind != ROW_NONE)
        snprintf(row, sizeof row, "[%s%u]", cell->row_kind == ROW_ID ? "id " : "", cell->row);
    snprintf(name, CELL_NAME_BYTES, "%s%s%s%s", state_index_string(index, cell->section), row,
             whole ? "." : "", whole ? state_index_string(index, cell->name) : "");
}

// ---- Planting a fault ----

// The rules may refuse the change, or take it as a change to other fields too.
static bool try_fault(struct state_index *index, const struct cell *cell, unsigned bit,
                      struct timeline *holder) {
    struct buffer *state = &index->state;
    struct snapshot after = {0};
    bit %= 8 * (unsigned)cell_width(cell);
    state->bytes[cell->offset + bit / 8] ^= 1U << bit % 8;
    bool taken = holder->rules->restore(holder->game, state->bytes, state->size, NULL);
    bool alone = taken && timeline_save(holder, &after, NULL) &&
                 after.hash == state_hash(holder->rules, state);
    state->bytes[cell->offset + bit / 8] ^= 1U << bit % 8;
    if (taken && !alone) holder->rules->restore(holder->game, state->bytes, state->size, NULL);
    buffer_free(&after.state);
    return alone;
}

bool state_index_plant_fault(const volley_rules *rules, void *game, const char *section,
                             uint64_t choice, unsigned bit, char name[CELL_NAME_BYTES]) {
    struct state_index index = {0};
    struct timeline holder = {.rules = rules, .game = game};
    bool planted = false;
    state_index_take(&index, rules, game, NULL);
    size_t first = 0, count = 0;
    for (size_t i = 0; section && i < index.count; i++) {
        if (strcmp(state_index_string(&index, state_index_cell(&index, i)->section), section) != 0)
            continue;
        if (count++ == 0) first = i;
    }
    for (int tries = 0; !planted && index.count > 0 && tries < PLANT_TRIES; tries++) {
        choice = hash_chain_extend(choice, 0);
        bool anywhere = count == 0 || tries >= PLANT_TRIES / 8;
        const struct cell *cell =
            state_index_cell(&index, anywhere ? choice % index.count : first + choice % count);
        planted = try_fault(&index, cell, bit, &holder);
        if (planted) cell_name(&index, cell, NAME_OF_VALUE, name);
    }
    state_index_free(&index);
    return planted;
}

// ---- Sections ----

// Fields that follow each other in one section are hashed as one run of bytes.
struct hasher {
    struct section_hashes *sections;
    const struct buffer *state;
    uint32_t section;
    size_t start, end;
};

static void close_run(struct hasher *hasher) {
    if (hasher->end == hasher->start) return;
    assert(hasher->section < hasher->sections->count && hasher->end <= hasher->state->size);
    uint64_t run = hash_bytes(hasher->state->bytes + hasher->start, hasher->end - hasher->start);
    uint64_t *hash = &hasher->sections->hashes[hasher->section];
    *hash = hash_chain_extend(*hash, run);
}

// A name that is too long ends in dots, and stands for each section that starts as it does.
static const char *shorten_section(const char *name, char shortened[SECTION_NAME_BYTES]) {
    if (strlen(name) < SECTION_NAME_BYTES) return name;
    const size_t kept = utf8_valid_length(name, SECTION_NAME_BYTES - sizeof "...");
    snprintf(shortened, SECTION_NAME_BYTES, "%.*s...", (int)kept, name);
    return shortened;
}

static bool is_section(const struct section_hashes *sections, uint32_t section, const char *name) {
    return section < sections->count && strcmp(sections->names[section], name) == 0;
}

// Sections past the limit share the last hash, whose name then says so.
static uint32_t find_or_add_section(struct section_hashes *sections, const char *name) {
    for (uint32_t section = 0; section < sections->count; section++)
        if (is_section(sections, section, name)) return section;
    if (sections->count == SECTIONS_MAX) {
        strcpy(sections->names[SECTIONS_MAX - 1], "(the remaining sections)");
        return SECTIONS_MAX - 1;
    }
    snprintf(sections->names[sections->count], SECTION_NAME_BYTES, "%s", name);
    sections->hashes[sections->count] = 0;
    return sections->count++;
}

static void hash_field(void *context, const volley_field *field) {
    struct hasher *hasher = context;
    if (!lies_within(field, hasher->state->size)) return;
    char shortened[SECTION_NAME_BYTES];
    const char *section = shorten_section(field->section, shortened);
    if (field->offset != hasher->end || !is_section(hasher->sections, hasher->section, section)) {
        close_run(hasher);
        hasher->start = field->offset;
        hasher->section = find_or_add_section(hasher->sections, section);
    }
    hasher->end = field->offset + field->count * type_width(field->type);
}

void sections_hash(struct section_hashes *sections, const volley_rules *rules, void *game,
                   const struct buffer *state) {
    struct buffer saved = {0};
    if (rules->sandbox && buffer_reserve(&saved, rules->save(game, NULL, 0)))
        saved.size = rules->save(game, saved.bytes, saved.capacity);
    struct hasher hasher = {sections, rules->sandbox ? &saved : state};
    sections->count = 0;
    (rules->sandbox ? rules->sandbox->describe_sections : rules->describe)(game, hash_field,
                                                                           &hasher);
    close_run(&hasher);
    buffer_free(&saved);
}
