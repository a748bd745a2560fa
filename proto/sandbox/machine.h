// One instance of a game's wasm, and the state that the timeline has given it.
//
// `state` is authoritative. The memory equals it, except in blocks that the dirty map marks. After
// a call, those blocks are either committed, which copies them into the state, or undone, which
// copies them back from it. Only the timeline's calls are committed.
#ifndef PROTO_SANDBOX_MACHINE_H
#define PROTO_SANDBOX_MACHINE_H

#include "proto/sandbox/checkpoint.h"
#include "proto/sandbox/engine.h"
#include "proto/sandbox/manifest.h"

enum { TRAP_FRAMES_MAX = 8, REPLY_BYTES_MAX = 1024, OUTPUT_BYTES_MAX = 8192 };

// A game's code.
struct program {
    const struct sandbox_engine *engine;
    struct manifest manifest;
    int entries[ENTRY_COUNT]; // Numbers of exports, or -1.
};

struct trap {
    uint32_t cause;
    uint32_t frame_count;                                // 0 if there was no trap.
    uint32_t frames[TRAP_FRAMES_MAX];                    // Functions, the innermost first.
    char place[SANDBOX_BLOCK_BYTES - HEADER_TRAP_PLACE]; // From `volley_on_trap`, or "".
};

// A call's fuel, in percent of the manifest's. A tick has several queries. Loading may build a
// whole world, and happens once for all the matches of a pack.
enum budget { BUDGET_QUERY = 20, BUDGET_STEP = 100, BUDGET_LOAD = 1000 };

struct span {
    const void *bytes;
    size_t size;
};

// One call into the game. An import whose field is NULL does nothing.
struct call {
    uint64_t slots[SANDBOX_SLOT_COUNT]; // The arguments, and then in the first the result.
    const struct span *arguments;       // For the import `argument`.
    size_t argument_count;

    struct buffer *events;       // Gains a `volley_event` for each `emit`.
    struct buffer *warnings;     // Gains a text and its NUL for each `warn`.
    struct buffer *declarations; // Gains two spans, as a wire has them, for each `declare`.
    volley_stat *add_stat;
    volley_ask *ask;
    void *context; // Of those two.
    struct span asked;

    bool takes_long_reply; // One of up to STATE_BYTES_MAX and a byte, not REPLY_BYTES_MAX.
    struct span reply;     // Valid until the next call.
    struct trap trap;
};

struct sandbox_machine {
    const struct program *program;
    const struct sandbox_engine *engine;
    const struct sandbox_image *image; // NULL in the machine that makes one.
    void *instance;
    struct call *call; // While one runs.

    struct checkpoint_pool pool;
    volley_checkpoint *state;
    bool is_out_of_memory; // A commit has lost a block, so the game cannot go on.
    bool is_dirty;         // Whether the dirty map may mark anything.

    struct buffer reply, events, warnings;
    struct buffer output; // What the game has printed.
    bool lost_output;

    bool is_watched; // A failure that the game reports then holds the match, and does not end it.
};

// ---- machine.c ----

// Starts from an image; or with NULL, from the wasm's own data. Returns NULL when out of memory.
struct sandbox_machine *machine_open(const struct program *program,
                                     const struct sandbox_image *image);
void machine_close(struct sandbox_machine *machine);

// Calls an export. Returns false if it traps.
bool machine_call(struct sandbox_machine *machine, int export, enum budget budget,
                  struct call *call);

// These take the game's addresses. The first two fail outside its memory, and a write marks its
// blocks. A view is valid until the machine is next used.
const uint8_t *machine_view(struct sandbox_machine *machine, uint64_t address, uint64_t size);
bool machine_write(struct sandbox_machine *machine, uint64_t address, const void *bytes,
                   size_t size);

void machine_write_header(struct sandbox_machine *machine, uint32_t field, const void *bytes,
                          size_t size);

// These take a field of the header, of `width` 4 or 8 bytes, in the memory as it is now.
uint64_t machine_header(struct sandbox_machine *machine, uint32_t field, size_t width);
void machine_set_header(struct sandbox_machine *machine, uint32_t field, size_t width,
                        uint64_t value);

// ---- memory.c ----

// Makes an image of the memory as it is. Returns false when out of memory.
bool machine_make_image(struct sandbox_machine *machine, struct sandbox_image *image);

// The bytes of a block in the image, and in the state.
const uint8_t *machine_image_block(const struct sandbox_machine *machine, uint32_t number);
const uint8_t *machine_state_block(const struct sandbox_machine *machine, uint32_t number);

// Returns false, and undoes the writes, if no snapshot could hold the new state.
bool machine_commit(struct sandbox_machine *machine);
void machine_undo(struct sandbox_machine *machine);
void machine_rewind(struct sandbox_machine *machine, volley_checkpoint *checkpoint);
bool machine_restore(struct sandbox_machine *machine, const uint8_t *bytes, size_t size,
                     volley_error *error);

// ---- trap.c ----

// After `enter` has trapped in this export, reads the cause and the frames from the registers, and
// asks the game where it was.
struct trap trap_take(struct sandbox_machine *machine, int export);

// A trap that has no frames but the export's own function.
struct trap trap_of_export(const struct program *program, int export, enum sandbox_cause cause);

// The trap that the state holds, and a write of one to the header.
struct trap trap_in_state(const struct sandbox_machine *machine);
void trap_store(struct sandbox_machine *machine, const struct trap *trap);

// Formats the trap's message, and returns false.
bool trap_fail(const struct program *program, const struct trap *trap, volley_error *error);

// ---- imports.c ----

void machine_take_output(struct sandbox_machine *machine,
                         void (*print)(void *context, const char *line), void *context);

// ---- describe.c ----

void machine_describe(void *machine, volley_visit *visit, void *visitor);
void machine_describe_sections(void *machine, volley_visit *visit, void *visitor);

// ---- front_end.c ----

uint32_t front_end_address(void *machine);
bool front_end_call(void *machine, const char *name, const volley_value *arguments, size_t count,
                    volley_value *result, volley_error *error);
bool front_end_read(void *machine, uint32_t address, void *bytes, size_t size, volley_error *error);
bool front_end_write(void *machine, uint32_t address, const void *bytes, size_t size,
                     volley_error *error);

#endif
