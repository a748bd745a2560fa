// Going to a definition, and listing symbols.
#include "clients/cli/lsp/answers.h"
#include "clients/cli/lsp/position.h"
#include "clients/cli/lsp/rpc.h"
#include "proto/wire/json.h"

#include <string.h>

// The protocol's SymbolKind.
static const int SYMBOL_KINDS[] = {
    [NAME_FUNCTION] = 12, [NAME_CONSTANT] = 14, [NAME_VARIABLE] = 13,
    [NAME_STRUCT] = 23,   [NAME_ENUM] = 10,     [NAME_MEMBER] = 22,
};

static cJSON *create_location(const struct project_file *file, struct locator *locator,
                              span bytes) {
    cJSON *location = cJSON_CreateObject();
    cJSON_AddStringToObject(location, "uri", file->uri);
    position_add_range(location, "range", locator, bytes);
    return location;
}

static cJSON *locate(const struct project_file *file, span bytes) {
    return create_location(file, &(struct locator){file->text, file->size}, bytes);
}

// ---- Definitions ----

// cJSON keeps no places. Returns the first use of `key` as a key, from `text` on; or NULL.
static const char *find_key(struct project *project, const char *text, const char *key) {
    const char *quoted = project_format(project, "\"%s\"", key);
    for (const char *at = strstr(text, quoted); at && *at; at = strstr(at + 1, quoted)) {
        const char *after = at + strlen(quoted);
        if (after[strspn(after, " \t\r\n")] == ':') return at;
    }
    return NULL;
}

static cJSON *locate_listed(struct project *project, const char *listing, const char *name) {
    if (!cJSON_GetObjectItemCaseSensitive(project_listing(project, listing), name)) return NULL;
    const struct project_file *config = project->config;
    const char *start = find_key(project, config->text, listing);
    const char *key = start ? find_key(project, start + 1, name) : NULL;
    if (!key) return locate(config, (span){0});
    return locate(config, (span){(uint32_t)(key + 1 - config->text), (uint32_t)strlen(name)});
}

cJSON *answer_definition(struct question *question) {
    struct project *project = &question->project;
    const node *atom = question->cursor.atom, *list = cursor_parent(&question->cursor);
    if (!atom) return NULL;
    if (atom->kind == NODE_SYMBOL)
        return locate_listed(project, form_is(list, "input") ? "inputs" : "kinds", atom->text);
    if (atom->kind == NODE_STRING && form_is(list, "import")) {
        const struct project_file *imported =
            project_read_beside(project, project->current->path, atom->text);
        return imported ? locate(imported, (span){0}) : NULL;
    }
    const struct name *name =
        atom->kind == NODE_NAME ? names_find(&question->names, atom->text) : NULL;
    return name && name->script ? locate(name->script, name->word->span) : NULL;
}

// ---- Symbols ----

static void add_symbols(cJSON *symbols, struct project *project, const struct project_file *script,
                        const char *query) {
    struct names names = names_defined(project, script);
    struct locator locator = {script->text, script->size};
    for (size_t i = 0; i < names.count; i++) {
        const struct name *name = &names.items[i];
        if (!strstr(name->text, query)) continue;
        bool is_member = name->kind == NAME_MEMBER;
        cJSON *symbol = rpc_append_object(symbols);
        json_add_text(symbol, "name", name->text);
        cJSON_AddNumberToObject(symbol, "kind", SYMBOL_KINDS[name->kind]);
        if (is_member) json_add_text(symbol, "containerName", name->form->first->next->text);
        span bytes = is_member ? name->word->span : name->form->span;
        cJSON_AddItemToObject(symbol, "location", create_location(script, &locator, bytes));
    }
}

cJSON *answer_document_symbols(struct question *question) {
    cJSON *symbols = cJSON_CreateArray();
    add_symbols(symbols, &question->project, question->project.current, "");
    return symbols;
}

cJSON *answer_workspace_symbols(const struct workspace *workspace, const char *query) {
    cJSON *symbols = cJSON_CreateArray(), *seen_paths = cJSON_CreateObject();
    for (const struct document *open = workspace->documents; open; open = open->next) {
        if (open->is_config || rpc_has(seen_paths, open->path)) continue;
        struct project project;
        bool opened = project_open(&project, workspace, open, NULL);
        for (size_t i = 0; opened && i < project.script_count; i++) {
            if (rpc_has(seen_paths, project.scripts[i]->path)) continue;
            cJSON_AddTrueToObject(seen_paths, project.scripts[i]->path);
            add_symbols(symbols, &project, project.scripts[i], query);
        }
        project_close(&project);
    }
    cJSON_Delete(seen_paths);
    return symbols;
}
