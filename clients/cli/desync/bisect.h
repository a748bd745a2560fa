// Finds which few of many changes cure a fault.
#ifndef CLIENTS_CLI_DESYNC_BISECT_H
#define CLIENTS_CLI_DESYNC_BISECT_H

#include <stdbool.h>
#include <stddef.h>

// The changes from `first` up to, but not including, `end`.
struct span {
    size_t first, end;
};

// Narrows `span` to one that cures, and would not without its first change or without its last.
// Returns false if there is none, or if the fault is gone with no change at all.
bool bisect(struct span *span, bool (*cures)(void *context, struct span span), void *context);

#endif
