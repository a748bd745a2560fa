// The inside of a bs VM, for debuggers, manuals, tests and benchmarks. A game needs only bs.h.
//
// The rules of bs.h hold here too. Nothing in this header changes a hash.
#ifndef BS_INSPECT_H
#define BS_INSPECT_H

#include "bs.h"

#ifdef __cplusplus
extern "C" {
#endif

// ---- The language's reference ----

typedef struct bs_reference {
    const char *group; // "Forms", "Shots", "Motion", ..., "Standard library", "Host".
    const char *name;
    const char *parameters; // With their defaults, as in bs_builtin; a form's are its syntax.
    const char *help;
} bs_reference;

// Describes entry `index`, or returns false past the last. Entries come group by group: the special
// forms, the builtins, the standard library's functions, and the host's builtins.
BS_API bool bs_reference_at(const bs_vm *vm, size_t index, bs_reference *entry);

// ---- Code ----

// Receives text piece by piece. A piece is not NUL-terminated.
typedef void bs_writer(void *context, const char *text, size_t size);

// Lists the bytecode of the function `name` with its closures, or with NULL, of every function that
// the host has loaded. Returns false if there is no such function.
BS_API bool bs_disassemble(const bs_vm *vm, const char *name, bs_writer *write, void *context);

// The first line, from `line` on, that has code in a loaded file whose name ends in `file`; or 0.
BS_API uint32_t bs_line_with_code(const bs_vm *vm, const char *file, uint32_t line);

// A place in the source. The strings are valid until the next load, eval or restore.
typedef struct bs_place {
    const char *file, *function;
    uint32_t line, col;
    const char *source_line; // That whole line, which is not NUL-terminated.
    size_t source_line_size;
    bool standard; // The place is in the standard library.
} bs_place;

// ---- Tasks ----

typedef enum bs_task_state {
    BS_TASK_READY,   // The task runs in this tick, or between ticks, in the next.
    BS_TASK_RUNNING, // Seen only from a hook.
    BS_TASK_WAITING, // In `wait`, for `wait_ticks` more.
    BS_TASK_JOINING  // In `par` or `race`.
} bs_task_state;

typedef struct bs_task {
    uint32_t id; // The row id of the state's "tasks" section.
    uint32_t actor;
    uint32_t parent; // The task that forked it, or 0.
    bs_task_state state;
    uint32_t wait_ticks;
    uint32_t depth; // How many frames it has.
    bs_place place; // Where its innermost frame stands.
} bs_task;

// What a visitor is given is valid during the call only. Values are printed as a script would write
// them, and long ones are cut short.
typedef void bs_task_visitor(void *context, const bs_task *task);
typedef void bs_variable_visitor(void *context, const char *name, const char *value);

// Visits every task: those of shots and enemies, then of lasers, then `on-death` handlers.
BS_API void bs_visit_tasks(const bs_vm *vm, bs_task_visitor *visit, void *context);

// Frame 0 is a task's innermost. These return false if there is no such task or frame.
BS_API bool bs_task_frame(const bs_vm *vm, uint32_t task, uint32_t frame, bs_place *place);
BS_API bool bs_visit_locals(const bs_vm *vm, uint32_t task, uint32_t frame,
                            bs_variable_visitor *visit, void *context);

// Visits every `def` and `defvar`.
BS_API void bs_visit_globals(const bs_vm *vm, bs_variable_visitor *visit, void *context);

// ---- Hooks ----

// A hook runs in the middle of a tick, and may call the functions that take a const VM, and may
// block, as a debugger's prompt does. NULL turns it off, and it then costs nothing. A clone has no
// hooks.

// Called before a task starts on a line: a new one, the same one again in a loop, or after a wait.
typedef void bs_line_hook(void *context, const bs_vm *vm, const bs_task *task);
BS_API void bs_set_line_hook(bs_vm *vm, bs_line_hook *hook, void *context);

// Called for each shot, laser and enemy that a script makes. `place` is the innermost call that is
// outside the standard library.
typedef void bs_fire_hook(void *context, uint32_t id, const bs_place *place);
BS_API void bs_set_fire_hook(bs_vm *vm, bs_fire_hook *hook, void *context);

// Called for each `(input 'name default)` that a script evaluates, during a load too. `name` is for
// bs_symbol_name. `fallback` is NaN if the default is not a number.
typedef void bs_input_hook(void *context, uint32_t name, double fallback);
BS_API void bs_set_input_hook(bs_vm *vm, bs_input_hook *hook, void *context);

// Called with the instructions that a task has been charged at `place`, each time that it leaves
// the line or ends its turn. `place` is outside the standard library, as for a fire hook. The calls
// of a tick add up to `bs_usage.instructions`, but for the cost of scheduling and of errors.
typedef void bs_cost_hook(void *context, const bs_place *place, uint64_t instructions);
BS_API void bs_set_cost_hook(bs_vm *vm, bs_cost_hook *hook, void *context);

// ---- SIMD ----

typedef enum bs_simd {
    BS_SIMD_SCALAR,
    BS_SIMD_SSE2,
    BS_SIMD_AVX2,
    BS_SIMD_AVX512,
    BS_SIMD_NEON,
    BS_SIMD_WASM,
    BS_SIMD_COUNT
} bs_simd;

// A new VM takes the best level that this build and CPU have. Setting one that they lack returns
// false. Every level gives the same bytes.
BS_API bool bs_set_simd(bs_vm *vm, bs_simd level);
BS_API bs_simd bs_get_simd(const bs_vm *vm);
BS_API const char *bs_simd_name(bs_simd level); // "scalar", "sse2", ...; NULL if it is no level.

// ---- Memory ----

// `resize` does what realloc does, and frees when `size` is 0. `context` must outlive the VM and
// its clones, which use it too.
typedef struct bs_allocator {
    void *(*resize)(void *context, void *block, size_t size);
    void *context;
} bs_allocator;

BS_API bs_vm *bs_vm_new_with(uint64_t seed, const bs_limits *limits, const bs_allocator *allocator);

typedef struct bs_usage {
    uint64_t allocations;  // How often this VM has asked for memory, compiled code aside.
    size_t bytes;          // How much of that it holds now.
    uint64_t instructions; // Charged in the last tick.
    uint32_t tasks, heap_cells;
    uint32_t loads; // Loads and evals in effect, the standard library aside.
    uint32_t reserved[5];
} bs_usage;

BS_API bs_usage bs_get_usage(const bs_vm *vm);

// ---- Snapshots ----

// Rewrites a snapshot's checksum to fit its bytes, so that a test can reach the checks behind it.
BS_API void bs_mend_snapshot(uint8_t *bytes, size_t size);

#ifdef __cplusplus
}
#endif

#endif
