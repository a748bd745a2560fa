// Opens an instance, calls into it, and reaches its memory.
#include "proto/sandbox/machine.h"

#include "proto/sandbox/words.h"
#include "sim/rules/float_mode.h"

#include <assert.h>
#include <stdlib.h>

// `offset` counts from SANDBOX_STATE.
static void write_state(struct sandbox_machine *machine, size_t offset, const void *bytes,
                        size_t size) {
    if (size == 0) return;
    const uint8_t mark = 1;
    machine->engine->write(machine->instance, SANDBOX_STATE + offset, bytes, size);
    for (size_t at = offset; at < offset + size; at += SANDBOX_BLOCK_BYTES)
        machine->engine->write(machine->instance, SANDBOX_DIRTY + at / SANDBOX_BLOCK_BYTES, &mark,
                               1);
    machine->is_dirty = true;
}

struct sandbox_machine *machine_open(const struct program *program,
                                     const struct sandbox_image *image) {
    struct sandbox_machine *machine = calloc(1, sizeof *machine);
    if (!machine) return NULL;
    const struct manifest *manifest = &program->manifest;
    *machine = (struct sandbox_machine){program, program->engine, image};
    machine->state = checkpoint_create(&machine->pool);
    machine->instance =
        machine->engine->open(SANDBOX_STATE + manifest_state_bytes(manifest), image, machine);
    if (!machine->state || !machine->instance) {
        machine_close(machine);
        return NULL;
    }
    const struct manifest_item *segments = manifest_items(&manifest->segments);
    for (uint32_t i = 0; !image && i < manifest_count(&manifest->segments); i++)
        write_state(machine, segments[i].address, segments[i].bytes, segments[i].size);
    return machine;
}

void machine_close(struct sandbox_machine *machine) {
    if (!machine) return;
    if (machine->instance) machine->engine->close(machine->instance);
    checkpoint_release(machine->state);
    checkpoint_pool_free(&machine->pool);
    buffer_free(&machine->reply);
    buffer_free(&machine->events);
    buffer_free(&machine->warnings);
    buffer_free(&machine->output);
    free(machine);
}

bool machine_call(struct sandbox_machine *machine, int export, enum budget budget,
                  struct call *call) {
    assert(export >= 0 && !machine->call);
    uint64_t fuel = UINT64_C(1000000) / 100 * machine->program->manifest.fuel_millions * budget;
    uint8_t registers[SANDBOX_SLOTS + sizeof call->slots] = {0};
    copy_little(registers + SANDBOX_FUEL, &fuel, 1, sizeof fuel);
    copy_little(registers + SANDBOX_SLOTS, call->slots, SANDBOX_SLOT_COUNT, sizeof *call->slots);
    machine->engine->write(machine->instance, 0, registers, sizeof registers);
    machine->is_dirty = true;
    machine->reply.size = 0;

    float_mode mode;
    machine->call = call;
    float_mode_enter(&mode);
    bool returned = machine->engine->enter(machine->instance, (uint32_t) export);
    float_mode_leave(&mode);
    machine->call = NULL;

    call->slots[0] = load_u64(machine->engine->view(machine->instance, SANDBOX_SLOTS, 8));
    if (!returned) call->trap = trap_take(machine, export);
    call->reply = (struct span){machine->reply.bytes, machine->reply.size};
    return returned;
}

static bool is_inside(const struct sandbox_machine *machine, uint64_t address, uint64_t size) {
    uint64_t end = manifest_state_bytes(&machine->program->manifest) - SANDBOX_BLOCK_BYTES;
    return address <= end && size <= end - address;
}

const uint8_t *machine_view(struct sandbox_machine *machine, uint64_t address, uint64_t size) {
    if (!is_inside(machine, address, size)) return NULL;
    if (size == 0) return (const uint8_t *)"";
    return machine->engine->view(machine->instance, SANDBOX_GUEST + (size_t)address, (size_t)size);
}

bool machine_write(struct sandbox_machine *machine, uint64_t address, const void *bytes,
                   size_t size) {
    if (!is_inside(machine, address, size)) return false;
    write_state(machine, SANDBOX_BLOCK_BYTES + (size_t)address, bytes, size);
    return true;
}

void machine_write_header(struct sandbox_machine *machine, uint32_t field, const void *bytes,
                          size_t size) {
    assert(field + size <= SANDBOX_BLOCK_BYTES);
    write_state(machine, field, bytes, size);
}

uint64_t machine_header(struct sandbox_machine *machine, uint32_t field, size_t width) {
    const uint8_t *bytes = machine->engine->view(machine->instance, SANDBOX_STATE + field, width);
    return width == 4 ? load_u32(bytes) : load_u64(bytes);
}

void machine_set_header(struct sandbox_machine *machine, uint32_t field, size_t width,
                        uint64_t value) {
    uint8_t bytes[sizeof value];
    copy_little(bytes, &value, 1, sizeof value);
    machine_write_header(machine, field, bytes, width);
}
