// BulletML's arithmetic: numbers, $rand, $rank, $1 and so on, + - * / and brackets.
#ifndef SIM_BULLETML_FORMULA_H
#define SIM_BULLETML_FORMULA_H

#include "sim/lang/arena.h"

enum { FORMULA_BYTES_MAX = 1024, FORMULA_DEPTH_MAX = 24, FORMULA_PARAMETER_MAX = 32 };

enum formula_kind { FORMULA_NUMBER, FORMULA_RAND, FORMULA_RANK, FORMULA_PARAMETER, FORMULA_SIGN };

struct formula {
    enum formula_kind kind;
    double number;         // Of a parameter too.
    char sign;             // Applied to the operands from left to right. With one, '-' negates.
    struct formula *first; // Operand.
    struct formula *next;

    // Of it and its operands.
    uint32_t depth, last_parameter;
    bool random;
};

// Returns NULL and sets `problem`, if the text is no formula.
const struct formula *formula_parse(arena *from, const char *text, const char **problem);

#endif
