// The table `volley.patterns`: the pack's .bs files, on the pattern VM.
#include "sim/lua/game.h"
#include "sim/rules/pack_path.h"

#include <math.h>
#include <string.h>

enum { MARGIN_UNITS = 64, ARGUMENTS_MAX = 16, HISTORY_TICKS = AIM_DELAY_TICKS_MAX + 2 };

struct position_sample {
    bool is_seen;
    double x, y;
};

bs_vm *patterns;
static uint64_t match_seed;

// Patterns aim at where the players were, so that a rollback no deeper than that moves no bullet.
static struct position_sample history[HISTORY_TICKS][VOLLEY_SEATS_MAX];
static uint32_t newest_row;

// ---- Loading ----

static const volley_file *find_import(void *found, const char *name) {
    const struct pack_file *file = files_find(name);
    if (file) *(volley_file *)found = (volley_file){file->name, file->bytes, file->size};
    return file ? found : NULL;
}

static struct source_of_files imports = {find_import, &(volley_file){0}};

static bool is_pattern_file(const struct pack_file *file) {
    const char *suffix = strrchr(file->name, '.');
    return suffix && strcmp(suffix, ".bs") == 0;
}

bool patterns_load(uint32_t first_id, volley_error *error) {
    const struct pack_file *file;
    for (size_t i = 0; (file = files_at(i)); i++) {
        if (file->id < first_id || !is_pattern_file(file)) continue;
        if (!patterns) {
            patterns = bs_vm_new(match_seed, NULL);
            bs_set_resolver(patterns, pack_resolve_import, &imports);
            bs_set_despawn_events(patterns, false);
        }
        if (bs_load_named(patterns, file->name, BS_NUL_TERMINATED, (const char *)file->bytes,
                          file->size) != BS_OK)
            return volley_fail(error, "%s", bs_errors(patterns, NULL)->text);
    }
    return true;
}

void patterns_seed(uint64_t seed) {
    match_seed = seed;
    bs_reseed(patterns, seed);
}

// ---- A tick ----

static void aim_at_players(lua_State *lua, const volley_step *step) {
    newest_row = (newest_row + 1) % HISTORY_TICKS;
    uint32_t row = (newest_row + HISTORY_TICKS - (uint32_t)properties.aim_delay_ticks);
    bs_target targets[VOLLEY_SEATS_MAX];
    size_t count = 0;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        struct position_sample *now = &history[newest_row][seat];
        now->is_seen = step->presence[seat] == VOLLEY_SEAT_PLAYING &&
                       match_position(lua, seat, &now->x, &now->y);
        const struct position_sample *seen = &history[row % HISTORY_TICKS][seat];
        const struct position_sample *before = &history[(row - 1) % HISTORY_TICKS][seat];
        if (!before->is_seen) before = seen;
        if (seen->is_seen)
            targets[count++] =
                (bs_target){seen->x, flip(seen->y), seen->x - before->x, before->y - seen->y};
    }
    bs_set_targets(patterns, targets, count);
}

void patterns_tick(lua_State *lua, const volley_step *step) {
    if (!patterns) return;
    aim_at_players(lua, step);
    bs_set_bounds(patterns, -MARGIN_UNITS, -MARGIN_UNITS, properties.field_width + MARGIN_UNITS,
                  properties.field_height + MARGIN_UNITS);
    bs_clear_events(patterns);
    if (bs_tick(patterns) != BS_OK) luaL_error(lua, "the patterns ran out of memory");
    const bs_event_view view = bs_events(patterns);
    for (size_t i = 0; i < view.count; i++)
        if (view.events[i].type == BS_EVENT_ERROR) luaL_error(lua, "%s", view.events[i].text);
}

// ---- Changing ----

static uint32_t check_id(lua_State *lua, int index) {
    return (uint32_t)luaL_checkinteger(lua, index);
}

static int spawn(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    double x = check_finite(lua, 2), y = check_finite(lua, 3), arguments[ARGUMENTS_MAX];
    int count = lua_gettop(lua) - 3;
    luaL_argcheck(lua, count <= ARGUMENTS_MAX, 4 + ARGUMENTS_MAX, "too many arguments");
    for (int i = 0; i < count; i++) arguments[i] = check_finite(lua, 4 + i);
    if (!patterns) return luaL_error(lua, "the pack has no .bs file, and so no pattern '%s'", name);

    uint32_t id;
    bs_status status = bs_spawn(patterns, name, BS_NUL_TERMINATED, x, flip(y), arguments,
                                (size_t)count, NULL, 0, &id);
    luaL_argcheck(lua, status != BS_INVALID, 1, "not the name of a pattern");
    if (status != BS_OK) return luaL_error(lua, "%s", bs_errors(patterns, NULL)->message);
    lua_pushinteger(lua, id);
    return 1;
}

static int move(lua_State *lua) {
    const uint32_t id = check_id(lua, 1);
    double x = check_finite(lua, 2), y = check_finite(lua, 3);
    lua_pushboolean(lua, bs_set_position(patterns, id, x, flip(y)));
    return 1;
}

static int kill_actor(lua_State *lua) {
    lua_pushboolean(lua, bs_kill(patterns, check_id(lua, 1)));
    return 1;
}

static int cancel(lua_State *lua) {
    const char *tag = luaL_optstring(lua, 1, NULL);
    lua_pushinteger(lua, (lua_Integer)bs_cancel(patterns, &tag, NULL, tag != NULL));
    return 1;
}

static int set_input(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    if (bs_set_input(patterns, name, BS_NUL_TERMINATED, check_finite(lua, 2)) != BS_OK && patterns)
        return luaL_error(lua, "'%s' is no name for an input, or there are too many", name);
    return 0;
}

// ---- Reading ----

// Ids rise with the rows. Returns the first row whose id is at least this one.
static size_t find_row(const bs_bullet_view *view, lua_Integer id) {
    size_t low = 0, high = view->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (view->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int position(lua_State *lua) {
    const uint32_t id = check_id(lua, 1);
    const bs_bullet_view view = bs_bullets(patterns);
    const size_t row = find_row(&view, id);
    if (row == view.count || view.ids[row] != id) return 0;
    lua_pushnumber(lua, view.x[row]);
    lua_pushnumber(lua, flip(view.y[row]));
    return 2;
}

struct row {
    uint32_t id, kind;
    float x, y, vx, vy;
};

// A loop has a copy of its rows, so that its body may kill and spawn without the VM compacting its
// columns each time round.
struct loop {
    size_t next, count;
    struct row rows[];
};

static int next_row(lua_State *lua) {
    struct loop *loop = lua_touserdata(lua, lua_upvalueindex(1));
    while (loop->next < loop->count && !bs_alive(patterns, loop->rows[loop->next].id)) loop->next++;
    if (loop->next == loop->count) return 0;
    const struct row *row = &loop->rows[loop->next++];
    lua_pushinteger(lua, row->id);
    lua_pushnumber(lua, row->x);
    lua_pushnumber(lua, flip(row->y));
    lua_pushstring(lua, bs_symbol_name(patterns, row->kind));
    lua_pushnumber(lua, row->vx);
    lua_pushnumber(lua, -row->vy);
    return 6;
}

static int iterate(lua_State *lua, bool is_of_actors) {
    const size_t most = bs_bullets(patterns).count;
    struct loop *loop = lua_newuserdatauv(lua, sizeof *loop + most * sizeof *loop->rows, 0);
    *loop = (struct loop){0};

    // Allocating may have run a finalizer that changed the VM, so the view is taken afterwards.
    const bs_bullet_view view = bs_bullets(patterns);
    for (size_t i = 0; i < view.count && i < most; i++)
        if (!(view.flags[i] & BS_FLAG_HOST) != is_of_actors)
            loop->rows[loop->count++] = (struct row){view.ids[i], view.kind[i], view.x[i],
                                                     view.y[i],   view.vx[i],   view.vy[i]};
    lua_pushcclosure(lua, next_row, 1);
    return 1;
}

static int bullets(lua_State *lua) {
    return iterate(lua, false);
}

static int actors(lua_State *lua) {
    return iterate(lua, true);
}

static void push_record(lua_State *lua, uint32_t id, const char *symbol_field, uint32_t symbol) {
    lua_newtable(lua);
    set_integer(lua, "id", id);
    set_text(lua, symbol_field, bs_symbol_name(patterns, symbol));
}

static int lasers(lua_State *lua) {
    static const char *const PHASES[] = {"warning", "active", "fading"};
    const bs_laser_view view = bs_lasers(patterns);
    lua_newtable(lua);
    for (size_t row = 0; row < view.count; row++) {
        push_record(lua, view.ids[row], "kind", view.kind[row]);
        set_number(lua, "width", view.width[row]);
        set_text(lua, "phase", PHASES[view.phase[row]]);
        const float *points = view.points + 2 * view.points_start[row];
        lua_newtable(lua);
        for (uint32_t i = 0; i < 2 * view.points_len[row]; i++) {
            lua_pushnumber(lua, i % 2 ? flip(points[i]) : points[i]);
            lua_rawseti(lua, -2, i + 1);
        }
        lua_setfield(lua, -2, "points");
        lua_rawseti(lua, -2, (lua_Integer)row + 1);
    }
    return 1;
}

static int events(lua_State *lua) {
    const bs_event_view view = bs_events(patterns);
    lua_Integer count = 0;
    lua_newtable(lua);
    for (size_t i = 0; i < view.count; i++) {
        const bs_event *event = &view.events[i];
        if (event->type != BS_EVENT_EMIT) continue;
        push_record(lua, event->id, "name", event->symbol);
        set_number(lua, "x", event->x);
        set_number(lua, "y", flip(event->y));
        if (event->has_value) set_number(lua, "value", event->value);
        lua_rawseti(lua, -2, ++count);
    }
    return 1;
}

// ---- Hits ----

// The nearest thing so far to a point, in the patterns' coordinates.
struct search {
    float x, y, distance;
    const char *wanted_kind; // NULL for any.
    uint32_t id, kind;
    float found_x, found_y;
};

static void consider(struct search *search, uint32_t id, uint32_t kind, float x, float y,
                     float reach) {
    float dx = x - search->x, dy = y - search->y, limit = search->distance + reach;
    if (limit < 0 || dx * dx + dy * dy > limit * limit) return;
    if (search->wanted_kind && strcmp(bs_symbol_name(patterns, kind), search->wanted_kind) != 0)
        return;
    search->distance = sqrtf(dx * dx + dy * dy) - reach;
    search->id = id;
    search->kind = kind;
    search->found_x = x;
    search->found_y = y;
}

static void search_lasers(struct search *search) {
    const bs_laser_view view = bs_lasers(patterns);
    for (size_t row = 0; row < view.count; row++) {
        const float *at = view.points + 2 * view.points_start[row];
        for (uint32_t i = 1; view.flags[row] & BS_FLAG_CAN_HIT && i < view.points_len[row];
             i++, at += 2) {
            float dx = at[2] - at[0], dy = at[3] - at[1], squared = dx * dx + dy * dy;
            float along = (search->x - at[0]) * dx + (search->y - at[1]) * dy;
            along = squared > 0 ? fmaxf(0, fminf(1, along / squared)) : 0;
            consider(search, view.ids[row], view.kind[row], at[0] + along * dx, at[1] + along * dy,
                     view.width[row] / 2);
        }
    }
}

static int hit(lua_State *lua) {
    struct search search = {(float)check_finite(lua, 1), (float)flip(check_finite(lua, 2)),
                            (float)check_finite(lua, 3), luaL_optstring(lua, 4, NULL)};
    const bs_bullet_view view = bs_bullets(patterns);
    for (size_t row = 0; row < view.count; row++)
        if ((view.flags[row] & (BS_FLAG_CAN_HIT | BS_FLAG_HOST)) == BS_FLAG_CAN_HIT)
            consider(&search, view.ids[row], view.kind[row], view.x[row], view.y[row], 0);
    search_lasers(&search);
    if (!search.id) return 0;
    lua_pushinteger(lua, search.id);
    lua_pushnumber(lua, search.found_x);
    lua_pushnumber(lua, flip(search.found_y));
    lua_pushstring(lua, bs_symbol_name(patterns, search.kind));
    return 4;
}

void patterns_open_library(lua_State *lua) {
    static const luaL_Reg QUERIES[] = {
        {"position", position}, {"bullets", bullets}, {"actors", actors}, {"lasers", lasers},
        {"events", events},     {"hit", hit},         {NULL, NULL}};
    static const luaL_Reg EFFECTS[] = {{"spawn", spawn},         {"move", move},
                                       {"kill", kill_actor},     {"cancel", cancel},
                                       {"set_input", set_input}, {NULL, NULL}};
    luaL_newlib(lua, QUERIES);
    interpreter_set_effects(lua, EFFECTS);
}
