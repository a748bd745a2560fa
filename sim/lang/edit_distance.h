// How far apart two words are, for every "did you mean" in the project.
#ifndef SIM_LANG_EDIT_DISTANCE_H
#define SIM_LANG_EDIT_DISTANCE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { EDIT_DISTANCE_BYTES_MAX = 48 };

typedef enum letter_case { CASE_MATTERS, CASE_IGNORED } letter_case;

// Only ASCII has a case here, so that the locale changes no answer.
static inline bool edit_same_letter(char first, char second, letter_case rule) {
    bool is_letter = (first | ' ') >= 'a' && (first | ' ') <= 'z';
    if (rule == CASE_IGNORED && is_letter) return (first | ' ') == (second | ' ');
    return first == second;
}

static inline uint32_t edit_fewer(uint32_t first, uint32_t second) {
    return first < second ? first : second;
}

// The fewest insertions, deletions, changes and swaps of neighbours that turn `from` into `to`, or
// UINT32_MAX if either is longer than EDIT_DISTANCE_BYTES_MAX.
static inline uint32_t edit_distance(const char *from, const char *to, letter_case rule) {
    size_t from_size = strlen(from), to_size = strlen(to);
    if (from_size > EDIT_DISTANCE_BYTES_MAX || to_size > EDIT_DISTANCE_BYTES_MAX) return UINT32_MAX;

    // Entry [i][j] is the distance between the first i bytes of one and the first j of the other.
    uint8_t edits[EDIT_DISTANCE_BYTES_MAX + 1][EDIT_DISTANCE_BYTES_MAX + 1];
    for (size_t i = 0; i <= from_size; i++) {
        for (size_t j = 0; j <= to_size; j++) {
            uint32_t best = (uint32_t)(i + j);
            if (i > 0 && j > 0) {
                bool changed = !edit_same_letter(from[i - 1], to[j - 1], rule);
                best = edit_fewer(edits[i - 1][j], edits[i][j - 1]) + 1;
                best = edit_fewer(best, edits[i - 1][j - 1] + changed);
            }
            bool swapped = i > 1 && j > 1 && edit_same_letter(from[i - 1], to[j - 2], rule) &&
                           edit_same_letter(from[i - 2], to[j - 1], rule);
            if (swapped) best = edit_fewer(best, edits[i - 2][j - 2] + 1U);
            edits[i][j] = (uint8_t)best;
        }
    }
    return edits[from_size][to_size];
}

#endif
