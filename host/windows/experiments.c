// The experiments that explain a desync need fork and ELF. On Windows a job runs in this process,
// nothing is interposed, and a report says what was not tried.
#include "host/modules/interpose.h"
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

void interpose_list_clocks(char *text, size_t capacity) {
    (void)capacity;
    text[0] = '\0';
}

struct heap_block interpose_find_block(uintptr_t address) {
    (void)address;
    return (struct heap_block){0};
}

bool object_file_imports(uintptr_t code, const char *name) {
    (void)code, (void)name;
    return false;
}

void object_file_statics(uintptr_t code, struct buffer *variables) {
    (void)code, (void)variables;
}
