// Reads a trap from an instance's registers, keeps it in the header, and formats its message.
#include "proto/sandbox/machine.h"

#include "proto/sandbox/words.h"
#include "proto/wire/text.h"

#include <assert.h>
#include <stdio.h>

enum { TRAP_WORDS = offsetof(struct trap, place) / sizeof(uint32_t) };

static_assert(HEADER_TRAP + 4 * TRAP_WORDS <= HEADER_GLOBALS, "a trap fits the header");
static_assert(HEADER_GLOBALS + 8 * HEADER_GLOBAL_COUNT <= HEADER_TRAP_PLACE,
              "and so does its place");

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

// An interpreter knows its script's line. Every peer has trapped at one instruction, with one
// memory, and so gets one answer.
static void ask_for_place(struct sandbox_machine *machine, int export, struct trap *trap) {
    const int on_trap = machine->program->entries[ENTRY_ON_TRAP];
    struct call call = {0};
    if (on_trap < 0 || on_trap == export || !machine_call(machine, on_trap, BUDGET_QUERY, &call))
        return;
    const char *place =
        (const char *)machine_view(machine, (uint32_t)call.slots[0], sizeof trap->place);
    if (place)
        snprintf(trap->place, sizeof trap->place, "%.*s", (int)sizeof trap->place - 1, place);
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
    ask_for_place(machine, export, &trap);
    return trap;
}

struct trap trap_in_state(const struct sandbox_machine *machine) {
    const uint8_t *header = machine_state_block(machine, 0);
    struct trap trap = {0};
    copy_little(&trap, header + HEADER_TRAP, TRAP_WORDS, sizeof(uint32_t));
    if (trap.frame_count > 0) memcpy(trap.place, header + HEADER_TRAP_PLACE, sizeof trap.place - 1);
    return trap;
}

void trap_store(struct sandbox_machine *machine, const struct trap *trap) {
    uint32_t words[TRAP_WORDS];
    memcpy(words, trap, sizeof words);
    for (uint32_t i = 0; i < TRAP_WORDS; i++)
        machine_set_header(machine, HEADER_TRAP + 4 * i, 4, words[i]);
    machine_write_header(machine, HEADER_TRAP_PLACE, trap->place, strlen(trap->place));
}

// A trap may come from a snapshot, so none of it is trusted.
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
    if (trap->place[0]) snprintf(places, sizeof places, " %s", trap->place);
    text_mend(places);
    return volley_fail(error, "the game trapped on %s%s",
                       trap->cause < CAUSE_COUNT ? CAUSES[trap->cause] : "a fault", places);
}
