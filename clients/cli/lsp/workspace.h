// The documents that are open in the editor. Their text counts in place of what the disk has.
#ifndef CLIENTS_CLI_LSP_WORKSPACE_H
#define CLIENTS_CLI_LSP_WORKSPACE_H

#include "proto/wire/buffer.h"
#include "volley/rules.h"

#include <cJSON.h>

#define PACK_CONFIG_NAME "game.json"

enum { WORKSPACE_DOCUMENTS_MAX = 256 };

struct document {
    char *uri;  // As the editor spells it.
    char *path; // Canonical; or the URI again, if the document is not a file.
    bool is_file;
    bool is_config;     // A pack's game.json, which is not a script.
    bool in_doubt;      // A change may have been lost, so an edit of `text` could undo it.
    struct buffer text; // Followed by a NUL, which `size` does not count.
    struct document *next;
};

struct workspace {
    volley_rules rules;
    struct document *documents; // Oldest first.
    size_t document_count;
};

// These return NULL if no such document is open.
struct document *workspace_find(const struct workspace *workspace, const char *uri);
const struct document *workspace_find_path(const struct workspace *workspace, const char *path);

// Applies a TextDocumentContentChangeEvent, and first opens the document if need be.
bool workspace_change(struct workspace *workspace, const char *uri, const cJSON *change,
                      volley_error *error);

// Takes a document of the workspace, or NULL.
void workspace_close(struct workspace *workspace, struct document *document);

#endif
