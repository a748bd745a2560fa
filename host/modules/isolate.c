// Runs a job in a child process: fork, a pipe for its output, and a shared page for its progress.
#include "host/modules/isolate.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLLS_PER_SECOND = 10 };

const bool isolate_available = true;

// The child writes, and the parent reads.
struct shared_page {
    volatile uint64_t mark;
    volatile uint32_t heartbeats;
    volatile bool returned;
};

// Set only in a child.
static struct shared_page *own_page;

void isolate_progress(uint64_t mark) {
    if (!own_page) return;
    own_page->mark = mark;
    own_page->heartbeats++;
}

static _Noreturn void be_child(const struct isolate_job *job, struct shared_page *page, int pipe) {
    own_page = page;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (job->quiet) dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);

    struct buffer output = {0};
    job->run(job->context, &output);
    fflush(stdout);
    for (size_t sent = 0; sent < output.size;) {
        ssize_t count = write(pipe, output.bytes + sent, output.size - sent);
        if (count < 0 && errno != EINTR) _exit(1);
        if (count > 0) sent += (size_t)count;
    }
    page->returned = true;
    _exit(0);
}

// Reads until the child closes the pipe. Returns NULL, or why the child must be stopped.
static const char *collect_output(const struct isolate_job *job, const struct shared_page *page,
                                  int pipe, struct buffer *output, bool *hung) {
    // Silence is counted in polls, so time for which this process was suspended does not count.
    for (uint32_t silent_polls = 0, heartbeats = 0;;) {
        int ready = poll(&(struct pollfd){pipe, POLLIN, 0}, 1, 1000 / POLLS_PER_SECOND);
        if (own_page) own_page->heartbeats++;
        if (job->waiting) job->waiting(job->context, page->mark);
        if (ready > 0) {
            uint8_t bytes[1 << 16];
            ssize_t count = read(pipe, bytes, sizeof bytes);
            if (count <= 0) return NULL;
            if (!buffer_append(output, bytes, (size_t)count)) return "ran out of memory";
            continue;
        }
        silent_polls = heartbeats == page->heartbeats ? silent_polls + 1 : 0;
        heartbeats = page->heartbeats;
        *hung = silent_polls >= job->timeout_s * POLLS_PER_SECOND;
        if (*hung) return "hung";
    }
}

static struct isolate_result await_child(const struct isolate_job *job, pid_t child,
                                         const struct shared_page *page, int pipe,
                                         struct buffer *output) {
    struct isolate_result result = {0};
    const char *stopped = collect_output(job, page, pipe, output, &result.hung);
    if (stopped) kill(child, SIGKILL);
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;

    result.mark = page->mark;
    result.returned = page->returned && !stopped;
    if (result.returned) return result;

    output->size = 0;
    result.was_killed = !stopped && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
    if (result.hung)
        snprintf(result.failure, sizeof result.failure, "hung (no progress in %u s)",
                 job->timeout_s);
    else if (stopped)
        snprintf(result.failure, sizeof result.failure, "%s", stopped);
    else if (WIFSIGNALED(status))
        snprintf(result.failure, sizeof result.failure, "crashed (%s)",
                 strsignal(WTERMSIG(status)));
    else
        snprintf(result.failure, sizeof result.failure, "exited (status %d)", WEXITSTATUS(status));
    return result;
}

static struct isolate_result not_started(void) {
    struct isolate_result result = {.not_started = true};
    snprintf(result.failure, sizeof result.failure, "could not be started (%s)", strerror(errno));
    return result;
}

static struct isolate_result run_with_page(const struct isolate_job *job, struct shared_page *page,
                                           struct buffer *output) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return not_started();
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) be_child(job, page, ends[1]);

    struct isolate_result result = {0};
    if (child < 0) result = not_started();
    close(ends[1]);
    if (child > 0) result = await_child(job, child, page, ends[0], output);
    close(ends[0]);
    return result;
}

struct isolate_result isolate_run(const struct isolate_job *job, struct buffer *output) {
    output->size = 0;
    struct shared_page *page =
        mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED) return not_started();
    struct isolate_result result = run_with_page(job, page, output);
    munmap(page, sizeof *page);
    return result;
}
