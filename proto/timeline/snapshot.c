// A state as bytes or as a checkpoint.
#include "proto/timeline/snapshot.h"

#include "sim/hash/hash.h"

uint64_t state_hash(const volley_rules *rules, const struct buffer *state) {
    if (rules->sandbox) return rules->sandbox->hash_saved(state->bytes, state->size);
    return hash_bytes(state->bytes, state->size);
}

uint64_t snapshot_compute_hash(const struct snapshot *snapshot, const volley_rules *rules) {
    if (!snapshot->checkpoint.held) return state_hash(rules, &snapshot->state);
    return snapshot->checkpoint.sandbox->hash_checkpoint(snapshot->checkpoint.held);
}

size_t snapshot_size(const struct snapshot *snapshot) {
    if (!snapshot->checkpoint.held) return snapshot->state.size;
    return snapshot->checkpoint.sandbox->save_checkpoint(snapshot->checkpoint.held, NULL, 0);
}

const struct buffer *snapshot_bytes(const struct snapshot *snapshot, struct buffer *room) {
    if (!snapshot->checkpoint.held) return &snapshot->state;
    if (!buffer_reserve(room, snapshot_size(snapshot))) return NULL;
    room->size = snapshot->checkpoint.sandbox->save_checkpoint(snapshot->checkpoint.held,
                                                               room->bytes, room->capacity);
    return room;
}

bool snapshot_copy(struct snapshot *copy, const struct snapshot *snapshot) {
    *copy = (struct snapshot){snapshot->tick, snapshot->revision, snapshot->hash};
    if (snapshot->checkpoint.held) return snapshot_bytes(snapshot, &copy->state) != NULL;
    return buffer_assign(&copy->state, snapshot->state.bytes, snapshot->state.size);
}

void snapshot_release(struct snapshot *snapshot) {
    if (snapshot->checkpoint.held) snapshot->checkpoint.sandbox->release(snapshot->checkpoint.held);
    snapshot->checkpoint.held = NULL;
}
