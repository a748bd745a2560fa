// The ring of a match's past ticks.
//
// It holds every tick that a peer has yet to acknowledge or to report a hash for, up to
// HISTORY_TICKS. So it starts small, and grows only in a match where somebody falls behind.
#include "proto/match/internal.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 64 };

static_assert(HISTORY_TICKS % FIRST_CAPACITY == 0 && (HISTORY_TICKS & (HISTORY_TICKS - 1)) == 0,
              "doubling reaches the limit");

bool history_open(struct history *history, struct input_shape shape) {
    const size_t alignment = _Alignof(struct past_tick);
    const size_t used = offsetof(struct past_tick, packed_inputs) + inputs_packed_size(shape);
    history->item_size = (uint32_t)((used + alignment - 1) / alignment * alignment);
    history->capacity = FIRST_CAPACITY;
    history->items = calloc(history->capacity, history->item_size);
    return history->items != NULL;
}

// A peer that has had no snapshot will start from a later tick.
static uint32_t find_oldest_needed_tick(const struct match *match) {
    uint32_t oldest = match->timeline.tick;
    for (const struct match_peer *peer = match->peers; peer; peer = peer->next)
        if (peer->epoch != 0)
            oldest = earlier_tick(oldest, earlier_tick(peer->final_ack, peer->agreed_tick));
    return oldest;
}

// A tick's place in a ring of twice the size is the same, or one old size further on.
bool history_make_room(struct match *match) {
    struct history *history = &match->history;
    const uint32_t needed = match->timeline.tick + 2 - find_oldest_needed_tick(match);
    if (needed <= history->capacity || history->capacity == HISTORY_TICKS) return true;
    assert(needed == history->capacity + 1);
    const size_t size = (size_t)history->capacity * history->item_size;
    uint8_t *items = realloc(history->items, 2 * size);
    if (!items) return false;
    memcpy(items + size, items, size);
    history->items = items;
    history->capacity *= 2;
    return true;
}
