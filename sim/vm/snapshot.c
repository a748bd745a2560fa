// A state's bytes for the host: bare, hashed, or in a frame with a version and a checksum.
#include "sim/hash/hash.h"
#include "sim/rules/float_mode.h"
#include "sim/vm/vm.h"

// The magic, then the format as four bytes, then XXH3 of the state as eight.
static const uint8_t HEADER[] = {'b', 's', 's', 'n', 1, 0, 0, 0};
enum { MAGIC_BYTES = 4, CHECKSUM_BYTES = 8, FRAME_BYTES = sizeof HEADER + CHECKSUM_BYTES };

uint32_t bs_sim_version(void) {
    return 1;
}

size_t bs_write_state(bs_vm *vm, uint8_t *bytes, size_t capacity) {
    if (!vm || vm->out_of_memory) return 0;
    actors_compact(vm);
    return state_write(vm, &vm->numbering, bytes, capacity);
}

bs_status bs_read_state(bs_vm *vm, const uint8_t *bytes, size_t size) {
    if (!vm || !bytes) return BS_INVALID;
    diagnostics_clear(&vm->diagnostics);
    float_mode mode;
    float_mode_enter(&mode);
    bs_status status = state_read(vm, bytes, size);
    float_mode_leave(&mode);
    if (status == BS_OK) bs_clear_events(vm);
    return status;
}

void bs_describe_state(bs_vm *vm, bs_field_visitor *visit, void *context) {
    if (!vm || !visit || vm->out_of_memory) return;
    actors_compact(vm);
    state_describe(vm, visit, context);
}

size_t snapshot_to_scratch(bs_vm *vm) {
    size_t size = bs_write_state(vm, vm->scratch, vm->scratch_capacity);
    if (size <= vm->scratch_capacity) return size;
    if (!bs_memory_reserve(&vm->memory, &vm->scratch, &vm->scratch_capacity, size, 1)) return 0;
    return bs_write_state(vm, vm->scratch, size);
}

uint64_t bs_state_hash(bs_vm *vm) {
    size_t size = vm ? snapshot_to_scratch(vm) : 0;
    if (vm) vm_note_memory(vm, size > 0);
    return size > 0 ? hash_bytes(vm->scratch, size) : 0;
}

static void write_checksum(uint8_t *checksum, const uint8_t *snapshot, size_t size) {
    uint64_t hash = hash_bytes(snapshot + FRAME_BYTES, size - FRAME_BYTES);
    for (int i = 0; i < CHECKSUM_BYTES; i++) checksum[i] = (uint8_t)(hash >> 8 * i);
}

void bs_mend_snapshot(uint8_t *bytes, size_t size) {
    if (bytes && size >= FRAME_BYTES) write_checksum(bytes + sizeof HEADER, bytes, size);
}

size_t bs_snapshot_size(bs_vm *vm) {
    size_t size = bs_write_state(vm, NULL, 0);
    return size > 0 ? FRAME_BYTES + size : 0;
}

size_t bs_write_snapshot(bs_vm *vm, uint8_t *bytes, size_t capacity) {
    if (!bytes || capacity < FRAME_BYTES) return 0;
    size_t size = bs_write_state(vm, bytes + FRAME_BYTES, capacity - FRAME_BYTES);
    if (size == 0 || size > capacity - FRAME_BYTES) return 0;
    memcpy(bytes, HEADER, sizeof HEADER);
    bs_mend_snapshot(bytes, FRAME_BYTES + size);
    return FRAME_BYTES + size;
}

bs_status bs_restore(bs_vm *vm, const uint8_t *bytes, size_t size) {
    if (!vm || !bytes) return BS_INVALID;
    if (size < FRAME_BYTES || memcmp(bytes, HEADER, MAGIC_BYTES) != 0)
        return vm_fail(vm, "these bytes are not a bs snapshot");
    if (memcmp(bytes, HEADER, sizeof HEADER) != 0)
        return vm_fail(vm, "this snapshot is of another version of the format");
    uint8_t checksum[CHECKSUM_BYTES];
    write_checksum(checksum, bytes, size);
    if (memcmp(checksum, bytes + sizeof HEADER, sizeof checksum) != 0)
        return vm_fail(vm, "this snapshot is damaged: its checksum does not match");
    return bs_read_state(vm, bytes + FRAME_BYTES, size - FRAME_BYTES);
}
