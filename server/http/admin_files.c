// The admin routes that fetch a replay, a file of a bundle, or the save that a replay ends with.
//
// The store gives the file, or else it is in this server's folder. A replay is then opened on the
// thread for scans, since it may have files apart. Each of those comes from the packs that are
// being served, from the folder, or from the store.
#include "server/http/handlers.h"

#include "host/records/replay_file.h"
#include "host/system/file.h"
#include "server/store/supply_job.h"

#include <stdlib.h>
#include <string.h>

#define NO_SAVE "that match has no save: it never began, or its game was lost"

struct file_call {
    struct pending_request pending;
    bool wants_save;
    char name[LIST_NAME_BYTES];
    const char *why_unavailable; // Why the store could not be asked, or NULL.

    // The thread for scans has these while the request `is_asking`.
    struct supply_job supply;
    struct buffer bytes, answer;
    struct replay replay;
    bool is_open, is_from_store;
};

static void finish(struct pending_request *pending) {
    struct file_call *call = (struct file_call *)pending;
    replay_close(&call->replay);
    buffer_free(&call->bytes);
    buffer_free(&call->answer);
}

static void answer_with_bytes(struct file_call *call, struct buffer *bytes) {
    const char *type = call->wants_save ? "application/octet-stream" : response_type_of(call->name);
    call->pending.deferred.response =
        (struct response){200, type, (char *)bytes->bytes, bytes->size};
    *bytes = (struct buffer){0};
}

static void answer_as_stored(struct file_call *call) {
    const char *folder = call->pending.table->store->folder->path;
    struct response *response = &call->pending.deferred.response;
    if (call->is_from_store)
        answer_with_bytes(call, &call->bytes);
    else if (call->why_unavailable)
        *response =
            response_file_or(folder, call->name, response_error(503, call->why_unavailable));
    else
        *response = response_file(folder, call->name);
}

// ---- On the thread for scans ----

static struct file_call *call_of(struct supply_job *supply) {
    return (struct file_call *)((char *)supply - offsetof(struct file_call, supply));
}

static void open_replay(struct file_call *call) {
    const struct match_table *table = call->pending.table;
    const struct data_folder *folder = table->store->folder;
    struct replay *replay = &call->replay;
    char path[PATH_MAX];
    if (!call->is_from_store && file_join(path, folder->path, call->name, NULL))
        call->bytes.bytes = file_read(path, REPLAY_BYTES_MAX, &call->bytes.size, NULL);
    call->is_open = replay_open(replay, call->bytes.bytes, call->bytes.size, NULL);
    if (call->wants_save || !replay->has_files_apart) return;
    served_game_supply(
        catalog_find_game(table->catalog, replay->header.rules, replay->header.rules_version),
        replay);
}

static void make_answer(struct supply_job *supply) {
    struct file_call *call = call_of(supply);
    struct replay *replay = &call->replay;
    const struct packed *save = &replay->save;
    if (!call->is_open) open_replay(call);

    bool is_made = false;
    if (call->wants_save)
        is_made = save->bytes && decompress_bytes(save->compression, save->bytes, save->size,
                                                  save->plain_size, &call->answer);
    else if (replay->has_files_apart && supply_job_fill_replay(supply, replay, NULL))
        is_made = replay_write_whole(replay, call->bytes.bytes, &call->answer);
    if (!is_made) buffer_free(&call->answer);
}

// ---- On the loop, from the last step to the first ----

static void take_answer(struct pending_request *pending) {
    struct file_call *call = (struct file_call *)pending;
    struct response *response = &pending->deferred.response;
    if (call->answer.size > 0) {
        answer_with_bytes(call, &call->answer);
    } else if (call->wants_save && !call->is_open) {
        *response = call->why_unavailable
                        ? response_error(503, call->why_unavailable)
                        : response_error(404, "that match's replay and save are no longer kept");
    } else if (call->wants_save) {
        *response = response_error(404, NO_SAVE);
    } else if (!call->replay.has_files_apart) {
        answer_as_stored(call);
    } else {
        *response = response_error(503, "a file of that replay's pack cannot be had");
    }
}

static void end_work(struct supply_job *supply) {
    call_of(supply)->pending.is_asking = false;
}

static void begin_work(struct file_call *call) {
    struct pending_request *pending = &call->pending;
    struct store *store = pending->table->store;
    call->supply =
        (struct supply_job){.store = store, &store->folder->scans, make_answer, end_work};
    pending->step = take_answer;
    pending->is_asking = supply_job_start(&call->supply);
    if (!pending->is_asking)
        pending->deferred.response = response_error(503, refusal_text(REFUSAL_DRAINING));
}

static bool is_replay_name(const char *name) {
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, REPLAY_SUFFIX) == 0;
}

static void await_file(struct pending_request *pending) {
    struct file_call *call = (struct file_call *)pending;
    if (!pending_list(pending)) return;
    if (pending->list.request.verdict != STORE_ACCEPTED)
        call->why_unavailable = pending->list.request.why;
    call->bytes = pending->list.bytes;
    pending->list.bytes = (struct buffer){0};
    call->is_from_store = call->bytes.size > 0 && !call->why_unavailable;
    if (!call->is_from_store) buffer_free(&call->bytes);
    strcpy(call->name, pending->list.name);
    if (is_replay_name(call->name))
        begin_work(call);
    else
        answer_as_stored(call);
}

static void await_result(struct pending_request *pending) {
    const struct list_request *list = &pending->list;
    struct response *response = &pending->deferred.response;
    if (!pending_list(pending)) return;
    cJSON *result =
        list->bytes.size ? json_parse((char *)list->bytes.bytes, list->bytes.size, NULL) : NULL;
    uint64_t instance = 0;
    json_parse_hash(list->name, &instance);
    if (list->request.verdict != STORE_ACCEPTED)
        *response = response_error(503, list->request.why);
    else if (!result && matches_find_instance(pending->table, instance))
        *response = response_error(409, "that match has not ended");
    else if (!result)
        *response = response_error(404, "no match of that instance has ended");
    else if (!is_replay_name(json_get_text(result, "replay")))
        *response = response_error(404, NO_SAVE);
    else
        pending_ask_anew(pending, LIST_FILE, json_get_text(result, "replay"), await_file);
    cJSON_Delete(result);
}

// ---- The routes ----

static struct response begin(const struct call *call, enum list_kind kind, const char *name) {
    struct file_call *state = calloc(1, sizeof *state);
    if (!state) return pending_begin(call->api, NULL);
    state->wants_save = kind == LIST_RESULT;
    state->pending.finish = finish;
    pending_ask_anew(&state->pending, kind, name, state->wants_save ? await_result : await_file);
    return pending_begin(call->api, &state->pending);
}

// The folder also holds the database, which nobody may fetch.
static struct response fetch_file(const struct call *call, bool is_allowed) {
    if (!is_allowed || strstr(call->rest, "..")) return response_file(NULL, call->rest);
    return begin(call, LIST_FILE, call->rest);
}

struct response fetch_replay(const struct call *call) {
    return fetch_file(call, is_replay_name(call->rest));
}

struct response fetch_from_bundle(const struct call *call) {
    return fetch_file(call, strncmp(call->rest, BUNDLE_PREFIX, strlen(BUNDLE_PREFIX)) == 0);
}

struct response fetch_save(const struct call *call) {
    uint64_t instance;
    char text[INSTANCE_TEXT_BYTES];
    if (!json_parse_hash(call->rest, &instance))
        return response_error(404, "a save is named by its match's instance, of 16 hex digits");
    instance_to_text(instance, text);
    return begin(call, LIST_RESULT, text);
}
