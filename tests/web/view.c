// The view's text: names in several scripts, and a panel that is as large on any field.
#include "clients/view/view.h"
#include "clients/view/font.h"
#include "host/records/pack_file.h"
#include "tests/support/suite.h"

#include <string.h>

static bool look_alike(const char *first, const char *second) {
    while (*first && *second) {
        struct letter one = font_take_letter(&first), other = font_take_letter(&second);
        if (memcmp(&one, &other, sizeof one) != 0) return false;
    }
    return !*first && !*second;
}

START_TEST(latin_greek_and_cyrillic_names_have_all_their_letters) {
    static const char *const NAMES[] = {"Дмитрий", "Ґалґан", "Ђорђе", "Αλέξανδρος", "Łucja",
                                        "Dvořák",  "Nguyễn", "Şükrü", "Þóra",       "O’Neil"};
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        ck_assert_msg(font_count_letters(NAMES[i]).missing == 0, "%s", NAMES[i]);
    ck_assert(look_alike("дмитрий", "ДМИТРИЙ"));
    ck_assert(!look_alike("Й", "И") && !look_alike("Ш", "Щ") && !look_alike("É", "È"));
}

START_TEST(an_accent_that_follows_its_letter_takes_no_place) {
    ck_assert(look_alike("Zoe\u0308 и\u0306", "Zoë й"));
    ck_assert_int_eq(text_prefix_size("e\u0301a", 1), 3);
}

START_TEST(other_scripts_and_broken_bytes_count_as_missing) {
    const struct letter_count count = font_count_letters("a田\xE7\x94");
    ck_assert_int_eq(count.all, 4);
    ck_assert_int_eq(count.missing, 3);
}

// The height of the frame's last quad, which is a letter in the panel, as a share of its width.
static float text_share(const char *pack) {
    static struct view view;
    struct timeline timeline;
    ck_assert(pack_start(volley_shooter_rules(), pack, 1, &timeline, NULL));
    view_draw(&view, &(struct scene){.game = timeline.game, .footer = "x", .upright = true});
    const struct batch *front = &view.canvas.batches[LAYER_FRONT];
    const struct vertex *corners = front->vertices + 4 * (front->quads - 1);
    ck_assert(corners[2].y > view.field_height && corners[2].y < view.canvas.height);
    timeline_close(&timeline);
    return (corners[2].y - corners[0].y) / view.canvas.width;
}

START_TEST(on_a_phone_a_wide_field_has_text_of_the_usual_size) {
    ck_assert_float_eq_tol(text_share("destroids"), text_share("aurora"), 1e-4);
}

void test_suite(TCase *tests) {
    tcase_add_test(tests, latin_greek_and_cyrillic_names_have_all_their_letters);
    tcase_add_test(tests, an_accent_that_follows_its_letter_takes_no_place);
    tcase_add_test(tests, other_scripts_and_broken_bytes_count_as_missing);
    tcase_add_test(tests, on_a_phone_a_wide_field_has_text_of_the_usual_size);
}
