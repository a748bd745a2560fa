// A BulletML document: imported, and then run.
#include "sim/bulletml/bulletml.h"

#include "bs.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    volley_error error;
    char *script = bulletml_import("fuzz", (const char *)bytes, size, NULL, &error);
    // A short document cannot be too large: the script must have been wrong.
    if (!script && size < 4096 && strncmp(error.message, "fuzz: too large", 15) == 0) abort();
    if (!script) return 0;

    bs_vm *vm =
        bs_vm_new(1, &(bs_limits){500, 8, 200, 32, 1 << 20, 4000, 3000, 9000, 100, 1 << 14});
    bs_load(vm, script, BS_NUL_TERMINATED);
    bs_spawn(vm, "main", BS_NUL_TERMINATED, 0, 0, NULL, 0, NULL, 0, NULL);
    for (int tick = 0; tick < 10; tick++) bs_tick(vm);
    bs_vm_free(vm);
    free(script);
    return 0;
}
