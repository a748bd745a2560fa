// The players who have taken a match's seats, in the order of their ticks.
#include "proto/timeline/joins.h"

#include <stdlib.h>
#include <string.h>

static void remove_at(struct joins *joins, uint32_t index) {
    joins->count--;
    memmove(joins->items + index, joins->items + index + 1,
            (joins->count - index) * sizeof *joins->items);
}

bool joins_add(struct joins *joins, const struct join *join, volley_error *error) {
    const struct join *last = joins->count > 0 ? &joins->items[joins->count - 1] : NULL;
    if (last && (join->number <= last->number || join->tick < last->tick))
        return volley_fail(error, "a player's join is out of order");
    if (joins->count == JOINS_MAX)
        return volley_fail(error, "a match takes at most %d players in all", JOINS_MAX);
    struct join *items = realloc(joins->items, (joins->count + 1) * sizeof *items);
    if (!items) return volley_fail(error, "out of memory");
    joins->items = items;

    const struct join *replaced = joins_latest(joins, (int)join->seat, join->tick);
    if (replaced && replaced->tick == join->tick) remove_at(joins, (uint32_t)(replaced - items));
    items[joins->count++] = *join;
    return true;
}

void joins_truncate(struct joins *joins, uint32_t tick) {
    joins->count = joins_first_from(joins, tick + 1);
}

void joins_free(struct joins *joins) {
    free(joins->items);
    *joins = (struct joins){0};
}

uint32_t joins_first_from(const struct joins *joins, uint32_t tick) {
    uint32_t low = 0, high = joins->count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (joins->items[middle].tick < tick) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

const struct join *joins_latest(const struct joins *joins, int seat, uint32_t tick) {
    for (uint32_t index = joins_first_from(joins, tick + 1); index > 0; index--)
        if (joins->items[index - 1].seat == (uint32_t)seat) return &joins->items[index - 1];
    return NULL;
}

uint32_t joins_number_at(const struct joins *joins, uint32_t tick) {
    uint32_t later = joins_first_from(joins, tick + 1);
    return later > 0 ? joins->items[later - 1].number : 0;
}
