// Runs a game's code in a process of its own, where it cannot harm the matches being played: not
// by its statics, not by a crash, and not by a loop without end.
//
// A helper is forked at the start, before the server has a thread, a socket or a match. For each
// task the helper forks again, by host/modules/isolate.h, so every task finds the game as it was
// then, and the server itself never pauses to fork. This guards against bugs, and not against a
// module that means harm.
#ifndef SERVER_SANDBOX_SANDBOX_H
#define SERVER_SANDBOX_SANDBOX_H

#include "proto/wire/buffer.h"
#include "volley/rules.h"

#include <limits.h>
#include <sys/types.h>

enum { SANDBOX_REQUEST_BYTES_MAX = PATH_MAX + 256 };

// All zero has not started. One thread at a time may run tasks.
struct sandbox {
    pid_t helper;
    int socket;
};

struct sandbox_task {
    // The request is a copy. It may point only to what was there when the sandbox started.
    bool (*run)(const void *request, struct buffer *reply, volley_error *error);
    const void *request;
    size_t request_size;

    // The task is killed after `stall_s` without `sandbox_note_progress`. Once it has run for
    // `total_s`, nothing counts as progress.
    uint32_t stall_s, total_s;
};

enum sandbox_outcome {
    SANDBOX_DONE,
    SANDBOX_FAILED,  // The task said so, or could not be run.
    SANDBOX_CRASHED, // Or it hung.
};

// Call it while the process has one thread.
bool sandbox_start(struct sandbox *sandbox, volley_error *error);

// Waits for the task. Unless it is done, `error` says why not.
enum sandbox_outcome sandbox_run(struct sandbox *sandbox, const struct sandbox_task *task,
                                 struct buffer *reply, volley_error *error);

// For a task to call, between ticks.
void sandbox_note_progress(void);

// From any thread: the task that is running fails, and so does every later one.
void sandbox_interrupt(struct sandbox *sandbox);

void sandbox_stop(struct sandbox *sandbox);

#endif
