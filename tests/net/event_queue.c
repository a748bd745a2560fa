// The queue of events alone, with as many as a game can have pending.
#include "proto/session/event_queue.h"
#include "tests/support/suite.h"

enum { TICKS = 64, EVENTS_PER_TICK = EVENTS_PENDING_MAX / TICKS };

static uint32_t told[VOLLEY_WITHDRAWN + 1];

static void count_event(void *user, const volley_event *event, uint32_t tick,
                        volley_certainty certainty) {
    (void)user, (void)event, (void)tick;
    told[certainty]++;
}

static const volley_session_options OPTIONS = {.event = count_event};

static void run_ticks(struct event_queue *queue, uint32_t events_per_tick) {
    for (queue->tick = 1; queue->tick <= TICKS; queue->tick++)
        for (uint32_t i = 0; i < events_per_tick; i++)
            event_queue_emit(queue, &(volley_event){.id = queue->tick * EVENTS_PER_TICK + i});
}

START_TEST(each_event_is_told_once_through_a_rollback) {
    struct event_queue queue = {&OPTIONS};
    run_ticks(&queue, EVENTS_PER_TICK);
    event_queue_rewind(&queue, 0);
    run_ticks(&queue, EVENTS_PER_TICK - 1);
    event_queue_settle(&queue, 2 * TICKS);
    ck_assert_uint_eq(told[VOLLEY_PREDICTED], 65536);
    ck_assert_uint_eq(told[VOLLEY_CONFIRMED], 65536 - TICKS);
    ck_assert_uint_eq(told[VOLLEY_WITHDRAWN], TICKS);
    ck_assert(!queue.has_overflowed);
    event_queue_free(&queue);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, each_event_is_told_once_through_a_rollback);
}
