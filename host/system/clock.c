// Reads the system's clocks.
#include "host/system/clock.h"

#include <time.h>

enum { US_PER_S = 1000000, NS_PER_US = 1000 };

static uint64_t read_us(clockid_t which) {
    struct timespec now;
    clock_gettime(which, &now);
    return (uint64_t)now.tv_sec * US_PER_S + (uint64_t)now.tv_nsec / NS_PER_US;
}

uint64_t clock_now_us(void) {
    return read_us(CLOCK_MONOTONIC);
}

uint64_t clock_cpu_us(void) {
    return read_us(CLOCK_PROCESS_CPUTIME_ID);
}

void clock_sleep_us(uint64_t duration_us) {
    struct timespec duration = {.tv_sec = (time_t)(duration_us / US_PER_S),
                                .tv_nsec = (long)(duration_us % US_PER_S * NS_PER_US)};
    nanosleep(&duration, NULL);
}
