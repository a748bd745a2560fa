// Gives a game in C or C++ the exports that Volley calls, each of which calls its `volley_rules`.
#define _GNU_SOURCE 1 // NOLINT(bugprone-reserved-identifier): for `explicit_bzero`.
#include "clients/cli/sandbox/guest/imports.h"

#include <stdlib.h>
#include <string.h>

static void *content;

static const volley_rules *rules(void) {
    static const volley_rules *table;
    if (!table) table = volley_game();
    return table;
}

// ---- Arguments ----

// The argument with a NUL after it, for the caller to free; or NULL if there is no such argument.
static char *copy_argument(uint32_t index, size_t *size) {
    int32_t whole = volley_host_argument(index, NULL, 0);
    char *bytes = whole < 0 ? NULL : calloc((size_t)whole + 1, 1);
    if (bytes) volley_host_argument(index, bytes, (size_t)whole);
    if (bytes && size) *size = (size_t)whole;
    return bytes;
}

static volley_pack copy_pack(void) {
    size_t count = 0;
    while (volley_host_argument(1 + 2 * count, NULL, 0) >= 0) count++;
    volley_file *files = calloc(count + 1, sizeof *files);
    for (size_t i = 0; i < count; i++) {
        files[i].name = copy_argument(1 + 2 * i, NULL);
        files[i].bytes = (const uint8_t *)copy_argument(2 + 2 * i, &files[i].size);
    }
    return (volley_pack){copy_argument(0, NULL), files, count};
}

// Memory that is zero again is as in the image, so the copy of a reloaded pack is not state.
static void free_pack(const volley_pack *pack) {
    for (size_t i = 0; i < pack->file_count; i++) {
        explicit_bzero((void *)pack->files[i].bytes, pack->files[i].size);
        free((void *)pack->files[i].name);
        free((void *)pack->files[i].bytes);
    }
    free((void *)pack->files);
    free((void *)pack->name);
}

static int answer(bool good, const volley_error *error) {
    if (!good) volley_host_reply(error->message, strlen(error->message));
    return good;
}

// ---- Before a game ----

static void declare(const char *key, const void *value, size_t size) {
    volley_host_declare(key, strlen(key), value, size);
}

static void declare_text(const char *key, const char *text) {
    if (text) declare(key, text, strlen(text));
}

static void declare_list(const char *key, const char *const *texts) {
    while (texts && *texts) declare_text(key, *texts++);
}

static void omit_unless(bool is_defined, const char *export) {
    if (!is_defined) declare_text("omit", export);
}

VOLLEY_EXPORT void volley_declare(void) {
    const volley_rules *game = rules();
    declare_text("name", game->name);
    declare("press_mask", game->press_mask, game->input_size);
    declare("seats", &(uint8_t){game->seats < UINT8_MAX ? game->seats : UINT8_MAX}, 1);
    declare_text("build", game->build);
    declare_text("compiler", game->compiler);
    declare_list("sample_settings", game->sample_settings);
    declare_list("sample_player_data", game->sample_player_data);
    for (const volley_pack *const *pack = game->packs; pack && *pack; pack++) {
        declare_text("pack", (*pack)->name);
        for (size_t i = 0; i < (*pack)->file_count; i++) {
            declare_text("file", (*pack)->files[i].name);
            declare("bytes", (*pack)->files[i].bytes, (*pack)->files[i].size);
        }
    }
#define OMIT_IF_NULL(function) omit_unless(game->function, "volley_" #function)
    OMIT_IF_NULL(load);
    OMIT_IF_NULL(check);
    OMIT_IF_NULL(gather);
    OMIT_IF_NULL(create);
    OMIT_IF_NULL(configure);
    OMIT_IF_NULL(join);
    OMIT_IF_NULL(step);
    OMIT_IF_NULL(reload);
    OMIT_IF_NULL(result);
    OMIT_IF_NULL(position);
    OMIT_IF_NULL(bot);
    OMIT_IF_NULL(stats);
    OMIT_IF_NULL(command);
    OMIT_IF_NULL(bot_command);
    OMIT_IF_NULL(write_save);
    OMIT_IF_NULL(read_save);
}

// The pack is never freed, so the game may keep pointers into it. All matches share its memory.
VOLLEY_EXPORT int volley_load(void) {
    static volley_pack pack;
    volley_error error = {""};
    pack = copy_pack();
    content = rules()->load(&pack, &error);
    return answer(content, &error);
}

VOLLEY_EXPORT int volley_check(void) {
    volley_error error = {""};
    const volley_pack pack = copy_pack();
    bool good = rules()->check(content, &pack, &error);
    free_pack(&pack);
    return answer(good, &error);
}

// The instance ends with the call, and its memory with it.
static const volley_file *ask(void *folder, const char *name) {
    (void)folder;
    if (!volley_host_ask(name, strlen(name))) return NULL;
    volley_file *file = calloc(1, sizeof *file + strlen(name) + 1);
    file->name = strcpy((char *)(file + 1), name);
    file->bytes = (const uint8_t *)copy_argument(0, &file->size);
    return file;
}

VOLLEY_EXPORT void volley_gather(void) {
    rules()->gather(ask, NULL);
}

// ---- The timeline ----

VOLLEY_EXPORT void *volley_create(uint64_t seed) {
    return rules()->create(content, seed);
}

VOLLEY_EXPORT int volley_configure(void *game) {
    volley_error error = {""};
    char *settings = copy_argument(0, NULL);
    bool good = rules()->configure(game, settings, &error);
    free(settings);
    return answer(good, &error);
}

VOLLEY_EXPORT void volley_join(void *game, int seat) {
    char *name = copy_argument(0, NULL), *data = copy_argument(1, NULL);
    rules()->join(game, seat, &(volley_player){name, data});
    free(name);
    free(data);
}

VOLLEY_EXPORT void volley_command(void *game, int seat) {
    size_t size = 0;
    char *bytes = copy_argument(0, &size);
    rules()->command(game, seat, (const uint8_t *)bytes, size);
    free(bytes);
}

// The copy is zeroed, so that it does not stay in the state.
VOLLEY_EXPORT int volley_read_save(void *game) {
    volley_error error = {""};
    size_t size = 0;
    char *bytes = copy_argument(0, &size);
    bool good = rules()->read_save(game, (const uint8_t *)bytes, size, &error);
    explicit_bzero(bytes, size);
    free(bytes);
    return answer(good, &error);
}

static void emit(void *listener, const volley_event *event) {
    (void)listener;
    volley_host_emit(event->type, event->id, event->seat, event->x, event->y, event->value);
}

static void warn(void *listener, const char *text) {
    (void)listener;
    volley_host_warn(text, strlen(text));
}

// C already has a type of this export's name.
int step_export(void *game) __asm__("volley_step");

VOLLEY_EXPORT int step_export(void *game) {
    volley_step step = {.emit = emit, .warn = warn};
    uint8_t presence[VOLLEY_SEATS_MAX];
    step.seats = volley_host_argument(0, presence, sizeof presence);
    for (int seat = 0; seat < step.seats; seat++) {
        step.presence[seat] = presence[seat];
        volley_host_argument(1 + seat, step.input[seat], VOLLEY_INPUT_MAX);
    }
    return rules()->step(game, &step);
}

VOLLEY_EXPORT int volley_reload(void *game) {
    volley_error error = {""};
    const volley_pack pack = copy_pack();
    bool good = rules()->reload(game, &pack, false, &error);
    free_pack(&pack);
    return answer(good, &error);
}

// ---- Queries ----

int result_export(void *game) __asm__("volley_result");

VOLLEY_EXPORT int result_export(void *game) {
    const volley_result result = rules()->result(game);
    uint64_t scores[1 + VOLLEY_SEATS_MAX] = {result.team_score};
    memcpy(scores + 1, result.score, sizeof result.score);
    volley_host_reply(scores, sizeof scores);
    return result.outcome;
}

VOLLEY_EXPORT int volley_position(void *game, int seat) {
    float place[2] = {0};
    bool is_placed = rules()->position(game, seat, &place[0], &place[1]);
    volley_host_reply(place, sizeof place);
    return is_placed;
}

VOLLEY_EXPORT void volley_bot(void *game, int seat, uint64_t seed, uint32_t tick) {
    uint8_t input[VOLLEY_INPUT_MAX] = {0};
    volley_host_argument(0, input, sizeof input);
    rules()->bot(game, seat, seed, tick, input);
    volley_host_reply(input, sizeof input);
}

VOLLEY_EXPORT void volley_bot_command(void *game, int seat, uint64_t seed, uint32_t tick) {
    uint8_t bytes[VOLLEY_COMMAND_MAX];
    const size_t size = rules()->bot_command(game, seat, seed, tick, bytes);
    volley_host_reply(bytes, size <= sizeof bytes ? size : 0);
}

// What a query allocates is undone with it.
VOLLEY_EXPORT void volley_write_save(void *game) {
    const size_t size = rules()->write_save(game, NULL, 0);
    uint8_t *bytes = calloc(size + 1, 1);
    rules()->write_save(game, bytes, size);
    volley_host_reply(bytes, size);
}

static void add_stat(void *result, const char *name, int seat, double value) {
    (void)result;
    volley_host_stat(name, strlen(name), seat, value);
}

VOLLEY_EXPORT void volley_stats(void *game) {
    rules()->stats(game, add_stat, NULL);
}
