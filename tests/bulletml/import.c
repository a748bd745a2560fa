// Imported patterns against libbulletml, shot for shot; and documents that must be refused.
#include "host/system/file.h"
#include "sim/bulletml/bulletml.h"
#include "tests/bulletml/oracle.h"
#include "tests/support/vm.h"

#include <glob.h>
#include <math.h>

enum { TICKS = 300, BODIES_MAX = 1 << 18, DEBIAN_PATTERNS = 295 };

// A column is a float, and the oracle's numbers are doubles.
static const double POSITION_TOLERANCE = 0.05, DIRECTION_TOLERANCE = 0.05, SPEED_TOLERANCE = 0.001;

static glob_t corpus;

// Each side draws the same numbers for the same body, from counts of its own.
static uint32_t draws[2][BODIES_MAX];

static double draw_for(int side, uint32_t id) {
    uint64_t state = (uint64_t)id << 32 | draws[side][id % BODIES_MAX]++;
    for (int i = 0; i < 2; i++) state ^= draw(&state, UINT32_MAX) * (uint64_t)0x9E3779B1;
    return draw(&state, 1 << 30) * 0x1p-30;
}

static double oracle_draw(uint32_t id) {
    return draw_for(0, id);
}

static void script_draw(bs_call *call) {
    bs_return_number(call, draw_for(1, bs_call_actor(call)));
}

static bs_vm *start(const char *path, double rank) {
    static const bs_builtin DRAWN = {"drawn", "", "", script_draw};
    volley_error error;
    size_t size;
    char *xml = file_read(path, BULLETML_BYTES_MAX, &size, &error);
    char *script = xml ? bulletml_import(path, xml, size, NULL, &error) : NULL;
    ck_assert_msg(script, "%s", error.message);

    bs_vm *vm = bs_vm_new(1, NULL);
    bs_add_builtins(vm, &DRAWN, 1);
    ASSERT_OK(vm, bs_load(vm, TEXT("(defn rand [] (drawn))")));
    ASSERT_OK(vm, bs_load(vm, TEXT(script)));
    bs_set_input(vm, TEXT("rank"), rank);
    vm_spawn(vm, "main");
    free(script);
    free(xml);
    return vm;
}

static bool agree(bs_vm *vm, const struct oracle *game, volley_error *error) {
    bs_bullet_view b = bs_bullets(vm);
    size_t first = b.count > 0 && b.ids[0] == 1;
    for (size_t i = first; i < b.count; i++) {
        const struct oracle_body *shot = oracle_shot(game, i - first);
        if (!shot || shot->id != b.ids[i]) return volley_fail(error, "shot %u", b.ids[i]);
        double apart = hypot(shot->x - b.x[i], shot->y + b.y[i]);
        double turned = fabs(remainder(90 - shot->direction - b.heading[i], 360));
        double faster = fabs(shot->speed - b.speed[i]);
        if (apart > POSITION_TOLERANCE || turned > DIRECTION_TOLERANCE || faster > SPEED_TOLERANCE)
            return volley_fail(error, "shot %u is off by %g units, %g degrees and %g in speed",
                               shot->id, apart, turned, faster);
    }
    return !oracle_shot(game, b.count - first) || volley_fail(error, "a shot is missing");
}

static void compare(const char *path, double rank) {
    memset(draws, 0, sizeof draws);
    bs_vm *vm = start(path, rank);
    struct oracle *game = oracle_open(path, rank, 192, -224, oracle_draw);
    for (int tick = 0; tick < TICKS; tick++) {
        bs_target target = {200 + 90 * bs_sin(tick), -90 + 20 * bs_cos(3 * tick)};
        bs_set_targets(vm, &target, 1);
        bs_tick(vm);
        bs_event_view happened = bs_events(vm);
        for (size_t i = 0; i < happened.count; i++)
            if (happened.events[i].type == BS_EVENT_ERROR)
                ck_abort_msg("%s: %s", path, happened.events[i].text);
        bs_clear_events(vm);

        volley_error error;
        oracle_tick(game, target.x, -target.y);
        if (!agree(vm, game, &error))
            ck_abort_msg("%s, rank %g, tick %d: %s", path, rank, tick, error.message);
    }
    oracle_close(game);
    bs_vm_free(vm);
}

START_TEST(the_whole_corpus_is_here) {
    ck_assert_uint_gt(corpus.gl_pathc, DEBIAN_PATTERNS);
    ck_assert_ptr_nonnull(strstr(corpus.gl_pathv[DEBIAN_PATTERNS - 1], "/usr/share/games"));
}

START_TEST(each_shot_is_as_libbulletml_has_it) {
    for (int halves = 0; halves <= 2; halves++) compare(corpus.gl_pathv[_i], halves / 2.0);
}

#define TOP(steps) "<bulletml><action label='top'>\n" steps "</action></bulletml>"
#define FOUR(text) text text text text

static const char *const REFUSED[][2] = {
    {"", "a.xml:1: malformed XML: no element found"},
    {TOP("<wait>1</wiat>"), "a.xml:2: malformed XML: mismatched tag"},
    {TOP("\n<fireRef label='top'/>"), "a.xml:3: no <fire> has the label \"top\""},
    {TOP("<actionRef/>"), "a.xml:2: <actionRef> needs a label"},
    {TOP("<wait>1 +</wait>"), "a.xml:2: bad expression \"1 +\": a number, a variable or"},
    {TOP("<wait>(1</wait>"), "a bracket is not closed"},
    {TOP("<wait>1 2</wait>"), "one of + - * / is missing"},
    {TOP("<wait>$rnak</wait>"), "the variables are"},
    {TOP("<wait>$33</wait>"), "the variables are"},
    {TOP("<wait>0x10</wait>"), "bad expression"},
    {TOP("<wait>1e999</wait>"), "bad expression"},
    {TOP("<wait/>"), "bad expression"},
    {TOP("<wiat>1</wiat>"), "BulletML has no <wiat>"},
    {TOP("<speed>1</speed>"), "<speed> cannot be in <action>"},
    {TOP("5"), "<action> cannot hold text"},
    {TOP("<fire/>"), "<fire> needs a <bullet>"},
    {TOP("<fire><bullet/><bulletRef label='a'/></fire>"), "<bulletRef> is one too many"},
    {TOP("<fire><speed type='aim'>1</speed><bullet/></fire>"), "<speed> has no type \"aim\""},
    {"<action/>", "<action> is not in <bulletml>"},
    {"<!DOCTYPE bulletml [<!ENTITY a 'b'>]><bulletml/>", "cannot have declarations"},
    {TOP(FOUR(FOUR("<action><action>"))), "nest more than 32 deep"},
    {TOP("<wait>" FOUR(FOUR("((")) "</wait>"), "nests too deeply"},
    {TOP("<wait>" FOUR(FOUR("1+1-")) "1</wait>"), "nests too deeply"},
    {TOP("<wait>" FOUR(FOUR(FOUR(FOUR("1+1+")))) "1</wait>"), "longer than 1024 bytes"},
};

START_TEST(a_bad_document_is_refused_with_its_line) {
    volley_error error;
    ck_assert_ptr_null(
        bulletml_import("a.xml", REFUSED[_i][0], strlen(REFUSED[_i][0]), NULL, &error));
    ASSERT_HAS(error.message, REFUSED[_i][1]);
}

START_TEST(size_and_labels_have_limits) {
    static char xml[BULLETML_BYTES_MAX + 1] = "<bulletml>";
    volley_error error;
    ck_assert_ptr_null(bulletml_import("a.xml", xml, sizeof xml, NULL, &error));
    ASSERT_HAS(error.message, "larger than");
    char *end = xml + strlen(xml);
    for (int i = 0; i <= 1024; i++) end += sprintf(end, "<action label='a'/>");
    ck_assert_ptr_null(bulletml_import("a.xml", xml, strlen(xml), NULL, &error));
    ASSERT_HAS(error.message, "more than 1024 labels");
}

START_TEST(a_script_reads_as_one_written_by_hand) {
    static const char XML[] = TOP("<repeat><times>3+$rank*4</times><action><fire>"
                                  "<direction>-20</direction><bulletRef label='bigSeed'/></fire>"
                                  "<wait>5</wait></action></repeat></action>"
                                  "<bullet label='bigSeed'><speed>2</speed></bullet><action>");
    char *script = bulletml_import("a.xml", XML, strlen(XML), NULL, NULL);
    ASSERT_HAS(script, "(defn do-top []\n"
                       "  (repeat (max 1 (+ 3 (* (rank) 4)))\n"
                       "    (shoot-big-seed :dir (+ (aim) 20))\n"
                       "    (pause 5)))\n\n"
                       "(defn shoot-big-seed [:dir nil]\n"
                       "  (shoot :speed 2 :dir dir))\n");
    ck_assert_ptr_null(strstr(script, "turn-to"));
    free(script);
}

START_TEST(a_helper_is_found_where_its_name_ends_a_line) {
    static const char XML[] = TOP("<fire><bullet><action/></bullet></fire>");
    char *script = bulletml_import("a.xml", XML, strlen(XML), NULL, NULL);
    ck_assert(script && strstr(script, "(defn shoot "));
    free(script);
}

START_TEST(patterns_with_names_of_their_own_share_a_program) {
    static const char *const XML[] = {TOP("<fire><bulletRef label='b'/></fire></action><bullet "
                                          "label='b'><action/></bullet><action>"),
                                      TOP("<wait>9</wait>")};
    bs_vm *vm = bs_vm_new(1, NULL);
    for (int i = 0; i < 2; i++) {
        char *script = bulletml_import("a.xml", XML[i], strlen(XML[i]), i ? "two" : "one", NULL);
        ASSERT_OK(vm, bs_load(vm, TEXT(script)));
        free(script);
    }
    vm_spawn(vm, "one");
    vm_run(vm, 3);
    ck_assert_uint_eq(bs_bullets(vm).count, 1);
    ck_assert_uint_eq(bs_bullets(vm).ids[0], 2);
    bs_vm_free(vm);
    for (const char *const *name = (const char *[]){"fire", "pause", "a b", "2", NULL}; *name;
         name++)
        ck_assert_ptr_null(bulletml_import("a.xml", XML[1], strlen(XML[1]), *name, NULL));
}

void test_suite(TCase *tests) {
    cap_memory_and_time(tests);
    glob("/usr/share/games/{noiz2sa,parsec47,rrootage,tumiki-fighters}/{*,*/*}/*.xml", GLOB_BRACE,
         NULL, &corpus);
    glob("/usr/share/doc/libbulletml-dev/doc/sample/*.xml", GLOB_APPEND, NULL, &corpus);
    glob("tests/bulletml/*.xml", GLOB_APPEND, NULL, &corpus);
    tcase_add_test(tests, the_whole_corpus_is_here);
    tcase_add_loop_test(tests, each_shot_is_as_libbulletml_has_it, 0, (int)corpus.gl_pathc);
    tcase_add_loop_test(tests, a_bad_document_is_refused_with_its_line, 0,
                        sizeof REFUSED / sizeof *REFUSED);
    tcase_add_test(tests, a_helper_is_found_where_its_name_ends_a_line);
    tcase_add_test(tests, patterns_with_names_of_their_own_share_a_program);
    tcase_add_test(tests, size_and_labels_have_limits);
    tcase_add_test(tests, a_script_reads_as_one_written_by_hand);
}
