// `volley lsp`: a language server for bs. One message is read and answered at a time.
#include "clients/cli/command.h"
#include "clients/cli/lsp/answers.h"
#include "clients/cli/lsp/position.h"
#include "clients/cli/lsp/rpc.h"
#include "host/system/clock.h"
#include "host/system/file.h"
#include "proto/wire/json.h"
#include "proto/wire/rules.h"

#include <string.h>

// Not every editor tells of a file that changes on disk, so an idle server checks its programs
// again and again. A large program is checked less often, to use a hundredth of a core at most.
enum { RECHECK_MS_MIN = 500, RECHECK_IDLE_RATIO = 100 };

struct server {
    enum { SERVER_NEW, SERVER_RUNNING, SERVER_SHUT_DOWN } phase;
    bool told_to_exit;
    struct workspace workspace;
    cJSON *capabilities; // The editor's.
    cJSON *published;
    int recheck_ms;
};

// Whole documents are sent, so that one lost message does no lasting harm.
static const char CAPABILITIES[] =
    "{\"positionEncoding\": \"utf-16\","
    " \"textDocumentSync\": {\"openClose\": true, \"change\": 1, \"save\": {}},"
    " \"completionProvider\": {\"triggerCharacters\": [\"(\", \":\", \"'\"]},"
    " \"signatureHelpProvider\": {\"triggerCharacters\": [\"(\", \" \"]},"
    " \"hoverProvider\": true, \"definitionProvider\": true, \"documentSymbolProvider\": true,"
    " \"workspaceSymbolProvider\": true, \"documentFormattingProvider\": true}";

static const struct question_kind {
    const char *method;
    cJSON *(*answer)(struct question *question);
    bool has_position;
} QUESTIONS[] = {
    {"textDocument/completion", answer_completion, true},
    {"textDocument/hover", answer_hover, true},
    {"textDocument/signatureHelp", answer_signature_help, true},
    {"textDocument/definition", answer_definition, true},
    {"textDocument/documentSymbol", answer_document_symbols, false},
    {"textDocument/formatting", answer_formatting, false},
};

static const char *uri_of(const cJSON *params) {
    return cJSON_GetStringValue(rpc_find(params, "textDocument.uri"));
}

static void show_error(const char *message) {
    cJSON *params = cJSON_CreateObject();
    cJSON_AddNumberToObject(params, "type", 1);
    json_add_text(params, "message", message);
    rpc_notify("window/showMessage", params);
}

// ---- Requests ----

static void initialize(struct server *server, const cJSON *id, const cJSON *params) {
    server->phase = SERVER_RUNNING;
    server->capabilities = cJSON_Duplicate(rpc_find(params, "capabilities"), true);
    cJSON *result = cJSON_CreateObject();
    cJSON_AddItemToObject(result, "capabilities", cJSON_Parse(CAPABILITIES));
    cJSON *info = cJSON_AddObjectToObject(result, "serverInfo");
    cJSON_AddStringToObject(info, "name", "volley");
    cJSON_AddStringToObject(info, "version", VOLLEY_VERSION);
    rpc_reply(id, result);
}

static void answer_question(const struct server *server, const struct question_kind *kind,
                            const cJSON *id, const cJSON *params) {
    const struct document *document = workspace_find(&server->workspace, uri_of(params));
    if (!document || document->is_config) {
        rpc_reply(id, NULL);
        return;
    }
    size_t offset = 0;
    if (kind->has_position &&
        !position_to_offset((const char *)document->text.bytes, document->text.size,
                            rpc_find(params, "position"), &offset)) {
        rpc_refuse(id, RPC_INVALID_PARAMS, "a position needs a line and a character");
        return;
    }

    struct question question = {.document = document, .capabilities = server->capabilities};
    struct project *project = &question.project;
    cJSON *result = NULL;
    if (project_open(project, &server->workspace, document, &question.refusal)) {
        cursor_place(&question.cursor, project->current->text, project->current->forms, offset);
        if (kind->has_position) question.names = names_visible(project, &question.cursor);
        result = kind->answer(&question);
    }
    if (!result && question.refusal.message[0])
        rpc_refuse(id, RPC_REQUEST_FAILED, question.refusal.message);
    else
        rpc_reply(id, result);
    project_close(project);
}

static const struct question_kind *find_question(const char *method) {
    for (size_t i = 0; i < sizeof QUESTIONS / sizeof *QUESTIONS; i++)
        if (strcmp(QUESTIONS[i].method, method) == 0) return &QUESTIONS[i];
    return NULL;
}

static void serve_request(struct server *server, const char *method, const cJSON *id,
                          const cJSON *params) {
    const struct question_kind *question = find_question(method);
    bool initializes = strcmp(method, "initialize") == 0;
    if (server->phase == SERVER_NEW && initializes) {
        initialize(server, id, params);
    } else if (server->phase == SERVER_NEW) {
        rpc_refuse(id, RPC_NOT_INITIALIZED, "the first request must be `initialize`");
    } else if (server->phase == SERVER_SHUT_DOWN) {
        rpc_refuse(id, RPC_INVALID_REQUEST, "the server has been shut down");
    } else if (initializes) {
        rpc_refuse(id, RPC_INVALID_REQUEST, "the server is initialized already");
    } else if (question) {
        answer_question(server, question, id, params);
    } else if (strcmp(method, "workspace/symbol") == 0) {
        rpc_reply(id, answer_workspace_symbols(&server->workspace, json_get_text(params, "query")));
    } else if (strcmp(method, "shutdown") == 0) {
        server->phase = SERVER_SHUT_DOWN;
        rpc_reply(id, NULL);
    } else {
        rpc_refuse(id, RPC_METHOD_NOT_FOUND, "the server has no such method");
    }
}

// ---- Notifications ----

static void check_programs(struct server *server, enum publication which) {
    const uint64_t start_us = clock_cpu_us();
    publish_diagnostics(&server->workspace, &server->published, which);
    const int idle_ms = (int)((clock_cpu_us() - start_us) * RECHECK_IDLE_RATIO / 1000);
    server->recheck_ms = idle_ms > RECHECK_MS_MIN ? idle_ms : RECHECK_MS_MIN;
}

static void apply_change(struct server *server, const cJSON *params, const cJSON *change) {
    volley_error error;
    if (!workspace_change(&server->workspace, uri_of(params), change, &error))
        show_error(error.message);
}

static void serve_notification(struct server *server, const char *method, const cJSON *params) {
    if (strcmp(method, "exit") == 0) server->told_to_exit = true;
    if (server->phase != SERVER_RUNNING) return;
    if (strcmp(method, "textDocument/didOpen") == 0) {
        apply_change(server, params, rpc_find(params, "textDocument"));
    } else if (strcmp(method, "textDocument/didChange") == 0) {
        const cJSON *change;
        cJSON_ArrayForEach(change, rpc_find(params, "contentChanges")) {
            apply_change(server, params, change);
        }
    } else if (strcmp(method, "textDocument/didClose") == 0) {
        workspace_close(&server->workspace, workspace_find(&server->workspace, uri_of(params)));
    } else if (strcmp(method, "textDocument/didSave") != 0 &&
               strcmp(method, "workspace/didChangeWatchedFiles") != 0) {
        return;
    }
    check_programs(server, PUBLISH_ALL);
}

// ---- The loop ----

static void serve_message(struct server *server, const cJSON *message) {
    const char *method = cJSON_GetStringValue(rpc_find(message, "method"));
    const cJSON *id = rpc_find(message, "id"), *params = rpc_find(message, "params");
    if (!method)
        rpc_refuse(id, RPC_INVALID_REQUEST, "a message needs a method");
    else if (id)
        serve_request(server, method, id, params);
    else
        serve_notification(server, method, params);
}

// The lost message may have been a change to any document.
static void note_lost_message(struct server *server, const volley_error *why) {
    for (struct document *open = server->workspace.documents; open; open = open->next)
        open->in_doubt = true;
    rpc_refuse(NULL, RPC_PARSE_ERROR, why->message);
    volley_error shown;
    volley_fail(&shown, "a message from the editor cannot be read: %s", why->message);
    show_error(shown.message);
}

static int serve(struct server *server, const command_call *call) {
    setvbuf(stdin, NULL, _IONBF, 0);
    while (!server->told_to_exit) {
        while (server->phase == SERVER_RUNNING && server->workspace.documents &&
               !file_await_input(server->recheck_ms))
            check_programs(server, PUBLISH_CHANGED);
        cJSON *message = NULL;
        volley_error error;
        enum rpc_outcome outcome = rpc_receive(&message, &error);
        if (outcome == RPC_ENDED) break;
        if (outcome == RPC_BROKEN) return command_fail(call, "%s", error.message);
        if (outcome == RPC_UNREADABLE) note_lost_message(server, &error);
        if (outcome == RPC_RECEIVED) serve_message(server, message);
        cJSON_Delete(message);
    }
    if (server->phase == SERVER_SHUT_DOWN) return EXIT_OK;
    return command_fail(call, "the editor left without `shutdown`");
}

int command_lsp(const command_call *call) {
    bool stdio = true;
    const option table[] = {
        {"stdio", NULL, "Talk on standard input and output, as is the default", .flag = &stdio},
        {0},
    };
    int status = command_parse(call, table, "An editor starts this; the manual has the set-up.");
    if (status != OPTIONS_PARSED) return status;

    struct server server = {.workspace.rules = *call->rules};
    status = serve(&server, call);
    while (server.workspace.documents)
        workspace_close(&server.workspace, server.workspace.documents);
    cJSON_Delete(server.capabilities);
    cJSON_Delete(server.published);
    return status;
}
