// What the server does for an editor. Each answer is a request's result, or NULL for none.
#ifndef CLIENTS_CLI_LSP_ANSWERS_H
#define CLIENTS_CLI_LSP_ANSWERS_H

#include "clients/cli/lsp/names.h"

struct question {
    struct project project;
    const struct document *document;
    const cJSON *capabilities; // The editor's.

    // For a question about a position.
    struct cursor cursor;
    struct names names;

    volley_error refusal; // An answer of NULL is an error if this is not "".
};

cJSON *answer_completion(struct question *question);
cJSON *answer_hover(struct question *question);
cJSON *answer_signature_help(struct question *question);
cJSON *answer_definition(struct question *question);
cJSON *answer_document_symbols(struct question *question);
cJSON *answer_formatting(struct question *question);

// The definitions whose names contain `query`, in the programs of all open documents.
cJSON *answer_workspace_symbols(const struct workspace *workspace, const char *query);

// Checks the program of each open document, and sends the findings. `published` is an object
// that keeps, between calls, each URI's diagnostics.
enum publication { PUBLISH_ALL, PUBLISH_CHANGED };
void publish_diagnostics(const struct workspace *workspace, cJSON **published,
                         enum publication which);

#endif
