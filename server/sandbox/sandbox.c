// Runs a game's code in a process of its own.
//
// The server sends the helper an order over a socket, and gets an ending back. The task's reply
// lies in memory that all three share, which the server reads only once the task's process is gone.
#include "server/sandbox/sandbox.h"

#include "host/system/clock.h"
#include "host/system/file.h"
#include "proto/timeline/timeline.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REPLY_BYTES_MAX = STATE_BYTES_MAX + 4096, LOOK_MS = 2 };

struct sandbox_memory {
    _Atomic uint32_t progress;
    uint8_t returned, succeeded;
    volley_error error;
    size_t reply_size;
    uint8_t reply[REPLY_BYTES_MAX];
};

struct order {
    struct sandbox_task task;
    _Alignas(max_align_t) uint8_t request[SANDBOX_REQUEST_BYTES_MAX];
};

struct ending {
    enum { ENDING_NOT_STARTED, ENDING_EXITED, ENDING_KILLED } kind;
    int wait_status;
};

// ---- In a task's process ----

static struct sandbox_memory *task_memory;

void sandbox_note_progress(void) {
    assert(task_memory);
    task_memory->progress++;
}

// If memory runs out, the kernel should take this process and not the server.
static void volunteer_for_the_oom_killer(void) {
    FILE *file = fopen("/proc/self/oom_score_adj", "we");
    if (!file) return;
    fputs("1000", file);
    fclose(file);
}

static _Noreturn void run_task(const struct order *order, struct sandbox_memory *shared) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    volunteer_for_the_oom_killer();
    task_memory = shared;
    struct buffer reply = {0};
    shared->succeeded = order->task.run(order->request, &reply, &shared->error);
    assert(reply.size <= sizeof shared->reply);
    if (reply.size > 0) memcpy(shared->reply, reply.bytes, reply.size);
    shared->reply_size = reply.size;
    shared->returned = true;
    _exit(0);
}

// ---- In the helper ----

// The server sends nothing while a task runs, so a readable socket is one that it has closed.
static struct ending watch_task(pid_t process, const struct sandbox_task *task,
                                const struct sandbox *sandbox) {
    struct ending ending = {ENDING_EXITED};
    const uint64_t began_us = clock_now_us();
    uint64_t moved_us = began_us;
    uint32_t progress = 0;
    while (waitpid(process, &ending.wait_status, WNOHANG) == 0) {
        bool abandoned = poll(&(struct pollfd){sandbox->socket, POLLIN}, 1, LOOK_MS) > 0;
        uint64_t now_us = clock_now_us();
        if (progress != sandbox->shared->progress) moved_us = now_us;
        progress = sandbox->shared->progress;
        if (abandoned || now_us - moved_us > (uint64_t)task->stall_ms * 1000 ||
            now_us - began_us > (uint64_t)task->total_ms * 1000) {
            kill(process, SIGKILL);
            ending.kind = ENDING_KILLED;
        }
    }
    return ending;
}

static _Noreturn void serve_orders(const struct sandbox *sandbox) {
    // Signals that stop the server may reach all of its processes, while it still drains.
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_NAME, "volley-sandbox");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(STDERR_FILENO, STDOUT_FILENO); // What a game prints stays out of the log.

    struct order order;
    while (recv(sandbox->socket, &order, sizeof order, 0) == sizeof order) {
        memset(sandbox->shared, 0, offsetof(struct sandbox_memory, reply));
        pid_t process = fork();
        if (process == 0) {
            close(sandbox->socket);
            run_task(&order, sandbox->shared);
        }
        struct ending ending = {ENDING_NOT_STARTED};
        if (process > 0) ending = watch_task(process, &order.task, sandbox);
        send(sandbox->socket, &ending, sizeof ending, MSG_NOSIGNAL);
    }
    _exit(0);
}

// ---- In the server ----

bool sandbox_start(struct sandbox *sandbox, volley_error *error) {
    static const char FAILURE[] = "cannot start the sandbox";
    void *shared = mmap(NULL, sizeof *sandbox->shared, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (shared == MAP_FAILED) return file_fail(error, FAILURE);
    *sandbox = (struct sandbox){.socket = -1, .shared = shared};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return file_fail(error, FAILURE);

    fflush(NULL);
    sandbox->helper = fork();
    bool is_helper = sandbox->helper == 0;
    if (sandbox->helper < 0) file_fail(error, FAILURE);
    sandbox->socket = ends[is_helper];
    close(ends[!is_helper]);
    if (is_helper) serve_orders(sandbox);
    return sandbox->helper > 0;
}

static bool exchange(const struct sandbox *sandbox, const struct sandbox_task *task,
                     struct ending *ending) {
    assert(task->request_size <= SANDBOX_REQUEST_BYTES_MAX);
    struct order order = {*task};
    memcpy(order.request, task->request, task->request_size);
    if (send(sandbox->socket, &order, sizeof order, MSG_NOSIGNAL) != sizeof order) return false;
    return TEMP_FAILURE_RETRY(recv(sandbox->socket, ending, sizeof *ending, 0)) == sizeof *ending;
}

static void explain_crash(const struct ending *ending, volley_error *error) {
    if (ending->kind == ENDING_KILLED)
        volley_fail(error, "the game's code did not finish in time");
    else if (WIFSIGNALED(ending->wait_status))
        volley_fail(error, "the game's code crashed, with signal %d",
                    WTERMSIG(ending->wait_status));
    else
        volley_fail(error, "the game's code ended its process, with status %d",
                    WEXITSTATUS(ending->wait_status));
}

enum sandbox_outcome sandbox_run(struct sandbox *sandbox, const struct sandbox_task *task,
                                 struct buffer *reply, volley_error *error) {
    const struct sandbox_memory *shared = sandbox->shared;
    struct ending ending;
    if (!exchange(sandbox, task, &ending) || ending.kind == ENDING_NOT_STARTED) {
        volley_fail(error, "the sandbox has stopped, or cannot start a process");
        return SANDBOX_FAILED;
    }
    if (!shared->returned || shared->reply_size > sizeof shared->reply) {
        explain_crash(&ending, error);
        return SANDBOX_CRASHED;
    }
    if (!shared->succeeded) {
        volley_fail(error, "%.*s", (int)sizeof shared->error.message, shared->error.message);
        return SANDBOX_FAILED;
    }
    if (buffer_assign(reply, shared->reply, shared->reply_size)) return SANDBOX_DONE;
    volley_fail(error, "out of memory");
    return SANDBOX_FAILED;
}

void sandbox_interrupt(struct sandbox *sandbox) {
    if (sandbox->helper > 0) shutdown(sandbox->socket, SHUT_RDWR);
}

void sandbox_stop(struct sandbox *sandbox) {
    if (!sandbox->shared) return;
    sandbox_interrupt(sandbox);
    close(sandbox->socket);
    if (sandbox->helper > 0) TEMP_FAILURE_RETRY(waitpid(sandbox->helper, NULL, 0));
    munmap(sandbox->shared, sizeof *sandbox->shared);
    *sandbox = (struct sandbox){0};
}
