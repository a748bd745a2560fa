// Scripts as they come: characters that pass for others, and text that is still being typed.
#include "sim/lang/reader.h"
#include "tests/support/vm.h"

static const char *const LOOKALIKES[][2] = {
    {"(defn main []\u3000(fire))", "1:14 has a full-width space (U+3000): write a plain space"},
    {"(defn\u3000main [] 1)", "1:6 has a full-width space"},
    {"(defn main []\r\n(fire :speed 2\u3000:dir 3))", "2:15 has a full-width space"},
    {"(defn main [] (fire :kind 'orb\u3000:speed 2))", "1:31 has a full-width space"},
    {"(defn main [] (let [a 1\n b\u30002] a))", "2:3 has a full-width space"},
    {"\xEF\xBB\xBF(def a \u2018orb)", "1:8 has a curly quote (U+2018): write `'`"},
    {"(import \u201Ccommon.bs\u201D)", "1:9 has a curly quote (U+201C): write `\"`"},
    {"(def a \u22121)", "a typographic minus (U+2212): write `-`"},
    {"(defn main [] (move\u2013to 1 2))", "a dash (U+2013): write `-`"},
    {"(defn main [] (\u0441ancel))", "1:16 has a Cyrillic letter (U+0441)"},
    {"(def a \u30FC1)", "a katakana long vowel (U+30FC): write `-`"},
    {"(def a \uFF11)", "a full-width character (U+FF11): write `1`"},
    {"(defn main [] (fi\u200Bre))", "a zero-width space (U+200B): delete it"},
    {"(defn main []\n  (fire)\n  (wait 1\uFF09)",
     "3:10 has a full-width character (U+FF09): write `)`"},
    {"\uFF08defn main []\n  (fire))", "1:1 has a full-width character (U+FF08): write `(`"},
    {"(def a \"\\\" \u201C\") (def b \u00D7)", "a multiplication sign"},
};

START_TEST(an_error_names_the_character_that_only_looks_right) {
    bs_vm *vm = bs_vm_new(1, NULL);
    ck_assert_int_eq(bs_load(vm, TEXT(LOOKALIKES[_i][0])), BS_ERROR);
    ASSERT_HAS(bs_errors(vm, NULL)->message, LOOKALIKES[_i][1]);
    bs_vm_free(vm);
}

START_TEST(strings_comments_and_other_lines_are_not_blamed) {
    bs_vm *vm = bs_vm_new(1, NULL);
    ASSERT_OK(vm, bs_load(vm, TEXT("(defn \u5F3E\uFF11 [] 'it\u2019s) (def a (\u5F3E\uFF11))")));
    const char *source = "(def b\uFF11 1)\n(def c [\"\u3000\" oops]) ; \u201C\n(def d\uFF11 1)";
    ck_assert_int_eq(bs_load(vm, TEXT(source)), BS_ERROR);
    ck_assert_str_eq(bs_errors(vm, NULL)->message, "unknown name `oops`");
    ck_assert_int_eq(bs_load(vm, TEXT("(def e \u30EC\u30FC\u30B6\u30FC)")), BS_ERROR);
    ck_assert_ptr_null(strstr(bs_errors(vm, NULL)->message, "U+"));
    bs_vm_free(vm);
}

START_TEST(no_suggestion_keeps_the_character) {
    bs_vm *vm = bs_vm_new(1, NULL);
    ck_assert_int_eq(bs_load(vm, TEXT("(defn main [] (fire :kind orb))")), BS_ERROR);
    ck_assert_str_eq(bs_errors(vm, NULL)->suggestion, "'orb");
    ck_assert_int_eq(bs_load(vm, TEXT("(defn main [] (fire :kind \u2018orb))")), BS_ERROR);
    ASSERT_HAS(bs_errors(vm, NULL)->message, "write `'`");
    ck_assert_ptr_null(bs_errors(vm, NULL)->suggestion);
    bs_vm_free(vm);
}

START_TEST(the_formatter_names_it_too) {
    bs_formatted formatted;
    ck_assert_int_eq(bs_format(TEXT("(wait 2\u3000)"), 0, &formatted), BS_ERROR);
    ASSERT_HAS(formatted.message, "1:8 has a full-width space");
}

START_TEST(a_draft_keeps_the_definitions_after_an_open_bracket) {
    static const char SOURCE[] = "(defn a [] (fire :\n(defn b [] 2x)]\n(def c \"open";
    arena nodes = {0};
    const node *forms = bs_read_draft(&nodes, SOURCE, strlen(SOURCE));
    ck_assert_uint_eq(forms->count, 3);
    const node *second = forms->first->next;
    ck_assert(forms->first->unclosed && !second->unclosed && second->next->unclosed);
    ck_assert_str_eq(second->first->next->text, "b");
    ck_assert_str_eq(second->next->first->next->next->text, "open");
    bs_arena_free(&nodes);
}

static void assert_in_order(const node *parent, int depth) {
    ck_assert_int_le(depth, READER_MAX_NESTING + 1);
    uint32_t end = parent->span.offset;
    for (const node *child = parent->first; child; child = child->next) {
        ck_assert(child->span.offset >= end && child->text);
        end = child->span.offset + child->span.size;
        assert_in_order(child, depth + 1);
    }
    ck_assert_uint_le(end, parent->span.offset + parent->span.size);
}

START_TEST(any_bytes_are_a_draft_whose_forms_lie_in_order) {
    static const char BYTES[] = "((([[)]\"\\;':{ \n\r\0a1.\xE3\x80\xFF";
    uint64_t random = 1;
    for (int round = 0; round < 300; round++) {
        char source[400];
        size_t size = draw(&random, sizeof source);
        uint32_t choices = round % 10 == 0 ? 5 : sizeof BYTES - 1;
        for (size_t i = 0; i < size; i++) source[i] = BYTES[draw(&random, choices)];
        arena nodes = {0};
        const node *forms = bs_read_draft(&nodes, source, size);
        ck_assert_uint_eq(forms->span.size, size);
        assert_in_order(forms, 0);
        bs_arena_free(&nodes);
    }
}

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, an_error_names_the_character_that_only_looks_right, 0,
                        sizeof LOOKALIKES / sizeof *LOOKALIKES);
    tcase_add_test(tests, strings_comments_and_other_lines_are_not_blamed);
    tcase_add_test(tests, no_suggestion_keeps_the_character);
    tcase_add_test(tests, the_formatter_names_it_too);
    tcase_add_test(tests, a_draft_keeps_the_definitions_after_an_open_bracket);
    tcase_add_test(tests, any_bytes_are_a_draft_whose_forms_lie_in_order);
}
