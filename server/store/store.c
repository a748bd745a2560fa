// What both stores share: this server's database, and the way of a request back to the loop.
#include "server/store/store.h"

#include "host/system/clock.h"
#include "server/common/wall_clock.h"
#include "server/store/migration.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAINTENANCE_INTERVAL_US = 1000000,
    DELIVERED_KEPT_S = 86400, // This is long enough for Redis to hear of it after an outage.
    TOKEN_KEPT_AFTER_EXPIRY_S = 6 * 3600, // Within its match, a token outlasts its expiry.
};

void instance_to_text(uint64_t instance, char text[INSTANCE_TEXT_BYTES]) {
    snprintf(text, INSTANCE_TEXT_BYTES, "%016" PRIx64, instance);
}

// ---- Changes ----

struct commit_job {
    struct work work;
    struct database *database;
    struct row *rows;
};

static void commit_rows(struct work *work) {
    struct commit_job *job = (struct commit_job *)work;
    for (const struct row *row = job->rows; row; row = row->next)
        database_put_row(job->database, row);
    database_commit(job->database);
    rows_free(job->rows);
    free(job);
}

void store_flush(struct store *store) {
    struct commit_job *job = store->changes ? malloc(sizeof *job) : NULL;
    if (!job) return;
    *job = (struct commit_job){{commit_rows}, &store->database, store->changes};
    store->changes = NULL;
    store->changes_end = &store->changes;
    if (!work_queue_submit(&store->folder->disk.queue, &job->work)) commit_rows(&job->work);
}

void store_add_rows(struct store *store, struct row *rows) {
    if (!rows) disk_note_failure(&store->folder->disk, "a record is lost: out of memory");
    for (*store->changes_end = rows; rows; rows = rows->next) {
        store->changes_end = &rows->next;
        store->has_unshared_rows |= rows->kind != ROW_MATCH && rows->kind != ROW_SETTING;
    }
}

void store_keep_record(struct store *store, uint64_t instance, const char *record_text) {
    char key[INSTANCE_TEXT_BYTES];
    instance_to_text(instance, key);
    store_add_rows(store, row_create(ROW_MATCH, key, wall_clock_s(), record_text));
}

void store_note_token_use(struct store *store, const struct used_token *token) {
    store_add_rows(store, token_use_to_row(token));
}

void store_owe_webhook(struct store *store, const struct stored_webhook *webhook) {
    store_add_rows(store,
                   row_create(ROW_WEBHOOK, webhook->id, webhook->created_unix_us, webhook->body));
}

void store_settle_webhook(struct store *store, const char *id) {
    store_add_rows(store, row_create(ROW_WEBHOOK, id, 0, NULL));
    if (store->is_replicated)
        store_add_rows(store, row_create(ROW_DELIVERED, id, wall_clock_s() + DELIVERED_KEPT_S, ""));
}

void store_remember_name(struct store *store, enum row_kind kind, const char *name,
                         uint32_t until_unix_s) {
    store_add_rows(store, row_create(kind, name, until_unix_s, ""));
}

void store_share_bundle(struct store *store, const char *name) {
    if (store->methods->share_bundle) store->methods->share_bundle(store, name);
}

// ---- The forms of rows ----

struct row *store_rows_of_result(const struct match_write *write, uint64_t cursor) {
    const struct stored_webhook *webhook = &write->webhook;
    char key[INSTANCE_TEXT_BYTES], *value;
    instance_to_text(write->key.instance, key);
    if (asprintf(&value, "%c%s", write->record->result_kind, write->record->result) < 0)
        return NULL;
    struct row *result = row_create(ROW_RESULT, key, cursor, value);
    struct row *match = row_create(ROW_MATCH, key, 0, NULL);
    struct row *owed =
        webhook->id ? row_create(ROW_WEBHOOK, webhook->id, webhook->created_unix_us, webhook->body)
                    : NULL;
    free(value);
    if (result && match && (owed || !webhook->id)) {
        result->next = match;
        match->next = owed;
        return result;
    }
    free(result);
    free(match);
    free(owed);
    return NULL;
}

// A use is "ID EXPIRY INSTANCE BEGAN TICKET" and a newline.
struct row *token_use_to_row(const struct used_token *token) {
    const struct token_history *history = &token->history;
    char id[2 * TOKEN_ID_SIZE + 1], ticket[2 * VOLLEY_TICKET_SIZE + 1];
    char use[sizeof id + sizeof ticket + 40];
    sodium_bin2hex(id, sizeof id, token->id, TOKEN_ID_SIZE);
    sodium_bin2hex(ticket, sizeof ticket, history->ticket, VOLLEY_TICKET_SIZE);
    snprintf(use, sizeof use, "%s %" PRIu32 " %016" PRIx64 " %d %s\n", id, token->expires_unix_s,
             history->instance, history->match_began, ticket);
    return row_create(ROW_TOKEN, id, (uint64_t)token->expires_unix_s + TOKEN_KEPT_AFTER_EXPIRY_S,
                      use);
}

struct token_history token_use_read(const char *text) {
    struct token_history history = {.used = text[0] != '\0'};
    char *rest;
    (void)strtoul(text + strcspn(text, " "), &rest, 10);
    history.instance = strtoull(rest, &rest, 16);
    history.match_began = strtoul(rest, &rest, 10) != 0;
    sodium_hex2bin(history.ticket, sizeof history.ticket, rest, strlen(rest), " \n", NULL, NULL);
    return history;
}

// ---- Requests ----

void store_call_done(struct work *work) {
    struct store_request *request = (struct store_request *)work;
    request->done(request);
}

void store_queue_answer(struct store_request *request, enum store_verdict verdict,
                        const char *why) {
    request->verdict = verdict;
    request->why = why;
    request->work.done = store_call_done;
    work_list_push(&request->store->finished, &request->work);
}

// A queue refuses work only once it has stopped, and its thread then no longer has the database.
void store_run(struct store *store, struct work *work, void (*run)(struct work *work),
               void (*done)(struct work *work)) {
    store_flush(store);
    *work = (struct work){run, done};
    if (work_queue_submit(&store->folder->disk.queue, work)) return;
    run(work);
    work_list_push(&store->finished, work);
}

static void begin(struct store *store, struct store_request *request) {
    request->store = store;
    request->verdict = STORE_ACCEPTED;
    request->why = NULL;
}

void store_write(struct store *store, struct match_write *write) {
    begin(store, &write->request);
    write->answer = (struct write_answer){.fence = write->what.fence};
    store->methods->write(store, write);
}

void store_find(struct store *store, struct match_lookup *lookup) {
    begin(store, &lookup->request);
    lookup_answer_free(&lookup->answer);
    store->methods->find(store, lookup);
}

void store_list(struct store *store, struct list_request *list) {
    begin(store, &list->request);
    list->items = cJSON_CreateArray();
    store->methods->list(store, list);
}

void write_answer_free(struct write_answer *answer) {
    free(answer->record_text);
    buffer_free(&answer->replay);
    *answer = (struct write_answer){0};
}

void lookup_answer_free(struct lookup_answer *answer) {
    free(answer->record_text);
    free(answer->summary);
    *answer = (struct lookup_answer){0};
}

// ---- Opening, each pass, and closing ----

bool store_open(struct store *store, struct data_folder *folder, volley_error *error) {
    *store = (struct store){.methods = &SQLITE_STORE,
                            .folder = folder,
                            .has_tried = true,
                            .is_reachable = true,
                            .has_fresh_peers = true,
                            .has_left = true,
                            .changes_end = &store->changes};
    return database_open(&store->database, folder, error) &&
           migrate_folder(&store->database, error);
}

bool store_load(struct store *store, void (*take)(void *context, const char *record_text),
                volley_error *error) {
    struct row *matches = NULL, *webhooks = NULL;
    struct database *database = &store->database;
    const bool is_read =
        database_select(database, (struct row_filter){ROWS_AFTER_NUMBER, ROW_MATCH}, &matches) &&
        database_select(database, (struct row_filter){ROWS_AFTER_NUMBER, ROW_WEBHOOK}, &webhooks);
    for (const struct row *row = webhooks; row; row = row->next)
        store->listener.owe_webhook(store->listener.context,
                                    &(struct stored_webhook){row->key, row->value, row->number});
    for (const struct row *row = matches; row; row = row->next)
        take(store->listener.context, row->value);
    rows_free(matches);
    rows_free(webhooks);
    return is_read ||
           volley_fail(error, "%s/" DATABASE_NAME " cannot be read", store->folder->path);
}

static struct store *store_of_maintenance(struct work *work) {
    return (struct store *)((char *)work - offsetof(struct store, maintenance));
}

static void maintain(struct work *work) {
    struct store *store = store_of_maintenance(work);
    volley_error error;
    if (!folder_probe(store->folder, &error))
        disk_note_failure(&store->folder->disk, error.message);
    database_maintain(&store->database, !store->is_temporary);
    disk_retry(&store->folder->disk);
}

static void end_maintenance(struct work *work) {
    store_of_maintenance(work)->is_maintaining = false;
}

static void complete_requests(struct store *store) {
    work_queue_collect(&store->folder->disk.queue);
    work_queue_collect(&store->folder->scans);
    struct work_list finished = store->finished;
    store->finished = (struct work_list){0};
    for (struct work *work; (work = work_list_pop(&finished));) work->done(work);
}

void store_update(struct store *store) {
    const uint64_t now_us = clock_now_us();
    complete_requests(store);
    if (!store->is_maintaining && now_us >= store->maintained_us + MAINTENANCE_INTERVAL_US) {
        store->is_maintaining = true;
        store->maintained_us = now_us;
        store_run(store, &store->maintenance, maintain, end_maintenance);
    }
    if (store->methods->update) store->methods->update(store);
    store_flush(store);
}

bool store_disk_is_failing(const struct store *store) {
    enum { HEALED_AFTER_US = 2500000, STALLED_AFTER_US = 10000000 };
    const uint64_t now_us = clock_now_us(), failed_us = store->folder->disk.failed_us;
    if (store->is_maintaining && now_us > store->maintained_us + STALLED_AFTER_US) return true;
    return failed_us > 0 && now_us < failed_us + HEALED_AFTER_US;
}

void store_close(struct store *store) {
    if (!store->methods) return;
    if (store->methods->disconnect) store->methods->disconnect(store);
    store_flush(store);
    work_queue_stop(&store->folder->scans);
    work_queue_stop(&store->folder->disk.queue);
    while (store->finished.first) complete_requests(store);
    store_flush(store);
    database_close(&store->database);
    peers_free(&store->peers);
    free(store->state);
}
