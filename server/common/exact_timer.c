// A timer of the loop that is exact to the microsecond.
#include "server/common/exact_timer.h"

#include <sys/timerfd.h>
#include <unistd.h>

// Setting the timer clears its expiry, so that need not be read.
static void on_readable(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    const struct exact_timer *timer = poll->data;
    timer->expired(timer->context);
}

bool exact_timer_open(struct exact_timer *timer, uv_loop_t *loop, void (*expired)(void *context),
                      void *context) {
    *timer = (struct exact_timer){.expired = expired, .context = context};
    timer->descriptor = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    if (timer->descriptor < 0 || uv_poll_init(loop, &timer->poll, timer->descriptor) != 0)
        return false;
    timer->poll.data = timer;
    return uv_poll_start(&timer->poll, UV_READABLE, on_readable) == 0;
}

// A time of zero would stop the timer.
void exact_timer_set(const struct exact_timer *timer, uint64_t delay_us) {
    const struct itimerspec time = {.it_value = {.tv_sec = (time_t)(delay_us / 1000000),
                                                 .tv_nsec = (long)(delay_us % 1000000 * 1000 + 1)}};
    timerfd_settime(timer->descriptor, 0, &time, NULL);
}

void exact_timer_close(struct exact_timer *timer) {
    uv_close((uv_handle_t *)&timer->poll, NULL);
    close(timer->descriptor);
}
