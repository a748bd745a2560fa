// Ranks names by edit distance, in which case is free and two swapped letters are one edit.
#include "host/options/suggest.h"

#include "sim/lang/edit_distance.h"

#include <stdbool.h>
#include <string.h>

enum { ABBREVIATION_MIN = 3 };

void suggestion_offer(suggestion *nearest, const char *name) {
    uint32_t edits = edit_distance(nearest->typed, name, CASE_IGNORED);
    if (edits == UINT32_MAX) return;
    size_t typed_length = strlen(nearest->typed);
    bool abbreviates =
        typed_length >= ABBREVIATION_MIN && strncmp(nearest->typed, name, typed_length) == 0;
    if (!abbreviates && edits > (strlen(name) + 2) / 3) return;
    if (nearest->best && edits >= nearest->distance) return;
    nearest->best = name;
    nearest->distance = edits;
}
