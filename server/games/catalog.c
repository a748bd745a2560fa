// The games that the server plays, and the packs that it has for each.
#include "server/games/catalog.h"

#include "host/modules/stock.h"
#include "proto/wire/text.h"
#include "server/common/log.h"
#include "server/games/kept_modules.h"
#include "server/games/watchdog.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 2, 3))) static void append(volley_error *error, const char *format,
                                                         ...) {
    size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}

// ---- Finding ----

struct served_game *catalog_find_game(const struct catalog *catalog, const char *name,
                                      uint32_t version) {
    for (size_t i = 0; i < catalog->game_count; i++) {
        const volley_rules *rules = catalog->games[i].rules;
        if (rules->version == version && strcmp(rules->name, name) == 0) return &catalog->games[i];
    }
    return NULL;
}

struct served_game *catalog_newest_game(const struct catalog *catalog, const char *name) {
    struct served_game *newest = NULL;
    for (size_t i = 0; i < catalog->game_count; i++) {
        const volley_rules *rules = catalog->games[i].rules;
        if (strcmp(rules->name, name) != 0) continue;

        // A sandboxed game's version is a hash, so the last that was given is taken for the newest.
        if (!newest || rules->sandbox || newest->rules->version < rules->version)
            newest = &catalog->games[i];
    }
    return newest;
}

struct served_game *catalog_default_game(const struct catalog *catalog) {
    assert(catalog->game_count > 0);
    return catalog_newest_game(catalog, catalog->games[catalog->game_count - 1].rules->name);
}

static struct served_pack *find_pack(struct served_game *game, const char *name) {
    for (size_t i = 0; i < game->pack_count; i++)
        if (strcmp(game->packs[i].pack->files.name, name) == 0) return &game->packs[i];
    return NULL;
}

struct served_pack *catalog_find_pack(struct served_game *game, const char *name,
                                      volley_error *error) {
    struct served_pack *found = name[0] ? find_pack(game, name) : game->default_pack;
    if (found || !error) return found;
    volley_fail(error, "the server has no pack \"%.128s\"; it has", name);
    for (size_t i = 0; i < game->pack_count; i++)
        append(error, "%s %s", i > 0 ? "," : "", game->packs[i].pack->files.name);
    return NULL;
}

void served_game_supply(const struct served_game *game, struct replay *replay) {
    for (size_t i = 0; game && i < game->pack_count; i++)
        replay_supply_from(replay, game->packs[i].first_pack);
}

uint32_t catalog_most_seats(const struct catalog *catalog) {
    uint32_t most = 0;
    for (size_t i = 0; i < catalog->game_count; i++)
        if (most < rules_most_seats(catalog->games[i].rules))
            most = rules_most_seats(catalog->games[i].rules);
    return most;
}

void catalog_explain_mismatch(const struct catalog *catalog, const struct hello *hello,
                              volley_error *error) {
    const struct served_game *newest = catalog_newest_game(catalog, hello->game);
    if (newest) {
        hello_is_for(hello, newest->rules, error);
        return;
    }
    volley_fail(error, "the server runs");
    for (size_t i = 0; i < catalog->game_count; i++)
        append(error, "%s %s version %u", i > 0 ? "," : "", catalog->games[i].rules->name,
               catalog->games[i].rules->version);
    append(error, ", and not the game '%s'", hello->game);
}

// ---- Packs ----

static void release_pack(struct served_pack *served) {
    pack_release(served->pack);
    pack_release(served->first_pack);
    buffer_free(&served->withheld);
}

struct pack *catalog_read_pack(const struct catalog *catalog, const volley_rules *rules,
                               const char *name, struct buffer *withheld, volley_error *error) {
    struct pack_filter filter = catalog->filter;
    filter.withheld = withheld;
    return pack_read_filtered(rules, name, &filter, error);
}

void served_pack_log_withheld(const struct served_pack *served) {
    const char *names = (const char *)served->withheld.bytes;
    if (served->withheld.size == 0) return;
    cJSON *line = log_begin("files_withheld");
    cJSON_AddStringToObject(line, "pack", served->pack->files.name);
    cJSON *files = cJSON_AddArrayToObject(line, "files");
    for (size_t at = 0; at < served->withheld.size; at += strlen(names + at) + 1) {
        cJSON *name = cJSON_CreateString(names + at);
        if (name) text_mend(name->valuestring);
        cJSON_AddItemToArray(files, name);
    }
    log_end(line);
}

// On failure the result has no pack.
static struct served_pack load_pack(const struct catalog *catalog, const volley_rules *rules,
                                    const char *name, volley_error *error) {
    volley_error why = {"the game gives no reason"};
    struct served_pack loaded = {.folder = pack_find_built_in(rules, name) ? NULL : name};
    loaded.pack = catalog_read_pack(catalog, rules, name, &loaded.withheld, error);
    if (loaded.pack && pack_load(loaded.pack, rules, &why)) return loaded;
    if (loaded.pack)
        volley_fail(error, "the pack '%s' does not load:\n%s", loaded.pack->files.name,
                    why.message);
    for (size_t at = 0; loaded.pack && at < loaded.withheld.size;) {
        const char *file = (const char *)loaded.withheld.bytes + at;
        append(error, "\n%s is withheld: it is the server's own, or holds a secret", file);
        at += strlen(file) + 1;
    }
    release_pack(&loaded);
    return (struct served_pack){0};
}

// Takes over the pack, which becomes the default. A pack that is given twice is served once.
static bool add_pack(struct served_game *game, struct served_pack loaded, const char *given_as,
                     volley_error *error) {
    struct pack *pack = loaded.pack;
    struct served_pack *same_name = find_pack(game, pack->files.name);
    if (same_name) {
        bool same = same_name->pack->hash == pack->hash;
        release_pack(&loaded);
        game->default_pack = same_name;
        if (same) return true;
        return volley_fail(error, "--pack %s: another pack is named '%s' too", given_as,
                           same_name->pack->files.name);
    }
    assert(game->pack_count < GAME_PACKS_MAX);
    pack->game_calls = &watchdog_game_calls;
    loaded.first_pack = pack_retain(pack);
    loaded.taken_hash = pack->hash;
    game->default_pack = &game->packs[game->pack_count++];
    *game->default_pack = loaded;
    return true;
}

static bool offer_pack(struct catalog *catalog, const char *name, volley_error *error) {
    volley_error reasons = {""};
    bool taken = false;
    size_t given_count = 0;
    for (size_t i = 0; i < catalog->game_count; i++) given_count += !catalog->games[i].is_kept;
    for (size_t i = 0; i < catalog->game_count; i++) {
        struct served_game *game = &catalog->games[i];
        volley_error why;
        const struct served_pack loaded = load_pack(catalog, game->rules, name, &why);
        if (loaded.pack && !add_pack(game, loaded, name, error)) return false;
        taken |= loaded.pack && !game->is_kept;
        if (loaded.pack || game->is_kept) continue;
        if (given_count > 1)
            append(&reasons, "%s%s version %u: ", reasons.message[0] ? "\n" : "", game->rules->name,
                   game->rules->version);
        append(&reasons, "%s", why.message);
    }
    return taken || volley_fail(error, "%s", reasons.message);
}

static bool add_built_in_packs(const struct catalog *catalog, struct served_game *game,
                               volley_error *error) {
    const volley_pack *const *built_in = game->rules->packs;
    size_t count = 0;
    while (built_in && built_in[count] && count < GAME_PACKS_MAX) count++;
    for (size_t i = 0; i < count || i == 0; i++) {
        const char *name = count > 0 ? built_in[i]->name : NULL;
        volley_error why;
        const struct served_pack loaded = load_pack(catalog, game->rules, name, &why);
        if (!loaded.pack && count == 0)
            return volley_fail(error, "%s version %u needs a --pack that it can load: %s",
                               game->rules->name, game->rules->version, why.message);
        if (!loaded.pack) return volley_fail(error, "%s", why.message);
        if (!add_pack(game, loaded, name, error)) return false;
    }
    game->default_pack = &game->packs[0];
    return true;
}

// ---- Opening ----

static void add_game(struct catalog *catalog, const volley_rules *rules, bool is_kept) {
    struct served_game *game = &catalog->games[catalog->game_count++];
    game->is_kept = is_kept;
    if (is_kept)
        snprintf(game->kept_wasm, sizeof game->kept_wasm, KEPT_MODULES_FOLDER "/" KEPT_NAME_FORMAT,
                 rules->version, "wasm");
    game->rules = rules;
    game->build = module_build(rules);
}

static bool open_games(struct catalog *catalog, const struct catalog_options *options,
                       volley_error *error) {
    struct module_list *modules = &catalog->modules;
    for (size_t i = 0; i < options->game_count; i++)
        if (!module_list_add(modules, options->games[i], error)) return false;
    if (options->data_folder) kept_modules_add(modules, options->data_folder, &catalog->problems);
    catalog->games = calloc(modules->count + 1, sizeof *catalog->games);
    if (!catalog->games) return volley_fail(error, "out of memory");

    // The kept versions go first, so that none is taken for the newest.
    for (size_t i = modules->count; i-- > options->game_count;)
        add_game(catalog, modules->items[i].rules, true);
    for (size_t i = 0; i < options->game_count; i++)
        add_game(catalog, modules->items[i].rules, false);
    if (options->game_count > 0) return true;
    if (!rules_check(options->linked_rules, error)) return false;
    add_game(catalog, options->linked_rules, false);
    return true;
}

bool catalog_open(struct catalog *catalog, const struct catalog_options *options,
                  volley_error *error) {
    catalog->filter = options->filter;
    if (!open_games(catalog, options, error)) return false;
    for (size_t i = 0; i < options->pack_count; i++)
        if (!offer_pack(catalog, options->packs[i], error)) return false;

    bool any_folder = false;
    for (size_t i = 0; i < catalog->game_count; i++) {
        struct served_game *game = &catalog->games[i];
        if (game->pack_count == 0 && !game->is_kept && !add_built_in_packs(catalog, game, error))
            return false;
        for (size_t k = 0; k < game->pack_count; k++) any_folder |= game->packs[k].folder != NULL;
    }
    if (!options->needs_folder || any_folder) return true;
    return volley_fail(error, "--watch: '%s' is built in; give a pack's folder", options->packs[0]);
}

void catalog_close(struct catalog *catalog) {
    for (size_t i = 0; i < catalog->game_count; i++)
        for (size_t k = 0; k < catalog->games[i].pack_count; k++)
            release_pack(&catalog->games[i].packs[k]);
    free(catalog->games);
    buffer_free(&catalog->problems);
    module_list_close(&catalog->modules);
}
