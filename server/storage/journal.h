// Writes one match's replay, hash log and bundles, through the disk's thread.
#ifndef SERVER_STORAGE_JOURNAL_H
#define SERVER_STORAGE_JOURNAL_H

#include "proto/match/match.h"
#include "proto/replay/record.h"
#include "server/storage/store.h"

// All zero has not begun, and ignores every call.
struct journal {
    struct store *store;
    char name[STORE_NAME_BYTES];
    bool logs_hashes;
    size_t input_size;
    struct buffer records, lines; // Not yet handed to the disk.
    struct tick_batch batch;
};

// With a `name`, it goes on with that replay.
void journal_begin(struct journal *journal, struct store *store, const char *name,
                   const char *match, const struct timeline *timeline, bool logs_hashes);
void journal_tick(struct journal *journal, const struct timeline *timeline,
                  const struct tick_inputs *inputs, const struct snapshot *snapshot);
void journal_end(struct journal *journal, volley_result result);

// Gives the bundle's name, or "" if none will be written.
void journal_bundle(struct journal *journal, const volley_rules *rules,
                    const struct match_desync *desync, char name[STORE_NAME_BYTES]);
void journal_close(struct journal *journal);

#endif
