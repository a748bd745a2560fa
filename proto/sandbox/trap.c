// Reads a trap from an instance's registers, keeps it in the header, and formats its message.
#include "proto/sandbox/machine.h"

#include "proto/sandbox/words.h"

#include <assert.h>
#include <stdio.h>

enum { TRAP_WORDS = sizeof(struct trap) / sizeof(uint32_t) };

static_assert(HEADER_TRAP + sizeof(struct trap) <= HEADER_GLOBALS, "a trap fits the header");

struct trap trap_of_export(const struct program *program, int export, enum sandbox_cause cause) {
    return (struct trap){cause, 1, {manifest_items(&program->manifest.exports)[export].address}};
}

// A function that calls itself takes one frame, so that a stack overflow shows its callers too.
static void push_frame(struct trap *trap, uint32_t function) {
    if (trap->frames[0] == function) return;
    memmove(trap->frames + 1, trap->frames, sizeof trap->frames - sizeof *trap->frames);
    trap->frames[0] = function;
    if (trap->frame_count < TRAP_FRAMES_MAX) trap->frame_count++;
}

struct trap trap_take(struct sandbox_machine *machine, int export) {
    const uint8_t *registers = machine->engine->view(machine->instance, 0, SANDBOX_DIRTY);
    uint32_t depth = load_u32(registers + SANDBOX_DEPTH) & UINT16_MAX;
    struct trap trap = trap_of_export(machine->program, export, registers[SANDBOX_CAUSE]);
    for (uint32_t at = 0, length = 1;
         at < depth && at <= SANDBOX_DEPTH_MAX + SANDBOX_FRAME_LENGTH_MAX && length > 0;
         at += length) {
        uint32_t word = load_u32(registers + SANDBOX_FRAMES + at);
        length = word >> SANDBOX_FRAME_LENGTH_SHIFT;
        push_frame(&trap, word % (1U << SANDBOX_FRAME_LENGTH_SHIFT));
    }
    return trap;
}

struct trap trap_in_state(const struct sandbox_machine *machine) {
    struct trap trap;
    copy_little(&trap, machine_state_block(machine, 0) + HEADER_TRAP, TRAP_WORDS, sizeof(uint32_t));
    return trap;
}

void trap_store(struct sandbox_machine *machine, const struct trap *trap) {
    uint32_t words[TRAP_WORDS];
    memcpy(words, trap, sizeof words);
    for (uint32_t i = 0; i < TRAP_WORDS; i++)
        machine_set_header(machine, HEADER_TRAP + 4 * i, 4, words[i]);
}

// A trap may come from a snapshot, so none of its numbers is trusted.
bool trap_fail(const struct program *program, const struct trap *trap, volley_error *error) {
    static const char *const CAUSES[] = {
#define X(name, text) text,
        SANDBOX_CAUSES(X)
#undef X
    };
    const struct buffer *functions = &program->manifest.functions;
    char places[sizeof error->message] = "";
    for (uint32_t i = 0; i < trap->frame_count && i < TRAP_FRAMES_MAX; i++) {
        const char *joint = i == 0 ? " in " : i == 1 ? ", called from " : ", ";
        bool is_known = trap->frames[i] < manifest_count(functions);
        size_t length = strlen(places);
        snprintf(places + length, sizeof places - length, "%s%s", joint,
                 is_known ? manifest_items(functions)[trap->frames[i]].name : "?");
    }
    return volley_fail(error, "the game trapped on %s%s",
                       trap->cause < CAUSE_COUNT ? CAUSES[trap->cause] : "a fault", places);
}
