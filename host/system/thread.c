// Runs a job on a POSIX thread.
#include "host/system/thread.h"

#include <pthread.h>
#include <signal.h>

static void *run_job(void *context) {
    struct thread_job *job = context;
    job->run(job);
    return NULL;
}

// A new thread starts with the signal mask of the one that made it.
bool thread_start_detached(struct thread_job *job) {
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, NULL, run_job, job) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) pthread_detach(thread);
    return started;
}
