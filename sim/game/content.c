// Compiles a pack's scripts, and gives them the shooter's own builtins.
#include "sim/game/game.h"
#include "sim/game/script_limits.h"
#include "sim/rules/pack_path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- Builtins ----

static void read_health(bs_call *call) {
    const shooter *game = bs_call_user(call);
    uint32_t id = bs_arg_actor(call, 0), at = game ? enemies_find(game, id) : 0;
    uint32_t full =
        game && at < game->enemies.count ? game->config->kinds[game->enemies.kind[at]].health : 0;
    if (full > 0) {
        bs_return_number(call, (double)game->enemies.seen_health[at] / full);
    } else {
        bs_return_number(call, !game || bs_alive(game->vm, id) || id == bs_call_actor(call));
    }
}

static void count_enemies(bs_call *call) {
    const shooter *game = bs_call_user(call);
    uint32_t count = 0;
    for (uint32_t i = 0; game && i < game->enemies.count; i++)
        count += game->enemies.seen_health[i] > 0;
    bs_return_number(call, count);
}

static const bs_builtin BUILTINS[] = {
    {"hp", ":actor (self)", "In a pack: the share of an enemy's health that is left, from 1 to 0.",
     read_health},
    {"enemies", "", "In a pack: how many enemies that can be shot there were after the last tick.",
     count_enemies},
};

bool content_add_builtins(bs_vm *vm) {
    return bs_add_builtins(vm, BUILTINS, sizeof BUILTINS / sizeof *BUILTINS) == BS_OK;
}

// ---- Scripts ----

static const volley_file *find_file(void *folder, const char *name) {
    const volley_pack *pack = folder;
    for (size_t i = 0; i < pack->file_count; i++)
        if (strcmp(pack->files[i].name, name) == 0) return &pack->files[i];
    return NULL;
}

static struct source_of_files files_of(const volley_pack *pack) {
    return (struct source_of_files){find_file, (void *)pack};
}

static bool fail_with_errors(const bs_vm *vm, volley_error *error) {
    size_t count, size = 0;
    const bs_error *errors = bs_errors(vm, &count);
    volley_fail(error, "%s", count > 0 ? errors[0].message : "a script cannot be read");
    for (size_t i = 0; error && i < count; i++) {
        size_t length = strlen(errors[i].text);
        if (size + length >= sizeof error->message) break;
        memcpy(error->message + size, errors[i].text, length);
        size += length;
        error->message[size - 1] = '\0';
        if (size > length) error->message[size - length - 1] = '\n';
    }
    return false;
}

static bool load_scripts(bs_vm *vm, const game_config *config, struct source_of_files files,
                         bool restoring, volley_error *error) {
    const volley_file *script = files.ask(files.folder, config->script);
    if (!script) return volley_fail(error, "the pack has no %s", config->script);
    bs_set_resolver(vm, pack_resolve_import, &files);
    bs_status status = (restoring ? bs_link_named : bs_load_named)(
        vm, script->name, BS_NUL_TERMINATED, script->size ? (const char *)script->bytes : "",
        script->size);
    bs_set_resolver(vm, NULL, NULL);
    return status == BS_OK || fail_with_errors(vm, error);
}

static bool check_playlist(const content *c, volley_error *error) {
    for (uint32_t i = 0; i < c->config.entry_count; i++) {
        const entry_config *entry = &c->config.playlist[i];
        bs_function function;
        if (!bs_find_function(c->vm, entry->run, BS_NUL_TERMINATED, &function))
            return volley_fail(error,
                               CONFIG_FILE ":%u: \"playlist[%u].run\": no script defines `%s`",
                               entry->line, i, entry->run);
        if (function.arity != entry->argument_count)
            return volley_fail(error, CONFIG_FILE ":%u: \"playlist[%u].arguments\": `%s` takes %u",
                               entry->line, i, entry->run, function.arity);
    }
    return true;
}

// ---- Packs ----

static bool read_config(game_config *config, struct source_of_files files, volley_error *error) {
    const volley_file *file = files.ask(files.folder, CONFIG_FILE);
    return file ? config_read(config, file, error)
                : volley_fail(error, "the pack has no " CONFIG_FILE);
}

static bs_vm *create_vm(const game_config *config) {
    const bs_limits limits = pack_script_limits();
    bs_vm *vm = bs_vm_new(0, &limits);
    const field_config *field = &config->field;
    bs_set_despawn_events(vm, false);
    bs_set_lazy_compaction(vm, true);
    bs_set_bounds(vm, -field->margin, -field->margin, field->width + field->margin,
                  field->height + field->margin);
    bool ready = vm && content_add_builtins(vm);
    for (uint32_t i = 0; i < config->input_count; i++)
        ready &= bs_set_input(vm, config->inputs[i].name, BS_NUL_TERMINATED,
                              config->inputs[i].value) == BS_OK;
    if (ready) return vm;
    bs_vm_free(vm);
    return NULL;
}

static bool compile(content *c, const volley_pack *pack, volley_error *error) {
    if (!read_config(&c->config, files_of(pack), error)) return false;
    for (uint32_t i = 0; i <= c->config.kind_count; i++) {
        const kind_config *kind = &c->config.kinds[i];
        c->kinds[i] =
            (volley_shooter_kind){kind->name, kind->shape, kind->colour, kind->radius, kind->size};
        if (kind->health == 0 && kind->radius > c->widest_radius) c->widest_radius = kind->radius;
    }
    c->vm = create_vm(&c->config);
    if (!c->vm) return volley_fail(error, "out of memory");
    return load_scripts(c->vm, &c->config, files_of(pack), false, error) &&
           check_playlist(c, error);
}

void *content_load(const volley_pack *pack, volley_error *error) {
    content *c = calloc(1, sizeof *c);
    if (c ? compile(c, pack, error) : volley_fail(error, "out of memory")) return c;
    content_unload(c);
    return NULL;
}

void content_unload(void *loaded) {
    if (loaded) bs_vm_free(((content *)loaded)->vm);
    free(loaded);
}

// The compiler asks for each import. Whatever stops it here will stop `content_load`, which says
// why.
void content_gather(volley_ask *ask, void *folder) {
    const struct source_of_files files = {ask, folder};
    game_config *config = malloc(sizeof *config);
    bs_vm *vm = config && read_config(config, files, NULL) ? create_vm(config) : NULL;
    if (vm) load_scripts(vm, config, files, true, NULL);
    bs_vm_free(vm);
    free(config);
}

// Only scripts reload: a match keeps the game.json that it began with.
bool content_reload(void *played, const volley_pack *pack, bool restoring, volley_error *error) {
    shooter *game = played;
    return load_scripts(game->vm, game->config, files_of(pack), restoring, error);
}
