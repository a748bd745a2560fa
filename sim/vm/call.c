// A call in progress: its budget, and how it fails.
#include "sim/vm/vm.h"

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
