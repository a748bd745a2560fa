// A game on Lua 5.4. Its script, in the variable SCRIPT, returns a function from the state's number
// and tick to the next number.
#include "volley/state.h"

#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <stdlib.h>

typedef struct scripted {
    uint32_t tick, value;
    lua_State *lua; // The script's function is all that its stack holds.
} scripted;

static void fields(volley_state *state, scripted *game) {
    volley_state_u32(state, "tick", &game->tick, UINT32_MAX);
    volley_state_u32(state, "value", &game->value, UINT32_MAX);
}

VOLLEY_STATE_FUNCTIONS(scripted, fields)

static void *create(const void *content, uint64_t seed) {
    (void)content, (void)seed;
    scripted *game = calloc(1, sizeof *game);
    game->lua = luaL_newstate();
    luaL_openlibs(game->lua);
    if (luaL_dostring(game->lua, getenv("SCRIPT"))) abort();
    return game;
}

static void destroy(void *game) {
    lua_close(((scripted *)game)->lua);
    free(game);
}

static bool step(void *played, const volley_step *inputs) {
    (void)inputs;
    scripted *game = played;
    lua_pushvalue(game->lua, 1);
    lua_pushinteger(game->lua, game->value);
    lua_pushinteger(game->lua, ++game->tick);
    bool ran = lua_pcall(game->lua, 2, 1, 0) == LUA_OK;
    game->value = (uint32_t)lua_tointeger(game->lua, -1);
    lua_pop(game->lua, 1);
    return ran;
}

VOLLEY_EXPORT uint32_t scripted_value(const void *game);

uint32_t scripted_value(const void *game) {
    return ((const scripted *)game)->value;
}

const volley_rules *volley_game(void) {
    static const volley_rules RULES = {
        .abi = VOLLEY_RULES_ABI,
        .name = "scripted",
        .version = 1,
        .input_size = 1,
        .create = create,
        .destroy = destroy,
        .step = step,
        .save = scripted_save,
        .restore = scripted_restore,
        .describe = scripted_describe,
    };
    return &RULES;
}
