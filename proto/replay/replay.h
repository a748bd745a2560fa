// Reads a replay, and plays it.
#ifndef PROTO_REPLAY_REPLAY_H
#define PROTO_REPLAY_REPLAY_H

#include "proto/replay/record.h"

enum { REPLAY_BYTES_MAX = 1 << 30 };

struct replay_tick {
    struct tick_inputs inputs;
    uint64_t hash;
};

struct replay {
    struct replay_header header;
    uint32_t format, tick_count, pack_count, keyframe_count;
    bool ended;
    bool damaged; // What follows `whole_size` is not just cut short.
    volley_result result;
    size_t size, whole_size; // Of the bytes, and of those that are whole records in order.
    size_t ticks_size;       // Up to the last tick or keyframe: where a writer would go on.

    struct pack *packs[REVISIONS_MAX + 1];
    struct joins joins;
    struct resumes resumes;
    struct buffer ticks, keyframes;
};

// Reads up to the last whole record. `bytes` must outlive the replay. Close it on failure too.
bool replay_open(struct replay *replay, const uint8_t *bytes, size_t size, volley_error *error);
void replay_close(struct replay *replay);

// From 1 to `tick_count`.
static inline const struct replay_tick *replay_tick(const struct replay *replay, uint32_t tick) {
    return (const struct replay_tick *)(const void *)replay->ticks.bytes + tick - 1;
}

// Opens a timeline at tick 0, unless these are other rules or another version of them.
bool replay_start(const struct replay *replay, const volley_rules *rules, struct timeline *timeline,
                  volley_error *error);

// Goes to a tick by the shortest way: onwards, from a keyframe, or from the start.
bool replay_seek(const struct replay *replay, struct timeline *timeline, uint32_t tick,
                 volley_error *error);

// Runs the next tick.
bool replay_step(const struct replay *replay, struct timeline *timeline,
                 const struct listener *listener, volley_error *error);

// Restores each in turn.
bool replay_check_keyframes(const struct replay *replay, struct timeline *timeline,
                            volley_error *error);

#endif
