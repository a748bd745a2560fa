// The body of one of the game's functions, while it is rewritten an instruction at a time.
//
// Fuel only has to be the same on every peer, and roughly follow time. So instructions are counted
// here, and charged in one subtraction once there are enough. Where paths meet, the larger count
// goes on. Only a loop, and a function that makes calls, looks at what is left.
#ifndef CLIENTS_CLI_SANDBOX_BODY_H
#define CLIENTS_CLI_SANDBOX_BODY_H

#include "clients/cli/sandbox/operands.h"
#include "clients/cli/sandbox/rewriting.h"

enum {
    UNCHARGED_FUEL_MAX = 64,
    LOOP_FUEL = 24, // For each turn, which also stands for what the last one left uncharged.
    CALL_FUEL = 24,
    DIVISION_FUEL = 24, // Or a square root.
};

// The locals that are added after the function's own. There is a value of each type, I32 first.
enum scratch { SCRATCH_FUEL, SCRATCH_DEPTH, SCRATCH_ADDRESS, SCRATCH_VALUE };

struct body {
    const struct rewriting *rewriting;
    const struct wasm_module *module;
    struct wire in, *out;
    const struct function_facts *facts;
    uint8_t result;
    uint32_t local_count, *bases, next_base;
    struct operands operands;
    struct buffer labels; // The innermost last.
    uint32_t position, uncharged_fuel;
};

static inline bool is_between(uint32_t opcode, enum opcode first, enum opcode last) {
    return opcode >= first && opcode <= last;
}

// ---- control.c ----

void body_open_label(struct body *body, uint32_t opcode, bool has_result);
void rewrite_control(struct body *body, const struct instruction *instruction);
void rewrite_call(struct body *body, const struct instruction *instruction);
bool call_may_unwind(const struct rewriting *rewriting, const struct instruction *instruction);

// ---- fuel.c ----

void fuel_emit_use(const struct body *body, uint32_t amount);
void fuel_emit_check(const struct body *body);

// A function begins with the first and ends with the second. Each of its calls is the third.
void fuel_emit_load(const struct body *body);
void fuel_emit_store(const struct body *body);
void fuel_emit_call(const struct body *body, enum opcode opcode, uint32_t index);

// ---- values.c ----

// Rewrites any instruction but those of control and calls.
void rewrite_value(struct body *body, const struct instruction *instruction);

#endif
