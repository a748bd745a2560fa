// Opens a game's module, and checks what it exports.
#include "host/modules/module.h"

#include "host/modules/stock.h"
#include "proto/wire/rules.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

typedef const volley_rules *game_function(void);
typedef const void *translation_function(void);
typedef const volley_rules *adopting_function(const void *translation);

static library_function *find_translation(const struct library *library) {
    return library_find(library, "volley_translation_1");
}

// Makes the module's `volley_game` give the rules of the kept one.
static bool adopt_translation(const struct module *module, volley_error *error) {
    translation_function *translation = (translation_function *)find_translation(module->kept);
    adopting_function *adopt =
        (adopting_function *)library_find(module->library, "volley_game_of_translation");
    if (!translation || !adopt)
        return volley_fail(error, "%s: is not a module of the lua game, or a newer Volley made it",
                           module->path);
    adopt(translation());
    return true;
}

static bool take_rules(struct module *module, volley_error *error) {
    const char *path = module->path;
    game_function *game = (game_function *)library_find(module->library, "volley_game");
    if (!game)
        return volley_fail(error,
                           "%s: exports no `volley_game`; a game's module defines `VOLLEY_EXPORT "
                           "const volley_rules *volley_game(void)`, as extern \"C\" in C++",
                           path);

    const volley_rules *rules = game();
    if (!rules) return volley_fail(error, "%s: `volley_game` returned NULL", path);
    volley_error why;
    if (!rules_check(rules, &why)) return volley_fail(error, "%s: %s", path, why.message);
    module->rules = rules;
    return true;
}

static bool take_library(struct module *module, const char *path, struct library *library,
                         volley_error *error) {
    *module = (struct module){.path = path, .library = library};
    if (library && take_rules(module, error)) return true;
    module_close(module);
    return false;
}

static struct library *open_lua_library(volley_error *error) {
    char path[PATH_MAX];
    return stock_find_lua(path, error) ? library_open(path, error) : NULL;
}

static bool open_lua(struct module *module, volley_error *error) {
    return take_library(module, VOLLEY_SCRIPT_GAME, open_lua_library(error), error);
}

static bool take_kept(struct module *module, const char *path, struct library *kept,
                      volley_error *error) {
    *module = (struct module){
        .path = path, .library = kept ? open_lua_library(error) : NULL, .kept = kept};
    if (module->library && adopt_translation(module, error) && take_rules(module, error))
        return true;
    module_close(module);
    return false;
}

bool module_open_kept(struct module *module, const char *path, volley_error *error) {
    return take_kept(module, path, library_open(path, error), error);
}

bool module_open(struct module *module, const char *path, volley_error *error) {
    *module = (struct module){0};
    if (!path[0]) return volley_fail(error, "a module's path cannot be empty");
    if (strcmp(path, VOLLEY_SCRIPT_GAME) == 0) return open_lua(module, error);
    struct library *library = library_open(path, error);
    const bool is_kept = library && stock_is_kept_path(path) && find_translation(library);
    return (is_kept ? take_kept : take_library)(module, path, library, error);
}

bool module_open_named(struct module *module, const char *name, volley_error *error) {
    if (strcmp(name, VOLLEY_SCRIPT_GAME) == 0) return open_lua(module, error);
    return take_library(module, name, library_open_named(name, error), error);
}

void module_close(struct module *module) {
    library_close(module->library);
    library_close(module->kept);
    *module = (struct module){0};
}

const volley_rules *module_copy_rules(const struct module *module) {
    struct module copy;
    const char *path = library_loaded_path(module->kept ? module->kept : module->library);
    return (module->kept ? module_open_kept : module_open)(&copy, path, NULL) ? copy.rules : NULL;
}

struct module_identity module_identify(const volley_rules *rules) {
    return object_file_identify((uintptr_t)rules->step);
}

struct build module_build(const volley_rules *rules) {
    struct build build = build_of(rules);
    struct module_identity identity = module_identify(rules);
    snprintf(build.module, sizeof build.module, "%s", identity.id);
    if (!build.game_compiler[0])
        snprintf(build.game_compiler, sizeof build.game_compiler, "%s", identity.compiler);
    return build;
}

static bool has_room_for(const struct module_list *list, const struct module *added,
                         volley_error *error) {
    if (list->count == MODULES_MAX)
        return volley_fail(error, "%s: a server takes at most %d modules", added->path,
                           MODULES_MAX);
    const volley_rules *rules = added->rules;
    for (const struct module *other = list->items; other < list->items + list->count; other++)
        if (strcmp(other->rules->name, rules->name) == 0 && other->rules->version == rules->version)
            return volley_fail(error,
                               "%s and %s are both '%s' version %u; give one, or raise a `version`",
                               other->path, added->path, rules->name, rules->version);
    return true;
}

bool module_list_take(struct module_list *list, struct module *added, volley_error *error) {
    if (!has_room_for(list, added, error)) {
        module_close(added);
        return false;
    }
    list->items[list->count++] = *added;
    return true;
}

bool module_list_add(struct module_list *list, const char *path, volley_error *error) {
    struct module added;
    return module_open(&added, path, error) && module_list_take(list, &added, error);
}

void module_list_close(struct module_list *list) {
    while (list->count > 0) module_close(&list->items[--list->count]);
}
