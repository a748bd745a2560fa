// What the names in a script stand for: locals, the program's definitions, and builtins.
#ifndef CLIENTS_CLI_LSP_NAMES_H
#define CLIENTS_CLI_LSP_NAMES_H

#include "clients/cli/lsp/cursor.h"
#include "clients/cli/lsp/project.h"

enum name_kind {
    NAME_LOCAL,
    NAME_FUNCTION,
    NAME_CONSTANT,
    NAME_VARIABLE,
    NAME_STRUCT,
    NAME_ENUM,
    NAME_MEMBER,
    NAME_FORM,
    NAME_BUILTIN
};

struct name {
    enum name_kind kind;
    const char *text;
    const char *parameters; // As written, without brackets. NULL if the name cannot be called.
    const char *help;       // May be "".

    // Where a script defines the name; else NULL.
    const struct project_file *script;
    const node *word, *form;
};

// These live in the project's arena.
struct names {
    struct name *items;
    uint32_t count, capacity;
};

// What a script defines, in order.
struct names names_defined(struct project *project, const struct project_file *script);

// All that can be named at a place of the current script. A name hides the same name before it.
struct names names_visible(struct project *project, const struct cursor *cursor);

// What `text` means, or NULL.
const struct name *names_find(const struct names *names, const char *text);

// What the innermost list round the cursor calls, or NULL. `list` gets that list.
const struct name *names_find_callee(const struct names *names, const struct cursor *cursor,
                                     const node **list);

struct parameter_label {
    const char *text;    // "n", "(default 0)", ":speed 1" or "body...".
    const char *keyword; // Without its colon, or NULL.
    bool repeats;        // The label stands for any number of arguments.
};

// Splits a name's parameters, and returns how many there are.
size_t names_split_parameters(struct project *project, const struct name *name,
                              const struct parameter_label **labels);

// "(fire :dir (aim) ...)" for what can be called; else the definition, cut short, or the name.
const char *names_describe(struct project *project, const struct name *name);

#endif
