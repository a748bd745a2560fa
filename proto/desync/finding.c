// Where a desync shows: which fields of two states differ, and where their rows came from.
#include "proto/desync/finding.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- One difference ----

// One side's value.
struct value {
    const struct state_index *index;
    const struct cell *cell; // NULL if this side lacks the value.
    const uint8_t *state;
};

static struct value value_in(const struct state_index *index, const struct cell *cell) {
    return (struct value){index, cell, index->state.bytes};
}

static bool are_equal(const struct value values[2]) {
    return cell_bits(values[0].cell, values[0].state) == cell_bits(values[1].cell, values[1].state);
}

// Orders the bits of floats as their values are ordered.
static uint64_t float_rank(const struct value *value) {
    uint64_t bits = cell_bits(value->cell, value->state);
    uint64_t sign = (uint64_t)1 << (8 * cell_width(value->cell) - 1);
    return bits & sign ? sign - (bits ^ sign) : sign + bits;
}

static uint64_t count_last_places(const struct value values[2]) {
    if (!values[0].cell || !values[1].cell) return 0;
    uint8_t type = values[0].cell->type;
    if (values[1].cell->type != type || (type != VOLLEY_F32 && type != VOLLEY_F64)) return 0;
    uint64_t first = float_rank(&values[0]), second = float_rank(&values[1]);
    return first > second ? first - second : second - first;
}

static void print_value(const struct value *value, enum name_scope scope, char *text) {
    const struct cell *cell = value->cell;
    if (!cell || scope == NAME_OF_ROW) {
        snprintf(text, CELL_TEXT_BYTES, "%s", cell ? "present" : "absent");
    } else if (cell->text && value->state == value->index->state.bytes) {
        snprintf(text, CELL_TEXT_BYTES, "%s", state_index_string(value->index, cell->text));
    } else {
        cell_print(cell, value->state, text);
    }
}

// Counts one more difference. Returns its place, or NULL if it is not kept.
static struct difference *next_difference(struct finding *finding) {
    if (finding->total++ >= DIFFERENCES_MAX) return NULL;
    struct difference *difference = &finding->differences[finding->count++];
    *difference = (struct difference){0};
    return difference;
}

static void add_difference(struct finding *finding, const struct value values[2],
                           enum name_scope scope) {
    struct difference *difference = next_difference(finding);
    if (!difference) return;
    const struct value *named = &values[!values[0].cell];
    const struct cell *cell = named->cell;
    assert(cell);
    difference->row = cell->row;
    difference->row_kind = cell->row_kind;
    cell_name(named->index, cell, scope, difference->name);
    struct cell any_row = *cell;
    any_row.row_kind = ROW_NONE;
    cell_name(named->index, &any_row, scope, difference->field);
    snprintf(difference->section, sizeof difference->section, "%s",
             state_index_string(named->index, cell->section));
    for (int side = 0; side < 2; side++)
        print_value(&values[side], scope, difference->values[side]);
    difference->last_places = count_last_places(values);
}

// ---- By position: for states of one size ----

static size_t count_by_position(const struct state_index *index, const uint8_t *other) {
    size_t count = 0;
    for (size_t i = 0; i < index->count; i++) {
        const struct cell *cell = state_index_cell(index, i);
        count += cell_bits(cell, index->state.bytes) != cell_bits(cell, other);
    }
    return count;
}

// `other` is the second state, which side 1 need not hold.
static void compare_by_position(struct finding *finding, const uint8_t *other) {
    const struct state_index *first = &finding->sides[0], *second = &finding->sides[1];
    for (size_t i = 0; i < first->count; i++) {
        const struct cell *cell = state_index_cell(first, i);
        struct value values[2] = {value_in(first, cell), {first, cell, other}};
        if (are_equal(values)) continue;
        if (second->count == first->count)
            values[1] = value_in(second, state_index_cell(second, i));
        add_difference(finding, values, NAME_OF_VALUE);
    }
}

// For when no named value differs: what does is padding, or was left out of `describe`.
static void compare_unnamed_bytes(struct finding *finding, const uint8_t *other) {
    const struct buffer *state = &finding->sides[0].state;
    for (size_t offset = 0; offset < state->size; offset++) {
        if (state->bytes[offset] == other[offset]) continue;
        struct difference *difference = next_difference(finding);
        if (!difference) continue;
        snprintf(difference->name, sizeof difference->name, "(unnamed byte %zu)", offset);
        snprintf(difference->field, sizeof difference->field, "(unnamed bytes)");
        snprintf(difference->values[0], CELL_TEXT_BYTES, "0x%02x", state->bytes[offset]);
        snprintf(difference->values[1], CELL_TEXT_BYTES, "0x%02x", other[offset]);
        snprintf(difference->origin, sizeof difference->origin,
                 "`save` writes this byte, and `describe` does not name it");
    }
}

// ---- By name: for states whose rows may have moved ----

struct key {
    const char *section, *name;
    const struct cell *cell;
};

static int compare_rows(const void *left, const void *right) {
    const struct key *a = left, *b = right;
    if (a->cell->row != b->cell->row) return a->cell->row < b->cell->row ? -1 : 1;
    if (a->cell->row_kind != b->cell->row_kind) return a->cell->row_kind - b->cell->row_kind;
    return strcmp(a->section, b->section);
}

static int compare_keys(const void *left, const void *right) {
    const struct key *a = left, *b = right;
    int order = compare_rows(a, b);
    return order ? order : strcmp(a->name, b->name);
}

static struct key key_at(const struct state_index *index, size_t position) {
    const struct cell *cell = state_index_cell(index, position);
    return (struct key){state_index_string(index, cell->section),
                        state_index_string(index, cell->name), cell};
}

static struct key *sorted_keys(const struct state_index *index) {
    struct key *keys = malloc((index->count + 1) * sizeof *keys);
    if (!keys) return NULL;
    for (size_t i = 0; i < index->count; i++) keys[i] = key_at(index, i);
    qsort(keys, index->count, sizeof *keys, compare_keys);
    return keys;
}

static bool is_first_of_its_row(const struct key *key, const struct key *keys, size_t count) {
    const struct key *found = bsearch(key, keys, count, sizeof *key, compare_keys);
    assert(found);
    return found == keys || compare_rows(found - 1, found) != 0;
}

// Values that both sides have are compared from side 0. A row that the other lacks is told once.
static void compare_side(struct finding *finding, int side, struct key *const keys[2]) {
    const struct state_index *own = &finding->sides[side], *other = &finding->sides[!side];
    for (size_t i = 0; i < own->count; i++) {
        struct key key = key_at(own, i);
        const struct key *twin = bsearch(&key, keys[!side], other->count, sizeof key, compare_keys);
        struct value values[2];
        values[side] = value_in(own, key.cell);
        values[!side] = value_in(other, twin ? twin->cell : NULL);
        if (twin) {
            if (side == 0 && !are_equal(values)) add_difference(finding, values, NAME_OF_VALUE);
        } else if (bsearch(&key, keys[!side], other->count, sizeof key, compare_rows)) {
            add_difference(finding, values, NAME_OF_VALUE);
        } else if (is_first_of_its_row(&key, keys[side], own->count)) {
            add_difference(finding, values, NAME_OF_ROW);
        }
    }
}

static bool compare_by_name(struct finding *finding, volley_error *error) {
    struct key *keys[2] = {sorted_keys(&finding->sides[0]), sorted_keys(&finding->sides[1])};
    bool sorted = keys[0] && keys[1];
    for (int side = 0; sorted && side < 2; side++) compare_side(finding, side, keys);
    free(keys[0]);
    free(keys[1]);
    return sorted || volley_fail(error, "out of memory");
}

// ---- Two states ----

static bool have_one_layout(const struct state_index sides[2]) {
    if (sides[0].count != sides[1].count) return false;
    for (size_t i = 0; i < sides[0].count; i++) {
        struct key first = key_at(&sides[0], i), second = key_at(&sides[1], i);
        if (first.cell->offset != second.cell->offset || compare_keys(&first, &second) != 0)
            return false;
    }
    return true;
}

static void add_origins(struct finding *finding, const struct timeline *timeline) {
    for (size_t i = 0; timeline->rules->explain && i < finding->count; i++) {
        struct difference *difference = &finding->differences[i];
        if (difference->row_kind != ROW_ID) continue;
        char *origin = difference->origin;
        if (!timeline->rules->explain(timeline->game, difference->section, difference->row, origin,
                                      CELL_NAME_BYTES))
            origin[0] = '\0';
        origin[CELL_NAME_BYTES - 1] = '\0';
    }
}

bool finding_compare_sides(struct finding *finding, const struct timeline *timeline,
                           volley_error *error) {
    const struct state_index *sides = finding->sides;
    const uint8_t *other = sides[1].state.bytes;
    bool same_size = sides[0].state.size == sides[1].state.size;

    // A single changed value is named as such, even if it is the id by which its row is named.
    if (same_size && (have_one_layout(sides) || count_by_position(&sides[0], other) == 1))
        compare_by_position(finding, other);
    else if (!compare_by_name(finding, error))
        return false;

    // The same rows in another order are equal by name.
    if (same_size && finding->total == 0) compare_by_position(finding, other);
    if (same_size && finding->total == 0) compare_unnamed_bytes(finding, other);
    add_origins(finding, timeline);
    return true;
}

static bool holds_state(const struct state_index *index, const struct buffer *state) {
    if (index->state.size != state->size) return false;
    return state->size == 0 || memcmp(index->state.bytes, state->bytes, state->size) == 0;
}

static bool index_saved_state(struct state_index *index, const struct timeline *timeline,
                              const struct buffer *state, volley_error *error) {
    if (!timeline->rules->restore(timeline->game, state->bytes, state->size, error)) return false;
    if (!state_index_take(index, timeline->rules, timeline->game, error)) return false;

    // A faulty `restore` may drop the very value that differs, so the bytes as given are kept.
    if (index->state.size == state->size && !holds_state(index, state))
        state_index_replace_bytes(index, state->bytes);
    return true;
}

bool finding_compare(struct finding *finding, struct timeline *timeline,
                     const struct buffer states[2], volley_error *error) {
    struct state_index *sides = finding->sides;
    if (!state_index_take(&sides[0], timeline->rules, timeline->game, error)) return false;
    bool first_was_live = holds_state(&sides[0], &states[0]);

    volley_error refusal = {"the client sent none"};
    bool has_second =
        states[1].size > 0 && index_saved_state(&sides[1], timeline, &states[1], &refusal);
    if (first_was_live)
        timeline->rules->restore(timeline->game, states[0].bytes, states[0].size, NULL);
    else if (!index_saved_state(&sides[0], timeline, &states[0], error))
        return false;
    if (has_second) return finding_compare_sides(finding, timeline, error);

    if (states[1].size != sides[0].state.size) {
        snprintf(finding->note, sizeof finding->note, "the second state cannot be read: %s",
                 refusal.message);
        return true;
    }
    compare_by_position(finding, states[1].bytes);
    if (finding->total == 0) compare_unnamed_bytes(finding, states[1].bytes);
    add_origins(finding, timeline);
    return true;
}

// ---- A client's evidence ----

uint32_t finding_revision_at(const struct replay *replay, uint32_t tick) {
    uint32_t revision = 0;
    for (uint32_t each = 1; each <= tick && each <= replay->tick_count; each++)
        revision += (replay_inputs(replay, each).flags & TICK_RELOAD) != 0;
    return revision;
}

// A keyframe is a short cut only for a game that saves all of its state.
static bool run_traced(const struct replay *replay, struct timeline *timeline, uint32_t tick,
                       bool use_keyframes, volley_error *error) {
    uint32_t trace_from = tick > TRACE_TICKS ? tick - TRACE_TICKS : 0;
    if (use_keyframes && !replay_seek(replay, timeline, trace_from, error)) return false;
    while (timeline->tick < tick) {
        if (timeline->tick == trace_from && timeline->rules->trace)
            timeline->rules->trace(timeline->game);
        if (!replay_step(replay, timeline, NULL, error)) return false;
    }
    return true;
}

bool finding_investigate(struct finding *finding, const volley_rules *rules,
                         const struct replay *replay, const struct evidence *evidence,
                         const struct buffer *server_state, volley_error *error) {
    finding->tick = evidence->first_tick;
    uint32_t tick = finding->state_tick = evidence->state_tick;
    if (finding->tick == 0 || finding->tick > tick || tick > replay->tick_count)
        return volley_fail(error, "the replay does not hold tick %u", tick);

    struct timeline timeline;
    struct snapshot local = {0};
    bool has_server_state = server_state->size > 0;
    bool good = replay_start(replay, rules, &timeline, error);
    if (good) good = run_traced(replay, &timeline, tick, has_server_state, error);
    if (good) good = timeline_save(&timeline, &local, error);
    if (good) {
        finding->reference_is_local = !has_server_state && local.hash != replay_hash(replay, tick);
        const struct buffer states[2] = {has_server_state ? *server_state : local.state,
                                         {(uint8_t *)evidence->state, evidence->state_size}};
        good = finding_compare(finding, &timeline, states, error);
    }
    buffer_free(&local.state);
    timeline_close(&timeline);
    return good;
}

// ---- A whole finding ----

bool findings_share_a_field(const struct finding *first, const struct finding *second) {
    for (size_t i = 0; i < first->count; i++)
        for (size_t k = 0; k < second->count; k++)
            if (strcmp(first->differences[i].field, second->differences[k].field) == 0) return true;
    return false;
}

void wire_finding(struct wire *wire, struct finding *finding) {
    wire_bytes(wire, finding, offsetof(struct finding, sides));
    for (int side = 0; side < 2; side++) wire_state_index(wire, &finding->sides[side]);
}

void finding_free(struct finding *finding) {
    if (!finding) return;
    state_index_free(&finding->sides[0]);
    state_index_free(&finding->sides[1]);
    free(finding);
}
