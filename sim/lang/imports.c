// Reads a source and all that it imports, and decides which of them need compiling.
#include "sim/hash/hash.h"
#include "sim/lang/compiler.h"

enum { IMPORTS_MAX = 256, IMPORT_DEPTH_MAX = 32 };

typedef struct gatherer {
    compiler *compiler;
    const compile_request *request;
    size_t bytes;
    const char *seen[IMPORTS_MAX + 1];
    parsed_file *files;
    uint32_t seen_count, count;
} gatherer;

bool node_is_form(const node *form, const char *head) {
    return form->kind == NODE_LIST && form->first && form->first->kind == NODE_NAME &&
           strcmp(form->first->text, head) == 0;
}

static uint64_t hash_tree(const node *form, uint64_t hash) {
    hash = hash_seeded(form->text, strlen(form->text),
                       hash + form->kind + ((uint64_t)form->count << 8));
    for (const node *child = form->first; child; child = child->next) hash = hash_tree(child, hash);
    return hash;
}

static void gather(gatherer *g, const char *name, size_t name_size, const char *text, size_t size,
                   int depth);

// Asks the host for the source that `found` names.
static bool resolve(const gatherer *g, bs_source *found) {
    const compile_request *request = g->request;
    if (!request->resolver) {
        found->problem = "this host has no resolver for imports";
        return false;
    }
    const char *importer = g->compiler->source->name;
    if (!request->resolver(request->resolver_context, found->name, importer, found)) return false;
    return found->name && found->text;
}

static void gather_import(gatherer *g, const node *form, int depth) {
    compiler *c = g->compiler;
    const node *path = form->first->next;
    if (form->count != 2 || path->kind != NODE_STRING) {
        compile_error(c, form, "expected (import \"file.bs\")");
        return;
    }
    bs_source found = {.name = path->text};
    if (!resolve(g, &found)) {
        compile_error(c, path, "cannot import \"%s\": %s", path->text,
                      found.problem ? found.problem : "there is no such file");
        return;
    }
    for (uint32_t i = 0; i < g->seen_count; i++)
        if (strcmp(g->seen[i], found.name) == 0) return;
    if (g->seen_count > IMPORTS_MAX || depth == IMPORT_DEPTH_MAX) {
        compile_error(c, path, "too many imports; the limit is %d, nested %d deep", IMPORTS_MAX,
                      IMPORT_DEPTH_MAX);
        return;
    }
    gather(g, found.name, strlen(found.name), found.text, found.size, depth + 1);
}

static void gather(gatherer *g, const char *name, size_t name_size, const char *text, size_t size,
                   int depth) {
    compiler *c = g->compiler;
    if (size > g->request->max_bytes - g->bytes) {
        compile_error(c, &(node){0},
                      "the source is too large; the limit is %zu bytes, with imports",
                      g->request->max_bytes);
        return;
    }
    g->bytes += size;
    source copy = {.name = bs_arena_text(&c->unit->arena, name, bs_utf8_prefix(name, name_size)),
                   .text = bs_arena_text(&c->unit->arena, text, size),
                   .size = size,
                   .standard = g->request->mode == COMPILE_STANDARD};
    source *kept = bs_arena_copy(&c->unit->arena, &copy, sizeof copy);
    if (compile_is_stopped(c)) return;
    g->seen[g->seen_count++] = kept->name;

    read_error error;
    const node *forms = bs_read(&c->scratch, kept->text, size, false, &error);
    c->source = kept;
    if (!forms) {
        compile_error(c, &(node){.span = error.span}, "%s", error.message);
        return;
    }
    kept->hash = hash_tree(forms, 0);
    for (const node *form = forms->first; form; form = form->next) {
        c->source = kept;
        if (node_is_form(form, "import")) gather_import(g, form, depth);
    }
    g->files[g->count++] = (parsed_file){kept, forms};
}

static const source *find_loaded(const program *p, const char *name) {
    for (uint32_t u = p->unit_count; u-- > 0;)
        for (uint32_t i = 0; i < p->units[u]->import_count; i++)
            if (strcmp(p->units[u]->imports[i]->name, name) == 0) return p->units[u]->imports[i];
    return NULL;
}

// An import is compiled once. When any has changed, all are compiled again, since the constants
// and structs of one may rest on another's.
parsed_file *imports_gather(compiler *c, const compile_request *request, uint32_t *count) {
    gatherer g = {.compiler = c, .request = request};
    *count = 0;
    g.files = bs_arena_take(&c->scratch, (IMPORTS_MAX + 1) * sizeof *g.files);
    if (g.files) gather(&g, request->name, request->name_size, request->text, request->size, 0);
    if (!g.files || c->diagnostics->error_count > 0 || compile_is_stopped(c)) return NULL;

    bool changed = false;
    for (uint32_t i = 0; i + 1 < g.count; i++) {
        const source *loaded = find_loaded(c->program, g.files[i].source->name);
        changed |= loaded && loaded->hash != g.files[i].source->hash;
    }
    unit *u = c->unit;
    for (uint32_t i = 0; i < g.count; i++) {
        source *file = g.files[i].source;
        bool imported = i + 1 < g.count;
        if (imported && !changed && find_loaded(c->program, file->name)) continue;
        if (imported) APPEND(&u->arena, u->imports, u->import_count, c->capacity.imports, file);
        g.files[(*count)++] = g.files[i];
    }
    return g.files;
}
