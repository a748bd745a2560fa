// system.h for Linux.
#include "host/sandbox/system.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void system_once(void (*function)(void)) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, function);
}

// ---- Faults ----

static struct sigaction previous;

static void handle_fault(int number, siginfo_t *info, void *context) {
    bool was_sent = info->si_code <= 0;
    if (!was_sent && engine_owns(info->si_addr)) engine_trap();
    if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
        // A faulting instruction runs again, and faults again.
        sigaction(number, &previous, NULL);
        if (was_sent) raise(number);
    } else if (previous.sa_flags & SA_SIGINFO) {
        previous.sa_sigaction(number, info, context);
    } else {
        previous.sa_handler(number);
    }
}

// A trap leaves the handler by a jump, so the signal must not be blocked in it.
bool system_catch_faults(void) {
    const struct sigaction action = {.sa_sigaction = handle_fault,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER};
    return sigaction(SIGSEGV, &action, &previous) == 0;
}

// ---- Memory ----

uint8_t *system_reserve(size_t reserved, size_t usable) {
    void *start =
        mmap(NULL, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED) return NULL;

    // One huge page would cost a match more than all that it writes.
    madvise(start, usable, MADV_NOHUGEPAGE);
    if (mprotect(start, usable, PROT_READ | PROT_WRITE) == 0) return start;
    munmap(start, reserved);
    return NULL;
}

void system_release(uint8_t *start, size_t reserved) {
    munmap(start, reserved);
}

// The image is a file in memory, which each instance maps so that it copies only what it writes.
bool system_image_open(struct sandbox_image *image) {
    int file = memfd_create("volley-image", MFD_CLOEXEC);
    if (file < 0) return false;
    image->handle = file;
    image->process = getpid();
    image->bytes = ftruncate(file, (off_t)image->size) == 0
                       ? mmap(NULL, image->size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    if (image->bytes == MAP_FAILED) close(file);
    return image->bytes != MAP_FAILED;
}

// A forked process, such as the server's helper, keeps the mapping but may have closed the file.
static bool has_file(const struct sandbox_image *image) {
    return image->process == getpid();
}

void system_image_close(struct sandbox_image *image) {
    munmap(image->bytes, image->size);
    if (has_file(image)) close((int)image->handle);
}

bool system_image_place(const struct sandbox_image *image, uint8_t *at) {
    if (!has_file(image)) return memcpy(at, image->bytes, image->size);
    return mmap(at, image->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE,
                (int)image->handle, 0) != MAP_FAILED;
}
