// Runs a game's code in a process of its own, where it cannot harm the matches being played: not
// by its statics, not by a crash, and not by a loop without end.
//
// A helper is forked at the start, before the server has a thread, a socket or a match. For each
// task the helper forks again, by host/modules/isolate.h, so every task finds the game as it was
// then, and the server itself never pauses to fork. This guards against bugs, and not against a
// module that means harm. A helper that has been killed is forked again.
#ifndef SERVER_GAMES_HELPER_H
#define SERVER_GAMES_HELPER_H

#include "proto/wire/buffer.h"
#include "volley/rules.h"

#include <sys/types.h>

enum { HELPER_REQUEST_BYTES_MAX = 64 };

// All zero has not started. One thread at a time may run tasks.
struct helper {
    pid_t pid;
    _Atomic int socket;
    _Atomic bool is_interrupted;
};

struct helper_task {
    // The request is a copy. It may point only to what was there when the helper started.
    bool (*run)(const void *request, const struct buffer *input, struct buffer *reply,
                volley_error *error);
    const void *request;
    size_t request_size;
    struct buffer input; // It is copied too, and may be of any size.

    // The task is killed after `stall_s` without `helper_note_progress`. Once it has run for
    // `total_s`, nothing counts as progress.
    uint32_t stall_s, total_s;
};

enum helper_outcome {
    HELPER_DONE,
    HELPER_FAILED,  // The task said so, or could not be run.
    HELPER_CRASHED, // Or it hung.
};

bool helper_start(struct helper *helper, volley_error *error);

// Waits for the task. Unless it is done, `error` says why not.
enum helper_outcome helper_run(struct helper *helper, const struct helper_task *task,
                               struct buffer *reply, volley_error *error);

// For a task to call, between ticks.
void helper_note_progress(void);

// From any thread: the task that is running fails, and so does every later one.
void helper_interrupt(struct helper *helper);

void helper_stop(struct helper *helper);

#endif
