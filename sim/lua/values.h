// Reads a function's arguments, and sets fields of the table on top of Lua's stack.
#ifndef SIM_LUA_VALUES_H
#define SIM_LUA_VALUES_H

#include <float.h>
#include <lauxlib.h>
#include <math.h>
#include <stdint.h>

// A number that fits a float. Raises an error for any other, such as a NaN.
static inline double check_finite(lua_State *lua, int index) {
    double number = luaL_checknumber(lua, index);
    luaL_argcheck(lua, fabs(number) <= FLT_MAX, index, "not a finite number");
    return number;
}

static inline double optional_finite(lua_State *lua, int index, double fallback) {
    return luaL_opt(lua, check_finite, index, fallback);
}

static inline void set_number(lua_State *lua, const char *name, double value) {
    lua_pushnumber(lua, value);
    lua_setfield(lua, -2, name);
}

static inline void set_integer(lua_State *lua, const char *name, lua_Integer value) {
    lua_pushinteger(lua, value);
    lua_setfield(lua, -2, name);
}

static inline void set_text(lua_State *lua, const char *name, const char *text) {
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, name);
}

// Sets a boolean for each name, from the lowest bit up.
static inline void set_flags(lua_State *lua, const char *const *names, int count, uint32_t bits) {
    for (int i = 0; i < count; i++) {
        lua_pushboolean(lua, (int)(bits >> i & 1));
        lua_setfield(lua, -2, names[i]);
    }
}

#endif
