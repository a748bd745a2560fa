// The snapshots that a session holds, by tick.
#include "proto/session/state_ring.h"

#include <assert.h>
#include <stdlib.h>

bool state_ring_open(struct state_ring *ring, uint32_t slot_count) {
    *ring = (struct state_ring){.slots = calloc(slot_count, sizeof *ring->slots),
                                .spares = calloc(slot_count, sizeof *ring->spares)};
    if (!ring->slots || !ring->spares) return false;
    ring->slot_count = slot_count;
    return true;
}

static void empty_slot(struct state_ring *ring, struct state_slot *slot) {
    if (!slot->held) return;
    size_t size = snapshot_size(&slot->snapshot);
    assert(ring->spare_count < ring->slot_count && ring->held_bytes >= size);
    ring->held_bytes -= size;
    snapshot_release(&slot->snapshot);
    ring->spares[ring->spare_count++] = slot->snapshot.state;
    *slot = (struct state_slot){0};
}

void state_ring_clear(struct state_ring *ring) {
    for (uint32_t i = 0; i < ring->slot_count; i++) empty_slot(ring, &ring->slots[i]);
    while (ring->spare_count > 0) buffer_free(&ring->spares[--ring->spare_count]);
    assert(ring->held_bytes == 0);
}

void state_ring_free(struct state_ring *ring) {
    state_ring_clear(ring);
    free(ring->slots);
    free(ring->spares);
    *ring = (struct state_ring){0};
}

struct snapshot *state_ring_find(const struct state_ring *ring, uint32_t tick) {
    struct state_slot *slot = &ring->slots[tick % ring->slot_count];
    return slot->held && slot->snapshot.tick == tick ? &slot->snapshot : NULL;
}

bool state_ring_save(struct state_ring *ring, struct timeline *timeline, volley_error *error) {
    struct state_slot *slot = &ring->slots[timeline->tick % ring->slot_count];
    empty_slot(ring, slot);
    if (ring->spare_count > 0) slot->snapshot.state = ring->spares[--ring->spare_count];
    if (!timeline_checkpoint(timeline, &slot->snapshot, error)) {
        buffer_free(&slot->snapshot.state);
        return false;
    }
    slot->held = true;
    ring->held_bytes += snapshot_size(&slot->snapshot);
    return true;
}

void state_ring_drop(struct state_ring *ring, uint32_t tick) {
    if (state_ring_find(ring, tick)) empty_slot(ring, &ring->slots[tick % ring->slot_count]);
}

void state_ring_restart(struct state_ring *ring, const struct snapshot *snapshot) {
    state_ring_clear(ring);
    ring->slots[snapshot->tick % ring->slot_count] = (struct state_slot){*snapshot, true};
    ring->held_bytes = snapshot->state.size;
}
