// A front end's calls, reads and writes. None is committed, so the next use of the game undoes it.
#include "proto/sandbox/machine.h"

#include "proto/sandbox/words.h"

#include <assert.h>
#include <inttypes.h>

static_assert((int)VOLLEY_ARGUMENTS_MAX == (int)SANDBOX_SLOT_COUNT, "each argument has a slot");

static int64_t real_to_integer(double real) {
    return real > -0x1p63 && real < 0x1p63 ? (int64_t)real : 0;
}

static uint64_t to_slot(volley_value value, uint8_t type) {
    double wide = value.integer != 0 ? (double)value.integer : value.real;
    float narrow = (float)wide;
    uint64_t wide_bits;
    uint32_t narrow_bits;
    memcpy(&wide_bits, &wide, sizeof wide);
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    if (type == 'f') return narrow_bits;
    if (type == 'F') return wide_bits;
    return (uint64_t)(value.integer != 0 ? value.integer : real_to_integer(value.real));
}

static volley_value from_slot(uint64_t slot, uint8_t type) {
    if (type == 'i') return (volley_value){(int32_t)slot, (int32_t)slot};
    if (type == 'I') return (volley_value){(int64_t)slot, (double)(int64_t)slot};
    double real = type == 'f' ? float_from_bits(slot) : type == 'F' ? double_from_bits(slot) : 0;
    return (volley_value){real_to_integer(real), real};
}

uint32_t front_end_address(void *machine) {
    return load_u32(machine_state_block(machine, 0) + HEADER_GAME);
}

bool front_end_call(void *machine, const char *name, const volley_value *arguments, size_t count,
                    volley_value *result, volley_error *error) {
    const struct program *program = ((struct sandbox_machine *)machine)->program;
    int export = manifest_find_export(&program->manifest, name);
    if (export < 0) return volley_fail(error, "the game exports no function '%s'", name);
    const struct manifest_item *item = &manifest_items(&program->manifest.exports)[export];
    size_t wanted = (size_t)((const uint8_t *)memchr(item->bytes, ':', item->size) - item->bytes);
    if (count != wanted)
        return volley_fail(error, "the game's function '%s' takes %u arguments, not %u", name,
                           (unsigned)wanted, (unsigned)count);

    struct call call = {0};
    for (size_t i = 0; i < count; i++) call.slots[i] = to_slot(arguments[i], item->bytes[i]);
    if (!machine_call(machine, export, BUDGET_STEP, &call)) {
        machine_undo(machine);
        return trap_fail(program, &call.trap, error);
    }
    if (result) *result = from_slot(call.slots[0], item->bytes[item->size - 1]);
    return true;
}

static bool fail_outside(uint32_t address, size_t size, volley_error *error) {
    return volley_fail(error,
                       "%" PRIu64 " bytes at address %" PRIu32 " are outside the game's memory",
                       (uint64_t)size, address);
}

bool front_end_read(void *machine, uint32_t address, void *bytes, size_t size,
                    volley_error *error) {
    const uint8_t *view = machine_view(machine, address, size);
    if (view && size > 0) memcpy(bytes, view, size);
    return view || fail_outside(address, size, error);
}

bool front_end_write(void *machine, uint32_t address, const void *bytes, size_t size,
                     volley_error *error) {
    return machine_write(machine, address, bytes, size) || fail_outside(address, size, error);
}
