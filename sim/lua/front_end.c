// The exports through which front ends call a script. proto/sandbox/script_call.c is their caller.
//
// A request is the name of a function, a NUL, and the argument. All that these write is undone, so
// nothing is freed.
#include "sim/lua/game.h"

#include <stdlib.h>
#include <string.h>

struct answer {
    uint32_t is_good, size;
    uint8_t bytes[];
};

struct call {
    const char *function, *arguments;
    FILE *stream;
};

static const char *argument_of(const char *request) {
    return request + strlen(request) + 1;
}

static const struct answer *answer_with(bool is_good, const char *text, size_t size) {
    struct answer *answer = malloc(sizeof *answer + size);
    *answer = (struct answer){is_good, (uint32_t)size};
    memcpy(answer->bytes, text, size);
    return answer;
}

EXPORT(void *, volley_script_allocate, (size_t size)) {
    return calloc(size, 1);
}

static int call_function(lua_State *lua) {
    const struct call *call = lua_touserdata(lua, 1);
    if (!interpreter_push_callback(lua, call->function))
        return luaL_error(lua, "the table of main.lua has no function `%s`", call->function);
    lua_call(lua, json_push_each(lua, call->arguments), 1);
    json_write(lua, call->stream);
    return 0;
}

// The argument is a JSON list, and the answer is JSON.
EXPORT(const struct answer *, volley_script_run, (const char *request)) {
    char *json = NULL;
    size_t size = 0;
    volley_error error;
    struct call call = {request, argument_of(request), open_memstream(&json, &size)};
    const bool is_good = interpreter_protect(call_function, &call, &error);
    fclose(call.stream);
    const struct answer *answer = is_good
                                      ? answer_with(true, json, size)
                                      : answer_with(false, error.message, strlen(error.message));
    free(json);
    return answer;
}

// The argument is a `frame_request`, and the answer is a frame.
EXPORT(const struct answer *, volley_script_draw, (const char *request)) {
    struct frame_request wanted;
    memcpy(&wanted, argument_of(request), sizeof wanted);
    struct answer *answer = malloc(sizeof *answer + FRAME_BYTES_MAX);
    *answer = (struct answer){true};
    answer->size = (uint32_t)graphics_draw(&wanted, rules_failure(), answer->bytes);
    return answer;
}
