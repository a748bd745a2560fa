// Lua values from JSON, for settings, players' data and arguments; and to JSON, for front ends.
#include "sim/lua/game.h"
#include "sim/rules/json_scan.h"
#include "sim/rules/utf8.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEPTH_MAX = 32, STACK_SLOTS_A_LEVEL = 4 };

// ---- Reading ----
//
// `json_scan_skip` has checked the whole text first, so these functions trust it.

static uint32_t take_hex(json_scanner *scanner) {
    char digits[5] = "";
    memcpy(digits, scanner->at, 4);
    scanner->at += 4;
    return (uint32_t)strtoul(digits, NULL, 16);
}

static void add_escape(lua_State *lua, json_scanner *scanner, luaL_Buffer *text) {
    static const char ESCAPES[] = "\"\"\\\\//b\bf\fn\nr\rt\t"; // Each letter, then its meaning.
    const char letter = (char)*scanner->at++;
    for (const char *pair = ESCAPES; *pair; pair += 2)
        if (pair[0] == letter) luaL_addchar(text, pair[1]);
    if (letter != 'u') return;
    uint32_t point = take_hex(scanner);
    if (point >= 0xD800 && point < 0xDC00) {
        scanner->at += strlen("\\u");
        point = 0x10000 + (point - 0xD800) * 0x400 + (take_hex(scanner) - 0xDC00);
    }
    lua_pushfstring(lua, "%U", (long)point);
    luaL_addvalue(text);
}

static void push_string(lua_State *lua, json_scanner *scanner) {
    luaL_Buffer text;
    luaL_buffinit(lua, &text);
    json_scan_take(scanner, "\"");
    for (char byte; (byte = (char)*scanner->at++) != '"';) {
        if (byte == '\\')
            add_escape(lua, scanner, &text);
        else
            luaL_addchar(&text, byte);
    }
    luaL_pushresult(&text);
}

// Lua reads the digits, so a whole number is an integer, and exact in all of its 64 bits.
static void push_number(lua_State *lua, json_scanner *scanner) {
    const char *start = (const char *)scanner->at;
    double number;
    json_scan_number(scanner, &number);
    const char *digits = lua_pushlstring(lua, start, (size_t)((const char *)scanner->at - start));
    if (!lua_stringtonumber(lua, digits)) lua_pushnumber(lua, number);
    lua_remove(lua, -2);
}

static void push_value(lua_State *lua, json_scanner *scanner);

static void push_table(lua_State *lua, json_scanner *scanner, bool is_object) {
    luaL_checkstack(lua, STACK_SLOTS_A_LEVEL, NULL);
    lua_newtable(lua);
    for (size_t index = 0; json_scan_item(scanner, is_object, index, "") == JSON_ANOTHER; index++) {
        if (is_object) {
            push_string(lua, scanner);
            json_scan_take(scanner, ":");
        } else {
            lua_pushinteger(lua, (lua_Integer)index + 1);
        }
        push_value(lua, scanner);
        lua_rawset(lua, -3);
    }
}

static void push_value(lua_State *lua, json_scanner *scanner) {
    const int next = json_scan_peek(scanner);
    if (next == '"') {
        push_string(lua, scanner);
    } else if (next == '{' || next == '[') {
        push_table(lua, scanner, next == '{');
    } else if (json_scan_is_number(scanner)) {
        push_number(lua, scanner);
    } else if (json_scan_take(scanner, "null")) {
        lua_pushnil(lua);
    } else {
        lua_pushboolean(lua, next == 't');
        json_scan_skip(scanner);
    }
}

static json_scanner checked_scanner(lua_State *lua, const char *text) {
    volley_error why;
    const uint8_t *bytes = (const uint8_t *)text;
    json_scanner scanner = {.at = bytes, .end = bytes + strlen(text), .error = &why};
    if (!json_scan_skip(&scanner) ||
        (json_scan_peek(&scanner) != JSON_END && !json_scan_expected(&scanner, "the end")))
        luaL_error(lua, "this is not JSON: %s", why.message);
    return (json_scanner){.at = bytes, .end = scanner.end};
}

void json_push(lua_State *lua, const char *text) {
    json_scanner scanner = checked_scanner(lua, text);
    push_value(lua, &scanner);
}

int json_push_each(lua_State *lua, const char *text) {
    json_scanner scanner = checked_scanner(lua, text);
    if (json_scan_peek(&scanner) != '[') luaL_error(lua, "the arguments must be a JSON list");
    size_t count = 0;
    for (; json_scan_item(&scanner, false, count, "") == JSON_ANOTHER; count++) {
        luaL_checkstack(lua, STACK_SLOTS_A_LEVEL, "too many arguments");
        push_value(lua, &scanner);
    }
    return (int)count;
}

// ---- Writing ----

static void refuse(lua_State *lua, const char *what) {
    luaL_error(lua, "a front end can be given only plain data, and not %s", what);
}

static void write_string(lua_State *lua, FILE *stream) {
    size_t size;
    const char *text = lua_tolstring(lua, -1, &size);
    if (utf8_valid_length(text, size) < size) refuse(lua, "a string that is not UTF-8");
    putc('"', stream);
    for (size_t i = 0; i < size; i++) {
        if ((uint8_t)text[i] < ' ' || text[i] == '"' || text[i] == '\\')
            fprintf(stream, "\\u%04X", (unsigned)text[i]);
        else
            putc(text[i], stream);
    }
    putc('"', stream);
}

static void write_number(lua_State *lua, int index, FILE *stream) {
    int is_whole;
    const lua_Integer whole = lua_tointegerx(lua, index, &is_whole);
    const double number = lua_tonumber(lua, index);
    if (!isfinite(number)) refuse(lua, "an infinity or a NaN");
    if (is_whole)
        fprintf(stream, LUA_INTEGER_FMT, whole);
    else
        fprintf(stream, "%.17g", number);
}

// A list has the keys from 1 to its length, and no other.
static bool is_list(lua_State *lua) {
    const lua_Unsigned length = lua_rawlen(lua, -1);
    lua_Unsigned count = 0;
    bool has_other_key = false;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1), count++)
        has_other_key |=
            !lua_isinteger(lua, -2) || (lua_Unsigned)lua_tointeger(lua, -2) - 1 >= length;
    return count == length && !has_other_key;
}

static void write_value(lua_State *lua, FILE *stream, int depth);

static void write_list(lua_State *lua, FILE *stream, int depth) {
    putc('[', stream);
    for (lua_Integer i = 1; lua_rawgeti(lua, -1, i) != LUA_TNIL; i++) {
        if (i > 1) putc(',', stream);
        write_value(lua, stream, depth + 1);
    }
    lua_pop(lua, 1);
    putc(']', stream);
}

static void write_object(lua_State *lua, FILE *stream, int depth) {
    char separator = '{';
    for (lua_pushnil(lua); lua_next(lua, -2); separator = ',') {
        if (!lua_isstring(lua, -2)) refuse(lua, "a key that is neither a string nor a number");
        putc(separator, stream);
        lua_pushvalue(lua, -2);
        write_string(lua, stream);
        lua_pop(lua, 1);
        putc(':', stream);
        write_value(lua, stream, depth + 1);
    }
    putc('}', stream);
}

// Pops the value.
static void write_value(lua_State *lua, FILE *stream, int depth) {
    if (depth > DEPTH_MAX) refuse(lua, "a table that is nested so deeply, or that holds itself");
    luaL_checkstack(lua, STACK_SLOTS_A_LEVEL, NULL);
    switch (lua_type(lua, -1)) {
    case LUA_TNIL: fputs("null", stream); break;
    case LUA_TBOOLEAN: fputs(lua_toboolean(lua, -1) ? "true" : "false", stream); break;
    case LUA_TNUMBER: write_number(lua, -1, stream); break;
    case LUA_TSTRING: write_string(lua, stream); break;
    case LUA_TTABLE: (is_list(lua) ? write_list : write_object)(lua, stream, depth); break;
    default: refuse(lua, lua_pushfstring(lua, "a %s", luaL_typename(lua, -1)));
    }
    lua_pop(lua, 1);
}

void json_write(lua_State *lua, FILE *stream) {
    write_value(lua, stream, 0);
}
