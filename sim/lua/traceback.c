// Tracebacks that show only the pack's scripts.
#include "sim/lua/game.h"

#include <string.h>

// Only the frames of the pack's scripts stay, and those of the functions that they call by name.
static void push_script_frames(lua_State *lua, const char *traceback) {
    static const char *const HIDDEN[] = {"\t[C]: in ?", "\tvolley:", "\t(...tail calls...)"};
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
}

int traceback_add(lua_State *lua) {
    const char *message = luaL_tolstring(lua, 1, NULL);
    luaL_traceback(lua, lua, NULL, 1);
    push_script_frames(lua, lua_tostring(lua, -1));
    const char *frames = lua_tostring(lua, -1);
    if (strstr(frames, ".lua:"))
        lua_pushfstring(lua, "%s\nstack traceback:%s", message, frames);
    else
        lua_pushstring(lua, message);
    return 1;
}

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
void traceback_print(lua_State *running) {
    for (lua_State *inner; (inner = find_resumed(running));) running = inner;
    lua_gc(running, LUA_GCSTOP);
    lua_checkstack(running, LUA_MINSTACK);
    luaL_traceback(running, running, NULL, 0);
    push_script_frames(running, lua_tostring(running, -1));
    printf("the scripts were stopped near:%s\n", lua_tostring(running, -1));
}
