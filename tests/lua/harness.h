// Plays the `lua` game from scripts that are written in a test, with no server.
#ifndef TESTS_LUA_HARNESS_H
#define TESTS_LUA_HARNESS_H

#include "tests/support/suite.h"
#include "volley/sandbox.h"
#include "volley/script.h"

#include <string.h>

// A pack is given as each file's name and text, with main.lua's text first.
#define PACK(...) ((const char *const[]){"main.lua", __VA_ARGS__, NULL})

#define assert_has(text, part) \
    ck_assert_msg(strstr(text, part), "\"%s\" does not have \"%s\"", text, part)

extern const volley_rules *rules;
extern void *game;
extern volley_error error;

// What the next steps are given. Two seats are playing at first.
extern volley_step inputs;

// Whether the next match is one of a server with --watch.
extern bool is_watched;

// Each returns false, and sets `error`, if the pack is refused.
bool try_start(const char *const *files, uint64_t seed);
bool try_start_pack(const volley_pack *pack, uint64_t seed);
bool try_reload(const char *const *files);

void start(const char *const *files);
void reload(const char *const *files);
void run_steps(int count);
void send_command(int seat, const char *text);

// The JSON that a function of the script returns; or its error, after "error: ".
const char *call_with(const char *function, const char *arguments);
const char *call(const char *function);

// Why the match has been abandoned, or "".
const char *failure(void);

// What has been printed since the last call.
const char *output(void);

void add_rules_tests(TCase *tests);
void add_reload_tests(TCase *tests);
void add_drawing_tests(TCase *tests);

#endif
