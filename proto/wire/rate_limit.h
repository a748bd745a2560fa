// A limit on how often something may happen.
#ifndef PROTO_WIRE_RATE_LIMIT_H
#define PROTO_WIRE_RATE_LIMIT_H

#include <stdbool.h>
#include <stdint.h>

// All zero has its whole burst to spend.
struct rate_limit {
    uint64_t clear_at_us;
};

// Allows one more, at one for each `interval_us` and `burst` at once, or returns false.
static inline bool rate_limit_take(struct rate_limit *rate, uint64_t now_us, uint64_t interval_us,
                                   uint32_t burst) {
    uint64_t clear_at_us = (rate->clear_at_us > now_us ? rate->clear_at_us : now_us) + interval_us;
    if (clear_at_us - now_us > interval_us * burst) return false;
    rate->clear_at_us = clear_at_us;
    return true;
}

#endif
