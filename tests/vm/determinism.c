// Whatever is done around a VM, the same calls give the same bytes.
#include "host/system/file.h"
#include "tests/support/vm.h"

#include <fenv.h>
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

static char *everything;

static uint64_t hash_after(const char *text, int ticks) {
    bs_vm *vm = vm_running(text, NULL);
    bs_set_targets(vm, &(bs_target){0.1, 0.2, 0.3, 0.4}, 1);
    bs_set_position(vm, 1, 100.1, 200.7);
    vm_run(vm, ticks);
    uint64_t hash = bs_state_hash(vm);
    bs_vm_free(vm);
    return hash;
}

START_TEST(the_pinned_script_uses_every_form_and_builtin) {
    bs_vm *vm = vm_loaded("", NULL);
    bs_reference entry;
    for (size_t i = 0; bs_reference_at(vm, i, &entry); i++) {
        char spaced[64], closed[64], ended[64];
        snprintf(spaced, sizeof spaced, "(%s ", entry.name);
        snprintf(closed, sizeof closed, "(%s)", entry.name);
        snprintf(ended, sizeof ended, "(%s\n", entry.name);
        bool indirect = strcmp(entry.name, "import") == 0 || strcmp(entry.name, "gather") == 0;
        ck_assert_msg(indirect || strstr(everything, spaced) || strstr(everything, closed) ||
                          strstr(everything, ended),
                      "%s", entry.name);
    }
    bs_vm_free(vm);
}
END_TEST

START_TEST(every_simd_level_gives_the_same_bytes) {
    char text[120];
    snprintf(text, sizeof text,
             "(defn main [] (ring %d :dir (rand 360) :speed 7.3) (wait 20) (ring 3 :speed 9))", _i);
    bs_vm *scalar = vm_running(text, NULL);
    bs_set_simd(scalar, BS_SIMD_SCALAR);
    for (int level = 1; level < BS_SIMD_COUNT; level++) {
        bs_vm *plain = bs_clone(scalar), *vector = bs_clone(scalar);
        for (int tick = 0; bs_set_simd(vector, (bs_simd)level) && tick < 60; tick++) {
            bs_tick(plain);
            bs_tick(vector);
            if (bs_state_hash(plain) != bs_state_hash(vector))
                ck_abort_msg("%s differs", bs_simd_name((bs_simd)level));
        }
        bs_vm_free(plain);
        bs_vm_free(vector);
    }
    bs_vm_free(scalar);
}
END_TEST

START_TEST(rounding_mode_flushing_and_locale_change_nothing) {
    const char *tiny =
        "(defvar v (* 1e-300 1e-20)) (defn main [] (fire :x 0 :y 0 :dir 1.5 :speed 1e-40))";
    uint64_t wanted = hash_after(everything, 200), wanted_tiny = hash_after(tiny, 5);
    ck_assert_msg(setlocale(LC_ALL, "de_DE.UTF-8"),
                  "the build makes this locale, and LOCPATH names it");
    fesetround(_i == 0 ? FE_UPWARD : _i == 1 ? FE_TOWARDZERO : FE_TONEAREST);
#ifdef __SSE__
    if (_i == 2) _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
    ck_assert_uint_eq(hash_after(everything, 200), wanted);
    ck_assert_uint_eq(hash_after(tiny, 5), wanted_tiny);
    ck_assert_int_eq(fegetround(), _i == 0 ? FE_UPWARD : _i == 1 ? FE_TOWARDZERO : FE_TONEAREST);
    bs_vm *vm = vm_loaded("", NULL);
    bs_eval_result result;
    ASSERT_OK(vm, bs_eval(vm, TEXT("1.5"), 0, 0, &result));
    ck_assert_str_eq(result.value, "1.5");
    bs_vm_free(vm);
}
END_TEST

START_TEST(a_speed_past_the_largest_float_removes_its_shot) {
    bs_vm *vm = vm_running(
        "(defn main [] (fire :dir 0 :accel 2e38 :do (fn [] (on-death (fn [] (wait 9))))))", NULL);
    bs_clear_bounds(vm);
    vm_run(vm, 2);
    ck_assert_uint_eq(bs_bullets(vm).count, 0);
    vm_copy_state(vm, vm);
    bs_vm_free(vm);
}
END_TEST

START_TEST(names_that_one_host_used_change_no_hash_and_keep_their_numbers) {
    const char *text = "(defn main [] (forever (fire :kind 'orb) (wait 1)))";
    bs_vm *plain = bs_vm_new(1, NULL), *used = bs_vm_new(1, NULL);
    for (const char *const *name = (const char *[]){"zeta", "boss", "orb", NULL}; *name; name++) {
        bs_set_input(used, TEXT(*name), 1);
        bs_clear_input(used, TEXT(*name));
    }
    for (bs_vm **vm = (bs_vm *[]){plain, used, NULL}; *vm; vm++) {
        bs_load(*vm, TEXT(text));
        bs_set_input(*vm, TEXT(*vm == plain ? "p" : "q"), 1);
        bs_set_input(*vm, TEXT(*vm == plain ? "q" : "p"), 1);
        bs_spawn(*vm, TEXT("main"), 0, 0, NULL, 0, TEXT("boss"), NULL);
        vm_run(*vm, 3);
    }
    ck_assert_uint_eq(bs_state_hash(plain), bs_state_hash(used));
    uint16_t boss = bs_bullets(used).kind[0], orb = bs_bullets(used).kind[1];
    ck_assert_uint_ne(orb, bs_bullets(plain).kind[1]);
    vm_copy_state(used, plain);
    ck_assert(bs_bullets(used).kind[0] == boss && bs_bullets(used).kind[1] == orb);
    ck_assert_str_eq(bs_symbol_name(used, boss), "boss");
    bs_vm_free(plain);
    bs_vm_free(used);
}
END_TEST

static void *run_clone(void *original) {
    bs_vm *vm = bs_clone(original);
    for (int tick = 0; tick < 300; tick++) bs_tick(vm);
    return vm;
}

START_TEST(clones_on_threads_and_later_vms_agree) {
    bs_vm *vm = vm_running(everything, NULL);
    vm_run(vm, 50);
    pthread_t threads[4];
    void *clones[4];
    for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, run_clone, vm);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], &clones[i]);
    bs_vm_free(vm);
    vm = vm_running(everything, NULL);
    vm_run(vm, 350);
    for (int i = 0; i < 4; i++) {
        ck_assert_uint_eq(bs_state_hash(clones[i]), bs_state_hash(vm));
        bs_vm_free(clones[i]);
    }
    bs_vm_free(vm);
}
END_TEST

START_TEST(the_memory_of_a_burst_is_given_back) {
    bs_vm *vm =
        vm_running("(defn main [] (wait 10) (repeat 20 (ring 1000 :speed 9)) (wait 9999))", NULL);
    bs_set_bounds(vm, -500, -500, 500, 500);
    const uint64_t before = bs_get_usage(vm).bytes;
    for (int tick = 1; tick <= 1600; tick++) {
        ck_assert_int_eq(bs_tick(vm), BS_OK);
        bs_clear_events(vm);
        if (tick == 20) ck_assert_uint_gt(bs_get_usage(vm).bytes, before + 1000000);
    }
    ck_assert_uint_lt(bs_get_usage(vm).bytes, before + 10000);
    bs_vm_free(vm);
}
END_TEST

START_TEST(garbage_is_freed_before_a_script_would_collect_it) {
    bs_vm *vm = vm_running("(defn main [] (forever (len [(tick)]) (wait 30)))", NULL);
    vm_run(vm, 600);
    const bs_usage before = bs_get_usage(vm);
    vm_run(vm, 5000);
    ck_assert_uint_gt(bs_get_usage(vm).heap_cells, before.heap_cells + 700);
    ck_assert_uint_eq(bs_get_usage(vm).bytes, before.bytes);
    bs_vm_free(vm);
}
END_TEST

START_TEST(a_million_allocating_ticks_take_no_new_memory) {
    static uint8_t bytes[1 << 16];
    bs_vm *vm = vm_running("(defn main [] (forever (let [v [(tick) [1]]] (fire :speed 90 :turn 1 "
                           ":do (fn [] (wait (len v))))) (wait 1)))",
                           NULL);
    bs_set_despawn_events(vm, false);
    vm_run(vm, 5000);
    bs_usage before = bs_get_usage(vm);
    for (int i = 0; i < 1000; i++) {
        vm_run(vm, 1000);
        ck_assert_uint_gt(bs_write_snapshot(vm, bytes, sizeof bytes), 0);
    }
    ck_assert_uint_eq(bs_events(vm).count, 0);
    ck_assert_uint_eq(bs_get_usage(vm).allocations, before.allocations);
    ck_assert_uint_eq(bs_get_usage(vm).bytes, before.bytes);
    bs_vm_free(vm);
}
END_TEST

static void *fail_once(void *countdown, void *block, size_t size) {
    if (size > 0) return --*(int *)countdown == 0 ? NULL : realloc(block, size);
    free(block);
    return NULL;
}

// Whichever allocation fails, the host is told, or the result is the true one.
START_TEST(running_out_of_memory_is_never_quiet) {
    uint64_t wanted = 0;
    for (int failing = 0, countdown = 0; countdown <= 0; failing++) {
        countdown = failing;
        bs_vm *vm = bs_vm_new_with(1, NULL, &(bs_allocator){fail_once, &countdown});
        bool good = vm && bs_load(vm, TEXT(everything)) == BS_OK &&
                    bs_set_input(vm, TEXT("mine"), 1) == BS_OK &&
                    bs_spawn(vm, TEXT("main"), 9, 9, NULL, 0, TEXT("own"), NULL) == BS_OK;
        for (int tick = 0; good && tick < 90; tick++) {
            bs_vm *next = tick == 60 ? bs_clone(vm) : vm;
            if (next != vm) bs_vm_free(vm);
            vm = next;
            good = bs_tick(vm) == BS_OK;
            bs_lasers(vm);
        }
        uint64_t hash = good ? bs_state_hash(vm) : 0;
        if (failing == 0) wanted = hash;
        ck_assert_msg(wanted != 0 && (hash == wanted || !good || bs_out_of_memory(vm)),
                      "allocation %d", failing);
        bs_vm_free(vm);
    }
}
END_TEST

// ---- Generated programs ----

// In a rule, S is a statement and N a number.
static void generate(char **out, uint64_t *random, char kind, int depth) {
    static const char *const NUMBERS[] = {"a",
                                          "3",
                                          "0.5",
                                          "(rand 9)",
                                          "(age)",
                                          "g",
                                          "(x)",
                                          "(input 'i 1)",
                                          "(+ N N)",
                                          "(* N N)",
                                          "(/ N N)",
                                          "(sin N)",
                                          "(if (< N N) N N)",
                                          "(len (conj h N))",
                                          "(do S N)",
                                          "((fn [a] N) N)",
                                          "(nth [N N] 1)",
                                          "(aim :lead N)"};
    static const char *const STATEMENTS[] = {"(wait 1)",
                                             "(wait 3)",
                                             "(fire)",
                                             "(f 2)",
                                             "(set! h [h])",
                                             "(set! g (rand))",
                                             "(laser :warn 2 :active 3)",
                                             "(cancel :tags 't)",
                                             "(wait N)",
                                             "(do S S S)",
                                             "(repeat N S S)",
                                             "(let [a N] S S)",
                                             "(fork S S)",
                                             "(par S S)",
                                             "(race S S)",
                                             "(until (> N N) S S)",
                                             "(until (> (rand) 0.8) (forever S (wait 1)))",
                                             "(ring N :speed N :tags 't :do (fn [] S S))",
                                             "(on-death (fn [] S))",
                                             "(spawn 'e N N :do (fn [] S S))",
                                             "(move-to N N :over N)",
                                             "(fire :delay N :accel N :life N)",
                                             "(set-dir N :over N :actor N)",
                                             "(drift N N :over N)",
                                             "(vanish :actor N)",
                                             "(curvy-laser :length N :do (fn [] S))",
                                             "(for [v [N h]] S (set! h [v]))",
                                             "(set! h [N (fn [] a)])"};
    uint32_t count =
        kind == 'N' ? sizeof NUMBERS / sizeof *NUMBERS : sizeof STATEMENTS / sizeof *STATEMENTS;
    for (const char *c = (kind == 'N' ? NUMBERS : STATEMENTS)[draw(random, depth > 0 ? count : 8)];
         *c; c++) {
        if (*c == 'N' || *c == 'S') {
            generate(out, random, *c, depth - 1);
        } else {
            *(*out)++ = *c;
        }
    }
}

static void act(bs_vm *vm, uint32_t choice, uint32_t number) {
    if (choice < 3)
        bs_spawn(vm, TEXT("f"), number, 50, &(double){number % 5}, 1,
                 TEXT(number % 2 ? "odd" : "even"), NULL);
    if (choice == 3) bs_kill(vm, number);
    if (choice == 4) bs_set_input(vm, TEXT(number % 2 ? "i" : "unread"), number);
    if (choice == 5)
        bs_set_targets(vm, (bs_target[]){{number, 1, 1, 0}, {9, number, 0, 1}}, number % 3);
    if (choice == 6) bs_set_position(vm, number, 1, 2);
    if (choice == 7 && number % 8 == 0) bs_cancel(vm, NULL, NULL, 0);
    if (choice == 8 && number % 16 == 0) bs_clear(vm);
    bs_tick(vm);
    bs_clear_events(vm);
}

START_TEST(snapshots_and_lazy_compaction_change_no_generated_program) {
    static char text[1 << 18];
    uint64_t random = (uint64_t)_i;
    char *at = stpcpy(text, "(defvar g 1) (defvar h []) (defn f [a] (wait 1)");
    for (int i = 0; i < 6; i++) generate(&at, &random, 'S', 4);
    stpcpy(at, ")");
    bs_limits limits = {.max_actors = 200,
                        .max_lasers = 9,
                        .max_tasks = 150,
                        .max_call_depth = 12,
                        .max_source_bytes = sizeof text,
                        .max_heap_cells = 600,
                        .max_task_instructions = 900,
                        .max_tick_instructions = 4000,
                        .max_events = 50,
                        .max_stack_cells = 3000};
    bs_vm *stayed = vm_loaded(text, &limits), *moved = vm_loaded(text, &limits),
          *lazy = vm_loaded(text, &limits);
    bs_set_lazy_compaction(lazy, true);
    const int ticks = _i % 8 == 0 ? 600 : 150; // The longer runs also give memory back.
    for (int tick = 0; tick < ticks; tick++) {
        uint32_t choice = draw(&random, 20), number = draw(&random, 120);
        act(stayed, choice, number);
        act(moved, choice, number);
        act(lazy, choice, number);
        if (bs_state_hash(stayed) != bs_state_hash(moved) ||
            bs_get_usage(stayed).instructions != bs_get_usage(lazy).instructions ||
            (tick % 50 == 49 && bs_state_hash(stayed) != bs_state_hash(lazy)))
            ck_abort_msg("seed %d, tick %d: %s", _i, tick, text);
        if (draw(&random, 6) > 0) continue;
        bs_vm *fresh = vm_loaded(text, &limits);
        vm_copy_state(fresh, moved);
        bs_vm_free(moved);
        moved = fresh;
    }
    bs_vm_free(stayed);
    bs_vm_free(moved);
    bs_vm_free(lazy);
}
END_TEST

void test_suite(TCase *tests) {
    everything = file_read("tests/targets/everything.bs", 1 << 20, &(size_t){0}, NULL);
    tcase_add_test(tests, the_pinned_script_uses_every_form_and_builtin);
    tcase_add_loop_test(tests, every_simd_level_gives_the_same_bytes, 1, 71);
    tcase_add_loop_test(tests, rounding_mode_flushing_and_locale_change_nothing, 0, 3);
    tcase_add_test(tests, a_speed_past_the_largest_float_removes_its_shot);
    tcase_add_test(tests, names_that_one_host_used_change_no_hash_and_keep_their_numbers);
    tcase_add_test(tests, clones_on_threads_and_later_vms_agree);
    tcase_add_test(tests, the_memory_of_a_burst_is_given_back);
    tcase_add_test(tests, garbage_is_freed_before_a_script_would_collect_it);
    tcase_add_test(tests, a_million_allocating_ticks_take_no_new_memory);
    tcase_add_test(tests, running_out_of_memory_is_never_quiet);
    tcase_add_loop_test(tests, snapshots_and_lazy_compaction_change_no_generated_program, 0, 200);
}
