// Hover and signature help.
#include "clients/cli/lsp/answers.h"
#include "clients/cli/lsp/position.h"
#include "clients/cli/lsp/rpc.h"
#include "proto/wire/json.h"

#include <string.h>

// The index of a keyword's label, or `count`.
static size_t find_keyword(const struct parameter_label *labels, size_t count,
                           const char *keyword) {
    size_t index = 0;
    while (index < count && (!labels[index].keyword || strcmp(labels[index].keyword, keyword) != 0))
        index++;
    return index;
}

// ---- Hover ----

// Text from a script that could close the fence, or make a link or an image, is sent as plain text.
static cJSON *hover_with(struct question *question, const char *language, const char *code,
                         const char *help) {
    struct project *project = &question->project;
    cJSON *hover = cJSON_CreateObject();
    cJSON *contents = cJSON_AddObjectToObject(hover, "contents");
    bool plain = strstr(code, "```") || strpbrk(help, "<[");
    cJSON_AddStringToObject(contents, "kind", plain ? "plaintext" : "markdown");
    json_add_text(contents, "value",
                  plain ? project_format(project, "%s\n\n%s", code, help)
                        : project_format(project, "```%s\n%s\n```\n%s", language, code, help));
    struct locator locator = {project->current->text, project->current->size};
    position_add_range(hover, "range", &locator, question->cursor.atom->span);
    return hover;
}

static cJSON *hover_over_name(struct question *question, const char *text) {
    const struct name *name = names_find(&question->names, text);
    if (!name) return NULL;
    const char *help = name->help;
    if (name->kind == NAME_LOCAL)
        help = project_format(&question->project, "A local, from line %u.", name->word->span.line);
    return hover_with(question, "bs", names_describe(&question->project, name), help);
}

static cJSON *hover_over_keyword(struct question *question, const char *keyword) {
    const node *list;
    const struct name *callee = names_find_callee(&question->names, &question->cursor, &list);
    if (!callee) return NULL;
    const struct parameter_label *labels;
    size_t count = names_split_parameters(&question->project, callee, &labels);
    size_t index = find_keyword(labels, count, keyword);
    if (index == count) return NULL;
    const char *help = project_format(
        &question->project,
        callee->kind == NAME_STRUCT ? "A field of `%s`." : "An option of `%s`, and its default.",
        callee->text);
    return hover_with(question, "bs", labels[index].text, help);
}

static cJSON *hover_over_kind(struct question *question, const char *symbol) {
    const cJSON *kinds = project_listing(&question->project, "kinds");
    char *json = cJSON_PrintUnformatted(cJSON_GetObjectItemCaseSensitive(kinds, symbol));
    if (!json) return NULL;
    cJSON *hover = hover_with(question, "json", json, "A kind, from " PACK_CONFIG_NAME ".");
    cJSON_free(json);
    return hover;
}

cJSON *answer_hover(struct question *question) {
    const node *atom = question->cursor.atom;
    if (!atom) return NULL;
    switch (atom->kind) {
    case NODE_NAME: return hover_over_name(question, atom->text);
    case NODE_KEYWORD: return hover_over_keyword(question, atom->text);
    case NODE_SYMBOL: return hover_over_kind(question, atom->text);
    default: return NULL;
    }
}

// ---- Signature help ----

// The index of the label for the argument at `offset`, or `count` if there is none.
static size_t active_parameter(const struct parameter_label *labels, size_t count, const node *list,
                               size_t offset) {
    size_t next = 0;
    for (const node *argument = list->first->next; argument; argument = argument->next) {
        if (argument->kind == NODE_KEYWORD) {
            size_t index = find_keyword(labels, count, argument->text);
            if (offset < argument->span.offset) break;
            if (!argument->next) return index;
            argument = argument->next;
            if (offset <= form_end(argument)) return index;
            continue;
        }
        if (offset <= form_end(argument) || argument->unclosed) break;
        if (next < count && !labels[next].repeats) next++;
    }
    return next < count && !labels[next].keyword ? next : count;
}

static void add_labels(cJSON *signature, const struct question *question, const struct name *callee,
                       const struct parameter_label *labels, size_t count) {
    bool by_offset = cJSON_IsTrue(rpc_find(question->capabilities,
                                           "textDocument.signatureHelp.signatureInformation."
                                           "parameterInformation.labelOffsetSupport"));
    cJSON *parameters = cJSON_AddArrayToObject(signature, "parameters");
    int end = 1 + (int)utf16_length(callee->text, strlen(callee->text));
    for (size_t i = 0; i < count; i++) {
        int start = end + 1;
        end = start + (int)utf16_length(labels[i].text, strlen(labels[i].text));
        cJSON *parameter = rpc_append_object(parameters);
        if (by_offset)
            cJSON_AddItemToObject(parameter, "label", cJSON_CreateIntArray((int[]){start, end}, 2));
        else
            json_add_text(parameter, "label", labels[i].text);
    }
}

cJSON *answer_signature_help(struct question *question) {
    const node *list;
    const struct name *callee = names_find_callee(&question->names, &question->cursor, &list);
    if (!callee || question->cursor.in_comment) return NULL;
    const struct parameter_label *labels;
    size_t count = names_split_parameters(&question->project, callee, &labels);

    cJSON *help = cJSON_CreateObject();
    cJSON *signature = rpc_append_object(cJSON_AddArrayToObject(help, "signatures"));
    json_add_text(signature, "label", names_describe(&question->project, callee));
    if (callee->help[0]) json_add_text(signature, "documentation", callee->help);
    add_labels(signature, question, callee, labels, count);
    cJSON_AddNumberToObject(help, "activeSignature", 0);
    cJSON_AddNumberToObject(help, "activeParameter",
                            (double)active_parameter(labels, count, list, question->cursor.offset));
    return help;
}
