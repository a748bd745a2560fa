// Runs a job on a thread that nobody waits for.
#ifndef HOST_SYSTEM_THREAD_H
#define HOST_SYSTEM_THREAD_H

#include <stdbool.h>

// Put one in a struct that holds what the job needs. That struct must outlive the job.
struct thread_job {
    void (*run)(struct thread_job *job);
};

// The thread takes none of the program's signals.
bool thread_start_detached(struct thread_job *job);

#endif
