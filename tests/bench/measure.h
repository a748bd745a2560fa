// What the benchmarks in C share.
#ifndef TESTS_BENCH_MEASURE_H
#define TESTS_BENCH_MEASURE_H

#include "volley/rules.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { TEXT_BYTES_MAX = 1 << 16, STATE_ROOM_BYTES = 4 << 20 };

static inline double thread_cpu_us(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

// Moves `due` on by one tick, and sleeps until then.
static inline void await_frame(struct timespec *due) {
    due->tv_nsec += 1000000000 / VOLLEY_TICK_HZ;
    due->tv_sec += due->tv_nsec / 1000000000;
    due->tv_nsec %= 1000000000;
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, due, NULL);
}

_Noreturn static inline void give_up(const char *why) {
    fprintf(stderr, "%s\n", why);
    exit(1);
}

static inline char *read_text(const char *path) {
    FILE *file = fopen(path, "rb");
    char *text = calloc(TEXT_BYTES_MAX + 1, 1);
    if (!file || !text || fread(text, 1, TEXT_BYTES_MAX, file) == 0) give_up(path);
    fclose(file);
    return text;
}

#endif
