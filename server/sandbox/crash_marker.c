// Notes which match was running if the process crashes.
#include "server/sandbox/crash_marker.h"

#include "host/system/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static const int SIGNALS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
enum { SIGNAL_COUNT = sizeof SIGNALS / sizeof *SIGNALS, STACK_BYTES = 64 << 10 };

static struct sigaction earlier_actions[SIGNAL_COUNT];
static stack_t earlier_stack;
static char handler_stack[STACK_BYTES]; // The crash may be that the thread's own has overflowed.
static pthread_t loop_thread;
static const char *_Atomic blamed_path;

// Safe in a signal handler. Also runs at exit, for a game that calls `exit` in a step.
static void leave_note(void) {
    const char *path = blamed_path;
    if (!path || !pthread_equal(pthread_self(), loop_thread)) return;
    blamed_path = NULL;
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, FILE_SHARED);
    if (file < 0) return;
    ssize_t written = write(file, "\n", 1);
    (void)written; // Nothing more can be done on a full disk.
    close(file);
}

static void restore_actions(void) {
    for (size_t i = 0; i < SIGNAL_COUNT; i++) sigaction(SIGNALS[i], &earlier_actions[i], NULL);
}

// A fault happens again on return, for the earlier handler to see. Other signals must be raised.
static void on_crash(int number, siginfo_t *info, void *context) {
    (void)context;
    leave_note();
    restore_actions();
    if (info->si_code <= 0 || number == SIGTRAP) raise(number);
}

void crash_marker_install(void) {
    const struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    loop_thread = pthread_self();
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = STACK_BYTES}, &earlier_stack);
    for (size_t i = 0; i < SIGNAL_COUNT; i++) sigaction(SIGNALS[i], &action, &earlier_actions[i]);
    atexit(leave_note);
}

void crash_marker_uninstall(void) {
    restore_actions();
    sigaltstack(&earlier_stack, NULL);
}

void crash_marker_blame(const char *path) {
    blamed_path = path;
}
