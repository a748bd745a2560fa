// Writes one match's replay and hash log as it runs, through the disk's thread.
//
// The replay is what a restarted server resumes from, by running it from its last keyframe. So
// keyframes are placed by what the ticks cost to run, and not by their number alone.
#ifndef SERVER_STORE_JOURNAL_H
#define SERVER_STORE_JOURNAL_H

#include "proto/replay/record.h"
#include "server/store/folder.h"

// A day of play, at 12 bytes a tick. A match whose replica passes this is ended.
enum { REPLICA_BYTES_MAX = 64 << 20 };

// What a fleet is to have of a replay: its records without the keyframes, and the last keyframe.
struct replica {
    struct buffer records, keyframe;
    bool has_gap;          // Records have been lost for want of memory.
    bool has_new_keyframe; // Its user clears this.
    struct keyframe_job *job;
};

// All zero has not begun, and ignores every call.
struct journal {
    struct data_folder *folder;
    bool logs_hashes, paused, has_ended, has_save;
    struct input_shape shape;
    uint64_t cost_since_keyframe_us;
    struct buffer records, lines; // Not yet handed to the disk.
    struct tick_batch batch;
    char name[FILE_NAME_BYTES];

    struct work_queue *compressor; // Set it to have a replica kept. It may be set before the start.
    struct replica replica;
};

// For a timeline past tick 0, the replay `name` exists, and the journal goes on with it.
void journal_begin(struct journal *journal, struct data_folder *folder, const char *name,
                   const struct replay_header *header, const struct timeline *timeline,
                   bool logs_hashes);

// `cost_us` is how long the tick took to run.
void journal_tick(struct journal *journal, const struct timeline *timeline,
                  const struct tick_inputs *inputs, const struct snapshot *snapshot,
                  uint64_t cost_us);
void journal_end(struct journal *journal, volley_result result);

// Appends the game's save after the end, unless the replay has one. If the game fails to write its
// own format, this appends a snapshot, and still returns false and why.
bool journal_save(struct journal *journal, const struct timeline *timeline, volley_error *error);

// Puts this state into the replica at once, for a match that is about to move.
void journal_replicate_state(struct journal *journal, const struct snapshot *snapshot);

// Makes the replica of a replay whose records are all whole.
void replica_assign(struct replica *replica, const uint8_t *replay, size_t size);

// Hands all that has been recorded to the disk.
void journal_flush(struct journal *journal);
void journal_close(struct journal *journal);

#endif
