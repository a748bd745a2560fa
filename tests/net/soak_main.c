// Usage: soak [COUNT [FIRST_SEED]]
#include "host/system/terminal.h"
#include "tests/net/simulator.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    unsigned long count = argc > 1 ? strtoul(argv[1], NULL, 10) : 10000,
                  first = argc > 2 ? strtoul(argv[2], NULL, 10) : 0;
    unsigned long failed = 0;
    progress bar = {0};
    for (unsigned long seed = first; seed < first + count; seed++) {
        const char *fault = sim_soak(seed);
        progress_update(&bar, seed - first, count, "seed %lu", seed);
        if (!fault) continue;
        progress_clear(&bar);
        printf("seed %lu: %s\n", seed, fault);
        failed++;
    }
    progress_clear(&bar);
    printf("%lu passed, %lu failed\n", count - failed, failed);
    return failed > 0;
}
