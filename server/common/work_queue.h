// A thread that does work in the order given, so that the loop never waits for it.
#ifndef SERVER_COMMON_WORK_QUEUE_H
#define SERVER_COMMON_WORK_QUEUE_H

#include <stdbool.h>
#include <stdint.h>
#include <uv.h>

// Waking a thread costs more than a small write does. So after work that `can_wait`, the thread
// naps for this long, and more such work gathers meanwhile. Any other work ends the nap.
enum { WORK_NAP_US = 50000 };

// The first member of a larger struct, which belongs to the queue's thread while `run` has it. The
// last of its two functions to be called frees it.
struct work {
    void (*run)(struct work *work);  // On the queue's thread.
    void (*done)(struct work *work); // Optional: afterwards, in `work_queue_collect`.
    size_t bytes;                    // Of memory that it holds until it has run.
    bool can_wait;
    struct work *next;
};

// A `run` for work that only waits until all before it is done.
void work_nothing(struct work *work);

// First in, first out. All zero is empty.
struct work_list {
    struct work *first, *last;
};

static inline void work_list_push(struct work_list *list, struct work *work) {
    work->next = NULL;
    if (list->first)
        list->last->next = work;
    else
        list->first = work;
    list->last = work;
}

// Returns NULL when the list is empty.
static inline struct work *work_list_pop(struct work_list *list) {
    struct work *work = list->first;
    if (work) list->first = work->next;
    return work;
}

// A thread that compresses, as the disk's does, has low priority. On the loop's core, it would
// otherwise hold up ticks for a whole time slice.
enum work_priority { WORK_NORMAL_PRIORITY, WORK_LOW_PRIORITY };

// All zero has not started, and may be collected, waited for and stopped.
struct work_queue {
    bool started;
    enum work_priority priority;
    uv_thread_t thread;
    uv_mutex_t mutex; // Guards all that follows.
    uv_cond_t submitted, idle;
    struct work_list waiting, finished;
    size_t unfinished, bytes, bytes_max;
    bool napping, stopping;
};

bool work_queue_start(struct work_queue *queue, size_t bytes_max, enum work_priority priority);

// From any thread. Returns false, and leaves the work with the caller, if it would pass the limit.
bool work_queue_submit(struct work_queue *queue, struct work *work);

// Calls `done` for the work that has run.
void work_queue_collect(struct work_queue *queue);

// Returns false if work still remains after this long.
bool work_queue_wait(struct work_queue *queue, uint64_t timeout_us);

// Runs and collects what remains, and ends the thread. Later work is refused.
void work_queue_stop(struct work_queue *queue);

#endif
