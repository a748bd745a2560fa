// Parses BulletML's arithmetic, by recursive descent.
#include "sim/bulletml/formula.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char DIGITS[] = "0123456789";

struct parser {
    arena *from;
    const char *at;
    uint32_t nesting;
    struct parsed_formula result;
};

static struct formula *refuse(struct parser *parser, const char *problem) {
    if (!parser->result.problem) parser->result.problem = problem;
    return NULL;
}

static struct formula *make(struct parser *parser, struct formula model) {
    struct formula *made = bs_arena_copy(parser->from, &model, sizeof model);
    return made ? made : refuse(parser, "out of memory");
}

static char peek(struct parser *parser) {
    parser->at += strspn(parser->at, " \t\n");
    return *parser->at;
}

static bool take(struct parser *parser, const char *word) {
    bool found = peek(parser) && strncmp(parser->at, word, strlen(word)) == 0;
    if (found) parser->at += strlen(word);
    return found;
}

static struct formula *add_operand(struct parser *parser, struct formula *to,
                                   struct formula *operand) {
    if (!to || !operand) return NULL;
    struct formula **link = &to->first;
    while (*link) link = &(*link)->next;
    *link = operand;
    to->random |= operand->random;
    if (to->last_parameter < operand->last_parameter) to->last_parameter = operand->last_parameter;
    if (to->depth <= operand->depth) to->depth = operand->depth + 1;
    return to->depth <= FORMULA_DEPTH_MAX ? to : refuse(parser, "it nests too deeply");
}

static struct formula *apply(struct parser *parser, char sign, struct formula *first) {
    return add_operand(parser, make(parser, (struct formula){FORMULA_SIGN, .sign = sign}), first);
}

static struct formula *parse_number(struct parser *parser) {
    char *end;
    double number = strtod(parser->at, &end);
    if (end == parser->at || strspn(parser->at, "0123456789.eE+-") < (size_t)(end - parser->at) ||
        !isfinite(number))
        return refuse(parser, "a number, a variable or a bracket is missing");
    parser->result.has_extra_point |= *end == '.';
    parser->at = end + strspn(end, ".0123456789");
    return make(parser, (struct formula){FORMULA_NUMBER, number});
}

static struct formula *parse_variable(struct parser *parser) {
    if (take(parser, "rand")) return make(parser, (struct formula){FORMULA_RAND, .random = true});
    if (take(parser, "rank")) return make(parser, (struct formula){FORMULA_RANK});
    size_t digits = strspn(parser->at, DIGITS);
    unsigned long index = strtoul(parser->at, NULL, 10);
    if (digits == 0 || index > FORMULA_PARAMETER_MAX)
        return refuse(parser, "the variables are $rand, $rank, and $1 to $32");
    parser->at += digits;
    parser->result.uses_parameter_zero |= index == 0;
    // A function takes $0 along with its other parameters, so it must have one.
    uint32_t last = index == 0 ? 1 : (uint32_t)index;
    return make(parser, (struct formula){FORMULA_PARAMETER, (double)index, .last_parameter = last});
}

static struct formula *parse_chain(struct parser *parser, bool sum);

static struct formula *parse_operand(struct parser *parser) {
    if (take(parser, "$")) return parse_variable(parser);
    char sign = peek(parser);
    if (sign != '(' && sign != '-' && sign != '+') return parse_number(parser);
    if (++parser->nesting > FORMULA_DEPTH_MAX) return refuse(parser, "it nests too deeply");
    parser->at++;
    struct formula *inner = sign == '(' ? parse_chain(parser, true) : parse_operand(parser);
    parser->nesting--;
    if (sign == '(' && !take(parser, ")")) return refuse(parser, "a bracket is not closed");
    if (sign != '-' || !inner) return inner;
    if (inner->kind != FORMULA_NUMBER) return apply(parser, '-', inner);
    inner->number = 0 - inner->number;
    return inner;
}

// A sum of products, or a product of operands. A run of one sign becomes one call.
static struct formula *parse_chain(struct parser *parser, bool sum) {
    struct formula *left = sum ? parse_chain(parser, false) : parse_operand(parser);
    for (char last = 0; left && peek(parser) && strchr(sum ? "+-" : "*/", *parser->at);) {
        char sign = *parser->at++;
        if (sign != last) left = apply(parser, sign, left);
        left = add_operand(parser, left, sum ? parse_chain(parser, false) : parse_operand(parser));
        last = sign;
    }
    return left;
}

struct parsed_formula formula_parse(arena *from, const char *text) {
    struct parser parser = {from, text};
    const struct formula *whole = parse_chain(&parser, true);
    char stray = peek(&parser);
    if (stray == '%') parser.result.problem = "BulletML has no %; its signs are + - * /";
    if ((unsigned char)stray > 0x7F)
        parser.result.problem = "it has a full-width character, or another that is not ASCII";
    if (stray) whole = refuse(&parser, "one of + - * / is missing");
    parser.result.formula = whole;
    return parser.result;
}
