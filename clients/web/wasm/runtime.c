// What the VM's own module has: memory for JavaScript to fill, and no import from WASI.
#include "clients/web/wasm/export.h"

#include <stdint.h>
#include <stdlib.h>

WASM_EXPORT(void *, memory_allocate, (size_t size)) {
    return malloc(size ? size : 1);
}

WASM_EXPORT(void, memory_free, (void *block)) {
    free(block);
}

// `assert` and `snprintf` refer to standard error, and so to these three system calls. Defining the
// symbols that wasi-libc would import spares each page a WASI shim. A failed assertion still traps.
enum { WASI_BAD_DESCRIPTOR = 8 };

#define REFUSE(call, parameters)                                                          \
    int32_t refuse_##call parameters __asm__("__imported_wasi_snapshot_preview1_" #call); \
    int32_t refuse_##call parameters {                                                    \
        return WASI_BAD_DESCRIPTOR;                                                       \
    }

#pragma GCC diagnostic ignored "-Wunused-parameter"
REFUSE(fd_close, (int32_t file))
REFUSE(fd_seek, (int32_t file, int64_t offset, int32_t whence, int32_t position))
REFUSE(fd_write, (int32_t file, int32_t buffers, int32_t count, int32_t written))
