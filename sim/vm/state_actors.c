// The fields of actors and of their tasks. The file is compiled once for each WALK_MODE, and its
// one function is then called WALK_ACTORS.
#include "sim/rules/flag_search.h"
#include "sim/vm/walker.h"

#include <stdio.h>

enum { ROW_BYTES = 45, ALL_FLAGS = 15, SKIP_ROWS = 64, PREFETCH_ROWS = 8 };

// What a row has besides its columns. Only such rows are listed.
enum { HAS_MOTION = 1, HAS_HANDLER = 2, HAS_TASKS = 4, HAS_BEAM = 8 };

// Returns what a reader has just allocated, and refuses the state if that is NULL.
static void *require_memory(walker *w, void *block) {
    if (!block) walk_refuse(w, "count", "needs more memory than there is");
    return block;
}

static void *take(walker *w, size_t size) {
    void *block = require_memory(w, slab_take(&w->world->slab, &w->vm->memory, size));
    return block ? memset(block, 0, size) : NULL;
}

// ---- Actors ----

static record *record_of(walker *w, actor a) {
    if (!walk_is(w, WALK_READ)) return record_at(w->world, a.table->record[a.row]);
    return require_memory(w, actor_need_record(w->vm, w->world, a));
}

static void walk_tweens(walker *w, actor a, uint16_t parts) {
    static const char *const TWEENS[] = {"set-dir",   "set-speed", "move-to-x",
                                         "move-to-y", "drift-x",   "drift-y"};
    record *r = record_of(w, a);
    if (!r) return;
    if (!r->tweens) r->tweens = take(w, TWEENS_BYTES);
    for (int part = 0; r->tweens && part < TWEEN_COUNT; part++) {
        if (!(parts & PART(part))) continue;
        tween *t = &r->tweens[part];
        WALK_PREFIX(w, "%s.", TWEENS[part]);
        walk_f32(w, "from", &t->from);
        walk_f32(w, "to", &t->to);
        walk_f32(w, "ticks", &t->ticks);
        walk_u32(w, "elapsed", &t->elapsed, DURATION_MAX);
        walk_u8(w, "ease", &t->ease, EASE_COUNT - 1);
        walk_require(w, t->ticks <= DURATION_MAX, "ticks");
    }
    walk_clear_prefix(w);
}

static void walk_motion(walker *w, actor a) {
    motion *m = walk_is(w, WALK_READ) ? &(motion){0} : actor_motion(w->world, a);
    walk_u16(w, "motion", &m->parts, PART(PART_COUNT) - 1);
    if (!walk_require(w, m->parts != 0, "motion")) return;
    if (m->parts & PART(PART_ACCEL)) {
        walk_f32(w, "accel", &m->accel);
        walk_f32(w, "min-speed", &m->min_speed);
        walk_f32(w, "max-speed", &m->max_speed);
    }
    if (m->parts & PART(PART_TURN)) walk_f32(w, "turn", &m->turn);
    if (m->parts & PART(PART_DRIFT)) {
        walk_f32(w, "drift-x", &m->drift[0]);
        walk_f32(w, "drift-y", &m->drift[1]);
    }
    if (m->parts & PART(PART_LIFE)) walk_u32(w, "life", &m->life, DURATION_MAX);
    if (walk_is(w, WALK_READ) && !motion_start(w->vm, w->world, a, m)) require_memory(w, NULL);
    if (m->parts & TWEEN_PARTS) walk_tweens(w, a, m->parts);
}

static void walk_beam(walker *w, record *r) {
    uint32_t limit = r->beam ? r->beam->point_limit : 0;
    walk_u32(w, "trail", &limit, TRAIL_POINTS_MAX);
    if (!r->beam) {
        r->beam = take(w, beam_size(limit));
        if (!r->beam) return;
        r->beam->point_limit = limit;
    }
    beam *b = r->beam;
    walk_f32(w, "width", &b->width);
    if (limit == 0) {
        walk_f32(w, "length", &b->length);
        walk_u32(w, "warn", &b->warn, DURATION_MAX);
        walk_u32(w, "active", &b->active, DURATION_MAX);
        walk_u32(w, "fade", &b->fade, DURATION_MAX);
        return;
    }
    walk_u32(w, "points", &b->point_count, limit);
    if (!walk_is(w, WALK_DESCRIBE)) {
        walk_finite_floats(w, "point", b->points, 2 * b->point_count);
        return;
    }
    for (uint32_t i = 0; i < 2 * b->point_count; i++) {
        WALK_PREFIX(w, "point-%u.", i / 2);
        walk_f32(w, i % 2 ? "y" : "x", &b->points[i]);
    }
    walk_clear_prefix(w);
}

static uint8_t contents(const world *s, const table *t, uint32_t row) {
    uint8_t has = t->motion[row] ? HAS_MOTION : 0;
    if (!t->record[row]) return has;
    const record *r = record_at(s, t->record[row]);
    return has | (r->on_death != VALUE_NIL ? HAS_HANDLER : 0) | (r->first ? HAS_TASKS : 0) |
           (r->beam ? HAS_BEAM : 0);
}

static void walk_parts(walker *w, actor a, uint8_t has) {
    if (has & HAS_MOTION) walk_motion(w, a);
    record *r = has != HAS_MOTION ? record_of(w, a) : NULL;
    if (!r) return;
    if (has & HAS_HANDLER) {
        walk_value(w, "on-death", &r->on_death);
        walk_u64(w, "on-death-random", &r->death_random, UINT64_MAX);
        walk_require(w, r->on_death != VALUE_NIL, "on-death");
        if (walk_is(w, WALK_READ)) w->world->task_count++;
    }
    if (has & HAS_BEAM) walk_beam(w, r);
}

// Whether any of a block of rows has a motion or a record.
static bool block_has_parts(const table *t, uint32_t start) {
    uint32_t any = 0;
    for (size_t i = 0; i < SKIP_ROWS; i++) any |= t->motion[start + i] | t->record[start + i];
    return any != 0;
}

// The next row from `row` that has anything worth listing, and the `contents` of that.
static uint32_t next_listed(const world *s, const table *t, uint32_t row, uint8_t *has) {
    for (; row < t->count; row++) {
        *has = contents(s, t, row);
        if (*has) break;
        if (row % SKIP_ROWS == 0 && row + SKIP_ROWS <= t->count && !block_has_parts(t, row))
            row += SKIP_ROWS - 1;
    }
    return row;
}

static bool has_only_motion(const table *t, uint32_t row, uint32_t index) {
    return row < t->count && t->motion[row] == index && !t->record[row];
}

// The shots of a volley share a motion, so each has the same bytes as the one before it, which
// begin at `offset`. Returns the last row that has been written.
static uint32_t repeat_shared_motion(walker *w, const table *t, uint32_t row, size_t offset) {
    enum { LINK_BYTES = sizeof(uint32_t), COPY_BYTES = 24 };
    const uint32_t shared = t->motion[row];
    const size_t size = LINK_BYTES + w->offset - offset;
    if (t->record[row] || !has_only_motion(t, row + 1, shared)) return row;
    if (w->offset + COPY_BYTES > w->size) return row;
    assert(size <= COPY_BYTES && "only a constant motion is shared");

    // One size for every copy is faster. What comes next writes over the excess.
    uint8_t bytes[COPY_BYTES] = {0};
    memcpy(bytes + LINK_BYTES, w->bytes + offset, COPY_BYTES - LINK_BYTES);
    for (; has_only_motion(t, row + 1, shared) && w->offset + COPY_BYTES <= w->size; row++) {
        memcpy(w->bytes + w->offset, bytes, COPY_BYTES);
        w->offset += size;
    }
    return row;
}

// Each listed row gives the distance to the next one; the last gives the distance to the end.
WALK_LOOP void walk_records(walker *original, const table *walked) {
    walker copy = *original, *w = &copy;
    table columns = *walked, *t = &columns; // For the same reason as the walker.
    bool reading = walk_is(w, WALK_READ);
    bool lasers = walked == &w->world->lasers, ghosts = walked == &w->world->ghosts;
    const char *link = "first-with-parts";
    for (uint32_t row = 0; !w->failed; row++, link = "next-with-parts") {
        uint8_t has = 0;
        uint32_t skipped = reading ? 0 : next_listed(w->world, t, row, &has) - row;
        walk_u32(w, link, &skipped, lasers ? 0 : t->count - row);
        row += skipped;
        if (row == t->count || w->failed) break;

        actor a = {t, row};
        walk_row(w, &t->id[row], 0);
        const size_t offset = w->offset;
        walk_u8(w, "parts", &has, HAS_BEAM * 2 - 1);
        bool scripted = t->flags[row] & BS_FLAG_SCRIPTED;
        bool fits = has != 0 && lasers == ((has & HAS_BEAM) != 0) &&
                    scripted == ((has & HAS_TASKS) != 0) && (!ghosts || has == HAS_TASKS);
        if (walk_require(w, fits, "parts")) walk_parts(w, a, has);
        if (walk_is(w, WALK_WRITE)) row = repeat_shared_motion(w, t, row, offset);
    }
    *original = copy;
}

static bool has_possible_ids(const world *s, const table *t) {
    if (t == &s->ghosts) return true;
    uint32_t unordered = 0;
    for (size_t row = 1; row < t->count; row++) unordered |= -(t->id[row] <= t->id[row - 1]);
    return !unordered && t->id[0] > 0 && t->id[t->count - 1] < s->next_id;
}

static bool has_possible_tags(const world *s, const table *t) {
    uint64_t tags = 0;
    WALK_UNROLLED
    for (size_t row = 0; row < t->count; row++) tags |= t->tags[row];
    return s->tag_count == TAGS_MAX || tags >> s->tag_count == 0;
}

static uint32_t next_scripted(const table *t, uint32_t row) {
    return (uint32_t)flag_search_next(t->flags, row, t->count, BS_FLAG_SCRIPTED);
}

// Most tables have no delayed shot, which one column shows.
static bool has_possible_flags_and_delays(const table *t) {
    uint8_t flags = 0, stray = 0;
    uint16_t delays = 0;
    for (size_t row = 0; row < t->count; row++) flags |= t->flags[row];
    for (size_t row = 0; row < t->count; row++) delays |= t->delay[row];
    for (size_t row = 0; delays && row < t->count; row++)
        stray |= (t->delay[row] > 0) & (t->status[row] != ROW_STEERED);
    for (uint32_t row = 0; (row = next_scripted(t, row)) < t->count; row++)
        stray |= t->record[row] == 0;
    return flags <= ALL_FLAGS && !stray;
}

static void walk_headings(walker *w, table *t) {
    walk_values(w, "heading", BS_FIELD_F32, t->heading, t->count);
    if (!walk_is(w, WALK_READ)) return;
    int within = -1;
    WALK_UNROLLED
    for (size_t row = 0; row < t->count; row++)
        within &= -(t->heading[row] >= 0) & -(t->heading[row] < 360);
    walk_require(w, within, "heading");
}

// A column is looked at as soon as it has been read, while it is in the cache.
static void walk_table(walker *w, const char *section, table *t, uint32_t limit) {
    bool reading = walk_is(w, WALK_READ);
    uint32_t count = t->count;
    assert(t->dead == 0 && t->pending_age == 0 && "a table is compacted before it is walked");
    walk_section(w, section);
    walk_count(w, "count", &count, limit, ROW_BYTES);
    if (count == 0) return;
    if (reading) {
        if (!table_reserve(t, &w->vm->memory, count)) {
            walk_refuse(w, "count", "needs more memory than there is");
            return;
        }
        t->count = count;
#define X(type, name) memset(t->name, 0, count * sizeof(type));
        DERIVED_COLUMNS(X)
#undef X
    }
    walk_row(w, t->id, 0);
    walk_values(w, "id", BS_FIELD_U32, t->id, count);
    const bool ids_are_possible = !reading || has_possible_ids(w->world, t);
    walk_finite_floats(w, "x", t->x, count);
    walk_finite_floats(w, "y", t->y, count);
    walk_finite_floats(w, "vx", t->vx, count);
    walk_finite_floats(w, "vy", t->vy, count);
    walk_headings(w, t);
    walk_finite_floats(w, "speed", t->speed, count);
    walk_values(w, "age", BS_FIELD_U32, t->age, count);
    walk_values(w, "tags", BS_FIELD_U64, t->tags, count);
    const bool tags_are_possible = !reading || has_possible_tags(w->world, t);
    walk_names(w, "kind", t->kind, count);
    walk_values(w, "delay", BS_FIELD_U16, t->delay, count);
    walk_values(w, "flags", BS_FIELD_U8, t->flags, count);

    walk_section(w, section);
    walk_records(w, t);
    walk_require(w, ids_are_possible, "id");
    walk_require(w, !reading || has_possible_flags_and_delays(t), "flags");
    walk_require(w, tags_are_possible, "tags");
}

// ---- Tasks ----

// A frame rests only after a call, a wait or a join; or, if it is a task's only one, at its start.
static bool can_rest(const task *t, const frame *f, bool innermost) {
    if (f->pc == 0) return innermost && f == t->frames && t->join == JOIN_NONE;
    instruction last = f->routine->code[f->pc - 1];
    if (!innermost) return last.op == OP_CALL;
    if (last.op == OP_FORK) return last.c != JOIN_NONE && (!t->join || t->join == last.c);
    return last.op == OP_WAIT && t->join == JOIN_NONE;
}

static void walk_frame(walker *w, task *t, uint32_t level, uint32_t depth) {
    const program *p = &w->vm->program;
    bool reading = walk_is(w, WALK_READ);
    frame f = reading ? (frame){0} : t->frames[level];
    uint32_t number = reading ? 0 : f.routine->number;
    WALK_PREFIX(w, "frame-%u.", level);
    walk_u32(w, "function", &number, p->routine_count - 1);
    if (reading) f.routine = p->routines[number];
    walk_u32(w, "position", &f.pc, f.routine->code_size - 1);
    if (reading) {
        f.base = task_top(t);
        f.top = f.base + f.routine->registers;
        w->world->stack_cells += f.routine->registers;
        if (!walk_require(w, w->world->stack_cells <= w->vm->limits.max_stack_cells, "depth"))
            return;
        if (!task_reserve(w->vm, w->world, t, depth, f.top)) {
            walk_refuse(w, "depth", "needs more memory than there is");
            return;
        }
        t->frames[t->depth++] = f;
        if (!walk_require(w, can_rest(t, &t->frames[level], level + 1 == depth), "position"))
            return;
    }
    for (uint32_t slot = 0, live = frame_live(&f); slot < live; slot++) {
        char name[BS_MAX_NAME_BYTES + 16];
        if (walk_is(w, WALK_DESCRIBE)) {
            const char *known = frame_variable(&f, slot);
            snprintf(name, sizeof name, "slot-%u", slot);
            if (known) snprintf(name, sizeof name, "%s", known);
        }
        walk_value(w, walk_is(w, WALK_DESCRIBE) ? name : "local", &t->stack[f.base + slot]);
    }
}

static void walk_task(walker *w, task *t, uint32_t *parent) {
    const world *s = w->world;
    uint32_t wait = t->wake > s->tick ? (uint32_t)(t->wake - s->tick) : 0, depth = t->depth;
    walk_row(w, &t->id, 0);
    walk_u32(w, "id", &t->id, s->next_task - 1);
    walk_u32(w, "parent", parent, UINT32_MAX);
    if (*parent) {
        walk_u32(w, "origin", &t->origin, t->id);
        walk_bool(w, "awaited", &t->awaited);
    }
    walk_u32(w, "wait", &wait, INT32_MAX);
    walk_u64(w, "random", &t->random, UINT64_MAX);
    walk_u8(w, "join", &t->join, JOIN_FIRST);
    walk_bool(w, "forked", &t->forked);
    walk_count(w, "depth", &depth, w->vm->limits.max_call_depth, 8);
    walk_require(w, depth > 0, "depth");
    for (uint32_t level = 0; level < depth && !w->failed; level++) walk_frame(w, t, level, depth);
    walk_clear_prefix(w);
    if (!walk_is(w, WALK_READ) || w->failed) return;
    t->wake = s->tick + wait;
    t->guards = task_count_guards(t);
}

// `siblings` holds an actor's tasks so far, by ascending id.
static void link_parent(walker *w, task **siblings, uint32_t count, task *t, uint32_t parent) {
    uint32_t low = 0, high = count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (siblings[middle]->id < parent) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool found = low < count && siblings[low]->id == parent && siblings[low]->forked;
    if (!walk_require(w, found && (!t->awaited || siblings[low]->join), "parent")) return;
    t->parent = siblings[low];
    t->parent->pending += t->awaited;
}

static void read_tasks_of(walker *w, actor a, record *r) {
    bs_vm *vm = w->vm;
    bool more = true, has_script = r->script == 0;
    for (uint32_t count = 0; more && !w->failed; count++) {
        uint32_t parent = 0;
        task *t = require_memory(w, task_new(w->world, &vm->memory));
        if (!t) return;
        if (count == vm->sibling_capacity &&
            !bs_memory_reserve(&vm->memory, &vm->siblings, &vm->sibling_capacity, count + 1,
                               sizeof t))
            walk_refuse(w, "id", "needs more memory than there is");
        walk_task(w, t, &parent);
        walk_bool(w, "has-sibling", &more);
        if (!walk_require(w, t->id > (r->last ? r->last->id : 0), "id")) return;
        walk_require(w, ++w->world->task_count <= vm->limits.max_tasks, "id");
        if (parent) link_parent(w, vm->siblings, count, t, parent);
        has_script |= t->id == r->script && !parent;
        *(r->last ? &r->last->next : &r->first) = t;
        r->last = vm->siblings[count] = t;
    }
    for (const task *t = r->first; t; t = t->next) walk_require(w, !t->join || t->pending, "join");
    if (walk_require(w, has_script, "script")) tasks_mark_wake(w->world, a, w->world->tick);
}

static void walk_tasks_of(walker *w, actor a) {
    record *r = actor_record(w->world, a);
    walk_row(w, r->first ? &r->first->id : NULL, 0);
    if (a.table->flags[a.row] & BS_FLAG_HOST) walk_u32(w, "script", &r->script, UINT32_MAX);
    if (walk_is(w, WALK_READ)) {
        read_tasks_of(w, a, r);
        return;
    }
    for (task *t = r->first; t; t = t->next) {
        uint32_t parent = t->parent ? t->parent->id : 0;
        bool more = t->next != NULL;
        walk_task(w, t, &parent);
        walk_bool(w, "has-sibling", &more);
    }
}

// Tasks are scattered, so a writer asks for each some scripted rows ahead. Returns the row after
// the one that it has asked for.
static uint32_t prefetch_task(const world *s, const table *t, uint32_t row) {
    row = next_scripted(t, row);
    if (row == t->count) return row;
    task_prefetch(record_at(s, t->record[row])->first);
    return row + 1;
}

// A reader asks for the memory that a task some rows ahead will take.
static void prefetch_unused(const slab *from) {
    if (from->unused_size >= (PREFETCH_ROWS + 1) * sizeof(task))
        task_prefetch((const task *)(const void *)from->unused + PREFETCH_ROWS);
}

WALK_LOOP void walk_tasks(walker *original, table *t) {
    walker copy = *original, *w = &copy;
    bool reading = walk_is(w, WALK_READ);
    uint32_t ahead = 0;
    for (int i = 0; !reading && i < PREFETCH_ROWS; i++) ahead = prefetch_task(w->world, t, ahead);
    for (uint32_t row = 0; !w->failed && (row = next_scripted(t, row)) < t->count; row++) {
        if (reading)
            prefetch_unused(&w->world->slab);
        else
            ahead = prefetch_task(w->world, t, ahead);
        walk_tasks_of(w, (actor){t, row});
    }
    *original = copy;
}

void WALK_ACTORS(walker *w) {
    const bs_limits *limits = &w->vm->limits;
    walk_table(w, "bullets", &w->world->bullets, limits->max_actors);
    walk_table(w, "lasers", &w->world->lasers, limits->max_lasers);
    walk_table(w, "ghosts", &w->world->ghosts, limits->max_tasks);
    walk_section(w, "tasks");
    walk_tasks(w, &w->world->bullets);
    walk_tasks(w, &w->world->lasers);
    walk_tasks(w, &w->world->ghosts);
}
