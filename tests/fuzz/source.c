// Source text: loaded, run, saved, restored and formatted.
#include "bs_inspect.h"

#include <stdlib.h>
#include <string.h>

static void ignore(void *context, const char *text, size_t size) {
    (void)context, (void)text, (void)size;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *text = (const char *)bytes;
    const bs_limits limits = {500, 8, 200, 32, 1 << 20, 4000, 3000, 9000, 100, 1 << 14};
    bs_vm *vm = bs_vm_new(1, &limits);
    bs_eval(vm, text, size, 0, 0, NULL);
    bs_spawn(vm, "main", BS_NUL_TERMINATED, 0, 0, NULL, 0, NULL, 0, NULL);
    bs_disassemble(vm, NULL, ignore, NULL);
    for (int tick = 0; tick < 6; tick++) bs_tick(vm);

    bs_vm *twin = bs_clone(vm);
    for (int tick = 0; tick < 6; tick++) bs_tick(vm), bs_tick(twin);
    if (bs_state_hash(vm) != bs_state_hash(twin)) abort();
    bs_vm_free(twin);
    bs_vm_free(vm);

    bs_formatted once, twice = {0};
    if (bs_format(text, size, 40, &once) == BS_OK &&
        (bs_format(once.text, once.size, 40, &twice) != BS_OK ||
         strcmp(once.text, twice.text) != 0))
        abort();
    bs_formatted_free(&once);
    bs_formatted_free(&twice);
    return 0;
}
