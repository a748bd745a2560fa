// A state, and its place in the timeline.
//
// A native game's state is always its saved bytes. A sandboxed game's may be held as a checkpoint
// instead, which costs only what has changed, and is written out when somebody needs the bytes.
#ifndef PROTO_TIMELINE_SNAPSHOT_H
#define PROTO_TIMELINE_SNAPSHOT_H

#include "proto/wire/buffer.h"
#include "volley/sandbox.h"

// Tick T is the state after T steps; 0 is a new game.
struct snapshot {
    uint32_t tick;
    uint32_t revision; // How many reloads came before it.
    uint64_t hash;
    struct buffer state; // Empty while there is a checkpoint.

    struct {
        volley_checkpoint *held; // Or NULL.
        const struct volley_sandbox *sandbox;
        const void *game; // Which it belongs to, and which must outlive it.
    } checkpoint;
};

// The state hash of bytes that the rules' `save` wrote.
uint64_t state_hash(const volley_rules *rules, const struct buffer *state);

// These work on either form. `snapshot_bytes` returns `state`, or else writes to `room` and returns
// that; or returns NULL when out of memory.
uint64_t snapshot_compute_hash(const struct snapshot *snapshot, const volley_rules *rules);
size_t snapshot_size(const struct snapshot *snapshot);
const struct buffer *snapshot_bytes(const struct snapshot *snapshot, struct buffer *room);

// Gives a copy that is only bytes, and so may go to another thread. Returns false when out of
// memory.
bool snapshot_copy(struct snapshot *copy, const struct snapshot *snapshot);

// Lets go of the checkpoint, if there is one, and keeps the room that `state` has.
void snapshot_release(struct snapshot *snapshot);

#endif
