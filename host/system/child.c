// Another of Volley's programs, run beside this one, whose lines of output are read as they come.
#include "host/system/child.h"

#include "host/system/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

bool child_start(struct child *child, const char *const *arguments, volley_error *error) {
    char folder[PATH_MAX] = "", path[PATH_MAX];
    int ends[2];
    if (readlink("/proc/self/exe", folder, sizeof folder - 1) < 0)
        return file_fail(error, "/proc/self/exe");
    *strrchr(folder, '/') = '\0';
    if (!file_join(path, folder, arguments[0], error)) return false;
    if (access(path, X_OK) != 0 || pipe2(ends, O_CLOEXEC) != 0) return file_fail(error, path);

    pid_t pid = fork();
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(ends[1], STDOUT_FILENO);
        execv(path, (char *const *)arguments);
        _exit(1);
    }
    close(ends[1]);
    *child = (struct child){.pid = pid > 0 ? pid : 0, .output = ends[0]};
    return pid > 0 || file_fail(error, path);
}

const char *child_line(struct child *child, int timeout_ms) {
    memmove(child->pending, child->pending + child->taken, child->size -= child->taken);
    child->taken = 0;
    char *end;
    while (!(end = memchr(child->pending, '\n', child->size))) {
        if (child->ended || poll(&(struct pollfd){child->output, POLLIN, 0}, 1, timeout_ms) <= 0)
            return NULL;
        ssize_t got =
            read(child->output, child->pending + child->size, sizeof child->pending - child->size);
        child->ended = got <= 0;
        child->size += got > 0 ? (size_t)got : 0;
    }
    *end = '\0';
    child->taken = (size_t)(end - child->pending) + 1;
    return child->pending;
}

int child_finish(struct child *child, int signal_number) {
    int status = -1;
    if (child->pid == 0) return -1;
    if (signal_number) kill(child->pid, signal_number);
    while (waitpid(child->pid, &status, 0) < 0 && errno == EINTR) continue;
    close(child->output);
    child->pid = 0;
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

bool child_run(const char *const *arguments, volley_error *error) {
    struct child child = {.output = -1};
    errno = posix_spawnp(&child.pid, arguments[0], NULL, NULL, (char *const *)arguments, environ);
    return errno == 0 ? child_finish(&child, 0) == 0 : file_fail(error, arguments[0]);
}
