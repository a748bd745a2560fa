// Runs a game's code in a process of its own.
//
// The server sends the helper an order over a socket, and gets an answer and the task's reply back.
#include "server/sandbox/sandbox.h"

#include "host/modules/isolate.h"
#include "host/system/clock.h"
#include "host/system/file.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct order {
    struct sandbox_task task;
    int socket; // The helper's end. The helper sets it.
    _Alignas(max_align_t) uint8_t request[SANDBOX_REQUEST_BYTES_MAX];
};

struct answer {
    enum sandbox_outcome outcome;
    volley_error error;
    size_t reply_size;
};

// Moves all of the bytes, unless the other end has gone.
static bool transfer(int socket, void *bytes, size_t size, bool sending) {
    for (uint8_t *at = bytes; size > 0;) {
        ssize_t moved = sending ? send(socket, at, size, MSG_NOSIGNAL) : recv(socket, at, size, 0);
        if (moved < 0 && errno == EINTR) continue;
        if (moved <= 0) return false;
        at += moved;
        size -= (size_t)moved;
    }
    return true;
}

static bool send_all(int socket, void *bytes, size_t size) {
    return transfer(socket, bytes, size, true);
}

static bool receive_all(int socket, void *bytes, size_t size) {
    return transfer(socket, bytes, size, false);
}

// ---- In a task's process ----

static uint64_t task_deadline_us;

void sandbox_note_progress(void) {
    assert(task_deadline_us > 0);
    if (clock_now_us() < task_deadline_us) isolate_progress(0);
}

// If memory runs out, the kernel should take this process and not the server.
static void volunteer_for_the_oom_killer(void) {
    FILE *file = file_open("/proc/self/oom_score_adj", "w");
    if (!file) return;
    fputs("1000", file);
    fclose(file);
}

// The output is the task's reply, and then the answer.
static void run_task(void *context, struct buffer *output) {
    const struct order *order = context;
    struct answer answer = {0};
    close(order->socket);
    volunteer_for_the_oom_killer();
    task_deadline_us = clock_now_us() + (uint64_t)order->task.total_s * 1000000;
    bool done = order->task.run(order->request, output, &answer.error);
    answer.outcome = done ? SANDBOX_DONE : SANDBOX_FAILED;
    if (!buffer_append(output, &answer, sizeof answer)) output->size = 0;
}

// ---- In the helper ----

// The server sends nothing while a task runs, so a readable socket is one that it has closed. The
// task's process dies with the helper.
static void leave_if_abandoned(void *context, uint64_t mark) {
    (void)mark;
    const struct order *order = context;
    if (poll(&(struct pollfd){order->socket, POLLIN}, 1, 0) > 0) _exit(0);
}

static struct answer carry_out(struct order *order, struct buffer *output) {
    const struct isolate_job job = {run_task, leave_if_abandoned, order, order->task.stall_s};
    const struct isolate_result result = isolate_run(&job, output);
    struct answer answer = {result.not_started ? SANDBOX_FAILED : SANDBOX_CRASHED};
    if (!result.returned) {
        volley_fail(&answer.error, "the game's code %s", result.failure);
    } else if (output->size < sizeof answer) {
        answer.outcome = SANDBOX_FAILED;
        volley_fail(&answer.error, "out of memory");
    } else {
        memcpy(&answer, output->bytes + output->size - sizeof answer, sizeof answer);
        answer.reply_size = output->size - sizeof answer;
    }
    return answer;
}

static _Noreturn void serve_orders(int socket) {
    // Signals that stop the server may reach all of its processes, while it still drains.
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_NAME, "volley-sandbox");
    dup2(STDERR_FILENO, STDOUT_FILENO); // The log ends when the server does.

    struct order order;
    while (receive_all(socket, &order, sizeof order)) {
        struct buffer output = {0};
        order.socket = socket;
        struct answer answer = carry_out(&order, &output);
        if (send_all(socket, &answer, sizeof answer))
            send_all(socket, output.bytes, answer.reply_size);
        buffer_free(&output);
    }
    _exit(0);
}

// ---- In the server ----

bool sandbox_start(struct sandbox *sandbox, volley_error *error) {
    static const char FAILURE[] = "cannot start the sandbox";
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return file_fail(error, FAILURE);
    fflush(NULL);
    pid_t helper = fork();
    if (helper == 0) {
        close(ends[0]);
        serve_orders(ends[1]);
    }
    if (helper > 0) {
        *sandbox = (struct sandbox){helper, ends[0]};
    } else {
        file_fail(error, FAILURE);
        close(ends[0]);
    }
    close(ends[1]);
    return helper > 0;
}

static bool exchange(int socket, struct order *order, struct answer *answer, struct buffer *reply) {
    if (!send_all(socket, order, sizeof *order)) return false;
    if (!receive_all(socket, answer, sizeof *answer)) return false;
    if (!buffer_reserve(reply, answer->reply_size)) return false;
    reply->size = answer->reply_size;
    return receive_all(socket, reply->bytes, reply->size);
}

enum sandbox_outcome sandbox_run(struct sandbox *sandbox, const struct sandbox_task *task,
                                 struct buffer *reply, volley_error *error) {
    assert(sandbox->helper > 0 && task->request_size <= SANDBOX_REQUEST_BYTES_MAX);
    struct order order = {*task};
    struct answer answer;
    memcpy(order.request, task->request, task->request_size);
    if (!exchange(sandbox->socket, &order, &answer, reply)) {
        sandbox_interrupt(sandbox); // What is left of this answer would be taken for the next.
        volley_fail(error, "the sandbox has stopped");
        return SANDBOX_FAILED;
    }
    if (answer.outcome != SANDBOX_DONE)
        volley_fail(error, "%.*s", (int)sizeof answer.error.message, answer.error.message);
    return answer.outcome;
}

void sandbox_interrupt(struct sandbox *sandbox) {
    if (sandbox->helper > 0) shutdown(sandbox->socket, SHUT_RDWR);
}

void sandbox_stop(struct sandbox *sandbox) {
    if (sandbox->helper == 0) return;
    close(sandbox->socket);
    TEMP_FAILURE_RETRY(waitpid(sandbox->helper, NULL, 0));
    *sandbox = (struct sandbox){0};
}
