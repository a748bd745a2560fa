// The program that a document belongs to: its scripts, their pack, and a VM that has the game's
// builtins. A project is read afresh for each question, so nothing in it can be stale.
//
// A script sees the definitions of the whole program, not only of its own imports. So the program
// of a pack's script starts at the pack's first script, provided that this leads to the document.
#ifndef CLIENTS_CLI_LSP_PROJECT_H
#define CLIENTS_CLI_LSP_PROJECT_H

#include "clients/cli/lsp/workspace.h"
#include "sim/lang/reader.h"

// More than the compiler allows, so that it is the compiler which reports a limit.
enum { PROJECT_FILES_MAX = 512 };

struct project_file {
    const char *path, *uri;
    const char *text; // Followed by a NUL.
    size_t size;
    unsigned number; // From 1, in order of reading.

    // Of a script of the program; else NULL.
    const node *forms;
    const struct project_file *importer; // The first that imports this one,
    const node *import;                  // and the string by which it does.
};

struct project {
    arena arena;
    const struct workspace *workspace;
    bs_vm *vm; // Nothing is loaded yet.

    struct project_file *files[PROJECT_FILES_MAX]; // All that have been read.
    size_t file_count, bytes;
    volley_error problem; // Why the last file could not be read.

    // Each script comes after those that it imports, so the root is last.
    const struct project_file *scripts[PROJECT_FILES_MAX];
    size_t script_count;
    const struct project_file *current; // The document.

    const struct project_file *config; // The pack's game.json, or NULL outside a pack.
    cJSON *settings;                   // The same as a tree, or NULL if it is not JSON.
    bool is_whole_pack;                // The root is the pack's first script.
};

// Close the project, whether or not this succeeds.
bool project_open(struct project *project, const struct workspace *workspace,
                  const struct document *document, volley_error *error);
void project_close(struct project *project);

static inline const struct project_file *project_root(const struct project *project) {
    return project->scripts[project->script_count - 1];
}

// The file that `path` names from the folder of `neighbour`; or NULL, and sets `problem`.
struct project_file *project_read_beside(struct project *project, const char *neighbour,
                                         const char *path);

// The pack's "kinds" or "inputs": an object, or NULL.
const cJSON *project_listing(const struct project *project, const char *key);

// Formats text that lasts as long as the project. Out of memory, the text is "".
const char *project_format(struct project *project, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
