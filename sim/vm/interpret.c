// The interpreter. A task's whole state is its frames and registers, so pausing is just returning.
#include "sim/vm/trig.h"
#include "sim/vm/vm.h"

#include <math.h>

// ---- Calls ----

const routine *call_resolve(bs_call *call, value function) {
    const program *p = &call->vm->program;
    const object *closure = heap_object(&call->vm->world, function, OBJECT_CLOSURE);
    value code = closure ? closure->cells[0] : function;
    if (value_is(code, TAG_LAMBDA)) return p->routines[value_index(code)];
    const definition *defined =
        value_is(code, TAG_FUNCTION) ? p->symbols[value_index(code)].definition : NULL;
    if (defined && defined->routine) return defined->routine;
    call_fail_type(call, call->builtin ? call->builtin->name : "call", "a function", function);
    return NULL;
}

static bool bind_keywords(bs_call *call, const routine *r, value *slots, const value *pairs,
                          uint32_t count) {
    for (uint32_t k = 0; k < r->keyword_count; k++) slots[k] = VALUE_NIL;
    call->budget -= (int64_t)r->keyword_count * (count + 1);
    for (const value *pair = pairs; pair < pairs + 2 * count; pair += 2) {
        uint32_t k = 0;
        while (k < r->keyword_count && value_make(TAG_SYMBOL, r->keywords[k]) != pair[0]) k++;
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
    const char *sign = SIGNS[(in.op - OP_ADD) / 2];
    value left = r[in.b], right = (in.op - OP_ADD) % 2 ? k[in.c] : r[in.c];
    if (!value_is_number(left) || !value_is_number(right)) {
        call_fail_type(call, sign, "numbers", value_is_number(left) ? right : left);
    } else if (*sign == '/' && value_number(right) == 0) {
        call_fail(call, "division by zero");
    } else {
        call_fail(call, "the result of `%s` is not a finite number", sign);
    }
}

static value read_field(bs_call *call, value holder, uint32_t field) {
    const object *found = heap_object(&call->vm->world, holder, OBJECT_STRUCT);
    for (uint32_t i = 1; found && i + 1 < found->count; i += 2, call->budget--)
        if (found->cells[i] == value_make(TAG_SYMBOL, field)) return found->cells[i + 1];
    char name[BS_MAX_NAME_BYTES + 2];
    line_buffer line = line_start(name, sizeof name);
    line_add(&line, ":%s", program_symbol_text(&call->vm->program, field));
    call_fail_type(call, name, "a struct that has this field", holder);
    return VALUE_NIL;
}

static value read_capture(bs_call *call, value function, uint32_t index) {
    const object *closure = heap_object(&call->vm->world, function, OBJECT_CLOSURE);
    if (closure && index + 1 < closure->count) return closure->cells[index + 1];
    call_fail(call, "this closure has lost a captured value");
    return VALUE_NIL;
}

static value read_global(bs_call *call, uint32_t slot) {
    const program *p = &call->vm->program;
    value found = call->vm->world.globals[slot];
    if (found == VALUE_UNSET)
        call_fail(call, "`%s` is used before its definition",
                  program_symbol_text(p, p->globals[slot]));
    return found;
}

static void make_object(bs_call *call, instruction in, value *r) {
    call->vm->running_live = (uint32_t)in.a + in.b;
    object *made = heap_make(call, (object_kind)(in.op - OP_VECTOR), in.b);
    if (!made) return;
    memcpy(made->cells, r + in.a, in.b * sizeof *r);
    r[in.a] = call->result;
}

// `loop` is a count or a vector, an index, and room for the item.
static bool next_of_vector(bs_call *call, value *loop) {
    const object *vector = heap_object(&call->vm->world, loop[0], OBJECT_VECTOR);
    double index = value_number(loop[1]);
    if (!vector) call_fail_type(call, "for", "a count or a vector", loop[0]);
    if (!vector || !(index >= 0 && index < vector->count)) return false;
    loop[2] = vector->cells[(uint32_t)index];
    loop[1] = value_of_number(index + 1);
    return true;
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

// Returns false if it stopped the task.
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

// The instructions that may change the task's frames. `pc` is up to date for them.
__attribute__((noinline)) static outcome execute_slow(bs_call *call, instruction in,
                                                      const guard *testing, uint32_t test_depth) {
    task *t = call->task;
    frame *f = &t->frames[t->depth - 1];
    value *r = t->stack + f->base;
    call->builtin = NULL;
    switch ((opcode)in.op) {
    case OP_X ... OP_GREATER: call_builtin(call, &in, r); break;
    case OP_GLOBAL: r[in.a] = read_global(call, in.b); break;
    case OP_SET_GLOBAL: call->vm->world.globals[in.b] = r[in.a]; break;
    case OP_JUMP_DEFINED:
        if (call->vm->world.globals[in.a] != VALUE_UNSET) f->pc = in.b;
        break;
    case OP_CAPTURE: r[in.a] = read_capture(call, r[0], in.b); break;
    case OP_FIELD: r[in.a] = read_field(call, r[in.b], in.c); break;
    case OP_EACH:
        if (call_charge(call, 0) && next_of_vector(call, r + in.a)) f->pc = in.b;
        break;
    case OP_LOOP: call_charge(call, 0); break;
    case OP_CALL:
        if (call_charge(call, in.b)) call_enter(call, t, r[in.a], r + in.a + 1, in.b, in.c);
        break;
    case OP_RETURN:
        call->result = r[in.a];
        if (t->depth == 1) return TASK_RETURNED;
        task_pop(&call->vm->world, t);
        t->stack[f[-1].base + frame_live(&f[-1])] = call->result;
        break;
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
// about to run the instruction before its `pc`.
__attribute__((noinline)) static void watch(bs_call *call, frame *last) {
    const frame *f = &call->task->frames[call->task->depth - 1];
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
#define NEXT GO(in + 1)
#define BRANCH GO(f->routine->code + in->b)
#define SAVE (f->pc = (uint32_t)(in + 1 - f->routine->code), call->budget = budget)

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

// Does the usual case of the usual instructions, and leaves all else to `execute_slow`.
outcome interpret(bs_call *call, const guard *testing) {
    static const void *const PLAIN[] = {
#define OP(name, operands) &&name,
#include "sim/lang/opcodes.def"
#undef OP
    };
    static const void *const WATCHED[] = {[0 ... sizeof PLAIN / sizeof *PLAIN - 1] = &&watched};
    const void *const *steps = call->vm->line_hook ? WATCHED : PLAIN;
    const actor *self = &call->vm->running;
    uint32_t test_depth = call->task->depth;
    frame last = {0};
    const instruction *in;
    value *to;
    double number;

resume:;
    frame *f = &call->task->frames[call->task->depth - 1];
    const value *k = f->routine->constants;
    value *r = call->task->stack + f->base;
    int64_t budget = call->budget;
    GO(f->routine->code + f->pc);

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
AGE:         READER(age);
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

GLOBAL: SET_GLOBAL: CAPTURE: FIELD: JUMP_DEFINED: CALL: RETURN: FORK: UNTIL: UNTIL_END:
VECTOR: STRUCT: CLOSURE: goto slow;
    // clang-format on

EACH:
    number = value_number(to[1]) + 1;
    if (number > value_number(*to)) NEXT;
    if (!value_is_number(*to) || budget < 0 || isnan(number)) goto slow;
    to[2] = to[1];
    to[1] = value_of_number(number);
    BRANCH;
BUILTIN:
    SAVE;
    if (!call_builtin(call, in, r)) return TASK_STOPPED;
    budget = call->budget;
    NEXT;
WAIT:
    number = value_number(*to);
    if (!(number >= 1 && number < INT32_MAX) || testing || !self->table) goto slow;
    SAVE;
    call->task->wake = call->vm->next_tick - 1 + (uint32_t)number;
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
    goto resume;
}
