// Finds which few of many changes have an effect, such as curing a fault.
#ifndef CLIENTS_CLI_DESYNC_BISECT_H
#define CLIENTS_CLI_DESYNC_BISECT_H

#include <stdbool.h>
#include <stddef.h>

// The changes from `first` up to, but not including, `end`.
struct span {
    size_t first, end;
};

// Narrows `span` to one that works, and would not without its first change or without its last.
// Returns false if there is none, or if no change at all works too.
bool bisect(struct span *span, bool (*works)(void *context, struct span span), void *context);

#endif
