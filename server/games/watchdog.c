// Starts the server again when a game's code crashes, exits or hangs.
//
// Every fault ends with the loop's thread in `restart`: by its own signal or `exit`, or by the
// signal that the watchdog's thread sends it for a hang. Only what is safe in a signal handler
// happens there.
#include "server/games/watchdog.h"

#include "host/modules/redirect.h"
#include "host/system/file.h"
#include "proto/wire/buffer.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sodium.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NOTE_VARIABLE "RESTARTED_VOLLEYD"
#define HANG_SIGNAL SIGRTMAX

enum { STACK_BYTES = 128 << 10, SAVE_TIMEOUT_MS = 1400, COMMAND_LINE_BYTES_MAX = 4 << 20 };

static const struct {
    int number;
    const char *cause;
} CRASHES[] = {
    {SIGSEGV, "crashed (Segmentation fault)"},
    {SIGBUS, "crashed (Bus error)"},
    {SIGFPE, "crashed (Floating point exception)"},
    {SIGILL, "crashed (Illegal instruction)"},
    {SIGABRT, "crashed (Aborted)"},
    {SIGTRAP, "crashed (Trap)"},
};
enum { CRASH_COUNT = sizeof CRASHES / sizeof *CRASHES };

_Atomic uint32_t watchdog_game_calls;

// The note goes through the environment, in hex.
struct whole_note {
    struct restart_note server;
    char thread_name[16];
};

static struct {
    struct whole_note note;
    char variable[sizeof NOTE_VARIABLE "=" + 2 * sizeof(struct whole_note)];
    char *command_line;
    struct buffer arguments, environment; // Each is a list of pointers for `execve`.

    pid_t process;
    pthread_t loop_thread, thread;
    struct sigaction earlier_actions[CRASH_COUNT];
    char handler_stack[STACK_BYTES]; // The crash may be that the thread's own has overflowed.

    const struct match_key *_Atomic attributed;
    _Atomic uint32_t hung_call;
    _Atomic bool is_running, is_restarting, is_saved;
    sem_t wake;
    void (*save)(void *context, const struct match_key *blamed);
    void *context;
} watchdog;

void watchdog_attribute(const struct match_key *key) {
    atomic_store_explicit(&watchdog.attributed, key, memory_order_relaxed);
}

// ---- On the loop's thread, after a fault ----

static bool is_in_game(void) {
    return watchdog.is_running && watchdog.attributed && watchdog_game_calls % 2 == 1 &&
           getpid() == watchdog.process && pthread_equal(pthread_self(), watchdog.loop_thread);
}

// The C library's `_exit` is redirected, for Volley's own code too.
static _Noreturn void end_process(int status) {
    for (;;) syscall(SYS_exit_group, status);
}

static _Noreturn void restart(const char *cause) {
    struct restart_note *note = &watchdog.note.server;
    note->blamed = *watchdog.attributed;
    note->blamed.name[VOLLEY_NAME_MAX] = '\0';
    strcpy(note->cause, cause);
    sodium_bin2hex(watchdog.variable + strlen(NOTE_VARIABLE "="), 2 * sizeof watchdog.note + 1,
                   (const uint8_t *)&watchdog.note, sizeof watchdog.note);

    watchdog.is_restarting = true;
    sem_post(&watchdog.wake);
    for (int waited_ms = 0; !watchdog.is_saved && waited_ms < SAVE_TIMEOUT_MS; waited_ms++)
        poll(NULL, 0, 1);

    // A signal that stops the server stays blocked, and so pending, until the new one handles it.
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    execve("/proc/self/exe", (char **)watchdog.arguments.bytes,
           (char **)watchdog.environment.bytes);
    end_process(EXIT_FAILURE);
}

// A fault happens again on return, for the earlier handler to see. Other signals must be raised.
static void on_crash(int number, siginfo_t *info, void *context) {
    (void)context;
    const bool is_own = info->si_code > 0 || info->si_pid == getpid();
    size_t index = 0;
    while (CRASHES[index].number != number) index++;
    if (is_own && is_in_game()) restart(CRASHES[index].cause);

    // Another thread may meet the same damage while the loop's is restarting.
    while (watchdog.is_restarting) pause();
    sigaction(number, &watchdog.earlier_actions[index], NULL);
    if (info->si_code <= 0 || number == SIGTRAP) raise(number);
}

static void on_hang(int number) {
    (void)number;
    if (is_in_game() && watchdog_game_calls == watchdog.hung_call) restart("hung");
}

static void on_exit_call(void) {
    if (is_in_game()) restart("exited");
}

// This stands in for `_exit` and `_Exit`, which call no handler.
static void exit_without_handlers(int status) {
    on_exit_call();
    end_process(status);
}

// ---- The watchdog's thread ----

// Looks are counted, so time for which the whole process stood still is no game's fault.
static void *watch(void *unused) {
    (void)unused;
    uint32_t last_call = 0;
    for (int looks = 0; watchdog.is_running && !watchdog.is_restarting;) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += WATCHDOG_CHECK_MS * 1000000L;
        until = (struct timespec){until.tv_sec + until.tv_nsec / 1000000000,
                                  until.tv_nsec % 1000000000};
        sem_clockwait(&watchdog.wake, CLOCK_MONOTONIC, &until);

        const uint32_t call = watchdog_game_calls;
        looks = call % 2 == 1 && call == last_call ? looks + 1 : 0;
        last_call = call;
        if (looks < WATCHDOG_HANG_CHECKS) continue;
        watchdog.hung_call = call;
        pthread_kill(watchdog.loop_thread, HANG_SIGNAL);
    }
    if (watchdog.is_restarting) watchdog.save(watchdog.context, &watchdog.note.server.blamed);
    watchdog.is_saved = true;
    return NULL;
}

// ---- Starting and stopping ----

static bool add_pointer(struct buffer *list, const char *text) {
    return buffer_append(list, &text, sizeof text);
}

// The program may have passed other arguments to the server than it was started with.
static bool prepare_restart(void) {
    size_t size = 0;
    watchdog.command_line = file_read("/proc/self/cmdline", COMMAND_LINE_BYTES_MAX, &size, NULL);
    bool good = watchdog.command_line != NULL;
    for (size_t at = 0; good && at < size; at += strlen(watchdog.command_line + at) + 1)
        good = add_pointer(&watchdog.arguments, watchdog.command_line + at);
    for (char **variable = environ; good && *variable; variable++)
        good = add_pointer(&watchdog.environment, *variable);
    strcpy(watchdog.variable, NOTE_VARIABLE "=");
    return good && add_pointer(&watchdog.environment, watchdog.variable) &&
           add_pointer(&watchdog.environment, NULL) && add_pointer(&watchdog.arguments, NULL);
}

struct restart_note *watchdog_install(void) {
    struct whole_note *note = &watchdog.note;
    const char *text = getenv(NOTE_VARIABLE);
    if (text && strlen(text) == 2 * sizeof *note) {
        sodium_hex2bin((uint8_t *)note, sizeof *note, text, strlen(text), NULL, NULL, NULL);
        prctl(PR_SET_NAME, note->thread_name);
        signal(HANG_SIGNAL, SIG_IGN); // This discards one that is still pending.
        sigset_t stopping;
        sigemptyset(&stopping);
        sigaddset(&stopping, SIGTERM);
        sigaddset(&stopping, SIGINT);
        pthread_sigmask(SIG_SETMASK, &stopping, NULL);
    }
    unsetenv(NOTE_VARIABLE);
    prctl(PR_GET_NAME, note->thread_name);

    const struct sigaction action = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    watchdog.process = getpid();
    watchdog.loop_thread = pthread_self();
    sigaltstack(&(stack_t){.ss_sp = watchdog.handler_stack, .ss_size = STACK_BYTES}, NULL);
    for (size_t i = 0; i < CRASH_COUNT; i++)
        sigaction(CRASHES[i].number, &action, &watchdog.earlier_actions[i]);
    sigaction(HANG_SIGNAL, &(struct sigaction){.sa_handler = on_hang, .sa_flags = SA_ONSTACK},
              NULL);
    return &note->server;
}

bool watchdog_start(void (*save)(void *context, const struct match_key *blamed), void *context) {
    sigset_t none;
    sigemptyset(&none);
    if (watchdog.note.server.blamed.instance) pthread_sigmask(SIG_SETMASK, &none, NULL);
    watchdog.save = save;
    watchdog.context = context;

    // A server that cannot start itself again exits on a game's crash, as on any other.
    if (!prepare_restart()) return true;

    // This comes after the games are loaded, so that it runs before their own handlers of `exit`.
    if (atexit(on_exit_call) != 0 || at_quick_exit(on_exit_call) != 0) return false;
    static const struct redirection EXITS[] = {{"_exit", (void (*)(void))exit_without_handlers},
                                               {"_Exit", (void (*)(void))exit_without_handlers}};
    redirect_calls(EXITS, sizeof EXITS / sizeof *EXITS);
    if (sem_init(&watchdog.wake, 0, 0) != 0) return false;
    watchdog.is_running = true;
    watchdog.is_running = pthread_create(&watchdog.thread, NULL, watch, NULL) == 0;
    return watchdog.is_running;
}

void watchdog_stop(void) {
    if (atomic_exchange(&watchdog.is_running, false)) {
        sem_post(&watchdog.wake);
        pthread_join(watchdog.thread, NULL);
    }
    free(watchdog.command_line);
    buffer_free(&watchdog.arguments);
    buffer_free(&watchdog.environment);
}
