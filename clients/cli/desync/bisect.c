// Finds which few of many changes have an effect.
#include "clients/cli/desync/bisect.h"

#include <assert.h>

// One change alone is the usual answer, and many together can break a game in a new way.
enum { TRIED_ALONE_MAX = 32 };

bool bisect(struct span *span, bool (*works)(void *context, struct span span), void *context) {
    assert(span->first <= span->end);
    if (span->first == span->end || works(context, (struct span){0})) return false;
    for (size_t i = span->first; i < span->end && i < span->first + TRIED_ALONE_MAX; i++) {
        if (!works(context, (struct span){i, i + 1})) continue;
        *span = (struct span){i, i + 1};
        return true;
    }
    if (!works(context, *span)) return false;

    // `span` works throughout. Each loop moves one of its ends towards a place that does not.
    for (size_t too_early = span->first; span->end - too_early > 1;) {
        size_t middle = too_early + (span->end - too_early) / 2;
        if (works(context, (struct span){span->first, middle}))
            span->end = middle;
        else
            too_early = middle;
    }
    for (size_t too_late = span->end; too_late - span->first > 1;) {
        size_t middle = span->first + (too_late - span->first) / 2;
        if (works(context, (struct span){middle, span->end}))
            span->first = middle;
        else
            too_late = middle;
    }
    return true;
}
