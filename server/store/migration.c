// Moves the files in which Volley 0.1 kept its records into the database:
//
//     results/CURSOR.jsonl          a line of JSON for each result, which begins with its cursor
//     webhooks/TIME-ID.1.json       the body of an event that is owed
//     used-tokens                   records of one size, of which a later replaces an earlier
//     match-TIME-RANDOM.seats       the record of an unfinished match
#include "server/store/migration.h"

#include "host/records/replay_file.h"
#include "host/system/file.h"
#include "server/common/log.h"
#include "server/store/store.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_BYTES_MAX = 256 << 20, TOKEN_RECORD_FORMAT = 1, TOKEN_RECORD_BYTES = 46 };

struct old_file {
    struct database *database;
    const char *name, *path;
    char *bytes; // A NUL follows them.
    size_t size;
};

// Returns false, and says why, if the file should stay.
typedef bool file_reader(const struct old_file *file, volley_error *error);

static uint64_t cursor_of_result(struct database *database, const char *key) {
    struct row *row;
    database_select(database, (struct row_filter){ROW_BY_KEY, ROW_RESULT, key}, &row);
    const uint64_t cursor = row ? row->number : 0;
    rows_free(row);
    return cursor;
}

// ---- Results ----

// An instance could get a second result then. Both stay, since a backend may have read neither.
static bool read_result(struct database *database, char *line, size_t size) {
    cJSON *result = json_parse(line, size, NULL);
    const uint64_t cursor = strtoull(json_get_text(result, "cursor"), NULL, 10);
    char key[64], *comma = memchr(line, ',', size);
    snprintf(key, sizeof key, "%s", json_get_text(result, "instance"));
    const bool is_abandoned = strcmp(json_get_text(result, "outcome"), "abandoned") == 0;
    cJSON_Delete(result);
    if (cursor == 0 || !comma) return false;

    const uint64_t stored_cursor = cursor_of_result(database, key);
    if (!key[0] || (stored_cursor != 0 && stored_cursor != cursor))
        snprintf(key, sizeof key, "cursor %" PRIu64, cursor);
    line[size] = '\0';
    comma[-1] = is_abandoned ? RESULT_DELETED : RESULT_PLAYED;
    comma[0] = '{';
    database_put(database, ROW_RESULT, key, cursor, comma - 1);
    return true;
}

// A last line without its line feed was being written at a crash, and was never served. Damage may
// have replaced line feeds, so a result is looked for after its last byte of damage too.
static bool read_results(const struct old_file *file, volley_error *error) {
    size_t damaged = 0;
    char *line = file->bytes;
    for (char *end; (end = memchr(line, '\n', file->size - (size_t)(line - file->bytes)));) {
        char *last_nul = memrchr(line, '\0', (size_t)(end - line));
        char *start = last_nul ? last_nul + 1 : line;
        damaged += !read_result(file->database, start, (size_t)(end - start)) || last_nul;
        line = end + 1;
    }
    if (damaged == 0) return true;
    char kept[PATH_MAX];
    snprintf(kept, sizeof kept, "%s.damaged", file->path);
    log_message("database_damaged", "%s: %zu lines are damaged. The file is kept as %s.damaged",
                file->path, damaged, file->name);
    return link(file->path, kept) == 0 || errno == EEXIST || file_fail(error, kept);
}

// ---- Webhooks and tokens ----

// A file that is not whole JSON was being written at a crash, and its event was never sent.
static bool read_webhook(const struct old_file *file, volley_error *error) {
    (void)error;
    char id[FILE_NAME_BYTES], *dash;
    const uint64_t created_unix_us = strtoull(file->name, &dash, 10);
    snprintf(id, sizeof id, "%.*s", (int)strcspn(dash + 1, "."), dash + 1);
    cJSON *tree = json_parse(file->bytes, file->size, NULL);
    if (tree) database_put(file->database, ROW_WEBHOOK, id, created_unix_us, file->bytes);
    cJSON_Delete(tree);
    return true;
}

static bool read_tokens(const struct old_file *file, volley_error *error) {
    for (size_t at = 0; at + TOKEN_RECORD_BYTES <= file->size; at += TOKEN_RECORD_BYTES) {
        struct wire wire = wire_reader((const uint8_t *)file->bytes + at, TOKEN_RECORD_BYTES);
        struct used_token token = {0};
        uint8_t format = 0;
        wire_u8(&wire, &format);
        wire_bytes(&wire, token.id, sizeof token.id);
        wire_bytes(&wire, token.history.ticket, sizeof token.history.ticket);
        wire_u64(&wire, &token.history.instance);
        wire_bool(&wire, &token.history.match_began);
        wire_u32(&wire, &token.expires_unix_s);
        if (!wire_done(&wire) || format != TOKEN_RECORD_FORMAT) continue;
        struct row *row = token_use_to_row(&token);
        if (!row) return volley_fail(error, "out of memory");
        database_put_row(file->database, row);
        rows_free(row);
    }
    return true;
}

// ---- Unfinished matches ----

// A seats file of version 1 does not say which match it is of. The replay does.
static bool identify_by_replay(const struct data_folder *folder, struct match_record *record,
                               volley_error *error) {
    char path[PATH_MAX];
    struct replay_file file;
    folder_path(folder, record->file_name, REPLAY_SUFFIX, path);
    const bool is_open = replay_file_open(&file, path, error);
    if (is_open) record->identity = identity_of_replay(&file.replay);
    replay_file_close(&file);
    return is_open;
}

// The seats of a match that had ended stayed for a while beside its result.
static bool put_record(struct database *database, const struct match_record *record,
                       volley_error *error) {
    char key[INSTANCE_TEXT_BYTES];
    instance_to_text(record->identity.setup.instance, key);
    if (cursor_of_result(database, key) != 0) return true;
    char *text = match_record_write(record);
    if (!text) return volley_fail(error, "out of memory");
    database_put(database, ROW_MATCH, key, record->saved_unix_s, text);
    if (record->waits_until_unix_s)
        database_put(database, ROW_SET_UP_NAME, record->identity.name,
                     record->waits_until_unix_s + SET_UP_NAME_KEPT_S, "");
    cJSON_free(text);
    return true;
}

static bool read_seats(const struct old_file *file, volley_error *error) {
    struct match_record record;
    struct stat status;
    bool good = match_record_read(file->bytes, &record, error);
    snprintf(record.file_name, sizeof record.file_name, "%.*s", (int)strcspn(file->name, "."),
             file->name);
    if (stat(file->path, &status) == 0 && status.st_mtime > 0)
        record.saved_unix_s = (uint32_t)status.st_mtime;
    record.saved_unix_s += record.saved_unix_s == 0;
    if (good && !record.identity.name[0])
        good = identify_by_replay(file->database->folder, &record, error);
    good = good && put_record(file->database, &record, error);
    match_record_free(&record);
    return good;
}

// ---- The folder ----

static bool migrate_files(struct database *database, const char *subfolder, const char *pattern,
                          file_reader *read, volley_error *error) {
    char folder[PATH_MAX], path[PATH_MAX];
    folder_path(database->folder, subfolder, "", folder);
    struct listing found = folder_list(database->folder, subfolder, pattern);
    bool good = true;
    for (size_t i = 0; good && i < found.count; i++) {
        volley_error why;
        struct old_file file = {database, found.names[i], path};
        if (file_join(path, folder, file.name, &why))
            file.bytes = file_read(path, FILE_BYTES_MAX, &file.size, &why);
        const bool is_read = file.bytes && read(&file, &why);
        free(file.bytes);
        if (!is_read)
            log_message("not_recovered", "%s: %s", file.name, why.message);
        else if (!database_commit(database))
            good =
                volley_fail(error, "%s cannot be moved into the database: is the disk full?", path);
        else if (unlink(path) != 0)
            good = file_fail(error, path);
    }
    free(found.names);
    if (subfolder[0]) rmdir(folder);
    return good;
}

bool migrate_folder(struct database *database, volley_error *error) {
    return migrate_files(database, "results", "????????????????????.jsonl", read_results, error) &&
           migrate_files(database, "webhooks", "[0-9]*-msg_*.1.json", read_webhook, error) &&
           migrate_files(database, "", "used-tokens", read_tokens, error) &&
           migrate_files(database, "", MATCH_PREFIX "*.seats", read_seats, error);
}
