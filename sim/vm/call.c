// A call in progress: its arguments, its budget, and how it fails.
#include "sim/vm/builtins.h"

#include <math.h>

enum { TRACE_FRAMES_MAX = 12, PRINTED_BYTES = 80, ERROR_INSTRUCTIONS = 500 };

void call_fail(bs_call *call, const char *format, ...) {
    if (call->failed) return;
    call->stopped = call->failed = true;
    line_buffer line = line_start(call->message, sizeof call->message);
    va_list arguments;
    va_start(arguments, format);
    line_add_list(&line, format, arguments);
    va_end(arguments);
}

void call_fail_type(bs_call *call, const char *subject, const char *wanted, value got) {
    char printed[PRINTED_BYTES];
    line_buffer line = line_start(printed, sizeof printed);
    value_print(call->vm, &line, got);
    call_fail(call, "`%s` expects %s, but got %s", subject, wanted, printed);
}

bool call_charge(bs_call *call, uint64_t instructions) {
    call->budget -= (int64_t)instructions;
    if (call->budget < 0)
        call_fail(call, "this task ran more than %u instructions in one tick; is a `wait` missing?",
                  call->vm->limits.max_task_instructions);
    return !call->failed;
}

// ---- Reporting ----

// The error is placed in the author's own code, rather than in the standard library.
static diagnostic diagnose(const bs_call *call, char *trace, size_t capacity) {
    diagnostic found = {.message = call->message, .trace = trace};
    line_buffer line = line_start(trace, capacity);
    uint32_t depth = call->task ? call->task->depth : 0;
    for (uint32_t shown = 0; shown < depth; shown++) {
        const frame *f = &call->task->frames[depth - 1 - shown];
        span at = frame_span(f);
        if (!found.source || (found.source->standard && !f->routine->source->standard)) {
            found.source = f->routine->source;
            found.span = at;
        }
        if (shown == TRACE_FRAMES_MAX) line_add(&line, "  and %u more\n", depth - shown);
        if (shown >= TRACE_FRAMES_MAX) continue;
        line_add(&line, "  in %s at ", f->routine->name);
        line_add_place(&line, f->routine->source, at);
        line_add(&line, "\n");
    }
    return found;
}

void call_describe_failure(bs_call *call, bs_event *event) {
    char trace[REPORT_BYTES / 2];
    diagnostic found = diagnose(call, trace, sizeof trace);
    bs_error error = diagnostic_render(&call->vm->events.strings, &found);
    event->line = error.line;
    event->col = error.col;
    event->message = error.message;
    event->file = error.file;
    event->text = error.text;
}

void call_report(bs_call *call) {
    bs_vm *vm = call->vm;
    if (!vm->running.table || call->task->id == vm->direct_task) {
        char trace[REPORT_BYTES / 2];
        diagnostic found = diagnose(call, trace, sizeof trace);
        diagnostics_add(&vm->diagnostics, &found);
        return;
    }
    vm->budget -= ERROR_INSTRUCTIONS;
    bs_event *event = event_add(vm, BS_EVENT_ERROR, vm->running);
    if (event) call_describe_failure(call, event);
}

void call_keep_result(bs_call *call) {
    char printed[REPORT_BYTES];
    line_buffer line = line_start(printed, sizeof printed);
    value_print(call->vm, &line, call->result);
    call->vm->direct_value = bs_arena_text(&call->vm->diagnostics.strings, printed, line.size);
}

// ---- Arguments ----

double arg_fail(bs_call *call, uint32_t index, const char *wanted) {
    call_fail_type(call, call->builtin->name, wanted, arg(call, index));
    return 0;
}

float arg_float(bs_call *call, uint32_t index) {
    double number = value_number(arg(call, index));
    if (fabs(number) <= FLT_MAX) return (float)number;
    return (float)arg_fail(call, index, isnan(number) ? "a number" : "a number that fits a float");
}

uint32_t arg_count(bs_call *call, uint32_t index, uint32_t max) {
    double number = arg_number(call, index);
    if (number < (double)max + 1) return number < 0 ? 0 : (uint32_t)number;
    call_fail(call, "`%s` takes at most %u here", call->builtin->name, max);
    return 0;
}

uint32_t arg_symbol(bs_call *call, uint32_t index) {
    value v = arg(call, index);
    if (value_is(v, TAG_SYMBOL) || value_is(v, TAG_STRING) || value_is(v, TAG_MEMBER))
        return value_index(v);
    return (uint32_t)arg_fail(call, index, "a symbol");
}

const object *arg_vector(bs_call *call, uint32_t index) {
    const object *vector = heap_object(&call->vm->world, arg(call, index), OBJECT_VECTOR);
    if (!vector) arg_fail(call, index, "a vector");
    return vector;
}

ease arg_ease(bs_call *call, uint32_t index) {
    const char *name = bs_arg_name(call, index);
#define X(constant, text) \
    if (strcmp(name, text) == 0) return EASE_##constant;
    EASES(X)
#undef X
    arg_fail(call, index, "'linear, 'in, 'out or 'in-out");
    return EASE_LINEAR;
}

bool call_needs_actor(bs_call *call) {
    if (!call->vm->running.table)
        call_fail(call, "`%s` needs an actor, and a `def` has none", call->builtin->name);
    return !call->failed;
}

bool arg_other_actor(bs_call *call, uint32_t index, actor *found) {
    uint32_t id = bs_arg_actor(call, index);
    *found = call->vm->running;
    if (!call_needs_actor(call)) return false;
    return id == found->table->id[found->row] || actor_find(call->vm, id, found);
}

// ---- For a host's builtins ----

void *bs_call_user(const bs_call *call) {
    return call ? call->vm->user : NULL;
}

uint32_t bs_call_actor(const bs_call *call) {
    if (!call || !call->vm->running.table) return 0;
    return call->vm->running.table->id[call->vm->running.row];
}

bool bs_arg_is_nil(const bs_call *call, size_t index) {
    return !call || index >= call->count || call->arguments[index] == VALUE_NIL;
}

bool bs_arg_bool(const bs_call *call, size_t index) {
    return call && index < call->count && value_is_true(call->arguments[index]);
}

double bs_arg_number(bs_call *call, size_t index) {
    return call ? arg_number(call, (uint32_t)index) : 0;
}

const char *bs_arg_name(bs_call *call, size_t index) {
    uint32_t symbol = call ? arg_symbol(call, (uint32_t)index) : 0;
    return call && !call->failed ? program_symbol_text(&call->vm->program, symbol) : "";
}

uint32_t bs_arg_actor(bs_call *call, size_t index) {
    if (bs_arg_is_nil(call, index)) return bs_call_actor(call);
    double id = bs_arg_number(call, index);
    return id >= 0 && id <= UINT32_MAX && floor(id) == id ? (uint32_t)id : 0;
}

void bs_return_number(bs_call *call, double number) {
    if (call) give_number(call, number);
}

void bs_return_bool(bs_call *call, bool truth) {
    if (call) call->result = value_of_bool(truth);
}

void bs_call_fail(bs_call *call, const char *message) {
    if (!call) return;
    if (!message) message = "a builtin failed";
    call_fail(call, "%.*s", (int)bs_utf8_prefix(message, strlen(message)), message);
}
