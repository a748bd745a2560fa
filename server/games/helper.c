// Runs a game's code in a process of its own.
//
// The server sends the helper an order over a socket, and gets an answer and the task's reply back.
#include "server/games/helper.h"

#include "host/modules/isolate.h"
#include "host/system/clock.h"
#include "host/system/file.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

struct order {
    struct helper_task task;
    int socket; // The helper's end. The helper sets it.
    _Alignas(max_align_t) uint8_t request[HELPER_REQUEST_BYTES_MAX];
};

struct answer {
    enum helper_outcome outcome;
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

void helper_note_progress(void) {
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
    bool done = order->task.run(order->request, &order->task.input, output, &answer.error);
    answer.outcome = done ? HELPER_DONE : HELPER_FAILED;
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
    const bool is_fault_of_game = !result.not_started && !result.was_killed;
    struct answer answer = {is_fault_of_game ? HELPER_CRASHED : HELPER_FAILED};
    if (!result.returned) {
        volley_fail(&answer.error, "the game's code %s", result.failure);
    } else if (output->size < sizeof answer) {
        answer.outcome = HELPER_FAILED;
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
    prctl(PR_SET_NAME, "volley-helper");

    // The log, the ports and the data folder's lock all end when the server does.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    socket = dup2(socket, STDERR_FILENO + 1);
    close_range((unsigned)socket + 1, ~0U, 0);

    struct order order;
    while (receive_all(socket, &order, sizeof order)) {
        struct buffer output = {0}, *input = &order.task.input;
        order.socket = socket;
        input->bytes = malloc(input->size + 1);
        if (!input->bytes || !receive_all(socket, input->bytes, input->size)) break;
        struct answer answer = carry_out(&order, &output);
        if (send_all(socket, &answer, sizeof answer))
            send_all(socket, output.bytes, answer.reply_size);
        buffer_free(&output);
        buffer_free(input);
    }
    _exit(0);
}

// ---- In the server ----

bool helper_start(struct helper *helper, volley_error *error) {
    static const char FAILURE[] = "cannot start the helper process";
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return file_fail(error, FAILURE);
    fflush(NULL);
    const pid_t pid = fork();
    if (pid == 0) serve_orders(ends[1]);
    if (pid > 0) {
        helper->pid = pid;
        helper->socket = ends[0];
    } else {
        file_fail(error, FAILURE);
        close(ends[0]);
    }
    close(ends[1]);
    return pid > 0;
}

static bool exchange(int socket, struct order *order, struct answer *answer, struct buffer *reply) {
    if (!send_all(socket, order, sizeof *order)) return false;
    if (!send_all(socket, order->task.input.bytes, order->task.input.size)) return false;
    if (!receive_all(socket, answer, sizeof *answer)) return false;
    if (!buffer_reserve(reply, answer->reply_size)) return false;
    reply->size = answer->reply_size;
    return receive_all(socket, reply->bytes, reply->size);
}

enum helper_outcome helper_run(struct helper *helper, const struct helper_task *task,
                               struct buffer *reply, volley_error *error) {
    assert(task->request_size <= HELPER_REQUEST_BYTES_MAX);
    struct order order = {*task};
    struct answer answer;
    memcpy(order.request, task->request, task->request_size);
    for (int tries = 0; tries < 2 && !helper->is_interrupted; tries++) {
        if (helper->pid == 0 && !helper_start(helper, error)) return HELPER_FAILED;
        if (!exchange(helper->socket, &order, &answer, reply)) {
            helper_stop(helper);
            continue;
        }
        if (answer.outcome != HELPER_DONE)
            volley_fail(error, "%.*s", (int)sizeof answer.error.message, answer.error.message);
        return answer.outcome;
    }
    volley_fail(error, "the helper process has stopped");
    return HELPER_FAILED;
}

void helper_interrupt(struct helper *helper) {
    helper->is_interrupted = true;
    if (helper->socket > 0) shutdown(helper->socket, SHUT_RDWR);
}

void helper_stop(struct helper *helper) {
    if (helper->pid == 0) return;
    close(atomic_exchange(&helper->socket, 0));
    TEMP_FAILURE_RETRY(waitpid(helper->pid, NULL, 0));
    helper->pid = 0;
}
