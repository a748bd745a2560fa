// Writes one match's replay and hash log as it runs, through the disk's thread.
//
// The replay is what a restarted server resumes from, by running it from its last keyframe. So
// keyframes are placed by what the ticks cost to run, and not by their number alone.
#ifndef SERVER_STORAGE_JOURNAL_H
#define SERVER_STORAGE_JOURNAL_H

#include "proto/replay/record.h"
#include "server/storage/store.h"

// Is given the replay's records as they go to the disk, and each keyframe's state apart from them.
struct journal_copy {
    void *context;
    void (*records)(void *context, const uint8_t *bytes, size_t size);
    void (*keyframe)(void *context, const struct snapshot *snapshot);
};

// All zero has not begun, and ignores every call.
struct journal {
    struct journal_copy copy; // Optional, and may be set before it begins.
    struct store *store;
    char name[STORE_NAME_BYTES];
    bool logs_hashes, paused;
    size_t input_size;
    struct buffer records, lines; // Not yet handed to the disk.
    struct tick_batch batch;
    uint64_t cost_since_keyframe_us;
};

// Does nothing on a server with no data folder. For a timeline past tick 0, the replay `name`
// exists, and the journal goes on with it.
void journal_begin(struct journal *journal, struct store *store, const char *name,
                   const struct replay_header *header, const struct timeline *timeline,
                   bool logs_hashes);

// `cost_us` is how long the tick took to run.
void journal_tick(struct journal *journal, const struct timeline *timeline,
                  const struct tick_inputs *inputs, const struct snapshot *snapshot,
                  uint64_t cost_us);
void journal_end(struct journal *journal, volley_result result);

// Hands all that has been recorded to the disk.
void journal_flush(struct journal *journal);
void journal_close(struct journal *journal);

#endif
