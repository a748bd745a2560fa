// The time of day, for what must keep its meaning from one server to the next.
#ifndef SERVER_COMMON_WALL_CLOCK_H
#define SERVER_COMMON_WALL_CLOCK_H

#include <stdint.h>
#include <time.h>

// Both count from 1970. Unlike `clock_now_us`, they can jump either way.
uint64_t wall_clock_us(void);

static inline uint32_t wall_clock_s(void) {
    return (uint32_t)(wall_clock_us() / 1000000);
}

#endif
