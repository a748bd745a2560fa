// Copies this server's database and its bundles to Redis, and copies again what Redis has lost.
#include "server/store/redis_internal.h"

#include "host/system/clock.h"
#include "host/system/file.h"

#include <stdlib.h>
#include <string.h>

#define POSITION_SETTING "copied to Redis"

enum {
    ROWS_PER_COMMAND = 60,

    // After a loss, the other servers first say which epoch they knew: see fleet.lua.
    PUT_BACK_DELAY_US = 1000000,

    BUNDLE_FILES_MAX = 16,
    BUNDLE_BYTES_MAX = 16 << 20,
    BUNDLES_WAITING_BYTES_MAX = 64 << 20,
};

// ---- Rows ----

static struct redis_store *fleet_of(struct work *work) {
    return (struct redis_store *)((char *)work - offsetof(struct redis_store, copy.work));
}

// The setting's value names this database in Redis, whichever process has it.
bool row_copy_open(struct redis_store *fleet, volley_error *error) {
    struct row *setting;
    const struct row_filter filter = {ROW_BY_KEY, ROW_SETTING, POSITION_SETTING};
    if (!database_select(&fleet->store->database, filter, &setting))
        return volley_fail(error, "%s/" DATABASE_NAME " cannot be read",
                           fleet->store->folder->path);
    snprintf(fleet->copy.database_id, SERVER_ID_BYTES, "%s", setting ? setting->value : fleet->id);
    fleet->copy.position = setting ? setting->number : 0;
    fleet->store->has_unshared_rows = true;
    rows_free(setting);
    return true;
}

void row_copy_check(struct redis_store *fleet, uint64_t position, uint64_t old_epoch) {
    struct row_copy *copy = &fleet->copy;
    if (position >= copy->position && fleet->epoch == old_epoch) return;

    // Rows that were still missing from an earlier loss may have been passed by a reader since.
    const bool was_whole = copy->position >= copy->lost_through && fleet->epoch != old_epoch;
    copy->cursors_epoch = was_whole ? old_epoch : 0;
    if (position >= copy->position) return;
    if (copy->lost_through < copy->position) copy->lost_through = copy->position;
    copy->position = position;
    copy->is_outdated = copy->is_busy;
    copy->not_before_us = clock_now_us() + PUT_BACK_DELAY_US;
    fleet->store->has_unshared_rows = true;
}

static void end_copy(struct work *work) {
    struct row_copy *copy = &fleet_of(work)->copy;
    rows_free(copy->rows);
    copy->rows = NULL;
    copy->is_busy = copy->is_outdated = false;
}

// On the disk's thread. A result keeps the cursor that Redis has given it, for the next loss.
static void note_copied(struct work *work) {
    struct redis_store *fleet = fleet_of(work);
    struct database *database = &fleet->store->database;
    uint64_t position = 0;
    for (const struct row *row = fleet->copy.rows; row; row = row->next) {
        struct row *stored = NULL;
        position = row->sequence;
        if (row->kind == ROW_RESULT)
            database_select(database, (struct row_filter){ROW_BY_KEY, ROW_RESULT, row->key},
                            &stored);
        if (stored && stored->sequence == row->sequence && stored->number != row->number)
            database_put_row(database, row);
        rows_free(stored);
    }
    database_put(database, ROW_SETTING, POSITION_SETTING, position, fleet->copy.database_id);
}

static void take_answer(void *context, const redisReply *reply) {
    struct redis_store *fleet = context;
    struct row_copy *copy = &fleet->copy;
    if (reply_error(reply)) copy->not_before_us = clock_now_us() + LEASE_RENEW_US;
    if (fleet_verdict(fleet, reply) != STORE_ACCEPTED || copy->is_outdated) {
        end_copy(&copy->work);
        return;
    }
    size_t results = 0;
    for (struct row *row = copy->rows; row; row = row->next) {
        if (row->kind == ROW_RESULT)
            row->number = (uint64_t)reply_number(reply_element(reply, 1), results++);
        copy->position = row->sequence;
    }
    store_run(fleet->store, &copy->work, note_copied, end_copy);
}

// Rows that are put back go apart from newer ones, whose cursors Redis may never have had.
static void send_rows(struct work *work) {
    struct redis_store *fleet = fleet_of(work);
    struct row_copy *copy = &fleet->copy;
    struct row *last = copy->rows;
    if (!last && !copy->is_outdated) copy->lost_through = 0;
    if (!last || copy->is_outdated) {
        end_copy(work);
        return;
    }
    const bool is_resent = last->sequence <= copy->lost_through;
    while (last->next && (last->next->sequence <= copy->lost_through) == is_resent)
        last = last->next;
    rows_free(last->next);
    last->next = NULL;

    struct redis_command command = fleet_command(fleet, "copy");
    command_add_number(&command, copy->position);
    command_add_number(&command, last->sequence);
    command_add_number(&command, is_resent);
    command_add_number(&command, is_resent ? copy->cursors_epoch : 0);
    char kinds[ROWS_PER_COMMAND], *kind = kinds;
    for (const struct row *row = copy->rows; row; row = row->next) {
        *kind = (char)row->kind;
        command_add_bytes(&command, kind++, 1);
        command_add_text(&command, row->key);
        command_add_number(&command, row->number);
        command_add_text(&command, row->value);
    }
    fleet->store->has_unshared_rows = true;
    if (!fleet_ask(fleet, &command, take_answer, fleet)) end_copy(work);
}

// On the disk's thread.
static void read_rows(struct work *work) {
    struct redis_store *fleet = fleet_of(work);
    const struct row_filter filter = {ROWS_SHARED_AFTER, .after = fleet->copy.read_after,
                                      .limit = ROWS_PER_COMMAND};
    database_select(&fleet->store->database, filter, &fleet->copy.rows);
}

// ---- Bundles ----

struct bundle_copy {
    struct work work;
    struct redis_store *fleet;
    char name[FILE_NAME_BYTES];
    struct listing files;
    struct buffer contents[BUNDLE_FILES_MAX], shared_hashes;
    size_t bytes; // Of all its files, or 0 if one could not be read.
};

static void free_bundle(struct bundle_copy *bundle, bool is_dropped) {
    bundle->fleet->store->dropped_bundles += is_dropped;
    bundle->fleet->bundle_bytes -= bundle->bytes;
    for (size_t i = 0; i < BUNDLE_FILES_MAX; i++) buffer_free(&bundle->contents[i]);
    buffer_free(&bundle->shared_hashes);
    free(bundle->files.names);
    free(bundle);
}

static void read_bundle(struct work *work) {
    struct bundle_copy *bundle = (struct bundle_copy *)work;
    const struct data_folder *folder = bundle->fleet->store->folder;
    char place[PATH_MAX], path[PATH_MAX];
    size_t bytes = 0;
    folder_path(folder, bundle->name, "", place);
    bundle->files = folder_list(folder, bundle->name, "[!.]*");
    for (size_t i = 0; i < bundle->files.count; i++) {
        if (i == BUNDLE_FILES_MAX || !file_join(path, place, bundle->files.names[i], NULL)) return;
        struct buffer *content = &bundle->contents[i];
        content->bytes = file_read(path, BUNDLE_BYTES_MAX - bytes, &content->size, NULL);
        if (!content->bytes) return;
        bytes += content->size;
    }
    if (shared_files_read_list(folder, bundle->name, &bundle->shared_hashes)) bundle->bytes = bytes;
}

static void queue_bundle(struct work *work) {
    struct bundle_copy *bundle = (struct bundle_copy *)work;
    struct redis_store *fleet = bundle->fleet;
    fleet->bundle_bytes += bundle->bytes;
    if (bundle->bytes > 0 && fleet->bundle_bytes <= BUNDLES_WAITING_BYTES_MAX)
        work_list_push(&fleet->bundles, work);
    else
        free_bundle(bundle, true);
}

void fleet_share_bundle(struct store *store, const char *name) {
    struct bundle_copy *bundle = malloc(sizeof *bundle);
    if (!bundle) return;
    *bundle = (struct bundle_copy){{read_bundle, queue_bundle}, store->state};
    snprintf(bundle->name, sizeof bundle->name, "%s", name);
    if (!work_queue_submit(&store->folder->scans, &bundle->work)) free_bundle(bundle, true);
}

static void take_bundle_answer(void *context, const redisReply *reply) {
    struct bundle_copy *bundle = context;
    const enum store_verdict verdict = fleet_verdict(bundle->fleet, reply);
    if (verdict == STORE_ACCEPTED || verdict == STORE_REFUSED || reply_error(reply))
        free_bundle(bundle, verdict != STORE_ACCEPTED);
    else
        work_list_push(&bundle->fleet->bundles, &bundle->work);
}

static void send_bundle(struct bundle_copy *bundle) {
    struct redis_command command = fleet_command(bundle->fleet, "add_bundle");
    fleet_declare_key(bundle->fleet, &command, "bundle", bundle->name);
    command_add_text(&command, bundle->name);
    command_add_number(&command, bundle->fleet->options.keep_s);
    command_add_bytes(&command, bundle->shared_hashes.bytes, bundle->shared_hashes.size);
    for (size_t i = 0; i < bundle->files.count; i++) {
        command_add_text(&command, bundle->files.names[i]);
        command_add_bytes(&command, bundle->contents[i].bytes, bundle->contents[i].size);
    }
    if (!fleet_ask(bundle->fleet, &command, take_bundle_answer, bundle))
        take_bundle_answer(bundle, NULL);
}

void fleet_drop_bundles(struct redis_store *fleet) {
    for (struct work *work; (work = work_list_pop(&fleet->bundles));)
        free_bundle((struct bundle_copy *)work, true);
}

// ---- Each pass ----

void row_copy_update(struct redis_store *fleet) {
    struct row_copy *copy = &fleet->copy;
    if (!fleet->knows_epoch || !fleet->is_migrated) return;
    if (fleet->bundles.first && redis_has_room(&fleet->redis))
        send_bundle((struct bundle_copy *)work_list_pop(&fleet->bundles));
    if (copy->is_busy || !fleet->store->has_unshared_rows || clock_now_us() < copy->not_before_us)
        return;
    copy->is_busy = true;
    copy->read_after = copy->position;
    fleet->store->has_unshared_rows = false;
    store_run(fleet->store, &copy->work, read_rows, send_rows);
}

bool row_copy_is_idle(const struct redis_store *fleet) {
    return !fleet->copy.is_busy && !fleet->store->has_unshared_rows && !fleet->bundles.first;
}
