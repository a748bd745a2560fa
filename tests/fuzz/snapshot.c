// A snapshot whose checksum has been made right: restored, described, ticked and restored again.
// The input is laid out as the stored snapshot is: a script, a NUL, and the snapshot.
#include "bs_inspect.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void ignore(void *context, const bs_field *field) {
    (void)context, (void)field;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static bs_vm *vm;
    if (!vm) {
        static char script[1 << 14];
        FILE *file = fopen("tests/fixtures/snapshot-1.bin", "rb");
        if (!file || fread(script, 1, sizeof script - 1, file) == 0 || fclose(file) != 0) abort();
        vm = bs_vm_new(
            1, &(bs_limits){2000, 64, 2000, 32, 1 << 20, 1 << 14, 3000, 30000, 100, 1 << 16});
        bs_load(vm, script, BS_NUL_TERMINATED);
    }
    const uint8_t *end = memchr(bytes, 0, size);
    if (!end) return 0;
    size -= (size_t)(end + 1 - bytes);
    uint8_t *snapshot = memcpy(malloc(size + 1), end + 1, size);
    bs_mend_snapshot(snapshot, size);
    if (bs_restore(vm, snapshot, size) == BS_OK) {
        bs_describe_state(vm, ignore, NULL);
        for (int tick = 0; tick < 8; tick++) bs_tick(vm), bs_lasers(vm);
        bs_vm_free(bs_clone(vm));
    }
    free(snapshot);
    return 0;
}
