// Parses BulletML's arithmetic, by recursive descent.
#include "sim/bulletml/formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

struct parser {
    arena *from;
    const char *at, *problem;
    uint32_t nesting;
};

static struct formula *refuse(struct parser *p, const char *problem) {
    if (!p->problem) p->problem = problem;
    return NULL;
}

static struct formula *make(struct parser *p, struct formula model) {
    struct formula *made = bs_arena_copy(p->from, &model, sizeof model);
    return made ? made : refuse(p, "out of memory");
}

static char peek(struct parser *p) {
    p->at += strspn(p->at, " \t\n");
    return *p->at;
}

static bool take(struct parser *p, const char *word) {
    bool found = peek(p) && strncmp(p->at, word, strlen(word)) == 0;
    if (found) p->at += strlen(word);
    return found;
}

static struct formula *add_operand(struct parser *p, struct formula *to, struct formula *operand) {
    if (!to || !operand) return NULL;
    struct formula **link = &to->first;
    while (*link) link = &(*link)->next;
    *link = operand;
    to->random |= operand->random;
    if (to->last_parameter < operand->last_parameter) to->last_parameter = operand->last_parameter;
    if (to->depth <= operand->depth) to->depth = operand->depth + 1;
    return to->depth <= FORMULA_DEPTH_MAX ? to : refuse(p, "it nests too deeply");
}

static struct formula *apply(struct parser *p, char sign, struct formula *first) {
    return add_operand(p, make(p, (struct formula){FORMULA_SIGN, .sign = sign}), first);
}

static struct formula *parse_number(struct parser *p) {
    char *end;
    double number = strtod(p->at, &end);
    if (end == p->at || strspn(p->at, "0123456789.eE+-") < (size_t)(end - p->at) ||
        !isfinite(number))
        return refuse(p, "a number, a variable or a bracket is missing");
    p->at = end;
    return make(p, (struct formula){FORMULA_NUMBER, number});
}

static struct formula *parse_variable(struct parser *p) {
    if (take(p, "rand")) return make(p, (struct formula){FORMULA_RAND, .random = true});
    if (take(p, "rank")) return make(p, (struct formula){FORMULA_RANK});
    size_t digits = strspn(p->at, DIGITS);
    unsigned long number = digits > 0 ? strtoul(p->at, NULL, 10) : 0;
    if (number < 1 || number > FORMULA_PARAMETER_MAX)
        return refuse(p, "the variables are $rand, $rank, and $1 to $32");
    p->at += digits;
    return make(
        p, (struct formula){FORMULA_PARAMETER, (double)number, .last_parameter = (uint32_t)number});
}

static struct formula *parse_chain(struct parser *p, bool sum);

static struct formula *parse_operand(struct parser *p) {
    if (take(p, "$")) return parse_variable(p);
    char sign = peek(p);
    if (sign != '(' && sign != '-' && sign != '+') return parse_number(p);
    if (++p->nesting > FORMULA_DEPTH_MAX) return refuse(p, "it nests too deeply");
    p->at++;
    struct formula *inner = sign == '(' ? parse_chain(p, true) : parse_operand(p);
    p->nesting--;
    if (sign == '(' && !take(p, ")")) return refuse(p, "a bracket is not closed");
    if (sign != '-' || !inner) return inner;
    if (inner->kind != FORMULA_NUMBER) return apply(p, '-', inner);
    inner->number = 0 - inner->number;
    return inner;
}

// A sum of products, or a product of operands. A run of one sign becomes one call.
static struct formula *parse_chain(struct parser *p, bool sum) {
    struct formula *left = sum ? parse_chain(p, false) : parse_operand(p);
    for (char last = 0; left && peek(p) && strchr(sum ? "+-" : "*/", *p->at);) {
        char sign = *p->at++;
        if (sign != last) left = apply(p, sign, left);
        left = add_operand(p, left, sum ? parse_chain(p, false) : parse_operand(p));
        last = sign;
    }
    return left;
}

const struct formula *formula_parse(arena *from, const char *text, const char **problem) {
    struct parser p = {from, text};
    const struct formula *whole = parse_chain(&p, true);
    if (whole && peek(&p)) whole = refuse(&p, "one of + - * / is missing");
    *problem = p.problem;
    return whole;
}
