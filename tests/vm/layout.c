// The layouts of the public structs on a 64-bit machine, on which programs already built depend.
// A new field adds a row here. No row ever changes.
#include "bs_inspect.h"
#include "tests/support/suite.h"

typedef struct pin {
    const char *name;
    bool holds;
} pin;

#define SIZE(type, bytes) \
    { "the size of " #type, sizeof(type) == (bytes) }
#define AT_LEAST(type, bytes) \
    { "the size of " #type, sizeof(type) >= (bytes) }
#define FIELD(type, field, offset, bytes) \
    { #type "." #field, offsetof(type, field) == (offset) && sizeof((type){0}.field) == (bytes) }

static const pin PINS[] = {
    SIZE(bs_limits, 64),
    FIELD(bs_limits, max_actors, 0, 4),
    FIELD(bs_limits, max_lasers, 4, 4),
    FIELD(bs_limits, max_tasks, 8, 4),
    FIELD(bs_limits, max_call_depth, 12, 4),
    FIELD(bs_limits, max_source_bytes, 16, 4),
    FIELD(bs_limits, max_heap_cells, 20, 4),
    FIELD(bs_limits, max_task_instructions, 24, 4),
    FIELD(bs_limits, max_tick_instructions, 28, 4),
    FIELD(bs_limits, max_events, 32, 4),
    FIELD(bs_limits, max_stack_cells, 36, 4),

    SIZE(bs_error, 48),
    FIELD(bs_error, message, 0, 8),
    FIELD(bs_error, line, 8, 4),
    FIELD(bs_error, col, 12, 4),
    FIELD(bs_error, file, 16, 8),
    FIELD(bs_error, suggestion, 24, 8),
    FIELD(bs_error, text, 32, 8),
    FIELD(bs_error, length, 40, 4),

    AT_LEAST(bs_source, 32),
    FIELD(bs_source, name, 0, 8),
    FIELD(bs_source, text, 8, 8),
    FIELD(bs_source, size, 16, 8),
    FIELD(bs_source, problem, 24, 8),

    SIZE(bs_function, 48),
    FIELD(bs_function, name, 0, 8),
    FIELD(bs_function, parameters, 8, 8),
    FIELD(bs_function, doc, 16, 8),
    FIELD(bs_function, file, 24, 8),
    FIELD(bs_function, line, 32, 4),
    FIELD(bs_function, arity, 36, 4),
    FIELD(bs_function, standard, 40, 1),
    FIELD(bs_function, fresh, 41, 1),

    SIZE(bs_eval_result, 24),
    FIELD(bs_eval_result, kind, 0, 4),
    FIELD(bs_eval_result, value, 8, 8),
    FIELD(bs_eval_result, actor, 16, 4),

    SIZE(bs_target, 32),
    FIELD(bs_target, x, 0, 8),
    FIELD(bs_target, y, 8, 8),
    FIELD(bs_target, vx, 16, 8),
    FIELD(bs_target, vy, 24, 8),

    SIZE(bs_bullet_view, 104),
    FIELD(bs_bullet_view, count, 0, 8),
    FIELD(bs_bullet_view, ids, 8, 8),
    FIELD(bs_bullet_view, x, 16, 8),
    FIELD(bs_bullet_view, y, 24, 8),
    FIELD(bs_bullet_view, heading, 32, 8),
    FIELD(bs_bullet_view, speed, 40, 8),
    FIELD(bs_bullet_view, age, 48, 8),
    FIELD(bs_bullet_view, kind, 56, 8),
    FIELD(bs_bullet_view, flags, 64, 8),
    FIELD(bs_bullet_view, delay, 72, 8),
    FIELD(bs_bullet_view, tags, 80, 8),
    FIELD(bs_bullet_view, vx, 88, 8),
    FIELD(bs_bullet_view, vy, 96, 8),

    SIZE(bs_laser_view, 96),
    FIELD(bs_laser_view, count, 0, 8),
    FIELD(bs_laser_view, ids, 8, 8),
    FIELD(bs_laser_view, kind, 16, 8),
    FIELD(bs_laser_view, width, 24, 8),
    FIELD(bs_laser_view, phase, 32, 8),
    FIELD(bs_laser_view, progress, 40, 8),
    FIELD(bs_laser_view, flags, 48, 8),
    FIELD(bs_laser_view, tags, 56, 8),
    FIELD(bs_laser_view, points_start, 64, 8),
    FIELD(bs_laser_view, points_len, 72, 8),
    FIELD(bs_laser_view, points, 80, 8),
    FIELD(bs_laser_view, point_count, 88, 8),

    SIZE(bs_event, 64),
    FIELD(bs_event, type, 0, 1),
    FIELD(bs_event, reason, 1, 1),
    FIELD(bs_event, flags, 2, 1),
    FIELD(bs_event, has_value, 3, 1),
    FIELD(bs_event, id, 4, 4),
    FIELD(bs_event, x, 8, 4),
    FIELD(bs_event, y, 12, 4),
    FIELD(bs_event, symbol, 16, 4),
    FIELD(bs_event, line, 20, 4),
    FIELD(bs_event, col, 24, 4),
    FIELD(bs_event, value, 32, 8),
    FIELD(bs_event, message, 40, 8),
    FIELD(bs_event, file, 48, 8),
    FIELD(bs_event, text, 56, 8),

    SIZE(bs_event_view, 24),
    FIELD(bs_event_view, count, 0, 8),
    FIELD(bs_event_view, events, 8, 8),
    FIELD(bs_event_view, dropped, 16, 8),

    AT_LEAST(bs_field, 72),
    FIELD(bs_field, section, 0, 8),
    FIELD(bs_field, name, 8, 8),
    FIELD(bs_field, type, 16, 4),
    FIELD(bs_field, offset, 24, 8),
    FIELD(bs_field, count, 32, 8),
    FIELD(bs_field, scalar, 40, 1),
    FIELD(bs_field, ids, 48, 8),
    FIELD(bs_field, first_row, 56, 4),
    FIELD(bs_field, text, 64, 8),

    SIZE(bs_builtin, 32),
    FIELD(bs_builtin, name, 0, 8),
    FIELD(bs_builtin, parameters, 8, 8),
    FIELD(bs_builtin, help, 16, 8),
    FIELD(bs_builtin, function, 24, 8),

    SIZE(bs_formatted, 184),
    FIELD(bs_formatted, text, 0, 8),
    FIELD(bs_formatted, size, 8, 8),
    FIELD(bs_formatted, line, 16, 4),
    FIELD(bs_formatted, col, 20, 4),
    FIELD(bs_formatted, message, 24, 160),

    SIZE(bs_reference, 32),
    FIELD(bs_reference, group, 0, 8),
    FIELD(bs_reference, name, 8, 8),
    FIELD(bs_reference, parameters, 16, 8),
    FIELD(bs_reference, help, 24, 8),

    SIZE(bs_place, 48),
    FIELD(bs_place, file, 0, 8),
    FIELD(bs_place, function, 8, 8),
    FIELD(bs_place, line, 16, 4),
    FIELD(bs_place, col, 20, 4),
    FIELD(bs_place, source_line, 24, 8),
    FIELD(bs_place, source_line_size, 32, 8),
    FIELD(bs_place, standard, 40, 1),

    AT_LEAST(bs_task, 72),
    FIELD(bs_task, id, 0, 4),
    FIELD(bs_task, actor, 4, 4),
    FIELD(bs_task, parent, 8, 4),
    FIELD(bs_task, state, 12, 4),
    FIELD(bs_task, wait_ticks, 16, 4),
    FIELD(bs_task, depth, 20, 4),
    FIELD(bs_task, place, 24, 48),

    SIZE(bs_allocator, 16),
    FIELD(bs_allocator, resize, 0, 8),
    FIELD(bs_allocator, context, 8, 8),

    SIZE(bs_usage, 56),
    FIELD(bs_usage, allocations, 0, 8),
    FIELD(bs_usage, bytes, 8, 8),
    FIELD(bs_usage, instructions, 16, 8),
    FIELD(bs_usage, tasks, 24, 4),
    FIELD(bs_usage, heap_cells, 28, 4),
    FIELD(bs_usage, loads, 32, 4),
};

START_TEST(no_public_field_has_moved) {
    for (const pin *row = PINS; row < PINS + sizeof PINS / sizeof *PINS; row++)
        ck_assert_msg(row->holds, "%s has changed", row->name);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, no_public_field_has_moved);
}
