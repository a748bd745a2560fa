// The Lua state: its libraries, the parts of the game that are in Lua, and protected calls.
#include "sim/lua/game.h"

#include <lualib.h>
#include <string.h>

// Patterns keep places as floats, which have a sixteenth of a unit left at this distance.
enum { FIELD_UNITS_MAX = 1000000 };

// The build makes this of the .lua files in this folder.
extern const volley_pack runtime_pack;

// Their addresses are keys in the registry.
static char runtime_key, game_key;

static lua_State *interpreter;
struct properties properties;
bool is_dry_run;

// ---- Effects ----

// In a dry run an effect returns 0, which stands in for an id or a count.
static int run_effect(lua_State *lua) {
    if (!is_dry_run) return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
    lua_pushinteger(lua, 0);
    return 1;
}

static void wrap_effect(lua_State *lua, const char *name) {
    lua_pushcclosure(lua, run_effect, 1);
    lua_setfield(lua, -2, name);
}

void interpreter_set_effects(lua_State *lua, const luaL_Reg *functions) {
    for (; functions->name; functions++) {
        lua_pushcfunction(lua, functions->func);
        wrap_effect(lua, functions->name);
    }
}

// ---- What program.lua and reload.lua cannot do in Lua ----

// Returns each file's id, by its name.
static int list_files(lua_State *lua) {
    lua_newtable(lua);
    const struct pack_file *file;
    for (size_t i = 0; (file = files_at(i)); i++) set_integer(lua, file->name, file->id);
    return 1;
}

// Returns the function that a coroutine was made of, or nothing if it has ended.
static int coroutine_body(lua_State *lua) {
    lua_State *thread = lua_tothread(lua, 1);
    lua_Debug frame;
    int depth = 0;
    while (lua_getstack(thread, depth, &frame)) depth++;
    if (!lua_checkstack(thread, 1) || (depth == 0 && !lua_isfunction(thread, 1))) return 0;
    if (depth == 0) {
        lua_pushvalue(thread, 1);
    } else {
        lua_getstack(thread, depth - 1, &frame);
        lua_getinfo(thread, "f", &frame);
    }
    lua_xmove(thread, lua, 1);
    return 1;
}

// Returns the bytes of a userdata, and overwrites them with the second argument if there is one.
static int exchange_bytes(lua_State *lua) {
    char *bytes = lua_touserdata(lua, 1);
    const size_t size = lua_rawlen(lua, 1);
    const char *replacement = lua_tostring(lua, 2);
    lua_pushlstring(lua, bytes, size);
    if (replacement && lua_rawlen(lua, 2) == size) memcpy(bytes, replacement, size);
    return 1;
}

// Runs one of this folder's .lua files, which gets this table of functions as its argument.
static int run_runtime_file(lua_State *lua) {
    static const luaL_Reg NATIVE[] = {{"list_files", list_files},
                                      {"coroutine_body", coroutine_body},
                                      {"exchange_bytes", exchange_bytes},
                                      {"run_file", run_runtime_file},
                                      {NULL, NULL}};
    const volley_file *file = runtime_pack.files;
    while (strcmp(file->name, lua_tostring(lua, 1)) != 0) file++;
    if (luaL_loadbuffer(lua, (const char *)file->bytes, file->size, "=volley") != LUA_OK)
        return lua_error(lua);
    luaL_newlib(lua, NATIVE);
    lua_call(lua, 1, 1);
    return 1;
}

// ---- Opening ----

static void open_libraries(lua_State *lua) {
    static const luaL_Reg LIBRARIES[] = {
        {LUA_GNAME, luaopen_base},       {LUA_COLIBNAME, luaopen_coroutine},
        {LUA_TABLIBNAME, luaopen_table}, {LUA_STRLIBNAME, luaopen_string},
        {LUA_MATHLIBNAME, luaopen_math}, {LUA_UTF8LIBNAME, luaopen_utf8},
        {LUA_DBLIBNAME, luaopen_debug}};
    for (size_t i = 0; i < sizeof LIBRARIES / sizeof *LIBRARIES; i++) {
        luaL_requiref(lua, LIBRARIES[i].name, LIBRARIES[i].func, true);
        lua_pop(lua, 1);
    }
    lua_pushglobaltable(lua);
    lua_getfield(lua, -1, "print");
    wrap_effect(lua, "print");
    lua_getfield(lua, -1, LUA_COLIBNAME);
    lua_pushcfunction(lua, traceback_wrap_coroutine);
    lua_setfield(lua, -2, "wrap");
    lua_pop(lua, 1);

    match_open_library(lua);
    patterns_open_library(lua);
    lua_setfield(lua, -2, "patterns");
    graphics_open_library(lua);
    lua_setfield(lua, -2, "graphics");
    lua_pushcfunction(lua, graphics_send);
    lua_setfield(lua, -2, "send");
    lua_setfield(lua, -2, "volley");
}

void interpreter_open(void) {
    if (interpreter) lua_close(interpreter);
    lua_State *lua = interpreter = luaL_newstate();
    open_libraries(lua);
    lua_pushcfunction(lua, run_runtime_file);
    lua_pushliteral(lua, "program.lua");
    lua_call(lua, 1, 1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &runtime_key);
    lua_settop(lua, 0);
}

// ---- Calls ----

bool interpreter_protect(lua_CFunction body, void *context, volley_error *error) {
    lua_State *lua = interpreter;
    lua_pushcfunction(lua, traceback_add);
    lua_pushcfunction(lua, body);
    lua_pushlightuserdata(lua, context);
    const bool good = lua_pcall(lua, 1, 0, 1) == LUA_OK;
    if (!good) volley_fail(error, "%s", lua_tostring(lua, -1));
    lua_settop(lua, 0);
    return good;
}

const char *interpreter_locate(void) {
    return interpreter ? traceback_locate(interpreter) : "";
}

void interpreter_push_runtime(lua_State *lua, const char *name) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &runtime_key);
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
}

bool interpreter_push_callback(lua_State *lua, const char *name) {
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &game_key) == LUA_TTABLE) {
        lua_getfield(lua, -1, name);
        lua_remove(lua, -2);
    }
    if (lua_isfunction(lua, -1)) return true;
    lua_pop(lua, 1);
    return false;
}

static int read_property(lua_State *lua, const char *name, int fallback, int least, int most) {
    lua_Integer value = fallback;
    int is_integer = true;
    if (lua_getfield(lua, -1, name) != LUA_TNIL) value = lua_tointegerx(lua, -1, &is_integer);
    if (!is_integer || value < least || value > most)
        luaL_error(lua, "main.lua: `%s` must be a whole number from %d to %d", name, least, most);
    lua_pop(lua, 1);
    return (int)value;
}

void interpreter_set_game(lua_State *lua) {
    properties.width = read_property(lua, "width", 640, 1, FRAME_UNITS_MAX);
    properties.height = read_property(lua, "height", 480, 1, FRAME_UNITS_MAX);
    properties.field_width =
        read_property(lua, "field_width", properties.width, 1, FIELD_UNITS_MAX);
    properties.field_height =
        read_property(lua, "field_height", properties.height, 1, FIELD_UNITS_MAX);
    properties.seats = read_property(lua, "seats", VOLLEY_SEATS_MAX, 1, VOLLEY_SEATS_MAX);
    properties.aim_delay_ticks = read_property(lua, "aim_delay_ticks", 12, 0, AIM_DELAY_TICKS_MAX);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &game_key);
}
