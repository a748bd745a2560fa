// A game as a module: a shared library that exports `const volley_rules *volley_game(void)`.
//
// A module may link volley-core for `volley_fail`, volley/state.h and the VM, or leave those
// undefined: the stock programs export them.
#ifndef HOST_MODULES_MODULE_H
#define HOST_MODULES_MODULE_H

#include "host/modules/library.h"
#include "host/modules/object_file.h"
#include "proto/wire/build.h"

enum { MODULES_MAX = 64 };

// All zero is closed.
struct module {
    const char *path;          // As the user gave it. The caller keeps it alive.
    const volley_rules *rules; // Checked, and valid until the module is closed.
    struct library *library;
    struct library *kept; // A kept module, whose translation `library` runs; or NULL.
};

// The path "lua" is the game of that name. Errors begin with the path. On failure the module is
// closed.
bool module_open(struct module *module, const char *path, volley_error *error);
void module_close(struct module *module);

// As `module_open`, for a kept copy of the `lua` game, whatever its name: see stock.h.
bool module_open_kept(struct module *module, const char *path, volley_error *error);

// As `module_open`, for a name such as "gems": see `library_open_named`.
bool module_open_named(struct module *module, const char *name, volley_error *error);

// The rules of a second copy of a module, which lies at other addresses and stays loaded; or NULL.
const volley_rules *module_copy_rules(const struct module *module);

// Of the file that holds the rules' code: a module, or a program that links them. This reads the
// file, so ask once.
struct module_identity module_identify(const volley_rules *rules);

// `build_of(rules)` with that identity, and with the file's compiler unless the rules name theirs.
struct build module_build(const volley_rules *rules);

// The modules of one server, in the order given. All zero is empty.
struct module_list {
    struct module items[MODULES_MAX];
    size_t count;
};

// Opens one more. A hello could not choose between two of one name and version, so that fails.
bool module_list_add(struct module_list *list, const char *path, volley_error *error);

// The same for one that is open, which is closed on failure.
bool module_list_take(struct module_list *list, struct module *added, volley_error *error);

void module_list_close(struct module_list *list);

#endif
