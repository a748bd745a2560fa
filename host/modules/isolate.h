// Runs a game's code in a copy of this process, so that its crash or its endless loop is a result,
// and what it does to its statics is gone afterwards.
#ifndef HOST_MODULES_ISOLATE_H
#define HOST_MODULES_ISOLATE_H

#include "proto/wire/buffer.h"

// False on a platform that cannot copy a process. There a job runs in this one, with no time limit.
extern const bool isolate_available;

struct isolate_job {
    // All that comes back from the job is what it appends to `output`. What it prints to standard
    // output goes to standard error.
    void (*run)(void *context, struct buffer *output);

    // Optional. Called in this process, several times a second, with the job's latest mark.
    void (*waiting)(void *context, uint64_t mark);
    void *context;

    uint32_t timeout_s; // The job is stopped after this long without a call of `isolate_progress`.
    bool quiet;         // Throw away all that it prints.
};

struct isolate_result {
    bool returned; // If not, there is no output.
    bool hung;
    bool was_killed;  // By someone else, such as the kernel when memory is short.
    bool not_started; // The system had no process to give, which says nothing of the job.
    uint64_t mark;    // The last one that the job gave.
    char failure[96]; // Unless it returned: "crashed (Segmentation fault)".
};

// Replaces what `output` held. While `output` has room, this allocates nothing, so that two jobs in
// a row start from the same heap. A job may run jobs of its own.
struct isolate_result isolate_run(const struct isolate_job *job, struct buffer *output);

// For a job, to say that it is getting on, and where it is.
void isolate_progress(uint64_t mark);

#endif
