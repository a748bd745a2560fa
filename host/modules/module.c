// Opens a game's module, and checks what it exports.
#include "host/modules/module.h"

#include "host/modules/stock.h"
#include "proto/wire/rules.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

typedef const volley_rules *game_function(void);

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

static bool open_lua(struct module *module, volley_error *error) {
    char path[PATH_MAX];
    struct library *library = stock_find_lua(path, error) ? library_open(path, error) : NULL;
    return take_library(module, VOLLEY_SCRIPT_GAME, library, error);
}

bool module_open(struct module *module, const char *path, volley_error *error) {
    *module = (struct module){0};
    if (!path[0]) return volley_fail(error, "a module's path cannot be empty");
    if (strcmp(path, VOLLEY_SCRIPT_GAME) == 0) return open_lua(module, error);
    return take_library(module, path, library_open(path, error), error);
}

bool module_open_named(struct module *module, const char *name, volley_error *error) {
    if (strcmp(name, VOLLEY_SCRIPT_GAME) == 0) return open_lua(module, error);
    return take_library(module, name, library_open_named(name, error), error);
}

void module_close(struct module *module) {
    library_close(module->library);
    *module = (struct module){0};
}

const volley_rules *module_copy_rules(const struct module *module) {
    struct module copy;
    return module_open(&copy, library_loaded_path(module->library), NULL) ? copy.rules : NULL;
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

bool module_list_add(struct module_list *list, const char *path, volley_error *error) {
    if (list->count == MODULES_MAX)
        return volley_fail(error, "%s: a server takes at most %d modules", path, MODULES_MAX);
    struct module *added = &list->items[list->count];
    if (!module_open(added, path, error)) return false;

    const volley_rules *rules = added->rules;
    for (const struct module *other = list->items; other < added; other++) {
        if (strcmp(other->rules->name, rules->name) != 0) continue;
        if (other->rules->version != rules->version) continue;
        volley_fail(error, "%s and %s are both '%s' version %u; give one, or raise a `version`",
                    other->path, path, rules->name, rules->version);
        module_close(added);
        return false;
    }
    list->count++;
    return true;
}

void module_list_close(struct module_list *list) {
    while (list->count > 0) module_close(&list->items[--list->count]);
}
