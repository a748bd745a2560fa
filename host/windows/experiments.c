// The experiments that explain a desync need fork and ELF. On Windows a job runs in this process,
// nothing is interposed, and a report says what was not tried.
#include "host/modules/interpose.h"
#include "host/modules/interpose_math.h"
#include "host/modules/isolate.h"
#include "host/modules/object_file.h"

const bool isolate_available = false;
const bool interpose_available = false;

struct isolate_result isolate_run(const struct isolate_job *job, struct buffer *output) {
    output->size = 0;
    job->run(job->context, output);
    return (struct isolate_result){.returned = true};
}

void isolate_progress(uint64_t mark) {
    (void)mark;
}

void interpose_start(const struct conditions *conditions) {
    (void)conditions;
}

void interpose_prepare(uint32_t tick) {
    (void)tick;
}

void interpose_on_fixed_stack(uintptr_t anchor, void (*function)(void *context), void *context) {
    (void)anchor;
    function(context);
}

input_set interpose_functions_called(void) {
    return 0;
}

void interpose_math_start(void) {
}

void interpose_math_watch(struct math_results *results) {
    (void)results;
}

const char *interpose_math_name(size_t function) {
    (void)function;
    return "";
}

uint64_t interpose_math_calls(size_t function) {
    (void)function;
    return 0;
}

struct heap_block interpose_find_block(uintptr_t address) {
    (void)address;
    return (struct heap_block){0};
}

void object_file_statics(uintptr_t code, struct buffer *variables) {
    (void)code, (void)variables;
}
