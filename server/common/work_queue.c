// A thread that does work in the order given, so that the loop never waits for it.
#include "server/common/work_queue.h"

#include "host/system/clock.h"

#include <assert.h>
#include <sys/resource.h>

enum { LOW_PRIORITY_NICE = 5 }; // Beside a loop that never sleeps, it gets a quarter of the core.

void work_nothing(struct work *work) {
    (void)work;
}

// The mutex is held on entry and on return.
static void run_one(struct work_queue *queue, struct work *work) {
    const struct work before = *work; // Work without `done` frees itself.
    uv_mutex_unlock(&queue->mutex);
    work->run(work);
    uv_mutex_lock(&queue->mutex);

    assert(queue->unfinished > 0 && queue->bytes >= before.bytes);
    if (before.done) work_list_push(&queue->finished, work);
    queue->bytes -= before.bytes;
    if (--queue->unfinished == 0) uv_cond_broadcast(&queue->idle);
}

static void serve(void *context) {
    struct work_queue *queue = context;

    // On Linux this changes only the calling thread. It is of no harm if it fails.
    if (queue->priority == WORK_LOW_PRIORITY)
        setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + LOW_PRIORITY_NICE);
    uv_mutex_lock(&queue->mutex);
    bool wants_nap = false;
    while (queue->unfinished > 0 || !queue->stopping) {
        struct work *work = work_list_pop(&queue->waiting);
        if (work) {
            wants_nap |= work->can_wait;
            run_one(queue, work);
        } else if (wants_nap) {
            queue->napping = true;
            uv_cond_timedwait(&queue->submitted, &queue->mutex, (uint64_t)WORK_NAP_US * 1000);
            queue->napping = wants_nap = false;
        } else {
            uv_cond_wait(&queue->submitted, &queue->mutex);
        }
    }
    uv_mutex_unlock(&queue->mutex);
}

bool work_queue_start(struct work_queue *queue, size_t bytes_max, enum work_priority priority) {
    *queue = (struct work_queue){.priority = priority, .bytes_max = bytes_max};
    if (uv_mutex_init(&queue->mutex) != 0) return false;
    if (uv_cond_init(&queue->submitted) != 0 || uv_cond_init(&queue->idle) != 0) return false;
    queue->started = uv_thread_create(&queue->thread, serve, queue) == 0;
    return queue->started;
}

bool work_queue_submit(struct work_queue *queue, struct work *work) {
    assert(queue->started && work->run);
    uv_mutex_lock(&queue->mutex);
    bool taken = !queue->stopping && work->bytes <= queue->bytes_max - queue->bytes;
    bool wakes = taken && !(work->can_wait && queue->napping);
    if (taken) {
        queue->bytes += work->bytes;
        queue->unfinished++;
        work_list_push(&queue->waiting, work);
    }
    uv_mutex_unlock(&queue->mutex);

    // On a shared core, a thread that is woken under the mutex would run only to wait for it.
    if (wakes) uv_cond_signal(&queue->submitted);
    return taken;
}

void work_queue_collect(struct work_queue *queue) {
    if (!queue->started) return;
    uv_mutex_lock(&queue->mutex);
    struct work_list finished = queue->finished;
    queue->finished = (struct work_list){0};
    uv_mutex_unlock(&queue->mutex);
    for (struct work *work; (work = work_list_pop(&finished));) work->done(work);
}

bool work_queue_wait(struct work_queue *queue, uint64_t timeout_us) {
    if (!queue->started) return true;
    const uint64_t end_us = clock_now_us() + timeout_us;
    uv_mutex_lock(&queue->mutex);
    for (uint64_t now_us; queue->unfinished > 0 && (now_us = clock_now_us()) < end_us;)
        uv_cond_timedwait(&queue->idle, &queue->mutex, (end_us - now_us) * 1000);
    bool idle = queue->unfinished == 0;
    uv_mutex_unlock(&queue->mutex);
    return idle;
}

void work_queue_stop(struct work_queue *queue) {
    if (!queue->started) return;
    uv_mutex_lock(&queue->mutex);
    bool stopped = queue->stopping;
    queue->stopping = true;
    uv_cond_signal(&queue->submitted);
    uv_mutex_unlock(&queue->mutex);
    if (!stopped) uv_thread_join(&queue->thread);
    work_queue_collect(queue);
}
