// What is known of the values in a function.
#include "clients/cli/sandbox/operands.h"

#include "proto/sandbox/layout.h"

#include <string.h>

void operands_push(struct operands *operands, struct operand operand) {
    if (++operands->height > operands->greatest_height)
        operands->greatest_height = operands->height;
    if (operands->depth == OPERANDS_MAX) operands->depth = 0;
    operands->stack[operands->depth++] = operand;
}

struct operand operands_pop(struct operands *operands) {
    operands->height -= operands->height > 0;
    return operands->depth > 0 ? operands->stack[--operands->depth] : (struct operand){0};
}

void operands_apply(struct operands *operands, uint32_t taken, bool has_result) {
    for (; taken > 0; taken--) operands_pop(operands);
    if (has_result) operands_push(operands, (struct operand){0});
}

// A mark covers its block and the next, and so at least a block's length from its address on.
bool operands_is_marked(const struct operands *operands, struct sum address) {
    for (const struct mark *mark = operands->marks; mark < operands->marks + operands->mark_count;
         mark++)
        if (mark->base == address.base && address.addend - mark->addend <= SANDBOX_BLOCK_BYTES - 8)
            return true;
    return false;
}

void operands_add_mark(struct operands *operands, struct sum address, uint32_t position) {
    if (address.base == BASE_UNKNOWN) return;
    if (operands->mark_count == MARKS_MAX)
        memmove(operands->marks, operands->marks + 1,
                --operands->mark_count * sizeof *operands->marks);
    operands->marks[operands->mark_count++] = (struct mark){address.base, address.addend, position};
}

struct sum operands_find(const struct operands *operands, struct expression expression) {
    for (uint32_t i = 0; i < operands->equality_count; i++)
        if (memcmp(&operands->equalities[i].expression, &expression, sizeof expression) == 0)
            return operands->equalities[i].value;
    return (struct sum){BASE_UNKNOWN};
}

void operands_note(struct operands *operands, struct expression expression, struct sum value,
                   uint32_t position) {
    if (value.base == BASE_UNKNOWN) return;
    if (operands->equality_count == EQUALITIES_MAX)
        memmove(operands->equalities, operands->equalities + 1,
                --operands->equality_count * sizeof *operands->equalities);
    operands->equalities[operands->equality_count++] =
        (struct equality){expression, value, position};
}

void operands_merge(struct operands *operands, uint32_t first_branch_position) {
    operands->depth = 0;
    while (operands->mark_count > 0 &&
           operands->marks[operands->mark_count - 1].position >= first_branch_position)
        operands->mark_count--;
    while (operands->equality_count > 0 &&
           operands->equalities[operands->equality_count - 1].position >= first_branch_position)
        operands->equality_count--;
}
