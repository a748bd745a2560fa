// Plays the `lua` game from scripts that are written in a test. The build names it in LUA_GAME.
#include "tests/lua/harness.h"

#include "volley/module.h"

#include <stdio.h>

enum { FILES_MAX = 8 };

const volley_rules *rules;
void *game;
volley_error error;
bool is_watched;
volley_step inputs = {{VOLLEY_SEAT_PLAYING, VOLLEY_SEAT_PLAYING}, .seats = 2};

static const volley_pack *pack_of(const char *const *texts) {
    static volley_file files[FILES_MAX];
    static volley_pack pack = {"test", files};
    for (pack.file_count = 0; *texts; texts += 2)
        files[pack.file_count++] =
            (volley_file){texts[0], (const uint8_t *)texts[1], strlen(texts[1])};
    return &pack;
}

bool try_start_pack(const volley_pack *pack, uint64_t seed) {
    const void *content = rules->load(pack, &error);
    game =
        content ? rules->sandbox->create(content, seed, (uint32_t)inputs.seats, is_watched) : NULL;
    return game;
}

bool try_start(const char *const *files, uint64_t seed) {
    return try_start_pack(pack_of(files), seed);
}

bool try_reload(const char *const *files) {
    return rules->reload(game, pack_of(files), false, &error);
}

void start(const char *const *files) {
    ck_assert_msg(try_start(files, 1), "%s", error.message);
}

void reload(const char *const *files) {
    ck_assert_msg(try_reload(files), "%s", error.message);
}

void run_steps(int count) {
    while (count-- > 0) ck_assert(rules->step(game, &inputs));
}

void send_command(int seat, const char *text) {
    rules->command(game, seat, (const uint8_t *)text, strlen(text));
}

const char *call_with(const char *function, const char *arguments) {
    static char json[4096];
    size_t size = volley_script_call(rules, game, function, arguments, json, sizeof json, &error);
    ck_assert_uint_lt(size, sizeof json);
    if (size == 0) snprintf(json, sizeof json, "error: %s", error.message);
    return json;
}

const char *call(const char *function) {
    return call_with(function, NULL);
}

const char *failure(void) {
    const bool has_failed = rules->sandbox->trapped(game, &error);
    ck_assert_int_eq(rules->result(game).outcome == VOLLEY_ABANDONED, has_failed);
    return has_failed ? error.message : "";
}

static void keep_line(void *lines, const char *line) {
    strcat(strcat(lines, line), "\n");
}

const char *output(void) {
    static char lines[16384];
    lines[0] = '\0';
    rules->sandbox->take_output(game, keep_line, lines);
    return lines;
}

static void open_game(void) {
    static volley_module *module;
    module = volley_module_open(LUA_GAME, &error);
    ck_assert_msg(module, "%s", error.message);
    rules = volley_module_rules(module);
}

void test_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, open_game, NULL);
    add_rules_tests(tests);
    add_reload_tests(tests);
    add_drawing_tests(tests);
}
