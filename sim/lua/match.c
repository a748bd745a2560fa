// The table `volley`: the players and their inputs, events, scores, stats and the outcome.
#include "sim/lua/game.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { EVENTS_MAX = 4096 };

// Their addresses are keys in the registry.
static char library_key, players_key, stats_key;

static const char *const BUTTONS[FRAME_BUTTON_COUNT] = {BUTTON_NAMES};

static lua_Integer tick;
static volley_result result;
static bool has_team_score;

// An event waits here for the end of the step, since `join` and `command` have no listener.
static volley_event events[EVENTS_MAX];
static size_t event_count;

// ---- What scripts call ----

// A script counts seats from 1, and gives nil for the whole team.
static int optional_seat(lua_State *lua, int index) {
    if (lua_isnoneornil(lua, index)) return VOLLEY_TEAM;
    lua_Integer seat = luaL_checkinteger(lua, index);
    luaL_argcheck(lua, seat >= 1 && seat <= VOLLEY_SEATS_MAX, index, "there is no such seat");
    return (int)seat - 1;
}

static int emit(lua_State *lua) {
    if (event_count == EVENTS_MAX)
        return luaL_error(lua, "a tick has at most %d events", EVENTS_MAX);
    events[event_count] = (volley_event){.type = (uint32_t)luaL_checkinteger(lua, 1),
                                         .id = (uint32_t)luaL_checkinteger(lua, 2),
                                         .seat = optional_seat(lua, 3),
                                         .x = (float)optional_finite(lua, 4, 0),
                                         .y = (float)optional_finite(lua, 5, 0),
                                         .value = (float)optional_finite(lua, 6, 0)};
    event_count++;
    return 0;
}

static int finish(lua_State *lua) {
    static const char *const OUTCOMES[] = {"victory", "defeat", NULL};
    volley_outcome outcome = VOLLEY_VICTORY + luaL_checkoption(lua, 1, NULL, OUTCOMES);
    if (result.outcome == VOLLEY_RUNNING) result.outcome = outcome;
    return 0;
}

static int set_score(lua_State *lua) {
    lua_Integer points = luaL_checkinteger(lua, 1);
    luaL_argcheck(lua, points >= 0, 1, "a score cannot be negative");
    int seat = optional_seat(lua, 2);
    has_team_score |= seat == VOLLEY_TEAM;
    *(seat == VOLLEY_TEAM ? &result.team_score : &result.score[seat]) = (uint64_t)points;
    return 0;
}

// The registry has a table of stats for the team, and one for each seat.
static int set_stat(lua_State *lua) {
    size_t size;
    const char *name = luaL_checklstring(lua, 1, &size);
    luaL_argcheck(lua, size <= VOLLEY_STAT_NAME_MAX, 1, "the name is too long");
    double value = check_finite(lua, 2);
    int seat = optional_seat(lua, 3);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &stats_key);
    lua_rawgeti(lua, -1, seat);
    lua_pushnumber(lua, value);
    lua_setfield(lua, -2, name);
    return 0;
}

// Takes the part of a file from `first` to `last`, so that a large map need not become state.
static int read_file(lua_State *lua) {
    const struct pack_file *file = files_check(lua, 1);
    lua_Integer size = (lua_Integer)file->size;
    lua_Integer first = luaL_optinteger(lua, 2, 1), last = luaL_optinteger(lua, 3, size);
    luaL_argcheck(lua, first >= 1, 2, "bytes count from 1");
    if (last > size) last = size;
    if (first > last)
        lua_pushliteral(lua, "");
    else
        lua_pushlstring(lua, (const char *)file->bytes + first - 1, (size_t)(last - first + 1));
    return 1;
}

// ---- Players ----

static void set_buttons(lua_State *lua, const char *name, uint32_t bits) {
    luaL_getsubtable(lua, -1, name);
    set_flags(lua, BUTTONS, FRAME_BUTTON_COUNT, bits);
    lua_pop(lua, 1);
}

// A stick is at most 1 long, so that no client moves faster along a diagonal.
static void set_stick(lua_State *lua, const char *x_name, const char *y_name, int x, int y) {
    double length = fmax(VOLLEY_SCRIPT_AXIS_MAX, sqrt(x * x + y * y));
    set_number(lua, x_name, x / length);
    set_number(lua, y_name, y / length);
}

static void set_input(lua_State *lua, volley_presence presence, const volley_script_input *input) {
    static const char *const PRESENCES[] = {"empty", "playing", "away"};
    set_text(lua, "presence", PRESENCES[presence]);
    set_buttons(lua, "held", input->held);
    set_buttons(lua, "pressed", input->pressed);
    set_stick(lua, "move_x", "move_y", input->move_x, input->move_y);
    set_stick(lua, "aim_x", "aim_y", input->aim_x, input->aim_y);
}

void match_push_players(lua_State *lua) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &players_key);
}

void match_push_player(lua_State *lua, int seat) {
    match_push_players(lua);
    if (lua_rawgeti(lua, -1, seat + 1) != LUA_TTABLE)
        luaL_error(lua, "a script has removed seat %d from volley.players", seat + 1);
    lua_remove(lua, -2);
}

void match_seat_player(lua_State *lua, int seat, const volley_player *player) {
    match_push_player(lua, seat);
    set_text(lua, "name", player->name);
    json_push(lua, player->data);
    lua_setfield(lua, -2, "data");
}

static void describe_step(lua_State *lua, int seats) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &library_key);
    set_integer(lua, "tick", tick);
    set_integer(lua, "seats", seats);
    lua_pop(lua, 1);
}

int match_set_seats(lua_State *lua) {
    describe_step(lua, *(const int *)lua_touserdata(lua, 1));
    return 0;
}

// The table of a seat that stays empty is left as it is.
void match_begin_step(lua_State *lua, const volley_step *step) {
    static volley_presence last_presence[VOLLEY_SEATS_MAX];
    tick++;
    describe_step(lua, step->seats);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        const volley_presence presence = step->presence[seat];
        if (presence == VOLLEY_SEAT_EMPTY && last_presence[seat] == VOLLEY_SEAT_EMPTY) continue;
        last_presence[seat] = presence;
        volley_script_input input;
        memcpy(&input, step->input[seat], sizeof input);
        match_push_player(lua, seat);
        set_input(lua, presence, &input);
        lua_pop(lua, 1);
    }
}

bool match_position(lua_State *lua, int seat, double *x, double *y) {
    if (!interpreter_push_callback(lua, "position")) return false;
    lua_pushinteger(lua, seat + 1);
    lua_call(lua, 1, 2);
    const bool is_placed = lua_toboolean(lua, -2);
    *x = lua_tonumber(lua, -2);
    *y = lua_tonumber(lua, -1);
    if (is_placed && !(lua_isnumber(lua, -2) && lua_isnumber(lua, -1) && isfinite(*x + *y)))
        luaL_error(lua, "main.lua: `position` must return two finite numbers, or nothing");
    lua_pop(lua, 2);
    return is_placed;
}

// ---- A bot's input ----

static uint16_t read_buttons(lua_State *lua, const char *name) {
    uint16_t bits = 0;
    const bool is_given = lua_getfield(lua, -1, name) != LUA_TNIL;
    for (int i = 0; is_given && i < FRAME_BUTTON_COUNT; i++) {
        lua_getfield(lua, -1, BUTTONS[i]);
        bits |= (uint16_t)(lua_toboolean(lua, -1) << i);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
    return bits;
}

static void read_stick(lua_State *lua, const char *x_name, const char *y_name, int8_t *x_axis,
                       int8_t *y_axis) {
    lua_getfield(lua, -1, x_name);
    lua_getfield(lua, -2, y_name);
    double x = lua_tonumber(lua, -2), y = lua_tonumber(lua, -1), length = fmax(1, hypot(x, y));
    lua_pop(lua, 2);
    if (!isfinite(x + y)) return;
    *x_axis = (int8_t)lround(VOLLEY_SCRIPT_AXIS_MAX * x / length);
    *y_axis = (int8_t)lround(VOLLEY_SCRIPT_AXIS_MAX * y / length);
}

volley_script_input match_read_input(lua_State *lua) {
    volley_script_input input = {0};
    if (lua_isnil(lua, -1)) return input;
    if (!lua_istable(lua, -1)) luaL_error(lua, "main.lua: `bot` must return a table, or nothing");
    input.held = read_buttons(lua, "held");
    input.pressed = read_buttons(lua, "pressed");
    read_stick(lua, "move_x", "move_y", &input.move_x, &input.move_y);
    read_stick(lua, "aim_x", "aim_y", &input.aim_x, &input.aim_y);
    return input;
}

// ---- What Volley asks ----

void match_send_events(const volley_step *step) {
    for (size_t i = 0; step->emit && i < event_count; i++) step->emit(step->listener, &events[i]);
    event_count = 0;
}

volley_result match_result(void) {
    volley_result whole = result;
    for (int seat = 0; !has_team_score && seat < VOLLEY_SEATS_MAX; seat++)
        whole.team_score += result.score[seat];
    return whole;
}

void match_list_stats(lua_State *lua, volley_stat *add, void *report) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &stats_key);
    for (int seat = VOLLEY_TEAM; seat < VOLLEY_SEATS_MAX; seat++) {
        lua_rawgeti(lua, -1, seat);
        for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1))
            add(report, lua_tostring(lua, -2), seat, lua_tonumber(lua, -1));
        lua_pop(lua, 1);
    }
}

// ---- Opening ----

static void push_new_players(lua_State *lua) {
    lua_newtable(lua);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        lua_newtable(lua);
        set_integer(lua, "seat", seat + 1);
        set_text(lua, "name", "");
        lua_newtable(lua);
        lua_setfield(lua, -2, "data");
        set_input(lua, VOLLEY_SEAT_EMPTY, &(volley_script_input){0});
        lua_rawseti(lua, -2, seat + 1);
    }
}

void match_open_library(lua_State *lua) {
    static const luaL_Reg QUERIES[] = {{"read", read_file}, {NULL, NULL}};
    static const luaL_Reg EFFECTS[] = {{"emit", emit},
                                       {"finish", finish},
                                       {"set_score", set_score},
                                       {"set_stat", set_stat},
                                       {NULL, NULL}};
    lua_newtable(lua);
    for (int seat = VOLLEY_TEAM; seat < VOLLEY_SEATS_MAX; seat++) {
        lua_newtable(lua);
        lua_rawseti(lua, -2, seat);
    }
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &stats_key);
    push_new_players(lua);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &players_key);

    luaL_newlib(lua, QUERIES);
    interpreter_set_effects(lua, EFFECTS);
    match_push_players(lua);
    lua_setfield(lua, -2, "players");
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &library_key);
    describe_step(lua, VOLLEY_SEATS);
}
