// The documents that are open in the editor.
#include "clients/cli/lsp/workspace.h"

#include "clients/cli/lsp/position.h"
#include "clients/cli/lsp/rpc.h"
#include "clients/cli/lsp/uri.h"

#include <stdlib.h>
#include <string.h>

struct document *workspace_find(const struct workspace *workspace, const char *uri) {
    struct document *document = uri ? workspace->documents : NULL;
    while (document && strcmp(document->uri, uri) != 0) document = document->next;
    return document;
}

const struct document *workspace_find_path(const struct workspace *workspace, const char *path) {
    const struct document *document = workspace->documents;
    while (document && strcmp(document->path, path) != 0) document = document->next;
    return document;
}

static struct document *open_document(struct workspace *workspace, const char *uri) {
    struct document *document = calloc(1, sizeof *document);
    if (!document) return NULL;
    struct document **link = &workspace->documents;
    while (*link) link = &(*link)->next;
    *link = document;
    workspace->document_count++;

    char path[PATH_MAX];
    document->is_file = uri_to_path(uri, path);
    if (document->is_file) path_make_canonical(path);
    const char *name = strrchr(uri, '/');
    document->is_config = name && strcmp(name + 1, PACK_CONFIG_NAME) == 0;
    document->uri = strdup(uri);
    document->path = strdup(document->is_file ? path : uri);
    if (!document->uri || !document->path || !buffer_assign(&document->text, "", 1)) {
        workspace_close(workspace, document);
        return NULL;
    }
    document->text.size = 0;
    return document;
}

static bool apply_change(struct document *document, const cJSON *change, volley_error *error) {
    struct buffer *text = &document->text;
    const char *inserted = cJSON_GetStringValue(rpc_find(change, "text"));
    if (!inserted) return volley_fail(error, "a change has no text");
    const cJSON *range = rpc_find(change, "range");
    size_t start = 0, end = text->size;
    if (cJSON_IsObject(range)) {
        const char *old = (const char *)text->bytes;
        if (!position_to_offset(old, text->size, rpc_find(range, "start"), &start) ||
            !position_to_offset(old, text->size, rpc_find(range, "end"), &end) || end < start)
            return volley_fail(error, "a change has a bad range");
    } else {
        document->in_doubt = false;
    }

    size_t added = strlen(inserted), size = text->size - (end - start) + added;
    if (size > RPC_MESSAGE_BYTES_MAX) return volley_fail(error, "a document is too large");
    if (!buffer_reserve(text, size + 1)) return volley_fail(error, "out of memory");
    memmove(text->bytes + start + added, text->bytes + end, text->size - end + 1);
    memcpy(text->bytes + start, inserted, added);
    text->size = size;
    return true;
}

bool workspace_change(struct workspace *workspace, const char *uri, const cJSON *change,
                      volley_error *error) {
    if (!uri) return volley_fail(error, "a change names no document");
    struct document *document = workspace_find(workspace, uri);
    if (!document && workspace->document_count == WORKSPACE_DOCUMENTS_MAX)
        return volley_fail(error, "at most %d scripts can be open", WORKSPACE_DOCUMENTS_MAX);
    if (!document) document = open_document(workspace, uri);
    if (!document) return volley_fail(error, "out of memory");
    if (apply_change(document, change, error)) return true;
    document->in_doubt = true;
    return false;
}

void workspace_close(struct workspace *workspace, struct document *document) {
    if (!document) return;
    struct document **link = &workspace->documents;
    while (*link != document) link = &(*link)->next;
    *link = document->next;
    workspace->document_count--;
    free(document->uri);
    free(document->path);
    buffer_free(&document->text);
    free(document);
}
