// This server's own records, in SQLite.
//
// The connection's main database is in memory, and has the table `pending`. The file is attached as
// `disk`, so that it can be replaced while the pending changes stay.
#include "server/store/database.h"

#include "host/system/clock.h"
#include "host/system/file.h"
#include "proto/timeline/hash_chain.h"
#include "server/common/log.h"
#include "server/common/wall_clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    DATABASE_FORMAT = 1,
    RESERVED_BYTES = 16 << 20, // This is room for the results of a few hundred matches.
    REBUILD_INTERVAL_US = 2000000,
    UNREADABLE_RUN_MAX = 200000, // After this many sequence numbers in a row, no more are tried.
};

#define COLUMNS "sequence, kind, key, number, value, checksum"
#define TABLE                                                                            \
    "(sequence INTEGER PRIMARY KEY, kind INTEGER, key TEXT, number INTEGER, value TEXT," \
    " checksum INTEGER, UNIQUE (kind, key))"

#define SET_UP_FILE(name)                                                    \
    "PRAGMA " name ".journal_mode = WAL;"                                    \
    "PRAGMA " name ".synchronous = FULL; PRAGMA " name ".cache_size = -512;" \
    "CREATE TABLE IF NOT EXISTS " name ".records " TABLE ";"                 \
    "CREATE INDEX IF NOT EXISTS " name ".by_number ON records (kind, number);"

#define SELECT(where, order)                                                                 \
    "SELECT " COLUMNS " FROM disk.records r WHERE " where " AND NOT EXISTS"                  \
    " (SELECT 1 FROM pending p WHERE p.kind = r.kind AND p.key = r.key) UNION ALL"           \
    " SELECT " COLUMNS " FROM pending WHERE " where " AND value IS NOT NULL ORDER BY " order \
    " LIMIT ?4"

static const char *const QUERIES[ROW_QUERY_COUNT] = {
    [ROW_BY_KEY] = SELECT("kind = ?1 AND key = ?2", "key"),
    [ROWS_AFTER_NUMBER] = SELECT("kind = ?1 AND number >= ?3", "number"),
    [ROWS_HIGHEST] = SELECT("kind = ?1", "number DESC"),
    [ROWS_SHARED_AFTER] =
        SELECT("sequence >= ?3 AND char(kind) NOT IN ('s', 'm', 'e')", "sequence"),
};

// ---- Rows ----

struct row *row_create(enum row_kind kind, const char *key, uint64_t number, const char *value) {
    struct row *row = malloc(sizeof *row + strlen(key) + 1 + (value ? strlen(value) + 1 : 0));
    if (!row) return NULL;
    *row = (struct row){.kind = kind, .number = number};
    char *after_key = stpcpy(row->key, key) + 1;
    if (value) row->value = strcpy(after_key, value);
    return row;
}

void rows_free(struct row *rows) {
    for (struct row *next; rows; rows = next) {
        next = rows->next;
        free(rows);
    }
}

static int64_t checksum_of(const char *key, uint64_t number, const char *value) {
    const uint64_t text =
        hash_chain_extend(hash_bytes(key, strlen(key)), hash_bytes(value, strlen(value)));
    return (int64_t)hash_chain_extend(text, number);
}

static const char *column_text(sqlite3_stmt *statement, int column) {
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return text ? text : "";
}

// SQLite notices a damaged page of its tree, but not one that holds the rest of a long value.
static bool is_row_whole(sqlite3_stmt *statement) {
    return sqlite3_column_int64(statement, 5) ==
           checksum_of(column_text(statement, 2), (uint64_t)sqlite3_column_int64(statement, 3),
                       column_text(statement, 4));
}

// ---- Statements ----

static int execute(struct database *database, const char *sql) {
    return sqlite3_exec(database->connection, sql, NULL, NULL, NULL);
}

// The exclusive lock spares the log its shared memory, which a full disk could not provide. It is
// asked for first, since ATTACH already reads the file.
static int attach(struct database *database, const char *path, const char *name) {
    char *sql = sqlite3_mprintf("PRAGMA locking_mode = EXCLUSIVE; ATTACH %Q AS %s", path, name);
    const int status = sql ? execute(database, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return status;
}

static sqlite3_stmt *prepare(struct database *database, const char *sql) {
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL);
    return statement;
}

// Returns 0 if the query fails.
static uint64_t query_number(struct database *database, const char *sql) {
    sqlite3_stmt *statement = prepare(database, sql);
    const bool has_row = statement && sqlite3_step(statement) == SQLITE_ROW;
    const uint64_t number = has_row ? (uint64_t)sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return number;
}

static bool is_damage(int status) {
    return status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
}

static bool fail(struct database *database, int status, volley_error *error) {
    return volley_fail(error, "%s/" DATABASE_NAME ": %s", database->folder->path,
                       sqlite3_errstr(status));
}

static void note_failure(struct database *database, int status) {
    volley_error error;
    fail(database, status, &error);
    disk_note_failure(&database->folder->disk, error.message);
}

// ---- The file ----

// The database holds tickets, so its file is made private before SQLite can make it.
static int attach_file(struct database *database, const char *suffix, const char *name) {
    char path[PATH_MAX];
    folder_path(database->folder, DATABASE_NAME, suffix, path);
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, FILE_PRIVATE);
    if (file < 0) return SQLITE_CANTOPEN;
    close(file);
    return attach(database, path, name);
}

static int attach_disk(struct database *database) {
    execute(database, "DETACH disk");
    int status = attach_file(database, "", "disk");
    if (status == SQLITE_OK) status = execute(database, SET_UP_FILE("disk"));
    database->has_file = status == SQLITE_OK;
    if (database->has_file) return status;
    execute(database, "DETACH disk");
    attach(database, ":memory:", "disk");
    execute(database, SET_UP_FILE("disk"));
    return status;
}

// Renames the file and its log, or with no new suffix deletes them.
static void move_files(struct database *database, const char *suffix, const char *new_suffix) {
    static const char *const ENDINGS[] = {"", "-wal", "-journal"};
    for (size_t i = 0; i < sizeof ENDINGS / sizeof *ENDINGS; i++) {
        char from[PATH_MAX], to[PATH_MAX];
        folder_path(database->folder, DATABASE_NAME, suffix, from);
        folder_path(database->folder, DATABASE_NAME, new_suffix ? new_suffix : "", to);
        strcat(from, ENDINGS[i]);
        if (new_suffix)
            rename(from, strcat(to, ENDINGS[i]));
        else
            unlink(from);
    }
}

// A scan stops at a damaged page. It goes on from each later sequence number in turn, until one is
// on a page that can be read.
static int copy_whole_rows(struct database *database, struct database *fresh, uint64_t *copied) {
    sqlite3_stmt *scan = prepare(database, "SELECT " COLUMNS " FROM disk.records NOT INDEXED"
                                           " WHERE sequence >= ?1 ORDER BY sequence");
    sqlite3_stmt *insert =
        prepare(fresh, "INSERT OR REPLACE INTO fresh.records VALUES (?, ?, ?, ?, ?, ?)");
    int status = scan && insert ? SQLITE_CORRUPT : SQLITE_NOMEM;
    for (int64_t from = 0, misses = 0; is_damage(status) && misses < UNREADABLE_RUN_MAX;
         from++, misses++) {
        sqlite3_bind_int64(scan, 1, from);
        while ((status = sqlite3_step(scan)) == SQLITE_ROW) {
            if (!is_row_whole(scan) || sqlite3_column_int64(scan, 0) < from) continue;
            from = sqlite3_column_int64(scan, 0);
            misses = 0;
            for (int i = 0; i < 6; i++)
                sqlite3_bind_value(insert, i + 1, sqlite3_column_value(scan, i));
            sqlite3_step(insert);
            if ((status = sqlite3_reset(insert)) != SQLITE_OK) break;
            ++*copied;
        }
        sqlite3_reset(scan);
    }
    sqlite3_finalize(scan);
    sqlite3_finalize(insert);
    return status == SQLITE_DONE || is_damage(status) ? SQLITE_OK : status;
}

// The file as it was found stays beside the new one.
static void set_damaged_file_aside(struct database *database, uint64_t rows_kept) {
    char suffix[32];
    snprintf(suffix, sizeof suffix, ".damaged-%" PRIu32, wall_clock_s());
    move_files(database, "", suffix);
    log_message("database_damaged",
                "%s/" DATABASE_NAME " is damaged. The %" PRIu64 " records that could be read are in"
                " a new file, and the old one is kept as " DATABASE_NAME "%s",
                database->folder->path, rows_kept, suffix);
}

// A crash at any point leaves a whole file: the old one, or the new one under its final name or as
// ".whole", which `database_open` then renames.
static bool rebuild(struct database *database, bool is_damaged) {
    const uint64_t now_us = clock_now_us();
    if (database->rebuilt_us && now_us < database->rebuilt_us + REBUILD_INTERVAL_US) return false;
    database->rebuilt_us = now_us;
    uint64_t copied = 0;
    move_files(database, ".new", NULL);

    // SQLite refuses to commit a transaction that has met damage, so another connection writes.
    struct database fresh = {.folder = database->folder};
    int status = sqlite3_open(":memory:", &fresh.connection);
    if (status == SQLITE_OK) status = attach_file(&fresh, ".new", "fresh");
    if (status == SQLITE_OK) status = execute(&fresh, SET_UP_FILE("fresh") "BEGIN");
    if (status == SQLITE_OK) status = copy_whole_rows(database, &fresh, &copied);
    if (status == SQLITE_OK)
        status = execute(&fresh, "COMMIT; PRAGMA fresh.wal_checkpoint(TRUNCATE)");
    sqlite3_close(fresh.connection);
    move_files(database, ".new", status == SQLITE_OK ? ".whole" : NULL);
    if (status == SQLITE_OK) {
        execute(database, "DETACH disk");
        if (is_damaged) set_damaged_file_aside(database, copied);
        move_files(database, "", NULL);
        move_files(database, ".whole", "");
        status = attach_disk(database);
    }
    if (status != SQLITE_OK) note_failure(database, status);
    return status == SQLITE_OK;
}

static off_t file_size(const struct database *database, const char *suffix) {
    char path[PATH_MAX];
    struct stat status;
    folder_path(database->folder, DATABASE_NAME, suffix, path);
    return stat(path, &status) == 0 ? status.st_size : -1;
}

static bool attach_at_start(struct database *database, volley_error *error) {
    if (file_size(database, ".whole") > 0) {
        if (file_size(database, "") > 0) set_damaged_file_aside(database, 0);
        move_files(database, ".whole", "");
    }
    const bool is_new = file_size(database, "") <= 0;
    int status = attach_disk(database);
    if (is_damage(status)) {
        set_damaged_file_aside(database, 0);
        status = attach_disk(database);
    }
    if (status == SQLITE_OK) return true;
    if (!is_new) return fail(database, status, error);
    move_files(database, "", NULL);
    note_failure(database, status);
    return true;
}

bool database_open(struct database *database, struct data_folder *folder, volley_error *error) {
    *database = (struct database){.folder = folder};
    int status = sqlite3_open(":memory:", &database->connection);
    if (status == SQLITE_OK)
        status = execute(database, "PRAGMA temp_store = MEMORY; CREATE TABLE pending " TABLE);
    if (status != SQLITE_OK) return fail(database, status, error);
    if (!attach_at_start(database, error)) return false;

    database->put = prepare(database, "INSERT OR REPLACE INTO pending VALUES (?, ?, ?, ?, ?, ?)");
    bool is_prepared = database->put != NULL;
    for (size_t i = 0; i < ROW_QUERY_COUNT; i++)
        is_prepared &= (database->queries[i] = prepare(database, QUERIES[i])) != NULL;
    if (!is_prepared) return fail(database, sqlite3_errcode(database->connection), error);

    static const char LAST_SEQUENCE[] = "SELECT max(sequence) FROM disk.records";
    if (is_damage(execute(database, LAST_SEQUENCE))) rebuild(database, true);
    database->last_sequence = query_number(database, LAST_SEQUENCE);

    struct row *format;
    if (!database_select(database, (struct row_filter){ROW_BY_KEY, ROW_SETTING, "format"}, &format))
        return fail(database, SQLITE_IOERR, error);
    const uint64_t version = format ? format->number : 0;
    rows_free(format);
    if (version == 0) database_put(database, ROW_SETTING, "format", DATABASE_FORMAT, "");
    return version <= DATABASE_FORMAT ||
           volley_fail(error, "%s/" DATABASE_NAME " is in format %" PRIu64 ", of a later Volley",
                       folder->path, version);
}

void database_close(struct database *database) {
    if (database->put) database_commit(database);
    sqlite3_finalize(database->put);
    for (size_t i = 0; i < ROW_QUERY_COUNT; i++) sqlite3_finalize(database->queries[i]);
    sqlite3_close(database->connection);
    *database = (struct database){0};
}

// ---- Changes ----

static void put(struct database *database, uint64_t sequence, enum row_kind kind, const char *key,
                uint64_t number, const char *value) {
    sqlite3_stmt *insert = database->put;
    sqlite3_bind_int64(insert, 1, (int64_t)(sequence ? sequence : ++database->last_sequence));
    sqlite3_bind_int(insert, 2, (int)kind);
    sqlite3_bind_text(insert, 3, key, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 4, (int64_t)number);
    sqlite3_bind_text(insert, 5, value, -1, SQLITE_STATIC);
    sqlite3_bind_int64(insert, 6, value ? checksum_of(key, number, value) : 0);
    sqlite3_step(insert);
    const int status = sqlite3_reset(insert);
    if (status != SQLITE_OK) note_failure(database, status);
    database->uncommitted_bytes += sizeof(struct row) + (value ? strlen(value) : 0);
    if (kind == ROW_RESULT) database->has_uncommitted_result = true;
}

void database_put(struct database *database, enum row_kind kind, const char *key, uint64_t number,
                  const char *value) {
    put(database, 0, kind, key, number, value);
}

void database_put_row(struct database *database, const struct row *row) {
    put(database, row->sequence, row->kind, row->key, row->number, row->value);
}

static int write_in_transaction(struct database *database, const char *sql) {
    int status = execute(database, "BEGIN");
    if (status == SQLITE_OK) status = execute(database, sql);
    if (status == SQLITE_OK) status = execute(database, "COMMIT");
    if (status != SQLITE_OK) execute(database, "ROLLBACK");
    return status;
}

static bool write_or_rebuild(struct database *database, const char *sql) {
    int status = write_in_transaction(database, sql);
    if (is_damage(status) && rebuild(database, true)) status = write_in_transaction(database, sql);
    if (status != SQLITE_OK) note_failure(database, status);
    return status == SQLITE_OK;
}

bool database_commit(struct database *database) {
    static const char MOVE[] =
        "DELETE FROM disk.records WHERE (kind, key) IN (SELECT kind, key FROM pending);"
        "INSERT OR REPLACE INTO disk.records SELECT * FROM pending WHERE value IS NOT NULL";
    if (!database->has_file) return false;
    if (database->uncommitted_bytes == 0) return true;
    if (!write_or_rebuild(database, MOVE)) {
        // A row that has been put again counts once.
        database->uncommitted_bytes =
            query_number(database, "SELECT total(64 + ifnull(length(value), 0)) FROM pending");
        return false;
    }
    execute(database, "DELETE FROM pending");
    database->uncommitted_bytes = 0;
    database->has_uncommitted_result = false;
    return true;
}

// A commit writes only to SQLite's log. Not every file system can reserve room.
static void reserve_space(const struct database *database) {
    char path[PATH_MAX];
    folder_path(database->folder, DATABASE_NAME, "-wal", path);
    const int file = open(path, O_WRONLY | O_CLOEXEC);
    if (file < 0) return;
    (void)fallocate(file, FALLOC_FL_KEEP_SIZE, 0, RESERVED_BYTES);
    close(file);
}

void database_maintain(struct database *database, bool reserves_space) {
    enum { EXPIRY_INTERVAL_US = 60000000 };
    if (!database->has_file || file_size(database, "") < 0) rebuild(database, false);
    if (!database_commit(database) || clock_now_us() < database->expiry_due_us) return;
    database->expiry_due_us = clock_now_us() + EXPIRY_INTERVAL_US;
    if (reserves_space) reserve_space(database);
    char sql[512];
    snprintf(sql, sizeof sql,
             "DELETE FROM disk.records WHERE kind IN (%d, %d, %d, %d, %d) AND number < %" PRIu32 ";"
             "DELETE FROM disk.records WHERE kind = %d AND number <= (SELECT number FROM"
             " disk.records WHERE kind = %d ORDER BY number DESC LIMIT 1 OFFSET %d)",
             ROW_DELIVERED, ROW_TOKEN, ROW_SET_UP_NAME, ROW_FAULTY_NAME, ROW_ENDED_MATCH,
             wall_clock_s(), ROW_RESULT, ROW_RESULT, RESULTS_KEPT);
    write_or_rebuild(database, sql);
}

// ---- Queries ----

static int select_rows(struct database *database, struct row_filter filter, struct row **rows) {
    sqlite3_stmt *query = database->queries[filter.query];
    sqlite3_bind_int(query, 1, (int)filter.kind);
    sqlite3_bind_text(query, 2, filter.key, -1, SQLITE_STATIC);
    sqlite3_bind_int64(query, 3, filter.after < INT64_MAX ? (int64_t)filter.after + 1 : INT64_MAX);
    sqlite3_bind_int64(query, 4, filter.limit ? (int64_t)filter.limit : -1);
    int status;
    struct row **end = rows;
    for (*end = NULL; (status = sqlite3_step(query)) == SQLITE_ROW; end = &(*end)->next) {
        status = is_row_whole(query) ? SQLITE_NOMEM : SQLITE_CORRUPT;
        if (status == SQLITE_CORRUPT) break;
        *end = row_create((enum row_kind)sqlite3_column_int(query, 1), column_text(query, 2),
                          (uint64_t)sqlite3_column_int64(query, 3), column_text(query, 4));
        if (!*end) break;
        (*end)->sequence = (uint64_t)sqlite3_column_int64(query, 0);
    }
    sqlite3_reset(query);
    if (status == SQLITE_DONE) return SQLITE_OK;
    rows_free(*rows);
    *rows = NULL;
    return status;
}

bool database_select(struct database *database, struct row_filter filter, struct row **rows) {
    int status = select_rows(database, filter, rows);
    if (is_damage(status) && rebuild(database, true)) status = select_rows(database, filter, rows);
    if (status != SQLITE_OK) note_failure(database, status);
    return status == SQLITE_OK;
}
