// What a debugger or an editor sees of a VM.
#include "tests/support/vm.h"

#include <stdio.h>

static const char SCRIPT[] = "(defvar waves [1 2])\n"
                             "(defn rest [n :extra 0] \"Pauses.\"\n"
                             "  (let [n (+ n extra)]\n"
                             "    (wait n)))\n"
                             "\n"
                             "(defn main []\n"
                             "  (stack 2)\n"
                             "  (par (rest 5 :extra 1)\n"
                             "       (wait 1)))\n";

// The visitors and hooks write here.
static char seen[1024];

#define NOTE(...) snprintf(seen + strlen(seen), sizeof seen - strlen(seen), __VA_ARGS__)

static bs_vm *start(void) {
    bs_vm *vm = vm_loaded("", NULL);
    ASSERT_OK(vm, bs_load_named(vm, TEXT("pack/main.bs"), TEXT(SCRIPT)));
    vm_spawn(vm, "main");
    return vm;
}

static void note_task(void *context, const bs_task *task) {
    static const char *const STATES[] = {"ready", "running", "waiting", "joining"};
    (void)context;
    NOTE("%u<%u %s %u;", task->id, task->parent, STATES[task->state], task->wait_ticks);
}

static void note_variable(void *context, const char *name, const char *value) {
    (void)context;
    NOTE("%s=%s;", name, value);
}

static void note_line(void *context, const bs_vm *vm, const bs_task *task) {
    (void)context;
    (void)vm;
    ck_assert_int_eq(task->state, BS_TASK_RUNNING);
    if (strcmp(task->place.function, "rest") == 0) NOTE("%u;", task->place.line);
}

static void note_fire(void *context, uint32_t id, const bs_place *place) {
    (void)context;
    NOTE("%u from%.*s;", id, (int)place->source_line_size, place->source_line);
}

static void note_text(void *context, const char *text, size_t size) {
    (void)context;
    NOTE("%.*s", (int)size, text);
}

START_TEST(functions_are_listed_with_their_places) {
    bs_vm *vm = start();
    bs_function f;
    for (size_t i = 0; bs_function_at(vm, i, &f); i++)
        if (!f.standard)
            NOTE("%s [%s] %u %s %s:%u;", f.name, f.parameters, f.arity, f.doc, f.file, f.line);
    ck_assert_str_eq(seen, "rest [n :extra 0] 1 Pauses. pack/main.bs:2;main [] 0  pack/main.bs:6;");
    ck_assert(bs_find_function(vm, TEXT("lerp"), &f) && f.standard && !f.fresh);
    ck_assert(bs_find_function(vm, TEXT("rest"), &f) && f.fresh);
    ck_assert(!bs_find_function(vm, TEXT("waves"), NULL) && !bs_find_function(vm, NULL, 0, &f));

    ASSERT_OK(vm, bs_load(vm, TEXT("(defn main [])")));
    ck_assert(bs_find_function(vm, TEXT("rest"), &f) && !f.fresh);
    ck_assert_str_eq(bs_defined_name(vm, 0), "main");
    bs_vm_free(vm);
}
END_TEST

START_TEST(tasks_frames_and_variables_are_shown) {
    bs_vm *vm = start();
    bs_visit_tasks(vm, note_task, NULL);
    vm_run(vm, 1);
    bs_visit_tasks(vm, note_task, NULL);
    bs_visit_globals(vm, note_variable, NULL);
    ck_assert(bs_visit_locals(vm, 2, 0, note_variable, NULL));
    ck_assert_str_eq(seen, "1<0 ready 0;1<0 joining 0;2<1 waiting 5;3<1 ready 0;"
                           "waves=[1 2];extra=1;n=6;");

    bs_place inner, outer;
    ck_assert(bs_task_frame(vm, 2, 0, &inner) && bs_task_frame(vm, 2, 1, &outer));
    ck_assert(inner.line == 4 && inner.col == 5 && outer.line == 8);
    ck_assert(!bs_task_frame(vm, 2, 2, &outer) && !bs_task_frame(vm, 99, 0, &outer));
    ck_assert(!bs_visit_locals(vm, 2, 2, note_variable, NULL) &&
              !bs_visit_locals(vm, 99, 0, note_variable, NULL));
    bs_vm_free(vm);
}
END_TEST

START_TEST(hooks_see_each_line_and_the_users_own_line_that_fired) {
    bs_vm *vm = start();
    bs_set_line_hook(vm, note_line, NULL);
    bs_set_fire_hook(vm, note_fire, NULL);
    vm_run(vm, 1);
    ck_assert_str_eq(seen, "2 from  (stack 2);3 from  (stack 2);2;3;4;");
    bs_vm_free(vm);
}
END_TEST

static void note_cost(void *sum, const bs_place *place, uint64_t instructions) {
    NOTE("%s:%u;", place->function, place->line);
    *(uint64_t *)sum += instructions;
}

START_TEST(costs_go_to_the_users_own_lines_and_add_up) {
    bs_vm *vm =
        vm_running("(defn aimed []\n (stack 3))\n(defn main []\n (aimed)\n (wait 9))", NULL);
    uint64_t sum = 0;
    bs_set_cost_hook(vm, note_cost, &sum);
    vm_run(vm, 1);
    ck_assert_str_eq(seen, "main:4;aimed:2;main:5;");
    ck_assert_uint_eq(sum, bs_get_usage(vm).instructions);
    bs_vm_free(vm);
}
END_TEST

static void note_one_line(void *vm, const bs_vm *seen_vm, const bs_task *task) {
    (void)seen_vm;
    NOTE("%u;", task->place.line);
    bs_set_line_hook(vm, NULL, NULL);
}

START_TEST(a_hook_may_turn_itself_off) {
    bs_vm *vm = vm_loaded("(defn main []\n (fire)\n (fire)\n (wait 9))", NULL);
    vm_spawn(vm, "main");
    bs_set_line_hook(vm, note_one_line, vm);
    vm_run(vm, 1);
    ck_assert_str_eq(seen, "2;");
    bs_vm_free(vm);
}
END_TEST

// A task that has just had its turn is not charged for as one that was passed over.
START_TEST(a_fork_costs_an_only_task_no_more) {
    bs_vm *vm = vm_loaded("(defn main [] (fork (fire)) (wait 9))", NULL);
    vm_spawn(vm, "main");
    vm_run(vm, 1);
    ck_assert_uint_eq(bs_get_usage(vm).instructions, 56);
    bs_vm_free(vm);
}
END_TEST

START_TEST(a_breakpoint_moves_to_the_next_line_with_code) {
    bs_vm *vm = start();
    ck_assert_uint_eq(bs_line_with_code(vm, "main.bs", 4), 4);
    ck_assert_uint_eq(bs_line_with_code(vm, "pack/main.bs", 5), 7);
    ck_assert_uint_eq(bs_line_with_code(vm, "main.bs", 10), 0);
    ck_assert_uint_eq(bs_line_with_code(vm, "other.bs", 1), 0);
    ck_assert_uint_eq(bs_line_with_code(vm, "longer/pack/main.bs", 1), 0);
    ck_assert(bs_disassemble(vm, "rest", note_text, NULL) &&
              !bs_disassemble(vm, "nope", note_text, NULL));
    ASSERT_HAS(seen, "line 4    WAIT");
    bs_vm_free(vm);
}
END_TEST

START_TEST(a_missing_vm_has_nothing_to_show) {
    bs_visit_tasks(NULL, note_task, NULL);
    bs_visit_globals(NULL, note_variable, NULL);
    bs_set_line_hook(NULL, note_line, NULL);
    bs_set_cost_hook(NULL, note_cost, NULL);
    bs_set_fire_hook(NULL, note_fire, NULL);
    ck_assert(!bs_function_at(NULL, 0, NULL) && !bs_find_function(NULL, TEXT("lerp"), NULL) &&
              !bs_defined_name(NULL, 0) && !bs_line_with_code(NULL, "", 1) &&
              !bs_reference_at(NULL, 0, &(bs_reference){0}) &&
              !bs_disassemble(NULL, NULL, note_text, NULL) &&
              !bs_task_frame(NULL, 1, 0, &(bs_place){0}) &&
              !bs_visit_locals(NULL, 1, 0, note_variable, NULL) && !bs_get_usage(NULL).bytes);
    ck_assert_str_eq(seen, "");
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, functions_are_listed_with_their_places);
    tcase_add_test(tests, tasks_frames_and_variables_are_shown);
    tcase_add_test(tests, hooks_see_each_line_and_the_users_own_line_that_fired);
    tcase_add_test(tests, costs_go_to_the_users_own_lines_and_add_up);
    tcase_add_test(tests, a_hook_may_turn_itself_off);
    tcase_add_test(tests, a_fork_costs_an_only_task_no_more);
    tcase_add_test(tests, a_breakpoint_moves_to_the_next_line_with_code);
    tcase_add_test(tests, a_missing_vm_has_nothing_to_show);
}
