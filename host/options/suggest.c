// Ranks names by edit distance, in which case is free and two swapped letters are one edit.
#include "host/options/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LENGTH_MAX = 48 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool same(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned char edits[LENGTH_MAX + 1][LENGTH_MAX + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = smaller(edits[i - 1][j], edits[i][j - 1]) + 1;
                best = smaller(best, edits[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            }
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                best = smaller(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = (unsigned char)best;
        }
    }
    return edits[a_length][b_length];
}

void suggestion_offer(suggestion *nearest, const char *name) {
    size_t typed_length = strlen(nearest->typed), length = strlen(name);
    if (typed_length > LENGTH_MAX || length > LENGTH_MAX) return;
    size_t edits = distance(nearest->typed, typed_length, name, length);
    bool abbreviates = typed_length >= 3 && strncmp(nearest->typed, name, typed_length) == 0;
    if (!abbreviates && edits > (length + 2) / 3) return;
    if (nearest->best && edits >= nearest->distance) return;
    nearest->best = name;
    nearest->distance = edits;
}
