// Arithmetic, comparison and random numbers.
#include "sim/vm/builtins.h"
#include "sim/vm/trig.h"

enum { COMPARE_DEPTH_MAX = 256 };

// A builtin of one number x, or of two.
#define UNARY(name, expression)         \
    static void name(bs_call *call) {   \
        double x = arg_number(call, 0); \
        give_number(call, expression);  \
    }
#define BINARY(name, expression)                                 \
    static void name(bs_call *call) {                            \
        double x = arg_number(call, 0), y = arg_number(call, 1); \
        give_number(call, expression);                           \
    }

// One that folds each argument y into x. A lone argument is folded into `start`.
#define FOLD(name, start, expression)                               \
    static void name(bs_call *call) {                               \
        double x = call->count > 1 ? arg_number(call, 0) : (start); \
        for (uint32_t i = call->count > 1; i < call->count; i++) {  \
            double y = arg_number(call, i);                         \
            x = expression;                                         \
        }                                                           \
        give_number(call, x);                                       \
    }

#define COMPARISON(name, sign)                       \
    static void name(bs_call *call) {                \
        bool holds = true;                           \
        double x = arg_number(call, 0);              \
        for (uint32_t i = 1; i < call->count; i++) { \
            double y = arg_number(call, i);          \
            holds &= x sign y;                       \
            x = y;                                   \
        }                                            \
        call->result = value_of_bool(holds);         \
    }

static double divide_by(bs_call *call, double x, double y) {
    if (y == 0) call_fail(call, "division by zero");
    return x / y;
}

static double remainder_of(bs_call *call, double x, double y) {
    if (y == 0) return divide_by(call, x, y);
    // fmod takes a step for each bit of the quotient.
    if (fabs(x) / 0x1p16 > fabs(y)) call_charge(call, (uint64_t)(ilogb(x) - ilogb(y)) / 2);
    double rest = fmod(x, y);
    if (rest != 0 && (rest < 0) != (y < 0)) rest += y;
    return rest == y ? 0 : rest + 0;
}

FOLD(add, 0, x + y)
FOLD(subtract, 0, x - y)
FOLD(multiply, 1, x *y)
FOLD(divide, 1, divide_by(call, x, y))
FOLD(minimum, DBL_MAX, y < x ? y : x)
FOLD(maximum, -DBL_MAX, y > x ? y : x)
COMPARISON(less, <)
COMPARISON(less_or_equal, <=)
COMPARISON(greater, >)
COMPARISON(greater_or_equal, >=)
UNARY(absolute, fabs(x))
UNARY(round_down, floor(x) + 0)
UNARY(round_up, ceil(x) + 0)
UNARY(round_nearest, round(x) + 0)
UNARY(square_root, x < 0 ? NAN : sqrt(x))
UNARY(sine, trig_wave(x, 0))
UNARY(cosine, trig_wave(x, 1))
BINARY(modulo, remainder_of(call, x, y))
BINARY(power, bs_pow(x, y))
BINARY(arc_tangent, bs_atan2(x, y))

static void ease_fraction(bs_call *call) {
    bool curve_first = !value_is_number(arg(call, 0));
    ease curve = arg_ease(call, !curve_first);
    double fraction = arg_number(call, curve_first);
    if (fraction < 0) fraction = 0;
    if (fraction > 1) fraction = 1;
    give_number(call, ease_apply(curve, fraction));
}

static void random_number(bs_call *call) {
    double fraction = (double)(random_next(&call->task->random) >> 11) * 0x1p-53;
    double low = call->count > 1 ? arg_number(call, 0) : 0;
    double high = call->count > 0 ? arg_number(call, call->count - 1) : 1;
    give_number(call, low + (high - low) * fraction);
}

static void random_whole(bs_call *call) {
    uint64_t count = arg_count(call, 0, UINT32_MAX);
    give_number(call, (double)((random_next(&call->task->random) >> 32) * count >> 32));
}

// ---- Equality ----

typedef struct pair {
    const object *a, *b;
    uint32_t next;
} pair;

static bool are_equal(bs_call *call, value a, value b) {
    object *const *objects = call->vm->world.heap.objects;
    pair open[COMPARE_DEPTH_MAX];
    uint32_t depth = 0;
    for (;;) {
        if (a != b && value_is(a, TAG_OBJECT) && value_is(b, TAG_OBJECT)) {
            pair inner = {objects[value_index(a)], objects[value_index(b)], 0};
            if (inner.a->kind != inner.b->kind || inner.a->count != inner.b->count) return false;
            if (depth == COMPARE_DEPTH_MAX)
                call_fail(call, "values nest more than %d deep", COMPARE_DEPTH_MAX);
            if (!call_charge(call, inner.a->count)) return false;
            open[depth++] = inner;
        } else if (a != b && value_number(a) != value_number(b)) {
            return false;
        }
        while (depth > 0 && open[depth - 1].next == open[depth - 1].a->count) depth--;
        if (depth == 0) return true;
        pair *top = &open[depth - 1];
        a = top->a->cells[top->next];
        b = top->b->cells[top->next++];
    }
}

static void equal(bs_call *call) {
    bool same = true;
    for (uint32_t i = 1; same && i < call->count; i++)
        same = are_equal(call, arg(call, i - 1), arg(call, i));
    call->result = value_of_bool(same);
}

static void unequal(bs_call *call) {
    equal(call);
    call->result = value_of_bool(!value_is_true(call->result));
}

static void negate(bs_call *call) {
    call->result = value_of_bool(!value_is_true(arg(call, 0)));
}

static const bs_builtin ROWS[] = {
    {"+", "...", "Adds.", add},
    {"-", "a ...", "Subtracts the others from the first, or negates one number.", subtract},
    {"*", "...", "Multiplies.", multiply},
    {"/", "a ...", "Divides the first by the others, or inverts one number.", divide},
    {"mod", "a b", "The remainder, which has the sign of b.", modulo},
    {"=", "a b ...", "Whether all are equal. Vectors and structs are compared by content.", equal},
    {"!=", "a b ...", "Whether any differ.", unequal},
    {"<", "a b ...", "Whether the numbers ascend.", less},
    {"<=", "a b ...", "Whether the numbers never descend.", less_or_equal},
    {">", "a b ...", "Whether the numbers descend.", greater},
    {">=", "a b ...", "Whether the numbers never ascend.", greater_or_equal},
    {"not", "value", "Whether it is false or nil.", negate},
    {"min", "a ...", "The least.", minimum},
    {"max", "a ...", "The greatest.", maximum},
    {"abs", "x", "The number without its sign.", absolute},
    {"floor", "x", "Rounds down.", round_down},
    {"ceil", "x", "Rounds up.", round_up},
    {"round", "x", "Rounds to the nearest, and halves away from zero.", round_nearest},
    {"sqrt", "x", "The square root.", square_root},
    {"pow", "base exponent", "Raises to a power.", power},
    {"sin", "degrees", "The sine.", sine},
    {"cos", "degrees", "The cosine.", cosine},
    {"atan2", "y x", "The angle of a vector, above -180 and up to 180.", arc_tangent},
    {"ease", "curve t", "Bends t, from 0 to 1, by 'linear, 'in, 'out or 'in-out.", ease_fraction},
    {"rand", "(low nil) (high nil)",
     "A random number from 0 up to 1, up to the one argument, or from low up to high.",
     random_number},
    {"rand-int", "n", "A random whole number from 0 to n - 1.", random_whole},
};

BUILTIN_GROUP(NUMBER_BUILTINS, "Numbers", ROWS, true);
