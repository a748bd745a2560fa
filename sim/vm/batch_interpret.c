// The instructions, for all lanes of a batch at once. Each gives the results of interpret.c, and
// charges what it charges. A function that returns false has met a reason to give up.
#include "sim/vm/batch.h"
#include "sim/vm/builtins.h"
#include "sim/vm/trig.h"

// ---- Columns ----

static uint64_t slot_bit(uint32_t slot) {
    assert(slot < BATCH_SLOTS_MAX);
    return (uint64_t)1 << slot;
}

static const value *read_slot(batch *b, uint32_t slot) {
    value *column = batch_column(b, slot);
    if (b->present & slot_bit(slot)) return column;
    b->present |= slot_bit(slot);
    if (b->shared & slot_bit(slot)) {
        b->vm->kernel->fill(column, b->shared_values[slot], b->lanes);
        return column;
    }
    assert(slot < b->first_top && "a new register is written before it is read");
    for (uint32_t lane = 0, lanes = b->lanes; lane < lanes; lane++)
        column[lane] = b->task[lane]->stack[slot];
    return column;
}

// Call this after `read_slot` for every operand, since the result may take an operand's place.
static value *write_slot(batch *b, uint32_t slot) {
    b->present |= slot_bit(slot);
    b->shared &= ~slot_bit(slot);
    b->written |= slot_bit(slot);
    return batch_column(b, slot);
}

static void fill_slot(batch *b, uint32_t slot, value each) {
    b->present &= ~slot_bit(slot);
    b->shared |= slot_bit(slot);
    b->written |= slot_bit(slot);
    b->shared_values[slot] = each;
}

static void copy_slot(batch *b, uint32_t to, uint32_t from) {
    if (b->shared & slot_bit(from)) {
        fill_slot(b, to, b->shared_values[from]);
        return;
    }
    const value *original = read_slot(b, from);
    memmove(write_slot(b, to), original, b->lanes * sizeof *original);
}

// Whether all lanes have one value there, which is then in `shared_values`.
static bool is_shared(batch *b, uint32_t slot) {
    if (b->shared & slot_bit(slot)) return true;
    const value *column = read_slot(b, slot);
    if (memcmp(column, column + 1, (b->lanes - 1) * sizeof *column) != 0) return false;
    b->shared |= slot_bit(slot);
    b->shared_values[slot] = column[0];
    return true;
}

static value first_value(batch *b, uint32_t slot) {
    return b->shared & slot_bit(slot) ? b->shared_values[slot] : read_slot(b, slot)[0];
}

// ---- Branches ----

// The last lane takes the dropped one's place.
static void drop_lane(batch *b, uint32_t lane) {
    uint32_t last = --b->lanes;
    b->lane_of[b->joined[last]] = (uint8_t)lane;
    b->lane_of[b->joined[lane]] = BATCH_NO_LANE;
#define X(type, name) b->name[lane] = b->name[last];
    LANE_FIELDS(X)
#undef X
    for (uint64_t bits = b->present; bits != 0; bits &= bits - 1) {
        value *column = batch_column(b, (uint32_t)__builtin_ctzll(bits));
        column[lane] = column[last];
    }
}

// Returns the vote of most lanes, and drops the others.
static bool follow_majority(batch *b, const bool *votes) {
    uint32_t lanes = b->lanes;
    if (!memchr(votes, !votes[0], lanes)) return votes[0];
    uint32_t ayes = 0;
    for (uint32_t lane = 0; lane < lanes; lane++) ayes += votes[lane];
    bool majority = 2 * ayes >= lanes;
    for (uint32_t lane = lanes; lane-- > 0;)
        if (votes[lane] != majority) drop_lane(b, lane);
    return majority;
}

static bool passes(opcode op, value tested) {
    if (op == OP_JUMP_GIVEN) return tested != VALUE_NIL;
    return value_is_true(tested) == (op == OP_JUMP_IF);
}

static bool takes_jump(batch *b, opcode op, uint32_t slot) {
    if (is_shared(b, slot)) return passes(op, b->shared_values[slot]);
    const value *tested = read_slot(b, slot);
    bool votes[BATCH_LANES_MAX] = {0};
    for (uint32_t lane = 0; lane < b->lanes; lane++) votes[lane] = passes(op, tested[lane]);
    return follow_majority(b, votes);
}

// ---- Objects ----

// An object of the batch's own is always a shared value. Here, any of its cells that the lanes do
// not share reads as unset; its field names and its code are constants, and so are shared.
typedef struct cells {
    const value *values; // NULL if the value is not an object of the kind that was asked for.
    uint32_t count;
} cells;

static const batch_object *own_object(const batch *b, value holder) {
    return &b->objects[value_index(holder) - BATCH_FIRST_OBJECT];
}

static cells find_cells(const batch *b, value holder, object_kind kind) {
    if (batch_owns(holder)) {
        const batch_object *own = own_object(b, holder);
        return own->kind == kind ? (cells){b->shared_values + own->first_slot, own->count}
                                 : (cells){0};
    }
    const object *found = heap_object(&b->vm->world, holder, kind);
    return found ? (cells){found->cells, found->count} : (cells){0};
}

// Reads one cell of an object that all lanes hold.
static void copy_shared_cell(batch *b, uint32_t to, value holder, cells of, uint32_t index) {
    if (batch_owns(holder)) {
        copy_slot(b, to, own_object(b, holder)->first_slot + index);
    } else {
        fill_slot(b, to, of.values[index]);
    }
}

static bool make_object(batch *b, object_kind kind, uint32_t slot, uint32_t count) {
    if (b->object_count == BATCH_OBJECTS_MAX || b->highest_top + count > b->object_floor)
        return false;
    b->object_floor -= count;
    for (uint32_t i = 0; i < count; i++) {
        if (!is_shared(b, slot + i)) b->shared_values[b->object_floor + i] = VALUE_UNSET;
        copy_slot(b, b->object_floor + i, slot + i);
    }
    b->objects[b->object_count] = (batch_object){kind, count, b->object_floor};
    fill_slot(b, slot, value_make(TAG_OBJECT, BATCH_FIRST_OBJECT + b->object_count++));
    b->heap_cells += OBJECT_HEADER_CELLS + count;
    b->charged += count;
    return true;
}

// The cell that holds a struct's field, or 0.
static uint32_t find_field(cells of, uint32_t field) {
    for (uint32_t i = 1; i + 1 < of.count; i += 2)
        if (of.values[i] == value_make(TAG_SYMBOL, field)) return i + 1;
    return 0;
}

// Each field before the one that is read costs an instruction.
static bool read_field(batch *b, uint32_t to, uint32_t from, uint32_t field) {
    bool shared = is_shared(b, from);
    value first = first_value(b, from);
    cells of = find_cells(b, first, OBJECT_STRUCT);
    uint32_t index = find_field(of, field);
    if (index == 0) return false;
    b->charged += index / 2 - 1;
    if (shared) {
        copy_shared_cell(b, to, first, of, index);
        return true;
    }
    const value *holders = read_slot(b, from);
    value *results = write_slot(b, to);
    for (uint32_t lane = 0; lane < b->lanes; lane++) {
        of = find_cells(b, holders[lane], OBJECT_STRUCT);
        if (find_field(of, field) != index) return false;
        results[lane] = of.values[index];
    }
    return true;
}

static bool read_capture(batch *b, uint32_t to, uint32_t from, uint32_t capture) {
    if (is_shared(b, from)) {
        cells of = find_cells(b, b->shared_values[from], OBJECT_CLOSURE);
        if (capture + 1 >= of.count) return false;
        copy_shared_cell(b, to, b->shared_values[from], of, capture + 1);
        return true;
    }
    const value *closures = read_slot(b, from);
    value *results = write_slot(b, to);
    for (uint32_t lane = 0; lane < b->lanes; lane++) {
        cells of = find_cells(b, closures[lane], OBJECT_CLOSURE);
        if (capture + 1 >= of.count) return false;
        results[lane] = of.values[capture + 1];
    }
    return true;
}

// ---- Numbers ----

static bool compute(batch *b, instruction in, uint32_t base, const value *constants) {
    const kernel *loops = b->vm->kernel;
    value spread[BATCH_LANES_MAX];
    const value *left = read_slot(b, base + in.b), *right = spread;
    if (opcode_takes_constant(in.op)) {
        loops->fill(spread, constants[in.c], b->lanes);
    } else {
        right = read_slot(b, base + in.c);
    }
    return loops->compute(opcode_operation(in.op), write_slot(b, base + in.a), left, right,
                          b->lanes);
}

static bool compare(batch *b, uint32_t to, uint32_t lesser_slot, uint32_t greater_slot) {
    const value *lesser = read_slot(b, lesser_slot), *greater = read_slot(b, greater_slot);
    return b->vm->kernel->compare(write_slot(b, to), lesser, greater, b->lanes);
}

static bool wave(batch *b, uint32_t slot, uint32_t ahead) {
    read_slot(b, slot);
    return b->vm->kernel->wave(write_slot(b, slot), ahead, b->lanes);
}

static void read_own(batch *b, uint32_t slot, opcode op) {
    const table *shots = &b->vm->world.bullets;
    value *results = write_slot(b, slot);
    uint32_t lanes = b->lanes;
    if (op == OP_AGE) {
        for (uint32_t i = 0; i < lanes; i++)
            results[i] = value_of_number(table_age(shots, b->row[i]));
    } else if (op == OP_X || op == OP_Y) {
        const float *column = op == OP_X ? shots->x : shots->y;
        for (uint32_t i = 0; i < lanes; i++) results[i] = value_of_number(column[b->row[i]]);
    } else {
        const float *field = op == OP_DIR ? b->heading : b->speed;
        for (uint32_t i = 0; i < lanes; i++) results[i] = value_of_number(field[i]);
    }
}

// ---- Loops ----

// From `slot` lie a count or a vector, an index, and room for the item.
static bool next_of_count(batch *b, uint32_t slot, bool *goes_on) {
    const kernel *loops = b->vm->kernel;
    const value *counts = read_slot(b, slot), *indices = read_slot(b, slot + 1);
    value one[BATCH_LANES_MAX], next[BATCH_LANES_MAX];
    loops->fill(one, value_of_number(1), b->lanes);
    if (!loops->compute(OPERATION_ADD, next, indices, one, b->lanes)) return false;

    // The item is dead once the loop is over, so its register can hold the test.
    if (!loops->compare(write_slot(b, slot + 2), counts, next, b->lanes)) return false;
    *goes_on = takes_jump(b, OP_JUMP_UNLESS, slot + 2);
    if (!*goes_on) return true;
    copy_slot(b, slot + 2, slot + 1);
    return loops->compute(OPERATION_ADD, write_slot(b, slot + 1), indices, one, b->lanes);
}

static bool next_of_vector(batch *b, uint32_t slot, bool *goes_on) {
    double index = value_number(first_value(b, slot + 1));
    if (!(index >= 0) || !is_shared(b, slot + 1)) return false;
    cells of = find_cells(b, first_value(b, slot), OBJECT_VECTOR);
    if (!of.values) return false;
    *goes_on = index < of.count;
    if (*goes_on) fill_slot(b, slot + 1, value_of_number(index + 1));
    if (is_shared(b, slot)) {
        if (*goes_on) copy_shared_cell(b, slot + 2, b->shared_values[slot], of, (uint32_t)index);
        return true;
    }
    const value *vectors = read_slot(b, slot);
    value *items = write_slot(b, slot + 2);
    for (uint32_t lane = 0; lane < b->lanes; lane++) {
        of = find_cells(b, vectors[lane], OBJECT_VECTOR);
        if (!of.values || *goes_on != (index < of.count)) return false;
        if (*goes_on) items[lane] = of.values[(uint32_t)index];
    }
    return true;
}

static bool next_item(batch *b, frame *f, instruction in) {
    uint32_t slot = f->base + in.a;
    bool counts = value_is_number(first_value(b, slot)), goes_on = false;
    if (!(counts ? next_of_count : next_of_vector)(b, slot, &goes_on)) return false;
    if (goes_on) f->pc = in.b;
    return true;
}

// ---- Builtins ----

static bool set_heading(batch *b, const value *goals) {
    b->stopped_parts |= PARTS_OF_HEADING;
    for (uint32_t lane = 0, lanes = b->lanes; lane < lanes; lane++) {
        if (!value_is_number(goals[lane])) return false;
        b->heading[lane] = trig_heading(value_number(goals[lane]));
    }
    return true;
}

static bool set_speed(batch *b, const value *goals) {
    b->stopped_parts |= PARTS_OF_SPEED;
    for (uint32_t lane = 0, lanes = b->lanes; lane < lanes; lane++) {
        if (!fits_float(value_number(goals[lane]))) return false;
        b->speed[lane] = (float)value_number(goals[lane]);
    }
    return true;
}

// Calls the builtin itself, once for each lane, on behalf of a stand-in for the lane's task.
static bool call_each(batch *b, const bs_builtin *builtin, uint32_t slot, uint32_t count) {
    bs_vm *vm = b->vm;
    for (uint32_t i = 0; i < count; i++)
        if (batch_owns(read_slot(b, slot + i)[0])) return false;

    value arguments[BATCH_SLOTS_MAX], *results = write_slot(b, slot);
    task stand_in;
    bs_call call;
    call_start(&call, vm, &stand_in);
    call.builtin = builtin;
    call.arguments = arguments;
    call.count = count;
    call.in_batch = true;
    for (uint32_t lane = 0; lane < b->lanes && !call.stopped; lane++) {
        for (uint32_t i = 0; i < count; i++) arguments[i] = batch_column(b, slot + i)[lane];
        vm->running = (actor){&vm->world.bullets, b->row[lane]};
        stand_in.random = b->random[lane];
        int64_t allowed = call.budget = BATCH_INSTRUCTIONS_MAX - (int64_t)b->surcharge[lane];
        call.result = VALUE_NIL;
        builtin->function(&call);
        results[lane] = call.result;
        b->surcharge[lane] += (uint32_t)(allowed - call.budget);
        vm->batch_budget -= allowed - call.budget;
        b->random[lane] = stand_in.random;
    }
    vm->running.table = NULL;
    return !call.stopped;
}

static bool call_builtin(batch *b, uint32_t index, uint32_t slot, uint32_t count) {
    const bs_builtin *builtin = b->vm->program.builtins[index];
    if (builtin_is_pure(index)) return call_each(b, builtin, slot, count);

    // With only one argument, these two act on the caller, and at once.
    bool done = false;
    if (count == 1 && builtin->function == builtin_set_dir) {
        done = set_heading(b, read_slot(b, slot));
    } else if (count == 1 && builtin->function == builtin_set_speed) {
        done = set_speed(b, read_slot(b, slot));
    }
    fill_slot(b, slot, VALUE_NIL);
    return done;
}

// ---- Calls ----

static const routine *find_routine(const batch *b, value function) {
    cells closure = find_cells(b, function, OBJECT_CLOSURE);
    return program_find_routine(&b->vm->program, closure.values ? closure.values[0] : function);
}

// NULL unless all lanes call the same code, though each may have a closure of its own.
static const routine *shared_callee(batch *b, uint32_t slot) {
    const routine *callee = find_routine(b, first_value(b, slot));
    if (is_shared(b, slot)) return callee;
    const value *functions = read_slot(b, slot);
    for (uint32_t lane = 1; lane < b->lanes; lane++)
        if (find_routine(b, functions[lane]) != callee) return NULL;
    return callee;
}

static bool bind_keywords(batch *b, const routine *callee, uint32_t to, uint32_t from,
                          uint32_t pairs) {
    for (uint32_t k = 0; k < callee->keyword_count; k++) fill_slot(b, to + k, VALUE_NIL);
    b->charged += callee->keyword_count * (pairs + 1);
    for (uint32_t pair = from; pair < from + 2 * pairs; pair += 2) {
        uint32_t k = routine_find_keyword(callee, first_value(b, pair));
        if (k == callee->keyword_count || !is_shared(b, pair)) return false;
        copy_slot(b, to + k, pair + 1);
    }
    return true;
}

static bool enter(batch *b, uint32_t slot, uint32_t positional, uint32_t pairs) {
    const routine *callee = shared_callee(b, slot);
    if (!callee || callee->arity != positional) return false;
    if (b->depth == BATCH_DEPTH_MAX || b->depth >= b->vm->limits.max_call_depth) return false;
    uint32_t base = b->frames[b->depth - 1].top, top = base + callee->registers;
    if (top > b->object_floor) return false;

    if (top > b->highest_top) b->highest_top = top;
    b->frames[b->depth++] = (frame){callee, 0, base, top};
    b->charged += positional;
    for (uint32_t i = 0; i <= positional; i++) copy_slot(b, base + i, slot + i);
    return bind_keywords(b, callee, base + 1 + positional, slot + 1 + positional, pairs);
}

static bool leave(batch *b, uint32_t slot) {
    if (b->depth == 1) return false;
    const frame *caller = &b->frames[--b->depth - 1];
    copy_slot(b, caller->base + frame_live(caller), slot);
    return true;
}

// ---- The loop ----

static bool start_wait(batch *b, uint32_t slot) {
    b->wait_ticks = read_slot(b, slot);
    uint32_t distinct = is_shared(b, slot) ? 1 : b->lanes;
    for (uint32_t lane = 0; lane < distinct; lane++)
        if (!is_usual_wait(value_number(b->wait_ticks[lane]))) return false;

    b->result_count = 0;
    b->objects_escape = false;
    for (const frame *f = b->frames; f < b->frames + b->depth; f++) {
        for (uint32_t live = f->base, end = f->base + frame_live(f); live < end; live++) {
            if (!(b->written & slot_bit(live))) continue;
            b->results[b->result_count++] = (uint8_t)live;
            b->objects_escape |= batch_owns(read_slot(b, live)[0]);
        }
    }

    // A commit reads only columns.
    for (uint32_t cell = b->object_floor; b->objects_escape && cell < BATCH_SLOTS_MAX - 1; cell++)
        read_slot(b, cell);
    return true;
}

static bool execute(batch *b, frame *f, instruction in) {
    const value *constants = f->routine->constants, *globals = b->vm->world.globals;
    uint32_t slot = f->base + in.a;
    if (in.op >= OP_BUILTIN && in.op <= OP_GREATER) b->charged += in.c;
    switch ((opcode)in.op) {
    case OP_MOVE: copy_slot(b, slot, f->base + in.b); return true;
    case OP_CONST: fill_slot(b, slot, constants[in.b]); return true;
    case OP_FILL:
        for (uint32_t i = 0; i < in.c; i++) fill_slot(b, slot + i, constants[in.b + i]);
        return true;
    case OP_GLOBAL: fill_slot(b, slot, globals[in.b]); return globals[in.b] != VALUE_UNSET;
    case OP_CAPTURE: return read_capture(b, slot, f->base, in.b);
    case OP_FIELD: return read_field(b, slot, f->base + in.b, in.c);
    case OP_ADD ... OP_DIVIDE_K: return compute(b, in, f->base, constants);
    case OP_JUMP:
    case OP_LOOP: f->pc = in.b; return true;
    case OP_JUMP_IF:
    case OP_JUMP_UNLESS:
    case OP_JUMP_GIVEN:
        if (takes_jump(b, in.op, slot)) f->pc = in.b;
        return true;
    case OP_EACH: return next_item(b, f, in);
    case OP_BUILTIN: return call_builtin(b, in.b, slot, in.c);
    case OP_X ... OP_AGE: read_own(b, slot, in.op); return true;
    case OP_SIN: return wave(b, slot, 0);
    case OP_COS: return wave(b, slot, 1);
    case OP_LESS: return compare(b, slot, slot, slot + 1);
    case OP_GREATER: return compare(b, slot, slot + 1, slot);
    case OP_CALL: return enter(b, slot, in.b, in.c);
    case OP_RETURN: return leave(b, slot);
    case OP_VECTOR ... OP_CLOSURE: return make_object(b, opcode_object_kind(in.op), slot, in.b);
    default: return false;
    }
}

bool batch_interpret(batch *b) {
    while (b->lanes >= BATCH_LANES_MIN && b->charged < BATCH_INSTRUCTIONS_MAX) {
        frame *f = &b->frames[b->depth - 1];
        instruction in = f->routine->code[f->pc++];
        b->charged++;
        b->vm->batch_budget -= b->lanes;
        if (in.op == OP_WAIT) return start_wait(b, f->base + in.a);
        if (!execute(b, f, in)) return false;
    }
    return false;
}
