// Explains a desync: which fields differ, where they came from, and who is right.
#include "proto/desync/finding.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TRACE_TICKS = 3600 }; // How far back the origin of a bullet is looked for.

static const char *const VERDICT_WORDS[][2] = {
#define X(name, label, text) {label, text},
    VERDICTS(X)
#undef X
};

const char *verdict_label(enum verdict verdict) {
    return VERDICT_WORDS[verdict][0];
}

const char *verdict_text(enum verdict verdict) {
    return VERDICT_WORDS[verdict][1];
}

// ---- One difference ----

struct specimen {
    const struct state_index *state_index;
    const struct cell *cell; // NULL if this side lacks the value.
    const uint8_t *state;
};

// Orders the bits of floats as their values are ordered.
static uint64_t float_rank(const struct specimen *s) {
    uint64_t bits = cell_bits(s->cell, s->state),
             sign = (uint64_t)1 << (8 * cell_width(s->cell) - 1);
    return bits & sign ? sign - (bits ^ sign) : sign + bits;
}

static void add_difference(struct finding *finding, const struct specimen sides[2], bool whole) {
    if (finding->total++ >= DIFFERENCES_MAX) return;
    const struct specimen *named = &sides[!sides[0].cell];
    const struct cell *cell = named->cell;
    const char *section = state_index_string(named->state_index, cell->section);
    struct difference *d = &finding->differences[finding->count++];
    *d = (struct difference){.row = cell->row, .row_kind = cell->row_kind};
    cell_name(named->state_index, cell, whole, d->name);
    snprintf(d->section, sizeof d->section, "%s", section);
    snprintf(d->field, sizeof d->field, "%s%s%s", section, whole ? "." : "",
             whole ? state_index_string(named->state_index, cell->name) : "");

    for (const struct specimen *s = sides; s < sides + 2; s++) {
        char *text = d->values[s - sides];
        if (!s->cell || !whole) {
            snprintf(text, CELL_TEXT_BYTES, "%s", s->cell ? "present" : "absent");
        } else if (s->cell->text && s->state == s->state_index->state.bytes) {
            snprintf(text, CELL_TEXT_BYTES, "%s",
                     state_index_string(s->state_index, s->cell->text));
        } else {
            cell_print(s->cell, s->state, text);
        }
    }
    bool floats = cell->type == VOLLEY_F32 || cell->type == VOLLEY_F64;
    if (!floats || !sides[0].cell || !sides[1].cell || sides[1].cell->type != cell->type) return;
    uint64_t a = float_rank(&sides[0]), b = float_rank(&sides[1]);
    d->last_places = a > b ? a - b : b - a;
}

// ---- By position: for states of one layout ----

static size_t compare_by_position(struct finding *finding, const uint8_t *other, bool record) {
    const struct state_index *a = &finding->sides[0];
    size_t count = 0;
    for (size_t i = 0; i < a->count; i++) {
        const struct cell *cell = state_index_cell(a, i);
        if (cell_bits(cell, a->state.bytes) == cell_bits(cell, other)) continue;
        struct specimen sides[2] = {{a, cell, a->state.bytes}, {a, cell, other}};
        if (finding->sides[1].count == a->count)
            sides[1] =
                (struct specimen){&finding->sides[1], state_index_cell(&finding->sides[1], i),
                                  finding->sides[1].state.bytes};
        if (record) add_difference(finding, sides, true);
        count++;
    }
    return count;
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
    int order = compare_rows(left, right);
    return order ? order
                 : strcmp(((const struct key *)left)->name, ((const struct key *)right)->name);
}

static struct key key_at(const struct state_index *state_index, size_t index) {
    const struct cell *cell = state_index_cell(state_index, index);
    return (struct key){state_index_string(state_index, cell->section),
                        state_index_string(state_index, cell->name), cell};
}

static struct key *sorted_keys(const struct state_index *state_index) {
    struct key *keys = malloc((state_index->count + 1) * sizeof *keys);
    for (size_t i = 0; keys && i < state_index->count; i++) keys[i] = key_at(state_index, i);
    if (keys) qsort(keys, state_index->count, sizeof *keys, compare_keys);
    return keys;
}

// A row that one side lacks is told once, at the first of its names in order.
static void compare_side(struct finding *finding, int side, struct key *const keys[2]) {
    const struct state_index *own = &finding->sides[side], *other = &finding->sides[!side];
    for (size_t i = 0; i < own->count; i++) {
        struct key key = key_at(own, i);
        const struct key *twin = bsearch(&key, keys[!side], other->count, sizeof key, compare_keys);
        struct specimen sides[2];
        sides[side] = (struct specimen){own, key.cell, own->state.bytes};
        sides[!side] = (struct specimen){other, twin ? twin->cell : NULL, other->state.bytes};
        if (twin) {
            if (side == 0 &&
                cell_bits(key.cell, own->state.bytes) != cell_bits(twin->cell, other->state.bytes))
                add_difference(finding, sides, true);
        } else if (bsearch(&key, keys[!side], other->count, sizeof key, compare_rows)) {
            add_difference(finding, sides, true);
        } else {
            const struct key *self =
                bsearch(&key, keys[side], own->count, sizeof key, compare_keys);
            if (self == keys[side] || compare_rows(self - 1, self) != 0)
                add_difference(finding, sides, false);
        }
    }
}

static bool compare_by_name(struct finding *finding, volley_error *error) {
    struct key *keys[2] = {sorted_keys(&finding->sides[0]), sorted_keys(&finding->sides[1])};
    bool good = keys[0] && keys[1];
    for (int side = 0; good && side < 2; side++) compare_side(finding, side, keys);
    free(keys[0]);
    free(keys[1]);
    return good || volley_fail(error, "out of memory");
}

// ---- The whole ----

static bool dissect(struct state_index *state_index, const struct timeline *timeline,
                    const struct buffer *state, volley_error *error) {
    return timeline->rules->restore(timeline->game, state->bytes, state->size, error) &&
           state_index_take(state_index, timeline->rules, timeline->game, error);
}

bool finding_compare(struct finding *finding, struct timeline *timeline,
                     const struct buffer states[2], volley_error *error) {
    volley_error refusal = {"the client sent none"};
    bool whole = states[1].size > 0 && dissect(&finding->sides[1], timeline, &states[1], &refusal);
    if (!dissect(&finding->sides[0], timeline, &states[0], error)) return false;

    // A single changed value is named as such, even if it is the id by which its row is named.
    bool same_size = states[1].size == finding->sides[0].state.size;
    if (same_size && (!whole || compare_by_position(finding, states[1].bytes, false) == 1)) {
        compare_by_position(finding, states[1].bytes, true);
    } else if (!whole) {
        snprintf(finding->note, sizeof finding->note, "the second state cannot be read: %s",
                 refusal.message);
    } else if (!compare_by_name(finding, error)) {
        return false;
    }
    for (struct difference *d = finding->differences; d < finding->differences + finding->count;
         d++)
        if (d->row_kind == ROW_ID && timeline->rules->explain)
            timeline->rules->explain(timeline->game, d->section, d->row, d->origin,
                                     sizeof d->origin);
    return true;
}

static enum verdict judge(const struct evidence *evidence, uint64_t server, uint64_t here) {
    uint32_t at = evidence->first_tick - evidence->trace_tick;
    if (here == server)
        return evidence->has_rerun && evidence->rerun_hash == server ? VERDICT_OUTSIDE
                                                                     : VERDICT_SERVER;
    return at < evidence->trace_count && here == evidence->hashes[at] ? VERDICT_CLIENT
                                                                      : VERDICT_NEITHER;
}

static bool run_to(const struct replay *replay, struct timeline *timeline, uint32_t tick,
                   struct snapshot *reached, volley_error *error) {
    while (timeline->tick < tick)
        if (!replay_step(replay, timeline, NULL, error)) return false;
    return timeline_save(timeline, reached, error);
}

bool finding_investigate(struct finding *finding, const volley_rules *rules,
                         const struct replay *replay, const struct evidence *evidence,
                         const struct buffer *server_state, volley_error *error) {
    uint32_t tick = finding->tick = evidence->first_tick;
    finding->state_tick = evidence->state_tick;
    if (tick == 0 || tick > evidence->state_tick || evidence->state_tick > replay->tick_count)
        return volley_fail(error, "the replay does not hold tick %u", evidence->state_tick);

    struct timeline timeline;
    struct snapshot here = {0};
    bool good = replay_start(replay, rules, &timeline, error) &&
                replay_seek(replay, &timeline, tick > TRACE_TICKS ? tick - TRACE_TICKS : 0, error);
    if (good && rules->trace) rules->trace(timeline.game);
    good = good && run_to(replay, &timeline, tick, &here, error);
    finding->verdict = judge(evidence, replay_tick(replay, tick)->hash, here.hash);
    good = good && run_to(replay, &timeline, evidence->state_tick, &here, error);

    const struct buffer states[2] = {server_state->size > 0 ? *server_state : here.state,
                                     {(uint8_t *)evidence->state, evidence->state_size}};
    good = good && finding_compare(finding, &timeline, states, error);
    buffer_free(&here.state);
    timeline_close(&timeline);
    return good;
}

void finding_free(struct finding *finding) {
    if (!finding) return;
    state_index_free(&finding->sides[0]);
    state_index_free(&finding->sides[1]);
    free(finding);
}
