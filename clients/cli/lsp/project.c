// The program that a document belongs to.
#include "clients/cli/lsp/project.h"

#include "clients/cli/lsp/cursor.h"
#include "clients/cli/lsp/rpc.h"
#include "clients/cli/lsp/uri.h"
#include "host/system/file.h"
#include "proto/wire/json.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { PROJECT_BYTES_MAX = 16 << 20 };

const char *project_format(struct project *project, const char *format, ...) {
    va_list measuring, writing;
    va_start(measuring, format);
    va_copy(writing, measuring);
    size_t size = (size_t)vsnprintf(NULL, 0, format, measuring) + 1;
    char *text = bs_arena_take(&project->arena, size);
    if (text) vsnprintf(text, size, format, writing);
    va_end(writing);
    va_end(measuring);
    return text ? text : "";
}

// ---- Files ----

// A pipe or a device could block, or take the editor's messages for its own.
static bool is_plain_file(const char *path, volley_error *error) {
    struct stat status;
    if (stat(path, &status) != 0) return file_fail(error, path);
    return S_ISREG(status.st_mode) || volley_fail(error, "%s is not a file", path);
}

static bool fill_from_disk(struct project *project, struct project_file *file) {
    if (!is_plain_file(file->path, &project->problem)) return false;
    char *text = file_read(file->path, PROJECT_BYTES_MAX, &file->size, &project->problem);
    if (!text) return false;
    file->text = bs_arena_text(&project->arena, text, file->size);
    free(text);
    char uri[URI_BYTES_MAX];
    uri_from_path(file->path, uri);
    file->uri = project_format(project, "%s", uri);
    return file->text || volley_fail(&project->problem, "out of memory");
}

static struct project_file *read_file(struct project *project, const char *path) {
    for (size_t i = 0; i < project->file_count; i++)
        if (strcmp(project->files[i]->path, path) == 0) return project->files[i];
    if (project->file_count == PROJECT_FILES_MAX || project->bytes > PROJECT_BYTES_MAX) {
        volley_fail(&project->problem, "the program is too large");
        return NULL;
    }

    struct project_file file = {project_format(project, "%s", path)};
    const struct document *open = workspace_find_path(project->workspace, path);
    if (open)
        file = (struct project_file){open->path, open->uri, (const char *)open->text.bytes,
                                     open->text.size};
    else if (!fill_from_disk(project, &file))
        return NULL;
    struct project_file *kept = bs_arena_copy(&project->arena, &file, sizeof file);
    if (!kept) {
        volley_fail(&project->problem, "out of memory");
        return NULL;
    }
    project->files[project->file_count++] = kept;
    kept->number = (unsigned)project->file_count;
    project->bytes += file.size;
    return kept;
}

struct project_file *project_read_beside(struct project *project, const char *neighbour,
                                         const char *path) {
    char joined[PATH_MAX];
    const char *slash = path[0] == '/' ? NULL : strrchr(neighbour, '/');
    int folder_size = slash ? (int)(slash + 1 - neighbour) : 0;
    if (snprintf(joined, sizeof joined, "%.*s%s", folder_size, neighbour, path) >= PATH_MAX) {
        volley_fail(&project->problem, "the path is too long");
        return NULL;
    }
    path_make_canonical(joined);
    return read_file(project, joined);
}

// ---- Scripts ----

static void add_script(struct project *project, struct project_file *script) {
    script->forms = bs_read_draft(&project->arena, script->text, script->size);
    if (!script->forms) return;
    for (const node *form = script->forms->first; form; form = form->next) {
        const node *path = form_is(form, "import") ? form->first->next : NULL;
        if (!path || path->kind != NODE_STRING) continue;
        struct project_file *imported = project_read_beside(project, script->path, path->text);
        if (!imported || imported->forms) continue;
        imported->importer = script;
        imported->import = path;
        add_script(project, imported);
    }
    if (!project->arena.failed) project->scripts[project->script_count++] = script;
}

static void forget_scripts(struct project *project) {
    project->script_count = 0;
    for (size_t i = 0; i < project->file_count; i++) {
        project->files[i]->forms = NULL;
        project->files[i]->importer = NULL;
    }
}

// ---- The pack ----

static void find_pack(struct project *project) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s", project->current->path);
    while (!project->config && path_cut_last(folder))
        project->config =
            read_file(project, project_format(project, "%s/" PACK_CONFIG_NAME, folder));
    if (!project->config) return;
    project->settings = json_parse(project->config->text, project->config->size, NULL);
}

static void add_pack_scripts(struct project *project) {
    const char *name = cJSON_GetStringValue(rpc_find(project->settings, "script"));
    struct project_file *first =
        project_read_beside(project, project->config->path, name ? name : "main.bs");
    if (first) add_script(project, first);
}

const cJSON *project_listing(const struct project *project, const char *key) {
    const cJSON *listing = rpc_find(project->settings, key);
    return cJSON_IsObject(listing) ? listing : NULL;
}

// ---- The project ----

static bool create_vm(struct project *project, volley_error *error) {
    project->vm = bs_vm_new(1, NULL);
    if (!project->vm) return volley_fail(error, "out of memory");
    const volley_rules *rules = &project->workspace->rules;
    if (rules->add_builtins && !rules->add_builtins(project->vm))
        return volley_fail(error, "%s cannot add its builtins", rules->name);
    const cJSON *input;
    cJSON_ArrayForEach(input, project_listing(project, "inputs")) {
        bs_set_input(project->vm, input->string, BS_NUL_TERMINATED, input->valuedouble);
    }
    return true;
}

bool project_open(struct project *project, const struct workspace *workspace,
                  const struct document *document, volley_error *error) {
    *project = (struct project){.workspace = workspace};
    struct project_file *current = read_file(project, document->path);
    if (!current) return volley_fail(error, "%s", project->problem.message);
    project->current = current;
    if (document->is_file) find_pack(project);
    if (project->config) add_pack_scripts(project);
    project->is_whole_pack = current->forms != NULL;
    if (!project->is_whole_pack) {
        forget_scripts(project);
        add_script(project, current);
    }
    if (project->arena.failed) return volley_fail(error, "out of memory");
    return create_vm(project, error);
}

void project_close(struct project *project) {
    bs_vm_free(project->vm);
    cJSON_Delete(project->settings);
    bs_arena_free(&project->arena);
}
