// What is known of the values in a function while it is rewritten, so that needless marks and
// checks can be left out. Knowing less is always safe.
#ifndef CLIENTS_CLI_SANDBOX_OPERANDS_H
#define CLIENTS_CLI_SANDBOX_OPERANDS_H

#include <stdbool.h>
#include <stdint.h>

enum { OPERANDS_MAX = 32, MARKS_MAX = 16, EQUALITIES_MAX = 64 };

// A base is a number for what one assignment gave one local, or for one expression's result.
enum { BASE_UNKNOWN, BASE_ZERO, BASE_FIRST };

// The value `base + addend`.
struct sum {
    uint32_t base, addend;
};

// All zero is a value of which nothing is known.
struct operand {
    struct sum sum;
    bool has_exact_bits; // It was loaded or is a constant, so even a NaN is alike on all peers.
    bool is_difference;
};

// An address whose block every path to here has marked.
struct mark {
    uint32_t base, addend;
    uint32_t position; // Of the instruction that marked it.
};

// An operator and its operands; or OP_LOCAL_GET and the base of a local.
struct expression {
    uint32_t opcode;
    struct sum first, last;
};

// What an expression is worth on every path to here.
struct equality {
    struct expression expression;
    struct sum value;
    uint32_t position; // Of the instruction that made it so.
};

// All zero knows nothing.
struct operands {
    struct operand stack[OPERANDS_MAX]; // The top of the operand stack. The rest is unknown.
    struct mark marks[MARKS_MAX];       // In the order of their positions.
    struct equality equalities[EQUALITIES_MAX]; // Likewise.
    uint32_t depth, mark_count, equality_count;
    uint32_t height, greatest_height; // Of the whole operand stack, and never less than it is.
};

void operands_push(struct operands *operands, struct operand operand);
struct operand operands_pop(struct operands *operands);

// Pops so many, and then pushes an unknown value if there is a result.
void operands_apply(struct operands *operands, uint32_t taken, bool has_result);

// Whether a store of up to 8 bytes at `address` is covered by a mark.
bool operands_is_marked(const struct operands *operands, struct sum address);
void operands_add_mark(struct operands *operands, struct sum address, uint32_t position);

// The base is BASE_UNKNOWN if no value has been noted.
struct sum operands_find(const struct operands *operands, struct expression expression);
void operands_note(struct operands *operands, struct expression expression, struct sum value,
                   uint32_t position);

// Where paths meet, forgets the stack, and the marks and equalities from after they parted.
void operands_merge(struct operands *operands, uint32_t first_branch_position);

#endif
