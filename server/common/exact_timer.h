// A timer of the loop that is exact to the microsecond, where libuv's have whole milliseconds.
#ifndef SERVER_COMMON_EXACT_TIMER_H
#define SERVER_COMMON_EXACT_TIMER_H

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

struct exact_timer {
    uv_poll_t poll;
    int descriptor;
    void (*expired)(void *context); // It must set the timer again.
    void *context;
};

bool exact_timer_open(struct exact_timer *timer, uv_loop_t *loop, void (*expired)(void *context),
                      void *context);

// With no delay, the loop still sees to its sockets first.
void exact_timer_set(const struct exact_timer *timer, uint64_t delay_us);
void exact_timer_close(struct exact_timer *timer);

#endif
