// BulletML's arithmetic: numbers, $rand, $rank, $1 and so on, + - * / and brackets.
#ifndef SIM_BULLETML_FORMULA_H
#define SIM_BULLETML_FORMULA_H

#include "sim/lang/arena.h"

enum { FORMULA_BYTES_MAX = 1024, FORMULA_DEPTH_MAX = 24, FORMULA_PARAMETER_MAX = 32 };

enum formula_kind { FORMULA_NUMBER, FORMULA_RAND, FORMULA_RANK, FORMULA_PARAMETER, FORMULA_SIGN };

struct formula {
    enum formula_kind kind;
    double number;         // A number's value, or a parameter's index.
    char sign;             // Applied to the operands from left to right. With one, '-' negates.
    struct formula *first; // Operand.
    struct formula *next;

    // Of the formula with all of its operands.
    uint32_t depth, last_parameter;
    bool random;
};

struct parsed_formula {
    const struct formula *formula; // NULL if the text is no formula,
    const char *problem;           // and then why.
    bool has_extra_point;          // A number such as 1.2.3, which is read as 1.2.
    bool uses_parameter_zero;      // $0 is 0 if the reference gave any parameter, and else 1.
};

struct parsed_formula formula_parse(arena *from, const char *text);

#endif
