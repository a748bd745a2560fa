// What the JavaScript package needs beside the VM's own functions: imports, and the dodge bot.
#include "clients/web/wasm/export.h"
#include "sim/game/dodge.h"

// Fills in `name`, `text` and `size`, with memory that lasts until the load is over.
WASM_IMPORT(resolve) bool host_resolve(const char *path, const char *importer, bs_source *source);

static bool resolve(void *context, const char *path, const char *importer, bs_source *source) {
    (void)context;
    return host_resolve(path, importer, source);
}

WASM_EXPORT(bs_vm *, vm_new, (uint32_t seed)) {
    bs_vm *vm = bs_vm_new(seed, NULL);
    bs_set_resolver(vm, resolve, NULL);
    return vm;
}

static float radius_of(void *radius, uint32_t kind, uint8_t flags) {
    (void)kind;
    return flags & BS_FLAG_HOST ? -1 : *(const float *)radius;
}

// `in` has the ship's x, y, radius and speed, the field's size, the goal, and the bullets' radius.
// `out` gets the velocity.
WASM_EXPORT(void, vm_dodge, (bs_vm * vm, const float *in, float *out)) {
    const dodger d = {in[0], in[1], in[2], in[3], in[3] / 2, in[4],
                      in[5], in[6], in[7], {0},   radius_of, (void *)&in[8]};
    dodge_move move = dodge_choose(vm, &d, &(bool){false});
    float speed = (move.slow ? d.slow_speed : d.speed) * (move.dx && move.dy ? DIAGONAL : 1);
    out[0] = (float)move.dx * speed;
    out[1] = (float)move.dy * speed;
}
