// What the parts of the instrumenter share.
#ifndef CLIENTS_CLI_SANDBOX_REWRITING_H
#define CLIENTS_CLI_SANDBOX_REWRITING_H

#include "clients/cli/sandbox/instrument.h"
#include "clients/cli/sandbox/opcodes.h"

// The new module's functions are the import `host`, then the game's own, with a stub in place of
// each of its imports, and then these.
enum helper { HELPER_ENTER, HELPER_GROW, HELPER_FILL, HELPER_COPY, HELPER_COUNT };
enum { HOST_FUNCTION = 0 };

// Its globals are the game's and then these.
enum added_global { GLOBAL_FUEL, GLOBAL_UNWINDING };

// Its types are the game's, then these, and then one for the callee of each import.
enum added_type { TYPE_TAKES_I32, TYPE_GROW, TYPE_BULK, ADDED_TYPE_COUNT };

// LLVM turns each call that a `longjmp` may come back through into a call of an import `invoke_*`,
// whose first argument is the callee. The import `unwind` sets a flag, on which every function
// returns until the nearest of those clears it. So no engine needs to have exceptions.
enum stub { STUB_HOST, STUB_INVOKE, STUB_UNWIND };

struct function_facts {
    enum stub stub;             // Of an import.
    enum sandbox_import import; // Of STUB_HOST.
    bool makes_calls, has_loop, may_unwind;
};

struct rewriting {
    const struct wasm_module *module;
    struct function_facts *facts;
    bool has_unwinding;
    struct manifest manifest;
    struct buffer signatures; // What the manifest's exports point into.
    uint8_t header[SANDBOX_BLOCK_BYTES];
};

static inline uint32_t new_function_index(uint32_t function) {
    return function + 1;
}

static inline uint32_t helper_index(const struct rewriting *rewriting, enum helper helper) {
    return new_function_index(rewriting->module->function_count) + helper;
}

static inline uint32_t global_index(const struct rewriting *rewriting, enum added_global global) {
    return rewriting->module->global_count + global;
}

// Every toolchain's linker makes the first global the stack pointer.
static inline bool has_stack_pointer(const struct wasm_module *module) {
    return module->global_count > 0 && module->globals[0].is_mutable &&
           module->globals[0].type == WASM_I32;
}

// ---- interface.c ----

// Fills in the facts of the imports, or refuses those that Volley does not answer.
bool interface_check_imports(struct rewriting *rewriting, volley_error *error);

// Fills in the manifest, but for its identity.
bool interface_make_manifest(struct rewriting *rewriting, const struct instrument_options *options,
                             volley_error *error);

// ---- link_map.c ----

// Appends the variables that lie within the first `memory_bytes`. Returns false when out of memory.
bool link_map_read(const char *text, size_t memory_bytes, struct buffer *variables);

// ---- function.c ----

// Finds which of the game's functions make calls or loop, and which a `longjmp` may pass through.
void function_find_facts(struct rewriting *rewriting);

// Writes the new body of one of the game's functions.
bool function_rewrite(const struct rewriting *rewriting, uint32_t function, struct wire *out,
                      volley_error *error);

// ---- generated.c ----

// Each writes a whole body.
void generate_stub(const struct rewriting *rewriting, uint32_t function, struct wire *out);
void generate_helper(const struct rewriting *rewriting, enum helper helper, struct wire *out);

// Each writes a few instructions. `emit_trap_if` takes a condition from the stack.
void emit_set_cause(struct wire *out, enum sandbox_cause cause);
void emit_trap_if(struct wire *out, enum sandbox_cause cause);

// Takes one of the game's addresses from the stack, and marks its block.
void emit_mark(struct wire *out);

#endif
