// A lone server's store. Every match is this server's, and its database has the last word.
#include "server/store/store.h"

#include "server/common/wall_clock.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define DISK_UNREADABLE "the server cannot read its database"

enum { ENDED_MATCH_KEPT_S = 60 }; // This is as in fleet.lua.

static void fail(struct store_request *request, const char *why) {
    request->verdict = STORE_UNAVAILABLE;
    request->why = why;
}

// Returns NULL also if the database cannot be read, and then fails the request.
static struct row *select_rows(struct store_request *request, struct row_filter filter) {
    struct row *rows;
    if (!database_select(&request->store->database, filter, &rows)) fail(request, DISK_UNREADABLE);
    return rows;
}

static struct row *select_result(struct store_request *request, uint64_t instance) {
    char key[INSTANCE_TEXT_BYTES];
    instance_to_text(instance, key);
    return select_rows(request, (struct row_filter){ROW_BY_KEY, ROW_RESULT, key});
}

static uint64_t last_cursor(struct store_request *request) {
    struct row *last =
        select_rows(request, (struct row_filter){ROWS_HIGHEST, ROW_RESULT, .limit = 1});
    const uint64_t cursor = last ? last->number : 0;
    rows_free(last);
    return cursor;
}

// ---- Writes ----

// Players may go on creating matches while the disk is full, since their results wait in memory.
static void create_match(struct work *work) {
    struct match_write *write = (struct match_write *)work;
    struct database *database = &write->request.store->database;
    const bool has_memory = database->uncommitted_bytes < UNCOMMITTED_BYTES_MAX;
    const struct data_folder *folder = write->request.store->folder;
    const bool has_files =
        !write->files || shared_files_write(folder, write->record->file_name, write->files, NULL);
    if (!has_files || (write->must_be_durable ? !database_commit(database) : !has_memory))
        fail(&write->request, DISK_REFUSES);
}

// A cursor is the time in microseconds, or one more than the last if that is later.
static void end_match(struct work *work) {
    struct match_write *write = (struct match_write *)work;
    struct store_request *request = &write->request;
    struct row *stored = select_result(request, write->key.instance);
    const enum result_kind stored_kind = stored ? (enum result_kind)stored->value[0] : RESULT_NONE;
    const uint64_t next_cursor = last_cursor(request) + 1, now_us = wall_clock_us();
    rows_free(stored);
    if (!result_replaces(write->record->result_kind, stored_kind)) request->verdict = STORE_REFUSED;
    if (request->verdict != STORE_ACCEPTED) return;

    struct row *rows = store_rows_of_result(write, now_us > next_cursor ? now_us : next_cursor);
    if (!rows) fail(request, "out of memory");
    for (const struct row *row = rows; row; row = row->next)
        database_put_row(&request->store->database, row);
    database_commit(&request->store->database);
    rows_free(rows);
}

// For a while a match that has ended can be found by its name, as it can in a fleet.
static void keep_ended_match(struct store *store, const struct match_write *write) {
    char *value;
    if (!write->summary ||
        asprintf(&value, "%016" PRIx64 " %s", write->key.instance, write->summary) < 0)
        return;
    store_add_rows(store, row_create(ROW_ENDED_MATCH, write->key.name,
                                     wall_clock_s() + ENDED_MATCH_KEPT_S, value));
    free(value);
}

static void take_match(struct work *work) {
    struct match_write *write = (struct match_write *)work;
    struct row *result = select_result(&write->request, write->key.instance);
    if (result || !write->has_copy) write->request.verdict = STORE_REFUSED;
    rows_free(result);
}

static void write_match(struct store *store, struct match_write *write) {
    struct work *work = &write->request.work;
    switch (write->what.action) {
    case ACTION_CREATE: store_run(store, work, create_match, store_call_done); break;
    case ACTION_TAKE: store_run(store, work, take_match, store_call_done); break;
    case ACTION_END:
        keep_ended_match(store, write);
        store_run(store, work, end_match, store_call_done);
        break;
    case ACTION_SAVE: store_queue_answer(&write->request, STORE_ACCEPTED, NULL); break;
    case ACTION_HAND_OVER:
    case ACTION_CONFIRM:
        store_queue_answer(&write->request, STORE_DEFERRED, "it has no peer");
        break;
    }
}

// ---- Lookups ----

static bool is_remembered(struct match_lookup *lookup, enum row_kind kind) {
    struct row *row =
        select_rows(&lookup->request, (struct row_filter){ROW_BY_KEY, kind, lookup->key.name});
    const bool is_current = row && row->number >= wall_clock_s();
    rows_free(row);
    return is_current;
}

static bool had_begun(const struct row *result) {
    cJSON *tree = json_parse(result->value + 1, strlen(result->value + 1), NULL);
    uint32_t tick = 0;
    json_get_whole(tree, "tick", &tick);
    cJSON_Delete(tree);
    return tick > 0;
}

void sqlite_store_look_up(struct work *work) {
    struct match_lookup *lookup = (struct match_lookup *)work;
    struct lookup_answer *answer = &lookup->answer;
    char id[2 * TOKEN_ID_SIZE + 1];
    sodium_bin2hex(id, sizeof id, lookup->token_id, TOKEN_ID_SIZE);
    const struct row_filter of_token = {ROW_BY_KEY, ROW_TOKEN, id};
    struct row *use = lookup->has_token ? select_rows(&lookup->request, of_token) : NULL;
    struct row *result =
        lookup->key.instance ? select_result(&lookup->request, lookup->key.instance) : NULL;
    if (use) answer->token = token_use_read(use->value);
    answer->instance_began = result && had_begun(result);
    answer->is_set_up_name = is_remembered(lookup, ROW_SET_UP_NAME);
    answer->is_faulty_name = is_remembered(lookup, ROW_FAULTY_NAME);
    answer->standing.trusts_absence = true;
    rows_free(use);
    rows_free(result);
}

// Every match that has not ended is in the server's table.
static void look_up_with_ended_match(struct work *work) {
    struct match_lookup *lookup = (struct match_lookup *)work;
    struct lookup_answer *answer = &lookup->answer;
    sqlite_store_look_up(work);
    struct row *row = select_rows(
        &lookup->request, (struct row_filter){ROW_BY_KEY, ROW_ENDED_MATCH, lookup->key.name});
    if (!row) return;
    char *summary;
    const uint64_t instance = strtoull(row->value, &summary, 16);
    const uint64_t over_s = wall_clock_s() + ENDED_MATCH_KEPT_S - row->number;
    if (over_s <= ENDED_MATCH_KEPT_S &&
        (!lookup->wants_instance || instance == lookup->key.instance)) {
        answer->instance = instance;
        answer->standing.is_over = true;
        answer->over_ms = 1000 * over_s;
        answer->summary = strdup(summary + 1);
    }
    rows_free(row);
}

static void find_match(struct store *store, struct match_lookup *lookup) {
    store_run(store, &lookup->request.work, look_up_with_ended_match, store_call_done);
}

// ---- Lists ----

// A cursor that this database has not given came from a server that had another, perhaps on a
// clock that ran ahead. All results here are then new to its holder. A database that lasts cannot
// be sure of that, unless the cursor is beyond both its own and the clock.
static bool is_foreign_cursor(struct list_request *list) {
    struct store_request *request = &list->request;
    if (!request->store->is_temporary)
        return list->cursor > last_cursor(request) && list->cursor > wall_clock_us();
    struct row *oldest = select_rows(
        request, (struct row_filter){ROWS_AFTER_NUMBER, ROW_RESULT, NULL, list->cursor - 1, 1});
    const bool is_own = oldest && oldest->number == list->cursor;
    rows_free(oldest);
    return !is_own;
}

static void read_results(struct work *work) {
    struct list_request *list = (struct list_request *)work;
    const uint64_t after = list->cursor > 0 && !is_foreign_cursor(list) ? list->cursor : 0;
    const enum row_query query = list->has_cursor ? ROWS_AFTER_NUMBER : ROWS_HIGHEST;
    struct row *rows = select_rows(
        &list->request, (struct row_filter){query, ROW_RESULT, NULL, after, list->limit});
    for (const struct row *row = rows; row; row = row->next) {
        char *line;
        if (asprintf(&line, "{\"cursor\":\"%" PRIu64 "\",%s", row->number, row->value + 2) < 0) {
            fail(&list->request, "out of memory");
            break;
        }
        if (list->has_cursor)
            cJSON_AddItemToArray(list->items, cJSON_CreateRaw(line));
        else
            cJSON_InsertItemInArray(list->items, 0, cJSON_CreateRaw(line));
        free(line);
    }
    rows_free(rows);
}

static void read_result(struct work *work) {
    struct list_request *list = (struct list_request *)work;
    struct row *row =
        select_rows(&list->request, (struct row_filter){ROW_BY_KEY, ROW_RESULT, list->name});
    if (row && !buffer_assign(&list->bytes, row->value + 1, strlen(row->value + 1)))
        fail(&list->request, "out of memory");
    rows_free(row);
}

static void scan_names(struct work *work) {
    struct list_request *list = (struct list_request *)work;
    const char *pattern =
        list->kind == LIST_REPLAYS ? MATCH_PREFIX "*" REPLAY_SUFFIX : BUNDLE_PREFIX "*";
    struct listing found = folder_list(list->request.store->folder, "", pattern);
    for (size_t i = 0, listed = 0; i < found.count && listed < list->limit; i++) {
        if (strcmp(found.names[i], list->name) <= 0) continue;
        cJSON_AddItemToArray(list->items, cJSON_CreateString(found.names[i]));
        listed++;
    }
    free(found.names);
}

static void list_items(struct store *store, struct list_request *list) {
    struct work *work = &list->request.work;
    *work = (struct work){scan_names, store_call_done};
    if (list->kind == LIST_RESULTS)
        store_run(store, work, read_results, store_call_done);
    else if (list->kind == LIST_RESULT)
        store_run(store, work, read_result, store_call_done);
    else if (list->kind != LIST_REPLAYS && list->kind != LIST_BUNDLES)
        store_queue_answer(&list->request, STORE_ACCEPTED, NULL);
    else if (!work_queue_submit(&store->folder->scans, work))
        store_queue_answer(&list->request, STORE_UNAVAILABLE, "the server is stopping");
}

const struct store_methods SQLITE_STORE = {write_match, find_match, list_items};
