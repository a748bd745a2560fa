// Tracebacks that show only the pack's scripts, and go on through `coroutine.wrap`.
#include "sim/lua/game.h"

#include <string.h>

// Their addresses are keys in the registry, of the last error that a wrapped coroutine has passed
// on, and of the frames that it came through.
static char passed_error_key, passed_frames_key;

// Only the frames of the pack's scripts stay, and those of the functions that they call by name.
// Each begins with a line feed.
static void push_frames(lua_State *lua, lua_State *thread, int level) {
    static const char *const HIDDEN[] = {"\t[C]: in ?", "\tvolley:", "\t(...tail calls...)"};
    luaL_traceback(lua, thread, NULL, level);
    const char *traceback = lua_tostring(lua, -1);
    luaL_Buffer frames;
    luaL_buffinit(lua, &frames);
    for (const char *line = strchr(traceback, '\n'); line; line = strchr(line, '\n')) {
        bool is_hidden = false;
        line++;
        for (size_t i = 0; i < sizeof HIDDEN / sizeof *HIDDEN; i++)
            is_hidden |= strncmp(line, HIDDEN[i], strlen(HIDDEN[i])) == 0;
        if (is_hidden) continue;
        luaL_addstring(&frames, "\n  ");
        luaL_addlstring(&frames, line + 1, strcspn(line + 1, "\n"));
    }
    luaL_pushresult(&frames);
    lua_remove(lua, -2);
}

// Pushes all the frames that the error at `index` has come through, up to those of `thread`. A
// message has no room for more than its own size.
static void push_frames_of_error(lua_State *lua, int index, lua_State *thread, int level) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &passed_error_key);
    const bool was_passed = !lua_isnil(lua, -1) && lua_rawequal(lua, index, -1);
    lua_pop(lua, 1);
    if (was_passed)
        lua_rawgetp(lua, LUA_REGISTRYINDEX, &passed_frames_key);
    else
        lua_pushliteral(lua, "");
    if (lua_rawlen(lua, -1) >= sizeof(volley_error)) return;
    push_frames(lua, thread, level);
    lua_concat(lua, 2);
}

int traceback_add(lua_State *lua) {
    const char *message = luaL_tolstring(lua, 1, NULL);
    push_frames_of_error(lua, 1, lua, 1);
    const char *frames = lua_tostring(lua, -1);
    if (strstr(frames, ".lua:"))
        lua_pushfstring(lua, "%s\nstack traceback:%s", message, frames);
    else
        lua_pushstring(lua, message);
    return 1;
}

// ---- coroutine.wrap ----

// Raises the error on top of `thread`, which is closed if the error has ended it.
static int pass_error_on(lua_State *lua, lua_State *thread) {
    enum { ERROR = 1 };
    lua_xmove(thread, lua, 1);
    lua_insert(lua, ERROR);
    lua_settop(lua, ERROR);
    if (lua_status(thread) == LUA_OK || lua_status(thread) == LUA_YIELD) {
        lua_pushliteral(lua, ""); // It could not be resumed, and has not run.
    } else {
        push_frames_of_error(lua, ERROR, thread, 0);
        lua_pushvalue(lua, ERROR);
        lua_xmove(lua, thread, 1);
        lua_resetthread(thread); // A variable that this closes may raise another error.
        lua_xmove(thread, lua, 1);
        lua_replace(lua, ERROR);
    }
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &passed_frames_key);
    if (lua_type(lua, ERROR) == LUA_TSTRING) {
        luaL_where(lua, 1);
        lua_insert(lua, ERROR);
        lua_concat(lua, 2);
    }
    lua_pushvalue(lua, ERROR);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &passed_error_key);
    return lua_error(lua);
}

static int resume_wrapped(lua_State *lua) {
    lua_State *thread = lua_tothread(lua, lua_upvalueindex(1));
    int count = lua_gettop(lua);
    if (!lua_checkstack(thread, count)) return luaL_error(lua, "too many arguments to resume");
    lua_xmove(lua, thread, count);
    const int status = lua_resume(thread, lua, count, &count);
    if (status != LUA_OK && status != LUA_YIELD) return pass_error_on(lua, thread);
    if (!lua_checkstack(lua, count + 1)) {
        lua_pop(thread, count);
        return luaL_error(lua, "too many results to resume");
    }
    lua_xmove(thread, lua, count);
    return count;
}

int traceback_wrap_coroutine(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    lua_State *thread = lua_newthread(lua);
    lua_pushvalue(lua, 1);
    lua_xmove(lua, thread, 1);
    lua_pushcclosure(lua, resume_wrapped, 1);
    return 1;
}

// ---- After a trap ----

// A thread that waits for a coroutine is in `coroutine.resume`, which has that as its first
// argument, or in what `coroutine.wrap` made, which has it as its upvalue.
static lua_State *find_resumed(lua_State *lua) {
    lua_Debug frame;
    if (!lua_getstack(lua, 0, &frame) || !lua_checkstack(lua, 2)) return NULL;
    lua_getinfo(lua, "f", &frame);
    if (!lua_iscfunction(lua, -1)) return NULL;
    if (!lua_getupvalue(lua, -1, 1) && !lua_getlocal(lua, &frame, 1)) return NULL;
    return lua_tothread(lua, -1);
}

// Lua notes a function's line only before what may fail, so the innermost line is the last such.
const char *traceback_locate(lua_State *lua) {
    lua_gc(lua, LUA_GCSTOP);
    lua_checkstack(lua, LUA_MINSTACK);
    lua_State *scratch = lua_newthread(lua);
    lua_pushliteral(scratch, "");
    for (lua_State *thread = lua; thread; thread = find_resumed(thread)) {
        push_frames(scratch, thread, 0);
        lua_insert(scratch, 1);
        lua_concat(scratch, 2);
    }
    const char *frames = lua_tostring(scratch, 1);
    return strstr(frames, ".lua:") ? lua_pushfstring(scratch, "near:%s", frames) : "";
}
