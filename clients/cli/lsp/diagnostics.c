// Diagnostics: what the compiler says of a program, and what the game says of its pack.
#include "clients/cli/lsp/answers.h"
#include "clients/cli/lsp/position.h"
#include "clients/cli/lsp/rpc.h"
#include "host/options/suggest.h"
#include "proto/wire/json.h"

#include <stdlib.h>
#include <string.h>

enum severity { SEVERITY_ERROR = 1, SEVERITY_WARNING = 2 };

enum { FILE_DIAGNOSTICS_MAX = 100 };

struct review {
    struct project project;
    cJSON *found; // An array of diagnostics for each URI.
};

static cJSON *list_for(cJSON *found, const char *uri) {
    cJSON *list = cJSON_GetObjectItemCaseSensitive(found, uri);
    return list ? list : cJSON_AddArrayToObject(found, uri);
}

// Two programs may share a file, and find the same fault in it.
static void add(struct review *review, const struct project_file *file, span bytes,
                enum severity severity, const char *message) {
    cJSON *list = list_for(review->found, file->uri);
    if (!list || cJSON_GetArraySize(list) > FILE_DIAGNOSTICS_MAX) return;
    if (cJSON_GetArraySize(list) == FILE_DIAGNOSTICS_MAX)
        message = "this file has more problems than are shown";
    cJSON *diagnostic = cJSON_CreateObject();
    position_add_range(diagnostic, "range", &(struct locator){file->text, file->size}, bytes);
    cJSON_AddNumberToObject(diagnostic, "severity", severity);
    cJSON_AddStringToObject(diagnostic, "source", "volley");
    json_add_text(diagnostic, "message", message);

    const cJSON *same = list->child;
    while (same && !cJSON_Compare(same, diagnostic, true)) same = same->next;
    if (same)
        cJSON_Delete(diagnostic);
    else
        cJSON_AddItemToArray(list, diagnostic);
}

// ---- The compiler ----

// The compiler knows each file by its number, since a path may be longer than a name can be.
static const char *name_for_compiler(struct project *project, const struct project_file *file) {
    return project_format(project, "%u", file->number);
}

static const struct project_file *file_named(const struct project *project, const char *name) {
    unsigned long number = strtoul(name, NULL, 10);
    return number >= 1 && number <= project->file_count ? project->files[number - 1] : NULL;
}

static bool resolve(void *context, const char *path, const char *importer, bs_source *source) {
    struct project *project = context;
    const struct project_file *from = file_named(project, importer);
    const struct project_file *file = from ? project_read_beside(project, from->path, path) : NULL;
    source->problem = project->problem.message;
    if (file) *source = (bs_source){name_for_compiler(project, file), file->text, file->size};
    return file != NULL;
}

// The first error also marks each import that leads to it, since its file may not be on screen.
static void add_import_marks(struct review *review, const struct project_file *faulty,
                             const bs_error *error) {
    const char *slash = strrchr(faulty->path, '/');
    const char *message =
        project_format(&review->project, "%s:%u: %s", slash ? slash + 1 : faulty->path, error->line,
                       error->message);
    for (const struct project_file *file = faulty; file->importer; file = file->importer)
        add(review, file->importer, file->import->span, SEVERITY_ERROR, message);
}

static void add_errors(struct review *review, const bs_error *errors, size_t count,
                       enum severity severity) {
    for (size_t i = 0; i < count; i++) {
        const struct project_file *script = file_named(&review->project, errors[i].file);
        if (!script) {
            add(review, review->project.current, (span){0}, severity, errors[i].message);
            continue;
        }
        add(review, script, position_of_error(script->text, script->size, &errors[i]), severity,
            errors[i].message);
        if (i == 0 && severity == SEVERITY_ERROR) add_import_marks(review, script, &errors[i]);
    }
}

static bool check_scripts(struct review *review) {
    struct project *project = &review->project;
    const struct project_file *root = project_root(project);
    bs_set_resolver(project->vm, resolve, project);
    bs_status status = bs_load_named(project->vm, name_for_compiler(project, root),
                                     BS_NUL_TERMINATED, root->text, root->size);
    size_t count;
    const bs_error *errors = bs_errors(project->vm, &count);
    add_errors(review, errors, count, SEVERITY_ERROR);
    errors = bs_warnings(project->vm, &count);
    add_errors(review, errors, count, SEVERITY_WARNING);
    return status == BS_OK;
}

// ---- Kinds ----

static void check_kind(struct review *review, const struct project_file *script,
                       const node *symbol) {
    struct project *project = &review->project;
    const cJSON *kinds = project_listing(project, "kinds"), *kind;
    if (cJSON_GetObjectItemCaseSensitive(kinds, symbol->text)) return;
    suggestion nearest = {.typed = symbol->text};
    cJSON_ArrayForEach(kind, kinds) suggestion_offer(&nearest, kind->string);
    const char *hint =
        nearest.best ? project_format(project, "; did you mean `'%s`?", nearest.best) : "";
    add(review, script, symbol->span, SEVERITY_WARNING,
        project_format(project, PACK_CONFIG_NAME " has no kind `%s`%s", symbol->text, hint));
}

static void check_kinds(struct review *review, const struct project_file *script,
                        const node *list) {
    const node *before = NULL;
    for (const node *item = list->first; item; before = item, item = item->next) {
        check_kinds(review, script, item);
        if (item->kind == NODE_SYMBOL && item->text[0] && form_expects_kind(list, before))
            check_kind(review, script, item);
    }
}

// ---- The pack ----

struct gathered {
    struct project *project;
    volley_file files[VOLLEY_PACK_FILES_MAX];
    size_t count;
};

static const volley_file *gather_file(void *context, const char *name) {
    struct gathered *pack = context;
    for (size_t i = 0; i < pack->count; i++)
        if (strcmp(pack->files[i].name, name) == 0) return &pack->files[i];
    if (pack->count == VOLLEY_PACK_FILES_MAX || name[0] == '/' || strstr(name, "../")) return NULL;
    const struct project_file *file =
        project_read_beside(pack->project, pack->project->config->path, name);
    if (!file) return NULL;
    pack->files[pack->count] = (volley_file){project_format(pack->project, "%s", name),
                                             (const uint8_t *)file->text, file->size};
    return &pack->files[pack->count++];
}

// A game's message starts "FILE:LINE: " if it knows where the fault is.
static void add_game_error(struct review *review, const char *message) {
    struct project *project = &review->project;
    size_t name_size = strcspn(message, ":");
    char *rest = NULL;
    unsigned long line = message[name_size] ? strtoul(message + name_size + 1, &rest, 10) : 0;
    const char *name = project_format(project, "%.*s", (int)name_size, message);
    const struct project_file *file =
        line > 0 ? project_read_beside(project, project->config->path, name) : NULL;
    if (!file) {
        add(review, project->config, (span){0}, SEVERITY_ERROR, message);
        return;
    }
    const bs_error whole_line = {.line = (uint32_t)line, .col = 1, .length = UINT32_MAX};
    add(review, file, position_of_error(file->text, file->size, &whole_line), SEVERITY_ERROR,
        rest + strspn(rest, ":0123456789 "));
}

// Only a game that says which files it needs can be given them as the editor has them.
static void check_pack(struct review *review) {
    const volley_rules *rules = &review->project.workspace->rules;
    if (!rules->gather || !rules->load) return;
    struct gathered gathered = {&review->project};
    rules->gather(gather_file, &gathered);
    volley_error error = {"the game cannot load this pack"};
    void *content = rules->load(&(volley_pack){"pack", gathered.files, gathered.count}, &error);
    if (content)
        rules->unload(content);
    else
        add_game_error(review, error.message);
}

// ---- Publishing ----

static void check_program(struct review *review) {
    struct project *project = &review->project;
    bool loads = check_scripts(review);
    for (size_t i = 0; i < project->script_count && project_listing(project, "kinds"); i++)
        check_kinds(review, project->scripts[i], project->scripts[i]->forms);
    if (loads && project->is_whole_pack) check_pack(review);
}

static void publish(const char *uri, const cJSON *diagnostics) {
    cJSON *params = cJSON_CreateObject();
    cJSON_AddStringToObject(params, "uri", uri);
    cJSON_AddItemToObject(params, "diagnostics",
                          diagnostics ? cJSON_Duplicate(diagnostics, true) : cJSON_CreateArray());
    rpc_notify("textDocument/publishDiagnostics", params);
}

void publish_diagnostics(const struct workspace *workspace, cJSON **published,
                         enum publication which) {
    struct review review = {.found = cJSON_CreateObject()};
    cJSON *checked_paths = cJSON_CreateObject();
    for (const struct document *open = workspace->documents; open; open = open->next) {
        list_for(review.found, open->uri);
        if (open->is_config || rpc_has(checked_paths, open->path)) continue;
        volley_error error;
        if (project_open(&review.project, workspace, open, &error)) {
            check_program(&review);
            for (size_t i = 0; review.project.is_whole_pack && i < review.project.script_count; i++)
                cJSON_AddTrueToObject(checked_paths, review.project.scripts[i]->path);
        } else {
            add(&review, &(struct project_file){.uri = open->uri}, (span){0}, SEVERITY_ERROR,
                error.message);
        }
        project_close(&review.project);
    }
    cJSON_Delete(checked_paths);

    const cJSON *list;
    cJSON_ArrayForEach(list, *published) {
        if (list->child && !rpc_has(review.found, list->string)) publish(list->string, NULL);
    }
    cJSON_ArrayForEach(list, review.found) {
        const cJSON *last = cJSON_GetObjectItemCaseSensitive(*published, list->string);
        if (which == PUBLISH_ALL || !cJSON_Compare(last, list, true)) publish(list->string, list);
    }
    cJSON_Delete(*published);
    *published = review.found;
}
