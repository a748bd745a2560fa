// host/sandbox/system.h for Windows.
#include "host/sandbox/system.h"

#include <stdlib.h>
#include <string.h>
#include <windows.h>

void system_once(void (*function)(void)) {
    static INIT_ONCE once = INIT_ONCE_STATIC_INIT;
    BOOL is_first = FALSE;
    if (!InitOnceBeginInitialize(&once, 0, &is_first, NULL) || !is_first) return;
    function();
    InitOnceComplete(&once, 0, NULL);
}

// ---- Faults ----

// The thread goes on in `engine_trap`, with its stack aligned as after a call.
static LONG WINAPI handle_fault(EXCEPTION_POINTERS *exception) {
    const EXCEPTION_RECORD *record = exception->ExceptionRecord;
    if (record->ExceptionCode != EXCEPTION_ACCESS_VIOLATION ||
        !engine_owns((const void *)record->ExceptionInformation[1]))
        return EXCEPTION_CONTINUE_SEARCH;
    CONTEXT *context = exception->ContextRecord;
    context->Rsp = (context->Rsp & ~(DWORD64)15) - 40;
    context->Rip = (DWORD64)engine_trap;
    return EXCEPTION_CONTINUE_EXECUTION;
}

// The module is pinned, since its handler must outlive any FreeLibrary.
bool system_catch_faults(void) {
    HMODULE self;
    return GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN |
                                  GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                              (const WCHAR *)handle_fault, &self) &&
           AddVectoredExceptionHandler(1, handle_fault);
}

// ---- Memory ----

uint8_t *system_reserve(size_t reserved, size_t usable) {
    void *start = VirtualAlloc(NULL, reserved, MEM_RESERVE, PAGE_NOACCESS);
    if (!start || VirtualAlloc(start, usable, MEM_COMMIT, PAGE_READWRITE)) return start;
    system_release(start, reserved);
    return NULL;
}

void system_release(uint8_t *start, size_t reserved) {
    (void)reserved;
    VirtualFree(start, 0, MEM_RELEASE);
}

// Windows runs only clients, which have one game or two, so each instance takes a copy.
bool system_image_open(struct sandbox_image *image) {
    image->bytes = calloc(image->size, 1);
    return image->bytes != NULL;
}

void system_image_close(struct sandbox_image *image) {
    free(image->bytes);
}

bool system_image_place(const struct sandbox_image *image, uint8_t *at) {
    memcpy(at, image->bytes, image->size);
    return true;
}
