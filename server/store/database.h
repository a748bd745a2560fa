// This server's own records, in SQLite. Once it is open, only the disk's thread uses it.
//
// Every record is a row of one table, so that three things are each done in one way:
//
//   - A change goes first to a table in memory, and a commit moves all such changes to the file in
//     one transaction. Queries see both. So a full disk loses nothing, and only delays the commit.
//   - Each row has a checksum. When a query meets damage, the rows that can still be read are
//     copied to a new file, and the query runs again.
//   - Each change gets the next sequence number. So a fleet's Redis can be sent what it lacks.
#ifndef SERVER_STORE_DATABASE_H
#define SERVER_STORE_DATABASE_H

#include "server/store/folder.h"

enum { RESULTS_KEPT = 100000, UNCOMMITTED_BYTES_MAX = 64 << 20 };

// These letters are stored, here and in Redis.
enum row_kind {
    //                          key           number                value
    ROW_SETTING = 's',     //   its name      the setting
    ROW_MATCH = 'm',       //   instance      when it was saved, s  its record
    ROW_RESULT = 'r',      //   instance      cursor                its `result_kind`, and the JSON
    ROW_WEBHOOK = 'w',     //   id            when it was made, µs  the body
    ROW_DELIVERED = 'd',   //   webhook's id  when to forget it, s
    ROW_TOKEN = 't',       //   token's id    when to forget it, s  its use
    ROW_SET_UP_NAME = 'n', //   match's name  when to forget it, s
    ROW_FAULTY_NAME = 'f', //   match's name  when to forget it, s
    ROW_ENDED_MATCH = 'e', //   match's name  when to forget it, s  its instance and its summary
};

// A list of these is one allocation for each.
struct row {
    struct row *next;
    uint64_t sequence; // 0 until the database has the row.
    enum row_kind kind;
    uint64_t number;
    const char *value; // NULL deletes the row of this kind and key.
    char key[];
};

// Returns NULL when out of memory.
struct row *row_create(enum row_kind kind, const char *key, uint64_t number, const char *value);
void rows_free(struct row *rows);

enum row_query {
    ROW_BY_KEY,
    ROWS_AFTER_NUMBER, // The lowest numbers first.
    ROWS_HIGHEST,      // The highest numbers first.
    ROWS_SHARED_AFTER, // Of all kinds but settings and matches, ended too, by sequence.
    ROW_QUERY_COUNT,
};

struct row_filter {
    enum row_query query;
    enum row_kind kind;
    const char *key;
    uint64_t after;
    size_t limit; // 0 is no limit.
};

struct database {
    struct data_folder *folder;
    struct sqlite3 *connection;
    struct sqlite3_stmt *put, *queries[ROW_QUERY_COUNT];
    uint64_t last_sequence;
    _Atomic size_t uncommitted_bytes;
    _Atomic bool has_uncommitted_result;
    bool has_file; // If the disk refused a new database, it is in memory until there is room.
    uint64_t rebuilt_us, expiry_due_us;
};

// Close it on failure too.
bool database_open(struct database *database, struct data_folder *folder, volley_error *error);
void database_close(struct database *database);

void database_put(struct database *database, enum row_kind kind, const char *key, uint64_t number,
                  const char *value);

// A row that has a sequence number keeps it.
void database_put_row(struct database *database, const struct row *row);

// Returns whether all changes so far are synced to the disk. A failure is logged and counted.
bool database_commit(struct database *database);

// Returns false if the rows cannot be read. The caller frees them.
bool database_select(struct database *database, struct row_filter filter, struct row **rows);

// Deletes the rows whose time is over and the oldest results, writes a file that is missing, and
// reserves room for the commits that come after the disk has filled up.
void database_maintain(struct database *database, bool reserves_space);

#endif
