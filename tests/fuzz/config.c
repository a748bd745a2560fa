// Fuzzes the config file's reader.
#include "host/options/option_value.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    int descriptor = memfd_create("config", 0);
    if (write(descriptor, bytes, size) != (ssize_t)size) abort();
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptor);

    int64_t port = 0;
    uint64_t seed = 0;
    double loss = 0;
    const char *pack = NULL;
    bool watch = false, taken[OPTIONS_MAX] = {false};
    const option table[] = {
        {"http-port", "N", "", .integer = &port, .max = 65535},
        {"seed", "N", "", .u64 = &seed},
        {"loss", "N", "", .number = &loss, .max = 1},
        {"pack", "NAME", "", .text = &pack},
        {"watch", NULL, "", .flag = &watch},
        {0},
    };
    options spec = {.table = table};
    volley_error error;
    bool accepted = options_read_config(&spec, path, taken, &error);
    if (accepted && (port < 0 || port > 65535 || loss < 0 || loss > 1)) abort();
    options_free(&spec);
    close(descriptor);
    return 0;
}
