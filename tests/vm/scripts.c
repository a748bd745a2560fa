// Runs the cases in scripts/*.bs. A case starts at a line `;;; title`, is evaluated at (100, 100)
// with targets at (100, 0) and (300, 100), and runs until it is idle. Its lines that start with
// `;=` are what it must give, in order: `value V`, `TICK NAME [NUMBER]` for an emit, `TICK error
// PART` or `load LINE:COL PART`. A twin that goes through a snapshot on every tick must agree.
#include "host/system/file.h"
#include "tests/support/vm.h"

#include <glob.h>
#include <stdio.h>

enum { CASES_MAX = 400, TICKS_MAX = 400 };

static char *cases[CASES_MAX];

static void expect(const char **rest, const char *title, const char *head, const char *text,
                   bool part) {
    char wanted[256] = "nothing more";
    const char *line = strstr(*rest, "\n;= ");
    if (line) snprintf(wanted, sizeof wanted, "%.*s", (int)strcspn(line + 4, "\n"), line + 4);
    size_t size = strlen(head);
    bool same = strncmp(wanted, head, size) == 0 &&
                (part ? strstr(text, wanted + size) != NULL : strcmp(text, wanted + size) == 0);
    ck_assert_msg(line && same, "%s: expected '%s', got '%s%s'", title, wanted, head, text);
    *rest = line + 1;
}

static void expect_events(bs_vm *vm, const char **rest, const char *title) {
    bs_event_view view = bs_events(vm);
    for (size_t i = 0; i < view.count; i++) {
        const bs_event *e = &view.events[i];
        char head[32], text[300];
        snprintf(head, sizeof head, "%u %s", (unsigned)bs_tick_count(vm),
                 e->type == BS_EVENT_ERROR ? "error " : "");
        snprintf(text, sizeof text, e->has_value ? "%s %.6g" : "%s", bs_symbol_name(vm, e->symbol),
                 e->value);
        if (e->type == BS_EVENT_EMIT) expect(rest, title, head, text, false);
        if (e->type == BS_EVENT_ERROR) expect(rest, title, head, e->text, true);
    }
    bs_clear_events(vm);
}

static void ignore_line(void *context, const bs_vm *vm, const bs_task *task) {
    (void)context;
    (void)vm;
    (void)task;
}

// Under a line hook, the interpreter takes one instruction at a time.
START_TEST(each_case_plain_and_under_a_line_hook) {
    const char *script = cases[_i / 2], *rest = script;
    char title[100], head[48];
    snprintf(title, sizeof title, "%.*s", (int)strcspn(rest, "\n"), rest);
    ck_assert_msg(strstr(rest, "\n;= "), "%s: expects nothing", title);
    bs_vm *vm = vm_loaded("", NULL);
    bs_set_targets(vm, (bs_target[]){{100, 0, 1, 0}, {300, 100, 0, 0}}, 2);
    bs_set_input(vm, TEXT("difficulty"), 1);
    if (_i % 2) bs_set_line_hook(vm, ignore_line, NULL);

    bs_eval_result result;
    bs_eval(vm, TEXT(script), 100, 100, &result);
    expect_events(vm, &rest, title);
    size_t count;
    const bs_error *errors = bs_errors(vm, &count);
    for (size_t i = 0; i < count; i++) {
        snprintf(head, sizeof head, "load %u:%u ", errors[i].line, errors[i].col);
        expect(&rest, title, head, errors[i].message, true);
    }
    if (result.kind == BS_EVAL_VALUE && strstr(script, "\n;= value"))
        expect(&rest, title, "value ", result.value, false);

    bs_vm *twin = bs_clone(vm);
    while (bs_get_usage(vm).tasks > 0 && bs_tick_count(vm) < TICKS_MAX) {
        bs_tick(vm);
        bs_tick(twin);
        expect_events(vm, &rest, title);
        if (bs_state_hash(vm) != bs_state_hash(twin)) ck_abort_msg("%s: the twin differs", title);
        vm_copy_state(twin, twin);
    }
    ck_assert_msg(!strstr(rest, "\n;= "), "%s: never got%.40s", title, strstr(rest, "\n;= "));
    bs_vm_free(twin);
    bs_vm_free(vm);
}
END_TEST

START_TEST(formatting_is_idempotent_and_keeps_forms_and_comments) {
    for (uint32_t width = 20; width <= 100; width += 8) {
        bs_formatted once, twice;
        if (bs_format(TEXT(cases[_i]), width, &once) != BS_OK) return;
        ck_assert_int_eq(bs_format(once.text, once.size, width, &twice), BS_OK);
        ck_assert_str_eq(once.text, twice.text);
        const char *a = cases[_i], *b = once.text;
        for (; *(a += strspn(a, " \n")) && *a == *(b += strspn(b, " \n")); a++) b++;
        ck_assert_msg(!*a, "formatting changed: %s", once.text);
        bs_formatted_free(&once);
        bs_formatted_free(&twice);
    }
}
END_TEST

void test_suite(TCase *tests) {
    glob_t files;
    int count = 0;
    if (glob("tests/vm/scripts/*.bs", 0, NULL, &files) != 0) abort();
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char *text = file_read(files.gl_pathv[i], 1 << 20, &(size_t){0}, NULL);
        for (char *at = text; at && count < CASES_MAX;) {
            cases[count++] = at;
            at = strstr(at, "\n;;; ");
            if (at) *at++ = '\0';
        }
    }
    globfree(&files);
    tcase_add_loop_test(tests, each_case_plain_and_under_a_line_hook, 0, 2 * count);
    tcase_add_loop_test(tests, formatting_is_idempotent_and_keeps_forms_and_comments, 0, count);
}
