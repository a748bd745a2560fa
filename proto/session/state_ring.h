// The snapshots that a session holds, by tick.
//
// Most slots are empty at any time. The memory of a snapshot that is let go serves the next, so a
// session costs what it holds at once, and a steady tick allocates nothing.
#ifndef PROTO_SESSION_STATE_RING_H
#define PROTO_SESSION_STATE_RING_H

#include "proto/timeline/timeline.h"

struct state_ring {
    struct state_slot {
        struct snapshot snapshot;
        bool held;
    } * slots;
    struct buffer *spares;
    uint32_t slot_count, spare_count;
    size_t held_bytes;
};

// Returns false when out of memory. Free the ring then too.
bool state_ring_open(struct state_ring *ring, uint32_t slot_count);
void state_ring_free(struct state_ring *ring);

// NULL if the ring does not hold that tick.
struct snapshot *state_ring_find(const struct state_ring *ring, uint32_t tick);

// Saves the timeline's state, without hashing it. Whatever was in its tick's slot is lost.
bool state_ring_save(struct state_ring *ring, struct timeline *timeline, volley_error *error);

// Lets go of one tick, if it is held.
void state_ring_drop(struct state_ring *ring, uint32_t tick);

// Lets go of every tick. A state may belong to the game, so do this before that is closed.
void state_ring_clear(struct state_ring *ring);

// Lets go of every tick, and then holds this snapshot. Takes over its bytes.
void state_ring_restart(struct state_ring *ring, const struct snapshot *snapshot);

#endif
