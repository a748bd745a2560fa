// Finds the few rows that have a flag among thousands that lack it.
#ifndef SIM_RULES_FLAG_SEARCH_H
#define SIM_RULES_FLAG_SEARCH_H

#include <stdint.h>
#include <string.h>

static inline uint64_t flags_of_eight_rows(const uint8_t *flags) {
    uint64_t eight;
    memcpy(&eight, flags, sizeof eight);
    return eight;
}

// Returns the first row from `row` that has the flag, or `count`.
static inline size_t flag_search_next(const uint8_t *flags, size_t row, size_t count,
                                      uint8_t flag) {
    const uint64_t in_each_row = UINT64_C(0x0101010101010101) * flag;
    if (row < count && flags[row] & flag) return row;
    for (; row + 64 <= count; row += 64) {
        uint64_t any = 0;
        for (size_t i = 0; i < 64; i += 8) any |= flags_of_eight_rows(flags + row + i);
        if (any & in_each_row) break;
    }
    while (row + 8 <= count && !(flags_of_eight_rows(flags + row) & in_each_row)) row += 8;
    while (row < count && !(flags[row] & flag)) row++;
    return row;
}

#endif
