// The interpreter. A task's whole state is its frames and registers, so pausing is just returning.
#include "sim/vm/trig.h"
#include "sim/vm/vm.h"

#include <math.h>

// ---- Calls ----

static inline const routine *find_routine(const bs_vm *vm, value function) {
    const object *closure = heap_object(&vm->world, function, OBJECT_CLOSURE);
    return program_find_routine(&vm->program, closure ? closure->cells[0] : function);
}

const routine *call_resolve(bs_call *call, value function) {
    const routine *found = find_routine(call->vm, function);
    if (!found)
        call_fail_type(call, call->builtin ? call->builtin->name : "call", "a function", function);
    return found;
}

static bool bind_keywords(bs_call *call, const routine *r, value *slots, const value *pairs,
                          uint32_t count) {
    for (uint32_t k = 0; k < r->keyword_count; k++) slots[k] = VALUE_NIL;
    call->budget -= (int64_t)r->keyword_count * (count + 1);
    for (const value *pair = pairs; pair < pairs + 2 * count; pair += 2) {
        uint32_t k = routine_find_keyword(r, pair[0]);
        if (k == r->keyword_count) {
            call_fail_type(call, r->name, "one of its own keywords", pair[0]);
            return false;
        }
        slots[k] = pair[1];
    }
    return true;
}

bool call_enter(bs_call *call, task *t, value function, const value *arguments, uint32_t positional,
                uint32_t pairs) {
    bs_vm *vm = call->vm;
    const routine *r = call_resolve(call, function);
    if (!r) return false;
    uint32_t base = task_top(t), top = base + r->registers;
    size_t offset = t->depth > 0 ? (size_t)(arguments - t->stack) : 0;
    if (positional != r->arity) {
        call_fail(call, "`%s` takes %u argument%s, but got %u", r->name, r->arity,
                  r->arity == 1 ? "" : "s", positional);
    } else if (t->depth >= vm->limits.max_call_depth) {
        call_fail(call, "calls nest more than %u deep", vm->limits.max_call_depth);
    } else if ((uint64_t)vm->world.stack_cells + r->registers > vm->limits.max_stack_cells) {
        call_fail(call, "the stacks are full; the limit is %u cells", vm->limits.max_stack_cells);
    } else if (!vm_note_memory(vm, task_reserve(vm, &vm->world, t, t->depth + 1, top))) {
        call_fail(call, "out of memory");
    }
    if (call->failed) return false;

    if (t->depth > 0) arguments = t->stack + offset;
    value *slots = t->stack + base;
    slots[0] = function;
    for (uint32_t i = 0; i < positional; i++) slots[1 + i] = arguments[i];
    if (r->keyword_count + pairs > 0 &&
        !bind_keywords(call, r, slots + 1 + positional, pairs ? arguments + positional : slots,
                       pairs))
        return false;
    t->frames[t->depth++] = (frame){r, 0, base, top};
    vm->world.stack_cells += r->registers;
    return true;
}

// ---- Instructions that are rare, or long ----

static void fail_arithmetic(bs_call *call, instruction in, const value *r, const value *k) {
    static const char *const SIGNS[] = {"+", "-", "*", "/"};
    const char *sign = SIGNS[opcode_operation(in.op)];
    value left = r[in.b], right = opcode_takes_constant(in.op) ? k[in.c] : r[in.c];
    if (!value_is_number(left) || !value_is_number(right)) {
        call_fail_type(call, sign, "numbers", value_is_number(left) ? right : left);
    } else if (*sign == '/' && value_number(right) == 0) {
        call_fail(call, "division by zero");
    } else {
        call_fail(call, "the result of `%s` is not a finite number", sign);
    }
}

static void fail_field(bs_call *call, value holder, uint32_t field) {
    char name[BS_MAX_NAME_BYTES + 2];
    line_buffer line = line_start(name, sizeof name);
    line_add(&line, ":%s", program_symbol_text(&call->vm->program, field));
    call_fail_type(call, name, "a struct that has this field", holder);
}

static void fail_global(bs_call *call, uint32_t slot) {
    const program *p = &call->vm->program;
    call_fail(call, "`%s` is used before its definition", program_symbol_text(p, p->globals[slot]));
}

static void fail_each(bs_call *call, value over) {
    if (call_charge(call, 0)) call_fail_type(call, "for", "a count or a vector", over);
}

static void make_object(bs_call *call, instruction in, value *r) {
    call->vm->running_live = (uint32_t)in.a + in.b;
    object *made = heap_make(call, opcode_object_kind(in.op), in.b);
    if (!made) return;
    memcpy(made->cells, r + in.a, in.b * sizeof *r);
    r[in.a] = call->result;
}

static bool may_pause(bs_call *call, const guard *testing) {
    if (testing) call_fail(call, "the test of an `until` cannot wait or fork");
    if (!call->vm->running.table) call_fail(call, "a `def` cannot wait or fork");
    return !call->failed;
}

// Returns whether the task pauses.
static bool start_wait(bs_call *call, value duration, const guard *testing) {
    double ticks = value_number(duration);
    if (!value_is_number(duration)) call_fail_type(call, "wait", "a number", duration);
    if (!(ticks >= 1) || !may_pause(call, testing)) return false;
    call->task->wake = call->vm->next_tick - 1 + (ticks < INT32_MAX ? (uint32_t)ticks : INT32_MAX);
    return true;
}

static bool fork_tasks(bs_call *call, instruction in, const value *r, const guard *testing) {
    task *t = call->task;
    if (!may_pause(call, testing)) return false;
    for (uint32_t i = 0; i < in.b; i++) {
        task *child =
            task_start(call, call->vm->running, r[in.a + i], NULL, 0, random_next(&t->random));
        if (!child) return false;
        child->parent = t;
        child->awaited = in.c != JOIN_NONE;
        t->forked = true;
    }
    t->join = (uint8_t)in.c;
    t->pending = in.c == JOIN_NONE ? 0 : in.b;
    return in.c != JOIN_NONE;
}

// Returns the test's value, and leaves its registers nil.
static value end_test(instruction in, value *r) {
    value truth = r[in.a];
    for (uint32_t i = 0; i < in.c; i++) r[in.a + i] = VALUE_NIL;
    return truth;
}

// ---- The loop ----

// The next four functions are the usual cases of instructions. False leaves one to `execute_slow`.

static inline bool read_capture(const world *w, value function, uint32_t index, value *to) {
    const object *closure = heap_object(w, function, OBJECT_CLOSURE);
    if (!closure || index + 1 >= closure->count) return false;
    *to = closure->cells[index + 1];
    return true;
}

// Each field before the one that is read costs an instruction.
static inline bool read_field(const world *w, value holder, uint32_t field, value *to,
                              int64_t *budget) {
    const object *found = heap_object(w, holder, OBJECT_STRUCT);
    for (uint32_t i = 1; found && i + 1 < found->count; i += 2, --*budget) {
        if (found->cells[i] != value_make(TAG_SYMBOL, field)) continue;
        *to = found->cells[i + 1];
        return true;
    }
    return false;
}

// `loop` is a count or a vector, an index, and room for the item.
static inline bool next_item(const world *w, value *loop, int64_t budget, bool *goes_on) {
    double index = value_number(loop[1]);
    *goes_on = false;
    if (index + 1 > value_number(loop[0])) return true;
    if (budget < 0) return false;
    if (value_is_number(loop[0]) && !isnan(index)) {
        loop[2] = loop[1];
    } else {
        const object *vector = heap_object(w, loop[0], OBJECT_VECTOR);
        if (!vector) return false;
        if (!(index >= 0 && index < vector->count)) return true;
        loop[2] = vector->cells[(uint32_t)index];
    }
    loop[1] = value_of_number(index + 1);
    *goes_on = true;
    return true;
}

// Pushes a frame above `top`, if the call has no keywords, meets no limit and needs no memory.
// `callee` is the function, and then its arguments.
static inline bool enter_simply(bs_vm *vm, task *t, frame *top, const instruction *in,
                                const value *callee) {
    const routine *r = find_routine(vm, callee[0]);
    if (!r || r->arity != in->b || r->keyword_count + in->c > 0) return false;
    if (t->depth == t->frame_capacity || t->depth >= vm->limits.max_call_depth) return false;
    if (top->top + r->registers > t->stack_capacity) return false;
    if ((uint64_t)vm->world.stack_cells + r->registers > vm->limits.max_stack_cells) return false;

    value *slots = t->stack + top->top;
    slots[0] = callee[0];
    for (uint32_t i = 1; i <= r->arity; i++) slots[i] = callee[i];
    top[1] = (frame){r, 0, top->top, top->top + r->registers};
    t->depth++;
    vm->world.stack_cells += r->registers;
    return true;
}

// Returns false if the builtin stopped the task.
static inline bool call_builtin(bs_call *call, const instruction *in, value *r) {
    call->builtin = call->vm->program.builtins[in->b];
    call->arguments = r + in->a;
    call->count = in->c;
    call->result = VALUE_NIL;
    call->budget -= in->c;
    call->vm->running_live = (uint32_t)in->a + in->c;
    call->builtin->function(call);
    if (call->stopped) return false;
    r[in->a] = call->result;
    return true;
}

// The instructions that are rare, and the unusual cases of the others. `pc` is up to date.
__attribute__((noinline)) static outcome execute_slow(bs_call *call, instruction in,
                                                      const guard *testing, uint32_t test_depth) {
    task *t = call->task;
    frame *f = &t->frames[t->depth - 1];
    value *r = t->stack + f->base;
    call->builtin = NULL;
    switch ((opcode)in.op) {
    case OP_X ... OP_GREATER: call_builtin(call, &in, r); break;
    case OP_GLOBAL: fail_global(call, in.b); break;
    case OP_JUMP_DEFINED:
        if (call->vm->world.globals[in.a] != VALUE_UNSET) f->pc = in.b;
        break;
    case OP_CAPTURE: call_fail(call, "this closure has lost a captured value"); break;
    case OP_FIELD: fail_field(call, r[in.b], in.c); break;
    case OP_EACH: fail_each(call, r[in.a]); break;
    case OP_LOOP: call_charge(call, 0); break;
    case OP_CALL:
        if (call_charge(call, in.b)) call_enter(call, t, r[in.a], r + in.a + 1, in.b, in.c);
        break;
    case OP_RETURN: call->result = r[in.a]; return TASK_RETURNED;
    case OP_WAIT: return start_wait(call, r[in.a], testing) ? TASK_PAUSED : TASK_RUNNING;
    case OP_FORK: return fork_tasks(call, in, r, testing) ? TASK_PAUSED : TASK_RUNNING;
    case OP_UNTIL:
        call->result = end_test(in, r);
        if (testing && t->depth == test_depth && f->pc == testing->test + 1) return TASK_TESTED;
        r[in.a - 1] = value_of_number(call->vm->world.next_task);
        if (value_is_true(call->result)) f->pc = in.b;
        t->guards += !value_is_true(call->result);
        break;
    case OP_UNTIL_END: t->guards--; break;
    case OP_VECTOR:
    case OP_STRUCT:
    case OP_CLOSURE: make_object(call, in, r); break;
    default: fail_arithmetic(call, in, r, f->routine->constants);
    }
    return TASK_RUNNING;
}

// A line starts at each change of line, after a jump backwards, and after a pause. The top frame is
// about to run the instruction before its `pc`, which the budget has already paid for.
__attribute__((noinline)) static void watch(bs_call *call, frame *last) {
    const frame *f = &call->task->frames[call->task->depth - 1];
    if (call->vm->cost_hook) inspect_cost(call->vm, call->budget + 1);
    if (f->routine != last->routine || f->pc <= last->pc ||
        frame_span(f).line != frame_span(last).line)
        inspect_line(call->vm, call->task);
    *last = *f;
}

// Each instruction ends in a jump through `steps`, straight to the next one's label.
#define GO(place)            \
    do {                     \
        in = place;          \
        to = r + in->a;      \
        budget--;            \
        goto *steps[in->op]; \
    } while (0)
#define RESUME                     \
    do {                           \
        code = f->routine->code;   \
        k = f->routine->constants; \
        r = t->stack + f->base;    \
        GO(code + f->pc);          \
    } while (0)
#define NEXT GO(in + 1)
#define BRANCH GO(code + in->b)
#define SAVE (f->pc = (uint32_t)(in + 1 - code), call->budget = budget)

// Each of these is the whole of an instruction: it ends at the next one, or at `slow`.
#define ARITHMETIC(sign, right)                                      \
    number = value_number(r[in->b]) sign value_number(right[in->c]); \
    if (!isfinite(number)) goto slow;                                \
    *to = value_of_number(number);                                   \
    NEXT
#define SHORT_CUT(usual, result) \
    if (!(usual)) goto slow;     \
    *to = result;                \
    budget -= in->c;             \
    NEXT
#define READER(column) SHORT_CUT(self->table, value_of_number(self->table->column[self->row]))
#define WAVE(ahead) \
    SHORT_CUT(value_is_number(*to), value_of_number(trig_wave(value_number(*to), ahead)))
#define COMPARISON(sign)                                        \
    SHORT_CUT(value_is_number(to[0]) && value_is_number(to[1]), \
              value_of_bool(value_number(to[0]) sign value_number(to[1])))

// Does the usual case of the usual instructions, and leaves all else to `execute_slow`. The top
// frame is `f`, with constants `k` and registers `r`. The instruction is `in`, and `to` its `a`.
// NOLINTNEXTLINE(readability-function-size): a computed goto cannot leave its function.
outcome interpret(bs_call *call, const guard *testing) {
    static const void *const PLAIN[] = {
#define OP(name, operands) &&name,
#include "sim/lang/opcodes.def"
#undef OP
    };
    static const void *const WATCHED[] = {[0 ... sizeof PLAIN / sizeof *PLAIN - 1] = &&watched};
    bs_vm *vm = call->vm;
    world *w = &vm->world;
    task *t = call->task;
    const void *const *steps = vm->line_hook || vm->cost_hook ? WATCHED : PLAIN;
    const actor *self = &vm->running;
    uint32_t test_depth = t->depth;
    int64_t budget = call->budget;
    frame last = {0}, *f = &t->frames[t->depth - 1];
    const instruction *code, *in;
    const value *k;
    value *r, *to;
    double number;
    bool goes_on;
    RESUME;

    // clang-format off
ADD:         ARITHMETIC(+, r);
ADD_K:       ARITHMETIC(+, k);
SUBTRACT:    ARITHMETIC(-, r);
SUBTRACT_K:  ARITHMETIC(-, k);
MULTIPLY:    ARITHMETIC(*, r);
MULTIPLY_K:  ARITHMETIC(*, k);
DIVIDE:      ARITHMETIC(/, r);
DIVIDE_K:    ARITHMETIC(/, k);
X:           READER(x);
Y:           READER(y);
DIR:         READER(heading);
SPEED:       READER(speed);
AGE:         SHORT_CUT(self->table, value_of_number(table_age(self->table, self->row)));
SIN:         WAVE(0);
COS:         WAVE(1);
LESS:        COMPARISON(<);
GREATER:     COMPARISON(>);
MOVE:        *to = r[in->b]; NEXT;
CONST:       *to = k[in->b]; NEXT;
FILL:        memcpy(to, k + in->b, in->c * sizeof *r); NEXT;
JUMP:        BRANCH;
JUMP_IF:     if (value_is_true(*to)) BRANCH; NEXT;
JUMP_UNLESS: if (!value_is_true(*to)) BRANCH; NEXT;
JUMP_GIVEN:  if (*to != VALUE_NIL) BRANCH; NEXT;
LOOP:        if (budget >= 0) BRANCH; goto slow;
GLOBAL:      *to = w->globals[in->b]; if (*to != VALUE_UNSET) NEXT; goto slow;
SET_GLOBAL:  w->globals[in->b] = *to; vm->disturbances++; NEXT;
CAPTURE:     if (read_capture(w, r[0], in->b, to)) NEXT; goto slow;
FIELD:       if (read_field(w, r[in->b], in->c, to, &budget)) NEXT; goto slow;

JUMP_DEFINED: FORK: UNTIL: UNTIL_END: VECTOR: STRUCT: CLOSURE: goto slow;
    // clang-format on

EACH:
    if (!next_item(w, to, budget, &goes_on)) goto slow;
    if (goes_on) BRANCH;
    NEXT;
BUILTIN:
    SAVE;
    if (!call_builtin(call, in, r)) return TASK_STOPPED;
    budget = call->budget;
    NEXT;
CALL:
    if (budget < in->b || !enter_simply(vm, t, f, in, to)) goto slow;
    budget -= in->b;
    f->pc = (uint32_t)(in + 1 - code);
    f++;
    RESUME;
RETURN:
    if (t->depth == 1) goto slow;
    task_pop(w, t);
    f--;
    t->stack[f->base + frame_live(f)] = *to;
    RESUME;
WAIT:
    number = value_number(*to);
    if (!is_usual_wait(number) || testing || !self->table) goto slow;
    SAVE;
    t->wake = vm->next_tick - 1 + (uint32_t)number;
    return TASK_PAUSED;
watched:
    SAVE;
    watch(call, &last);
    goto *PLAIN[in->op];
slow:
    SAVE;
    outcome result = execute_slow(call, *in, testing, test_depth);
    if (call->stopped) return TASK_STOPPED;
    if (result != TASK_RUNNING) return result;
    f = &t->frames[t->depth - 1];
    budget = call->budget;
    RESUME;
}
