// Clocks, threads and Ctrl-C on Windows.
#include "host/system/clock.h"
#include "host/system/interrupt.h"
#include "host/system/thread.h"

#include <process.h>
#include <stdatomic.h>
#include <windows.h>

enum { US_PER_S = 1000000, US_PER_MS = 1000, FILE_TIMES_PER_US = 10 };

// ---- Clocks ----

uint64_t clock_now_us(void) {
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    uint64_t counts = (uint64_t)count.QuadPart, per_second = (uint64_t)frequency.QuadPart;
    return counts / per_second * US_PER_S + counts % per_second * US_PER_S / per_second;
}

static uint64_t file_time_us(FILETIME time) {
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) / FILE_TIMES_PER_US;
}

uint64_t clock_cpu_us(void) {
    FILETIME created, ended, kernel, user;
    GetProcessTimes(GetCurrentProcess(), &created, &ended, &kernel, &user);
    return file_time_us(kernel) + file_time_us(user);
}

void clock_sleep_us(uint64_t duration_us) {
    Sleep((DWORD)((duration_us + US_PER_MS - 1) / US_PER_MS));
}

// ---- Threads ----

static void run_job(void *context) {
    struct thread_job *job = context;
    job->run(job);
}

bool thread_start_detached(struct thread_job *job) {
    return _beginthread(run_job, 0, job) != (uintptr_t)-1;
}

// ---- Ctrl-C, whose handler runs on a thread of its own ----

static atomic_bool caught;

static BOOL WINAPI note_interrupt(DWORD kind) {
    caught = true;
    return kind == CTRL_C_EVENT || kind == CTRL_BREAK_EVENT;
}

void interrupt_catch(void) {
    SetConsoleCtrlHandler(note_interrupt, TRUE);
}

bool interrupted(void) {
    return caught;
}
