// What every part of a VM uses: its memory, its errors and its passes.
#include "sim/vm/vm.h"

bool vm_note_memory(bs_vm *vm, bool enough) {
    vm->out_of_memory |= !enough;
    return enough;
}

void *vm_take(bs_vm *vm, size_t size) {
    void *block = slab_take(&vm->world.slab, &vm->memory, size);
    vm_note_memory(vm, block != NULL);
    return block;
}

bs_status vm_fail(bs_vm *vm, const char *format, ...) {
    char message[MESSAGE_BYTES];
    line_buffer line = line_start(message, sizeof message);
    va_list arguments;
    va_start(arguments, format);
    line_add_list(&line, format, arguments);
    va_end(arguments);
    diagnostics_clear(&vm->diagnostics);
    diagnostics_add(&vm->diagnostics, &(diagnostic){.message = message});
    return BS_ERROR;
}

bool vm_check_name(const char *text, size_t *size) {
    if (!text) return false;
    if (*size == BS_NUL_TERMINATED) *size = strlen(text);
    return *size <= BS_MAX_NAME_BYTES && bs_utf8_prefix(text, *size) == *size;
}

void vm_begin_pass(bs_vm *vm, uint64_t next_tick) {
    assert(!vm->running_task && !vm->running.table && "passes do not nest");
    assert(vm->aims.count == 0 && "each pass settles its aims");
    vm->pass++;
    vm->budget = vm->batch_budget = vm->limits.max_tick_instructions;
    vm->dead_rows_before_pass = vm->world.bullets.dead + vm->world.lasers.dead;
    vm->next_tick = next_tick;
}
