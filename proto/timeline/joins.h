// The players who have taken a match's seats, in the order of their ticks.
#ifndef PROTO_TIMELINE_JOINS_H
#define PROTO_TIMELINE_JOINS_H

#include "proto/wire/limits.h"
#include "proto/wire/setup.h"

// All zero is empty. Numbers rise, ticks never fall, and a seat has at most one join on a tick.
struct joins {
    struct join *items;
    uint32_t count;
};

// Appends a join, in place of any that its seat has on the same tick. Refuses one that is out of
// order, or past JOINS_MAX.
bool joins_add(struct joins *joins, const struct join *join, volley_error *error);

// Forgets the joins after `tick`.
void joins_truncate(struct joins *joins, uint32_t tick);
void joins_free(struct joins *joins);

// The index of the first join on `tick` or later; `count` if there is none.
uint32_t joins_first_from(const struct joins *joins, uint32_t tick);

// The last join of a seat on `tick` or before, or NULL.
const struct join *joins_latest(const struct joins *joins, int seat, uint32_t tick);

// The number of the last join on `tick` or before, or 0.
uint32_t joins_number_at(const struct joins *joins, uint32_t tick);

#endif
