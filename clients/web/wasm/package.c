// What the JavaScript package needs beside the VM's own functions: imports, a pack's limits,
// the inputs that a script reads, and the dodge bot.
#include "bs_inspect.h"
#include "clients/web/wasm/export.h"
#include "sim/game/dodge.h"
#include "sim/game/script_limits.h"

// Fills in `name`, `text` and `size`, with memory that lasts until the load is over.
WASM_IMPORT(resolve) bool host_resolve(const char *path, const char *importer, bs_source *source);

static bool resolve(void *context, const char *path, const char *importer, bs_source *source) {
    (void)context;
    return host_resolve(path, importer, source);
}

WASM_EXPORT(bs_vm *, vm_new, (uint32_t seed, bool pack_limits)) {
    bs_limits limits = pack_limits ? pack_script_limits() : bs_default_limits();
    bs_vm *vm = bs_vm_new(seed, &limits);
    bs_set_resolver(vm, resolve, NULL);
    return vm;
}

WASM_IMPORT(inputRead) void host_input_read(void *vm, uint32_t name, double fallback);

WASM_EXPORT(void, vm_watch_inputs, (bs_vm * vm)) {
    bs_set_input_hook(vm, host_input_read, vm);
}

static float radius_of(void *radius, uint32_t kind, uint8_t flags) {
    (void)kind;
    return flags & BS_FLAG_HOST ? -1 : *(const float *)radius;
}

// As `Vm.dodge` lays it out.
struct ship {
    float x, y, radius, speed, field_width, field_height, goal_x, goal_y, bullet_radius;
};

WASM_EXPORT(void, vm_dodge, (bs_vm * vm, struct ship *ship, float velocity[2])) {
    const dodger bot = {ship->x,
                        ship->y,
                        ship->radius,
                        ship->speed,
                        ship->speed / 2,
                        ship->field_width,
                        ship->field_height,
                        ship->goal_x,
                        ship->goal_y,
                        {0},
                        radius_of,
                        &ship->bullet_radius};
    dodge_move move = dodge_choose(vm, &bot, &(bool){false});
    float speed = move.slow ? bot.slow_speed : bot.speed;
    if (move.dx && move.dy) speed *= DIAGONAL;
    velocity[0] = (float)move.dx * speed;
    velocity[1] = (float)move.dy * speed;
}
