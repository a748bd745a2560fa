// The time of day, for what must keep its order from one server to the next.
#ifndef SERVER_WALL_CLOCK_H
#define SERVER_WALL_CLOCK_H

#include <stdint.h>
#include <time.h>

// Since 1970. Unlike `clock_now_us`, it can jump either way.
static inline uint64_t wall_clock_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

#endif
