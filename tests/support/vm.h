// Short ways to set a VM up in a test.
#ifndef TESTS_SUPPORT_VM_H
#define TESTS_SUPPORT_VM_H

#include "bs_inspect.h"
#include "tests/support/suite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TEXT(s) (s), BS_NUL_TERMINATED

static inline const char *first_error(const bs_vm *vm) {
    size_t count;
    const bs_error *errors = bs_errors(vm, &count);
    return count > 0 ? errors->text : "";
}

#define ASSERT_OK(vm, status) ck_assert_msg((status) == BS_OK, "%s", first_error(vm))
#define ASSERT_HAS(text, part) ck_assert_msg(strstr(text, part), "'%s' lacks '%s'", text, part)

static inline bs_vm *vm_loaded(const char *text, const bs_limits *limits) {
    bs_vm *vm = bs_vm_new(1, limits);
    bs_set_bounds(vm, -32, -32, 416, 480);
    ASSERT_OK(vm, bs_load(vm, TEXT(text)));
    return vm;
}

static inline uint32_t vm_spawn(bs_vm *vm, const char *name) {
    uint32_t id = 0;
    ASSERT_OK(vm, bs_spawn(vm, TEXT(name), 192, 224, NULL, 0, NULL, 0, &id));
    return id;
}

static inline bs_vm *vm_running(const char *text, const bs_limits *limits) {
    bs_vm *vm = vm_loaded(text, limits);
    vm_spawn(vm, "main");
    return vm;
}

static inline void vm_run(bs_vm *vm, int ticks) {
    bool good = true;
    while (ticks-- > 0) good &= bs_tick(vm) == BS_OK;
    ck_assert(good);
}

static inline uint8_t *vm_snapshot(bs_vm *vm, size_t *size) {
    uint8_t *bytes = malloc(bs_snapshot_size(vm));
    *size = bs_write_snapshot(vm, bytes, bs_snapshot_size(vm));
    return bytes;
}

static inline void vm_copy_state(bs_vm *to, bs_vm *from) {
    size_t size;
    uint8_t *bytes = vm_snapshot(from, &size);
    if (bs_restore(to, bytes, size) != BS_OK) ck_abort_msg("%s", first_error(to));
    free(bytes);
}

static inline uint32_t draw(uint64_t *state, uint32_t below) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) % below);
}

static inline double last_emit(bs_vm *vm) {
    bs_event_view view = bs_events(vm);
    double value = NAN;
    for (size_t i = 0; i < view.count; i++)
        if (view.events[i].type == BS_EVENT_EMIT) value = view.events[i].value;
    return value;
}

#endif
