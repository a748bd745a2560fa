// Swarm: a shooter whose rules are the script swarm.lua, on an unchanged Lua 5.4.
//
// It is written as a single-player game would be, with one interpreter that lasts the whole match.
// The pack `maps` loads 8 MB of terrain, and the setting `ticks` is the length of a match.
#include "maps.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <volley/json.h>

// The build makes these of swarm.lua.
extern const unsigned char swarm_script[];
extern const size_t swarm_script_size;

static lua_State *lua;
static const volley_step *current_step;
static uint32_t tick;
static int32_t match_ticks;

// ---- What the script calls ----

static int emit(lua_State *caller) {
    const volley_event event = {.type = (uint32_t)luaL_checkinteger(caller, 1),
                                .id = (uint32_t)luaL_checkinteger(caller, 2),
                                .seat = (int32_t)luaL_checkinteger(caller, 3)};
    if (current_step->emit) current_step->emit(current_step->listener, &event);
    return 0;
}

static int tile(lua_State *caller) {
    int x = (int)luaL_checknumber(caller, 1), y = (int)luaL_checknumber(caller, 2);
    lua_pushinteger(caller, maps_tile(tick, x, y));
    return 1;
}

static int dig(lua_State *caller) {
    maps_dig(tick, (int)luaL_checknumber(caller, 1), (int)luaL_checknumber(caller, 2));
    return 0;
}

// ---- The rules ----

static void *create(const void *content, uint64_t seed) {
    (void)content;
    tick = 0;
    match_ticks = 60 * VOLLEY_TICK_HZ;
    lua = luaL_newstate();
    if (!lua) return NULL;
    luaL_openlibs(lua);
    lua_register(lua, "emit", emit);
    lua_register(lua, "tile", tile);
    lua_register(lua, "dig", dig);
    if (luaL_loadbuffer(lua, (const char *)swarm_script, swarm_script_size, "@swarm.lua"))
        lua_error(lua);
    lua_pushinteger(lua, (lua_Integer)seed);
    lua_call(lua, 1, 1); // The script's table of functions stays at the bottom of the stack.
    return lua;
}

static void destroy(void *game) {
    lua_close(game);
}

static bool configure(void *game, const char *settings, volley_error *error) {
    (void)game;
    return volley_json_integer(settings, "ticks", 1, 1000000, &match_ticks, error);
}

static bool step(void *game, const volley_step *inputs) {
    (void)game;
    current_step = inputs;
    lua_getfield(lua, 1, "step");
    lua_pushinteger(lua, ++tick);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        if (inputs->presence[seat] == VOLLEY_SEAT_PLAYING) {
            lua_pushinteger(lua, inputs->input[seat][0]);
        } else {
            lua_pushnil(lua);
        }
    }
    if (lua_pcall(lua, 1 + VOLLEY_SEATS, 0, 0) != LUA_OK) {
        if (inputs->warn) inputs->warn(inputs->listener, lua_tostring(lua, -1));
        lua_pop(lua, 1);
    }
    return true;
}

// Asking the script allocates, and may collect garbage, as a single-player game's queries might.
static double ask(const char *name, int seat) {
    lua_getfield(lua, 1, "ask");
    lua_pushstring(lua, name);
    lua_pushinteger(lua, seat + 1);
    lua_call(lua, 2, 1);
    double answer = lua_tonumber(lua, -1);
    lua_pop(lua, 1);
    return answer;
}

static volley_result result(const void *game) {
    (void)game;
    uint64_t first = (uint64_t)ask("score", 0), second = (uint64_t)ask("score", 1);
    return (volley_result){tick < (uint32_t)match_ticks ? VOLLEY_RUNNING : VOLLEY_VICTORY,
                           first + second,
                           {first, second}};
}

static void stats(const void *game, volley_stat *add, void *report) {
    (void)game;
    add(report, "errors_caught", VOLLEY_TEAM, ask("errors_caught", 0));
    add(report, "waves", VOLLEY_TEAM, ask("waves", 0));
}

static bool position(const void *game, int seat, float *x, float *y) {
    (void)game;
    *x = (float)ask("x", seat);
    *y = (float)ask("y", seat);
    return true;
}

static void bot(void *game, int seat, uint64_t seed, uint32_t bot_tick, uint8_t *input) {
    (void)game;
    input[0] = (uint8_t)((bot_tick / 15 + seed * 7 + (uint64_t)seat) * 0x9E3779B97F4A7C15U >> 59);
}

const volley_rules *volley_game(void) {
    static const volley_file MAPS_FILE = {"maps", (const uint8_t *)"", 0};
    static const volley_pack PLAIN = {"plain", NULL, 0}, MAPS = {"maps", &MAPS_FILE, 1};
    static const volley_pack *const PACKS[] = {&PLAIN, &MAPS, NULL};
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = "swarm",
        .version = 1,
        .input_size = 1,
        .packs = PACKS,
        .load = maps_load,
        .unload = free,
        .create = create,
        .destroy = destroy,
        .configure = configure,
        .step = step,
        .result = result,
        .stats = stats,
        .position = position,
        .bot = bot,
    };
    return &RULES;
}
