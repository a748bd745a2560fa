// The host's API: its contracts, limits and failures.
#include "tests/support/vm.h"

#include <math.h>
#include <stdio.h>

static const char FIELD[] =
    "(defn main [] (forever (ring 9 :dir (age) :speed 4 :tags 'a) (wait 1)))";

START_TEST(null_and_bad_text_are_invalid) {
    bs_vm *vm = vm_loaded(FIELD, NULL);
    uint64_t before = bs_state_hash(vm);
    const bs_status results[] = {
        bs_load(NULL, TEXT("")),
        bs_load(vm, NULL, 0),
        bs_load(vm, TEXT("; \xFF")),
        bs_tick(NULL),
        bs_set_input(vm, TEXT("\xC0\x80"), 1),
        bs_set_input(vm, TEXT("a"), NAN),
        bs_clear_input(vm, NULL, 0),
        bs_spawn(vm, TEXT("main"), 0, 0, NULL, 1, NULL, 0, NULL),
        bs_spawn(vm, TEXT("main"), INFINITY, 0, NULL, 0, NULL, 0, NULL),
        bs_spawn(vm, TEXT("main"), 0, 0, NULL, 0, TEXT("\xED\xA0\x80"), NULL),
        bs_restore(vm, NULL, 0),
        bs_set_targets(vm, NULL, 1),
        bs_set_targets(vm, &(bs_target){NAN}, 1),
        bs_set_bounds(vm, 1, 0, 0, 0),
        bs_set_beat(vm, 0, 0),
        bs_eval(vm, NULL, 0, 0, 0, NULL),
        bs_eval(vm, TEXT("1"), 0, NAN, NULL),
        bs_spawn(NULL, TEXT("main"), 0, 0, NULL, 0, NULL, 0, NULL),
        bs_spawn(vm, TEXT("main"), 0, 0, &(double){NAN}, 1, NULL, 0, NULL),
        bs_set_targets(vm, &(bs_target){.y = 1e39}, 1),
        bs_set_targets(vm, &(bs_target){.vx = NAN}, 1),
        bs_set_targets(vm, &(bs_target){.vy = INFINITY}, 1),
        bs_set_bounds(vm, 0, 0, 1, NAN),
        bs_set_beat(vm, INFINITY, 0),
        bs_set_beat(vm, 120, NAN),
        bs_format(NULL, 0, 0, &(bs_formatted){0}),
        bs_format(TEXT("\xFF"), 0, &(bs_formatted){0}),
        bs_format(TEXT(""), 0, NULL),
        bs_add_builtins(vm, NULL, 1),
        bs_add_builtins(vm, &(bs_builtin){"unfinished", "", ""}, 1),
        bs_add_builtins(vm, &(bs_builtin){0}, 1)};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        ck_assert_msg(results[i] == BS_INVALID, "call %zu", i);
    ck_assert_uint_eq(bs_state_hash(vm), before);
    ck_assert(!bs_kill(NULL, 1) && !bs_bullets(NULL).count && !bs_lasers(NULL).count &&
              !bs_events(NULL).count && !bs_state_hash(NULL) && !bs_clone(NULL) &&
              !bs_symbol_name(vm, 60000) && !bs_snapshot_size(NULL));
    bs_vm_free(NULL);
    bs_vm_free(vm);
}
END_TEST

START_TEST(a_failed_load_spawn_or_restore_changes_nothing) {
    bs_vm *vm =
              vm_running("(defvar v 1) (defn main [] (forever (emit 'v v) (fire) (wait 1)))", NULL),
          *other = vm_running(FIELD, NULL);
    vm_run(vm, 3);
    uint64_t before = bs_state_hash(vm);
    ck_assert_int_eq(bs_load(vm, TEXT("(defn main [] (nope))")), BS_ERROR);
    ck_assert_str_eq(first_error(vm), "1:16: error: unknown name `nope`\n    1 | (defn main [] "
                                      "(nope))\n      |                ^~~~\n");
    ck_assert_int_eq(bs_load(vm, TEXT("(defn main []) (def a (set! v [(rand)])) (def b (/ 1 0))")),
                     BS_ERROR);
    ck_assert_int_eq(bs_spawn(vm, TEXT("mian"), 0, 0, NULL, 0, NULL, 0, NULL), BS_ERROR);
    ASSERT_HAS(first_error(vm), "did you mean `main`?");
    ck_assert_int_eq(bs_spawn(vm, TEXT("main"), 0, 0, &(double){1}, 1, TEXT("new"), NULL),
                     BS_ERROR);

    size_t size;
    uint8_t *bytes = vm_snapshot(other, &size);
    ck_assert_int_eq(bs_restore(vm, bytes, size), BS_ERROR);
    ASSERT_HAS(first_error(vm), "different program");
    free(bytes);
    bytes = vm_snapshot(vm, &size);
    for (size_t cut = 0; cut < size; cut++) {
        uint8_t *part = memcpy(malloc(cut + 1), bytes, cut);
        bs_mend_snapshot(part, cut);
        ck_assert_int_eq(bs_restore(vm, part, cut), BS_ERROR);
        free(part);
    }
    bytes[size / 2] ^= 1;
    ck_assert_int_eq(bs_restore(vm, bytes, size), BS_ERROR);
    ASSERT_HAS(first_error(vm), "damaged");
    ck_assert_uint_eq(bs_write_snapshot(vm, bytes, size - 1), 0);
    ck_assert_uint_eq(bs_state_hash(vm), before);
    ck_assert_double_eq(last_emit(vm), 1);
    free(bytes);
    bs_vm_free(vm);
    bs_vm_free(other);
}
END_TEST

START_TEST(a_reload_keeps_running_calls_and_variables_and_a_rollback_crosses_it) {
    const char *next =
        "(defvar n 100) (defn step [] (emit 'n (- n)))  (defn main [] (emit 'n 0.5))";
    bs_vm *vm = vm_running("(defvar n 0) (defn step [] (emit 'n n)) (defn main [] (forever (set! n "
                           "(+ n 1)) (step) (wait 1)))",
                           NULL);
    vm_run(vm, 2);
    bs_vm *before = bs_clone(vm);
    ASSERT_OK(vm, bs_load(vm, TEXT(next)));
    vm_run(vm, 1);
    ck_assert_double_eq(last_emit(vm), -3);
    bs_vm *after = bs_clone(vm);

    vm_copy_state(vm, before);
    vm_run(vm, 1);
    ck_assert_double_eq(last_emit(vm), 3);
    bs_vm *aside = bs_clone(vm);
    vm_copy_state(aside, after);
    vm_run(aside, 1);
    ck_assert_double_eq(last_emit(aside), -4);
    vm_copy_state(vm, before);
    ASSERT_OK(vm, bs_load(vm, TEXT(next)));
    vm_run(vm, 1);
    ck_assert_uint_eq(bs_state_hash(vm), bs_state_hash(after));
    bs_vm *all[] = {vm, before, after, aside};
    for (size_t i = 0; i < 4; i++) bs_vm_free(all[i]);
}
END_TEST

static bool resolve(void *context, const char *path, const char *importer, bs_source *source) {
    (void)importer;
    source->text = strcmp(path, "a.bs") == 0   ? "(import \"b.bs\") (def a (+ b 1))"
                   : strcmp(path, "b.bs") == 0 ? context
                                               : NULL;
    source->size = source->text ? strlen(source->text) : 0;
    return source->text != NULL;
}

START_TEST(imports_load_once_and_again_when_changed) {
    const char *text = "(import \"a.bs\") (import \"b.bs\") a";
    bs_vm *vm = vm_loaded("", NULL);
    bs_eval_result result;
    bs_set_resolver(vm, resolve, "(import \"a.bs\") (def b 1)");
    ASSERT_OK(vm, bs_eval(vm, TEXT(text), 0, 0, &result));
    ck_assert_str_eq(result.value, "2");
    ASSERT_OK(vm, bs_eval(vm, TEXT(text), 0, 0, &result));
    ck_assert_ptr_null(bs_defined_name(vm, 0));
    bs_set_resolver(vm, resolve, "(def b 5)");
    ASSERT_OK(vm, bs_eval(vm, TEXT(text), 0, 0, &result));
    ck_assert_str_eq(result.value, "6");
    bs_set_resolver(vm, resolve, "\n(def b oops)");
    ck_assert_int_eq(bs_load_named(vm, TEXT("main.bs"), TEXT("(import \"a.bs\")")), BS_ERROR);
    ASSERT_HAS(first_error(vm), "b.bs:2:8");
    ck_assert_int_eq(bs_load_named(vm, TEXT("main.bs"), TEXT("(import \"c.bs\")")), BS_ERROR);
    ASSERT_HAS(first_error(vm), "main.bs:1:9");
    bs_vm_free(vm);
}
END_TEST

static void scale(bs_call *call) {
    if (bs_arg_bool(call, 3)) bs_call_fail(call, "told to fail");
    double own = *(double *)bs_call_user(call) + (double)strlen(bs_arg_name(call, 2));
    bs_return_number(call, bs_arg_number(call, 0) * bs_arg_number(call, 1) + own);
}

START_TEST(a_host_adds_builtins) {
    static const bs_builtin ROW = {"scale", "x (by 2) :kind 'abc :fail false", "Scales.", scale};
    bs_vm *vm = vm_loaded("", NULL);
    bs_eval_result result;
    ck_assert_int_eq(bs_add_builtins(vm, &(bs_builtin){"bad", ":a", "", scale}, 1), BS_ERROR);
    ASSERT_OK(vm, bs_add_builtins(vm, &ROW, 1));
    bs_set_user(vm, &(double){100});
    ASSERT_OK(vm, bs_eval(vm, TEXT("[(scale 5) (scale 5 3 :kind 'a)]"), 0, 0, &result));
    ck_assert_str_eq(result.value, "[113 116]");
    ck_assert_int_eq(bs_eval(vm, TEXT("(scale 1 :fail true)"), 0, 0, NULL), BS_ERROR);
    ASSERT_HAS(first_error(vm), "told to fail");
    bs_vm_free(vm);
}
END_TEST

START_TEST(lasers_go_through_their_phases) {
    bs_vm *vm = vm_running("(defn main [] (laser :dir 0 :length 50 :warn 2 :active 2 :fade 2) "
                           "(curvy-laser :dir 90 :length 3 :speed 60))",
                           NULL);
    const int phases[] = {BS_LASER_WARN, BS_LASER_ACTIVE, BS_LASER_ACTIVE, BS_LASER_FADE,
                          BS_LASER_FADE};
    for (uint32_t tick = 0; tick < 5; tick++) {
        vm_run(vm, 1);
        bs_laser_view l = bs_lasers(vm);
        ck_assert_int_eq(l.phase[0], phases[tick]);
        ck_assert_int_eq(!!(l.flags[0] & BS_FLAG_CAN_HIT), phases[tick] == BS_LASER_ACTIVE);
        ck_assert_float_eq(l.points[2], 242);
        ck_assert_uint_eq(l.points_len[1], tick < 2 ? tick + 2 : 4);
        ck_assert_float_eq(l.points[2 * l.point_count - 1], 224 + 60 * (float)(tick + 1));
    }
    vm_run(vm, 2);
    ck_assert_uint_eq(bs_lasers(vm).count, 1);
    vm_run(vm, 1);
    ck_assert_uint_eq(bs_lasers(vm).count, 0);
    bs_vm_free(vm);
}
END_TEST

START_TEST(kills_cancels_and_events) {
    bs_limits limits = bs_default_limits();
    limits.max_events = 12;
    bs_vm *vm = vm_running(FIELD, &limits), *roomy = vm_running(FIELD, NULL);
    bs_set_spawn_events(vm, true);
    for (bs_vm **each = (bs_vm *[]){vm, roomy, NULL}; *each; each++) {
        vm_run(*each, 1);
        ck_assert(bs_kill(*each, 5) && !bs_kill(*each, 5) && bs_kill(*each, 2) &&
                  !bs_set_position(*each, 2, 0, 0));
        ck_assert_uint_eq(bs_bullets(*each).ids[3], 6);
        ck_assert_uint_eq(bs_cancel(*each, (const char *[]){"b"}, NULL, 1), 0);
        ck_assert_uint_eq(bs_cancel(*each, (const char *[]){"ab"}, (size_t[]){1}, 1), 7);
    }
    bs_event_view view = bs_events(vm);
    ck_assert(view.count == 12 && view.dropped == 6 && view.events[0].type == BS_EVENT_SPAWNED);
    ck_assert(view.events[9].reason == BS_DESPAWN_KILLED &&
              view.events[11].type == BS_EVENT_CANCELLED);
    ck_assert_str_eq(bs_tag_name(vm, 0), "a");
    ck_assert_uint_eq(bs_state_hash(vm), bs_state_hash(roomy));
    bs_clear(vm);
    ck_assert(bs_bullets(vm).count == 0 && bs_get_usage(vm).tasks == 0 &&
              bs_events(vm).dropped == 6);
    bs_vm_free(vm);
    bs_vm_free(roomy);
}
END_TEST

START_TEST(warnings_and_saved_forms_of_a_file) {
    bs_vm *clean = vm_running("(defn main [] (let [a 1] (ring 3)))\n", NULL);
    bs_vm *saved = vm_running(
        "\xEF\xBB\xBF; caf\xC3\xA9\r\n\r\n\xEF\xBB\xBF(defn main []\r\n\t(let [a 1] (ring 3)))",
        NULL);
    ck_assert_uint_eq(bs_state_hash(clean), bs_state_hash(saved));
    size_t count;
    ASSERT_OK(clean, bs_load(clean, TEXT("(defn f [] (let [a 1 _b 2] 3))\n(defn f [] 1)")));
    const bs_error *warnings = bs_warnings(clean, &count);
    ck_assert_uint_eq(count, 2);
    ASSERT_HAS(warnings[0].message, "replaces its definition on line 1");
    ASSERT_HAS(warnings[1].message, "`a` is never used");
    bs_vm_free(clean);
    bs_vm_free(saved);
}
END_TEST

START_TEST(a_file_that_is_not_a_script_is_refused_with_its_cause) {
    static const struct {
        const char *text;
        size_t size;
        const char *complaint;
    } ROWS[] = {
        {"\xFF\xFE(\0", 4, "UTF-16"},
        {"\xFE\xFF\0(", 4, "UTF-16"},
        {"(\0d\0", 4, "NUL byte"},
        {"; one\r; caf\xE9", 12, "2:6: error: byte 0xE9"},
        {"\x1A", 1, "control character 0x1A"},
        {"(defun f [])", 12, "did you mean `defn`?"},
        {"7", 1, "only definitions and imports"},
    };
    bs_vm *vm = vm_loaded("", NULL);
    for (size_t i = 0; i < sizeof ROWS / sizeof *ROWS; i++) {
        ck_assert_int_ne(bs_load(vm, ROWS[i].text, ROWS[i].size), BS_OK);
        ASSERT_HAS(first_error(vm), ROWS[i].complaint);
    }
    bs_vm_free(vm);
}
END_TEST

START_TEST(formatting_gives_one_kind_of_line_ending) {
    const char *const rows[][2] = {
        {"\xEF\xBB\xBF; a\r\n(f\xC2\xA0\"b\r\nc\rd\")", "; a\r\n(f \"b\r\nc\r\nd\")\r\n"},
        {"; a\n(f \"b\r\nc\rd\")\r\n", "; a\n(f \"b\nc\nd\")\n"},
        {"\r\n", ""}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        bs_formatted result;
        ck_assert_int_eq(bs_format(TEXT(rows[i][0]), 0, &result), BS_OK);
        ck_assert_str_eq(result.text, rows[i][1]);
        bs_formatted_free(&result);
    }
}
END_TEST

START_TEST(our_mathematics_is_close_to_libms) {
    uint64_t state = 1;
    double worst = 0;
    for (int i = 0; i < 100000; i++) {
        double a = draw(&state, 2000000) / 1000.0 - 1000, b = draw(&state, 2000000) / 1000.0 - 1000;
        worst = fmax(worst,
                     fabs(bs_sin(a) - sin(a * M_PI / 180)) + fabs(bs_cos(a) - cos(a * M_PI / 180)));
        worst = fmax(worst, fabs(bs_atan2(a, b) - atan2(a, b) * 180 / M_PI) / 180);
        worst =
            fmax(worst, fabs(bs_pow(fabs(a) + 1, b / 100) / pow(fabs(a) + 1, b / 100) - 1) / 10);
    }
    ck_assert_double_lt(worst, 1e-14);
    for (int exponent = 10; exponent < 1000; exponent++) {
        double huge = ldexp(draw(&state, 20000000) / 1.1 - 1e7, exponent);
        ck_assert_double_eq(bs_sin(huge), bs_sin(fmod(huge, 360)));
    }
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, null_and_bad_text_are_invalid);
    tcase_add_test(tests, a_failed_load_spawn_or_restore_changes_nothing);
    tcase_add_test(tests, a_reload_keeps_running_calls_and_variables_and_a_rollback_crosses_it);
    tcase_add_test(tests, imports_load_once_and_again_when_changed);
    tcase_add_test(tests, a_host_adds_builtins);
    tcase_add_test(tests, lasers_go_through_their_phases);
    tcase_add_test(tests, kills_cancels_and_events);
    tcase_add_test(tests, warnings_and_saved_forms_of_a_file);
    tcase_add_test(tests, a_file_that_is_not_a_script_is_refused_with_its_cause);
    tcase_add_test(tests, formatting_gives_one_kind_of_line_ending);
    tcase_add_test(tests, our_mathematics_is_close_to_libms);
}
