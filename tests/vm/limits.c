// The limits of a VM, each passed under a cap on memory and time.
#include "tests/support/vm.h"

#include <stdio.h>

START_TEST(each_limit_holds_exactly) {
    static const struct {
        size_t field;
        const char *body, *message;
    } ROWS[] = {
        {offsetof(bs_limits, max_actors), "(ring 19) (wait 1) (fire)", "too many actors"},
        {offsetof(bs_limits, max_lasers), "(repeat 20 (laser)) (wait 1) (laser)",
         "too many lasers"},
        {offsetof(bs_limits, max_tasks), "(repeat 19 (fork (wait 9))) (wait 1) (on-death main)",
         "too many tasks"},
        {offsetof(bs_limits, max_call_depth), "(f 18) (wait 1) (f 19)", "calls nest"},
        {offsetof(bs_limits, max_heap_cells), "(repeat 9 (range 16)) (wait 1) (range 17)",
         "heap is full"},
    };
    char text[200];
    bs_limits limits = bs_default_limits();
    memcpy((char *)&limits + ROWS[_i].field, &(uint32_t){20}, sizeof(uint32_t));
    snprintf(text, sizeof text, "(defn f [n] (when (> n 0) (f (- n 1)))) (defn main [] %s)",
             ROWS[_i].body);
    bs_vm *vm = vm_running(text, &limits);
    vm_run(vm, 1);
    ck_assert_uint_eq(bs_events(vm).count, 0);
    vm_run(vm, 1);
    ASSERT_HAS(bs_events(vm).events[0].message, ROWS[_i].message);
    bs_vm_free(vm);
}
END_TEST

// Each source is its head, then its middle many times, then its tail as often.
START_TEST(oversized_sources_are_refused) {
    static const struct {
        const char *head, *middle, *tail, *end;
        int count;
        const char *message;
    } ROWS[] = {
        {"", " ", "", "", (1 << 20) + 1, "too large"},
        {"", "(", ")", "", 129, "nest more than 128"},
        {"[", "1 ", "", "]", 5000, "too many values"},
        {"(let [", "_a 1 ", "", "])", 256, "too many locals"},
        {"", "(x)", "", "", 70000, "too many instructions"},
        {"", "a", "", "", 256, "at most 255 bytes"},
        {"", "(fire :tags 't%d)", "", "", 65, "too many tags"},
        {"", "'s%d ", "", "", 33000, "too many names"},
        {"(defn f [n] [", "1 ", "",
         "(if (> n 0) (f (- n 1)) (wait 9))]) (repeat 9 (fork (f 200))) (wait 9)", 4000,
         "stacks are full"},
    };
    char *text = calloc(2, 1 << 20), *at = stpcpy(text, ROWS[_i].head);
    for (int i = 0; i < ROWS[_i].count; i++) {
        const char *number = strstr(ROWS[_i].middle, "%d");
        at += number ? sprintf(at, "%.*s%d%s", (int)(number - ROWS[_i].middle), ROWS[_i].middle, i,
                               number + 2)
                     : sprintf(at, "%s", ROWS[_i].middle);
    }
    for (int i = 0; i < ROWS[_i].count; i++) at = stpcpy(at, ROWS[_i].tail);
    stpcpy(at, ROWS[_i].end);
    bs_vm *vm = vm_loaded("", NULL);
    bool loaded = bs_eval(vm, TEXT(text), 0, 0, NULL) == BS_OK;
    vm_run(vm, 3);
    ck_assert(!loaded || bs_events(vm).count > 0);
    const char *message = loaded ? bs_events(vm).events[0].message : first_error(vm);
    ASSERT_HAS(message, ROWS[_i].message);
    free(text);
    bs_vm_free(vm);
}
END_TEST

START_TEST(when_a_ticks_budget_is_spent_the_rest_wait) {
    bs_limits limits = bs_default_limits();
    limits.max_tick_instructions = 1000;
    bs_vm *vm = vm_running("(defn main [] (repeat 2000) (emit 'n (tick)))", &limits);
    vm_spawn(vm, "main");
    vm_run(vm, 1);
    ck_assert_double_eq(last_emit(vm), 0);
    vm_run(vm, 1);
    ck_assert_double_eq(last_emit(vm), 1);
    bs_vm_free(vm);
}
END_TEST

static bs_status set_targets(bs_vm *vm, const char *name, size_t count) {
    static const bs_target TARGETS[BS_MAX_TARGETS + 1];
    (void)name;
    return bs_set_targets(vm, TARGETS, count);
}

static bs_status set_input(bs_vm *vm, const char *name, size_t count) {
    return bs_set_input(vm, name, BS_NUL_TERMINATED, (double)count);
}

static bs_status spawn_kind(bs_vm *vm, const char *name, size_t count) {
    (void)count;
    return bs_spawn(vm, TEXT("main"), 0, 0, NULL, 0, name, BS_NUL_TERMINATED, NULL);
}

static bs_status load(bs_vm *vm, const char *name, size_t count) {
    (void)name;
    return count % 2 ? bs_load(vm, TEXT("(defn f [] 1)")) : bs_load(vm, TEXT("(defn f [] 2)"));
}

START_TEST(a_host_meets_its_limits) {
    static const struct {
        bs_status (*call)(bs_vm *vm, const char *name, size_t count);
        size_t allowed;
        const char *message;
    } ROWS[] = {
        {set_targets, 64, "too many targets"},
        {set_input, 256, "another input"},
        {spawn_kind, 1024, "another name"},
        {load, 65536 - 2, "too many loads"}, // The library and `main` come first.
    };
    bs_vm *vm = vm_loaded("(defn main [])", NULL);
    char name[32];
    size_t count = 0;
    do snprintf(name, sizeof name, "n%zu", ++count);
    while (ROWS[_i].call(vm, name, count) == BS_OK);
    ck_assert_uint_eq(count - 1, ROWS[_i].allowed);
    ASSERT_HAS(first_error(vm), ROWS[_i].message);
    bs_vm_free(vm);
}
END_TEST

START_TEST(events_past_the_queue_are_counted) {
    bs_vm *vm = vm_running("(defn main [] (repeat 70000 (emit 'e)) (wait 9))", NULL);
    bs_tick(vm);
    ck_assert_uint_eq(bs_events(vm).count, 65536);
    ck_assert_uint_eq(bs_events(vm).dropped, 70000 - 65536);
    bs_vm_free(vm);
}
END_TEST

void test_suite(TCase *tests) {
    cap_memory_and_time(tests);
    tcase_add_loop_test(tests, each_limit_holds_exactly, 0, 5);
    tcase_add_loop_test(tests, oversized_sources_are_refused, 0, 9);
    tcase_add_test(tests, when_a_ticks_budget_is_spent_the_rest_wait);
    tcase_add_loop_test(tests, a_host_meets_its_limits, 0, 4);
    tcase_add_test(tests, events_past_the_queue_are_counted);
}
