// volley/module.h: a game's module, for a client or an engine.
#include "volley/module.h"

#include "host/modules/module.h"
#include "host/system/file.h"

#include <stdlib.h>

struct volley_module {
    struct module module;
};

volley_module *volley_module_open(const char *name, volley_error *error) {
    volley_module *opened = calloc(1, sizeof *opened);
    if (!opened) {
        volley_fail(error, "out of memory");
        return NULL;
    }
    bool is_path = !name[0] || file_base_name(name) != name;
    if ((is_path ? module_open : module_open_named)(&opened->module, name, error)) {
        opened->module.path = NULL; // The caller need not keep it alive.
        return opened;
    }
    free(opened);
    return NULL;
}

void volley_module_close(volley_module *module) {
    if (module) module_close(&module->module);
    free(module);
}

const volley_rules *volley_module_rules(const volley_module *module) {
    return module->module.rules;
}

volley_module_function *volley_module_find(const volley_module *module, const char *name) {
    return library_find(module->module.library, name);
}

const char *volley_module_loaded_path(const volley_module *module) {
    return library_loaded_path(module->module.library);
}
