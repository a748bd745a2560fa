// Runs scripts, and prints all that a host could see of each tick. That output is pinned in
// tests/fixtures/traces-1. `trace --one-by-one` runs no batches, and must print the same.
//
// A NUL ends each script on standard input. A script may start with the limits to run under:
// "; limits TICK_INSTRUCTIONS TASK_INSTRUCTIONS HEAP_CELLS STACK_CELLS CALL_DEPTH".
#include "bs_inspect.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TICKS = 150, ROLLBACK_EVERY = 37, DAMAGES = 12, RELOAD_TICK = 90 };

static char input[16 << 20];
static uint8_t state[16 << 20];

static void mix(uint64_t *digest, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) *digest = (*digest ^ ((const uint8_t *)bytes)[i]) * 16777619;
}

static void mix_field(void *digest, const bs_field *field) {
    mix(digest, field->name, strlen(field->name));
    mix(digest, &field->offset, sizeof field->offset);
}

static bs_limits read_limits(const char *script) {
    static const char HEAD[] = "; limits";
    bs_limits limits = bs_default_limits();
    if (strncmp(script, HEAD, strlen(HEAD)) != 0) return limits;
    uint32_t *fields[] = {&limits.max_tick_instructions, &limits.max_task_instructions,
                          &limits.max_heap_cells, &limits.max_stack_cells, &limits.max_call_depth};
    char *rest = (char *)script + strlen(HEAD);
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        *fields[i] = (uint32_t)strtoul(rest, &rest, 10);
    limits.max_actors = 1500;
    return limits;
}

static void print_tick(bs_vm *vm) {
    bs_event_view view = bs_events(vm);
    uint64_t events = view.dropped;
    for (size_t i = 0; i < view.count; i++) {
        const bs_event *event = &view.events[i];
        mix(&events, event, offsetof(bs_event, line));
        mix(&events, &event->value, sizeof event->value);
        if (event->text) mix(&events, event->text, strlen(event->text));
    }
    bs_clear_events(vm);
    bs_usage usage = bs_get_usage(vm);
    printf("tick %" PRIu64 ": state %016" PRIx64 ", events %016" PRIx64 ", %" PRIu64
           " instructions, %u tasks\n",
           bs_tick_count(vm), bs_state_hash(vm), events, usage.instructions, usage.tasks);
}

// Each damaged state must be refused for the same reason, or else restored to the same state.
static void roll_back(bs_vm *vm) {
    size_t size = bs_write_state(vm, state, sizeof state);
    if (size > sizeof state) return;
    uint64_t random = bs_state_hash(vm), fields = 0;
    for (int i = 0; i < DAMAGES; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        size_t place = (random >> 32) % size;
        uint8_t bit = (uint8_t)(1 << (random >> 29 & 7));
        state[place] ^= bit;
        if (bs_read_state(vm, state, i == 0 ? place : size) == BS_OK) {
            printf("restored %016" PRIx64 "\n", bs_state_hash(vm));
        } else {
            puts(bs_errors(vm, NULL)->message);
        }
        state[place] ^= bit;
    }
    if (bs_read_state(vm, state, size) != BS_OK) puts(bs_errors(vm, NULL)->message);
    bs_describe_state(vm, mix_field, &fields);
    printf("fields %016" PRIx64 "\n", fields);
}

static void ignore_line(void *context, const bs_vm *vm, const bs_task *task) {
    (void)context, (void)vm, (void)task;
}

static void trace(const char *script, uint64_t number, bool one_by_one) {
    bs_limits limits = read_limits(script);
    bs_vm *vm = bs_vm_new(number, &limits);
    bs_set_simd(vm, (bs_simd)(number % BS_SIMD_COUNT));
    if (one_by_one) bs_set_line_hook(vm, ignore_line, NULL);
    bs_set_bounds(vm, -32, -32, 416, 480);
    bool good = bs_load(vm, script, BS_NUL_TERMINATED) == BS_OK;
    if (good)
        good = bs_spawn(vm, "main", BS_NUL_TERMINATED, 192, 224, NULL, 0, NULL, 0, NULL) == BS_OK;
    if (!good) printf("cannot start: %s\n", bs_errors(vm, NULL)->message);

    for (int tick = 1; good && tick <= TICKS; tick++) {
        bs_set_targets(vm, (bs_target[]){{192 + 150 * bs_sin(tick), 60, 1, 0}, {tick, 300, 0, 1}},
                       2);
        bs_set_input(vm, "rank", BS_NUL_TERMINATED, (double)tick / TICKS);
        bs_tick(vm);
        print_tick(vm);
        if (tick % ROLLBACK_EVERY == 0) roll_back(vm);
        if (tick == RELOAD_TICK) bs_load(vm, script, BS_NUL_TERMINATED);
    }
    bs_vm_free(vm);
}

int main(int argc, char **argv) {
    bool one_by_one = argc > 1 && strcmp(argv[1], "--one-by-one") == 0;
    size_t size = fread(input, 1, sizeof input - 1, stdin);
    uint64_t number = 0;
    for (const char *script = input; script < input + size; script += strlen(script) + 1) {
        trace(script, number++, one_by_one);
        puts("end");
    }
    return 0;
}
