// Standard functions that the C library for WebAssembly lacks, and that libraries such as Lua link.
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((weak)) FILE *tmpfile(void) {
    errno = ENOTSUP;
    return NULL;
}

__attribute__((weak)) char *tmpnam(char *name) {
    (void)name;
    return NULL;
}

// With NULL, the question is whether there is a shell.
__attribute__((weak)) int system(const char *command) {
    errno = ENOTSUP;
    return command ? -1 : 0;
}
