// Imported patterns against libbulletml, shot for shot; and documents that must be refused.
#include "host/system/file.h"
#include "sim/bulletml/bulletml.h"
#include "tests/bulletml/oracle.h"
#include "tests/support/vm.h"

#include <glob.h>
#include <math.h>

enum { TICKS = 300, MOVE_TICKS = 13, BODIES_MAX = 1 << 18, DEBIAN_PATTERNS = 295 };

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
    bs_bullet_view view = bs_bullets(vm);
    size_t first = view.count > 0 && view.ids[0] == 1;
    for (size_t i = first; i < view.count; i++) {
        const struct oracle_body *shot = oracle_shot(game, i - first);
        if (!shot || shot->id != view.ids[i]) return volley_fail(error, "shot %u", view.ids[i]);
        double apart = hypot(shot->x - view.x[i], shot->y + view.y[i]);
        double turned = fabs(remainder(90 - shot->direction - view.heading[i], 360));
        double faster = fabs(shot->speed - view.speed[i]);
        if (apart > POSITION_TOLERANCE || turned > DIRECTION_TOLERANCE || faster > SPEED_TOLERANCE)
            return volley_fail(error, "shot %u is off by %g units, %g degrees and %g in speed",
                               shot->id, apart, turned, faster);
    }
    return !oracle_shot(game, view.count - first) || volley_fail(error, "a shot is missing");
}

// The pattern moves between two VMs by snapshot, so it must keep nothing outside of the state.
static void compare(const char *path, double rank) {
    memset(draws, 0, sizeof draws);
    bs_vm *twins[] = {start(path, rank), start(path, rank)}, *vm = twins[0];
    struct oracle *game = oracle_open(path, rank, 192, -224, oracle_draw);
    for (int tick = 0; tick < TICKS; tick++) {
        bs_vm *next = twins[tick / MOVE_TICKS % 2];
        if (next != vm) vm_copy_state(next, vm);
        vm = next;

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
    bs_vm_free(twins[0]);
    bs_vm_free(twins[1]);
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
    {"", "a.xml:1: malformed XML: the file ends before it has a whole <bulletml>"},
    {"{}", "there is text before the first tag"},
    {TOP("<wait>1\n</wiat>"),
     "a.xml:3: malformed XML: expected </wait> here, to close the <wait> on line 2"},
    {"<bulletml>\n<action>\n\n", "a.xml:2: malformed XML: this <action> is never closed"},
    {"<bulletml>\n<action label='a", "a.xml:2: malformed XML: the file ends inside a tag"},
    {TOP("<!-- note ->\n"), "a.xml:2: malformed XML: this comment is never closed"},
    {TOP("<!- note -->"), "a comment starts with <!--"},
    {TOP("<action label=a/>"), "needs straight quotes"},
    {TOP("<action label=\u201Ca\u201D/>"), "needs straight quotes"},
    {TOP("<action\u3000label='a'/>"), "a full-width space"},
    {TOP("<action label='a><wait/>"), "a `>` or a closing quote is missing"},
    {TOP("<wait>1</wait<wait>1</wait>"), "a `>` or a closing quote is missing"},
    {TOP("<action a='a'label='b'/>"), "a space must follow an attribute's value"},
    {TOP("<action label/>"), "a tag holds only its name and attributes"},
    {TOP("< wait>1</wait>"), "a tag's name must follow"},
    {TOP("<action label='a' label='b'/>"), "the same attribute twice"},
    {TOP("<action label='a&b'/>"), "write `&` as &amp;"},
    {TOP("<wait>1&nbsp;</wait>"), "XML has no such &name;"},
    {TOP("<wait>\x1B</wait>"), "a control character"},
    {"<!DOCTYPE bulletml SYSTEM><bulletml/>", "the DOCTYPE is incomplete"},
    {TOP("\n<fireRef label='top'/>"), "a.xml:3: no <fire> has the label \"top\""},
    {TOP("<actionRef/>"), "a.xml:2: <actionRef> needs a label"},
    {TOP("<wait>1 +</wait>"), "a.xml:2: bad expression \"1 +\": a number, a variable or"},
    {TOP("<wait>(1</wait>"), "a bracket is not closed"},
    {TOP("<wait>1 2</wait>"), "one of + - * / is missing"},
    {TOP("<wait>5%2</wait>"), "BulletML has no %"},
    {TOP("<wait>1+\uFF12</wait>"), "a full-width character"},
    {TOP("<wait>$rnak</wait>"), "the variables are"},
    {TOP("<wait>$33</wait>"), "the variables are"},
    {TOP("<wait>0x10</wait>"), "bad expression"},
    {TOP("<wait>1e999</wait>"), "bad expression"},
    {TOP("<wiat>1</wiat>"), "BulletML has no <wiat>"},
    {TOP("<speed>1</speed>"), "<speed> cannot be in <action>"},
    {TOP("<repeat><times>2</times><vanish/></repeat>"), "<repeat> needs an <action>"},
    {TOP("<repeat><action/></repeat>"), "<repeat> needs a <times>"},
    {TOP("<changeSpeed><speed>1</speed></changeSpeed>"), "<changeSpeed> needs a <term>"},
    {TOP("<bulletml/>"), "<bulletml> cannot be in another element"},
    {TOP("<fire/>"), "<fire> needs a <bullet>"},
    {TOP("<fire><speed type='fast'>1</speed><bullet/></fire>"), "<speed> has no type \"fast\""},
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

#define FIRE "<fire><direction type='absolute'>10</direction><bullet/></fire>"

// Each shot is "direction/speed", as BulletML has them. With no warning named, there must be none.
static const struct {
    const char *xml, *shots, *warning;
} TAKEN[] = {
    {TOP("<changeDirection><direction type='absolute'>100</direction><term>1</term>"
         "</changeDirection><wait>3</wait>"
         "<fire><direction type='sequence'>30</direction><bullet/></fire>"),
     "130/1 "},
    {TOP("<repeat><times>2</times><actionRef label='a'/><actionRef label='a'/></repeat></action>"
         "<action label='a'>" FIRE),
     "10/1 10/1 10/1 10/1 "},
    {TOP("<fire><bullet><wait>1</wait></bullet></fire>"), "180/1 ",
     "a.xml:2: warning: <wait> means nothing in <bullet>, and is ignored"},
    {TOP("<fire><direction type='aim'></direction><bullet/></fire>"), "180/1 ",
     "<direction> is empty, and is taken as 0"},
    {TOP("<wait/>" FIRE), "10/1 ", "<wait> is empty"},
    {TOP("<fire><speed>2</speed><speed>$bad</speed><bullet/></fire>"), "180/2 ",
     "its <fire> has one already"},
    {TOP("<repeat><times>2</times>" FIRE "\n<action/></repeat>"), "",
     "this <fire> is ignored: its <repeat> starts at the <action> on line 3"},
    {TOP("<fire><speed type='aim'>2</speed><bullet/></fire>"), "180/2 ", "the type is ignored"},
    {TOP("<fire><direction tpye='absolute'>1</direction><bullet/></fire>"), "181/1 ",
     "tpye=\"absolute\" means nothing on <direction>"},
    {TOP("<fire><speed>1.5.9</speed><bullet/></fire>"), "180/1.5 ", "from its second point on"},
    {TOP(FIRE "oops" FIRE "<unknown/>"), "10/1 ", "cannot hold text, which is ignored with all"},
    {TOP(FIRE "\u3000" FIRE), "10/1 ", "cannot hold a full-width space"},
    {TOP(FIRE "</action><action label='spare'><actionRef label='\u5F3E'/>"), "10/1 ",
     "no <action> has the label \"\u5F3E\"; warning: this is ignored"},
    {TOP("<fireRef label='f'/></action><fire label='f'><bullet/></fire>\n"
         "<fire label='f'><speed>3</speed><bullet/></fire><action>"),
     "180/3 ", "the <fire> on line 3 has it too"},
    {"<bulletml><action label='main'>" FIRE "</action></bulletml>", "", "nothing is fired"},
    {TOP("<!---- \x1B\x82\xA0\n ----->" FIRE), "10/1 ", "a.xml:2: warning: XML allows no `--`"},
    {"\n<?xml version='1.0'?>" TOP(FIRE), "10/1 ", "a.xml:2: warning: nothing may come before"},
    {"\xEF\xBB\xBF<?xml version='1.0' encoding='Shift_JIS'?><!--\x82\xA0-->" TOP(FIRE), "10/1 "},
    {TOP(FIRE "</action><action label='\x82\xA0'>"), "10/1 "},
    {TOP(FIRE) "</bulletml>", "10/1 ", "what follows </bulletml> is ignored"},
    {"<!DOCTYPE bulletml SYSTEM 'a.dtd'>" TOP("&nbsp;" FIRE), "10/1 ", "XML has no &nbsp;"},
};

static char warnings[4096];

static void keep_warning(const char *message) {
    size_t used = strlen(warnings);
    snprintf(warnings + used, sizeof warnings - used, "%s\n", message);
}

START_TEST(what_is_ignored_gets_a_warning_and_the_rest_runs) {
    volley_error error;
    warnings[0] = '\0';
    char *script = bulletml_translate(TAKEN[_i].xml, strlen(TAKEN[_i].xml), NULL,
                                      &(struct bulletml_report){"a.xml", &error, keep_warning});
    ck_assert_msg(script, "%s", error.message);
    if (TAKEN[_i].warning)
        ASSERT_HAS(warnings, TAKEN[_i].warning);
    else
        ck_assert_str_eq(warnings, "");

    bs_vm *vm = bs_vm_new(1, NULL);
    ASSERT_OK(vm, bs_load(vm, TEXT(script)));
    vm_spawn(vm, "main");
    vm_run(vm, 10);
    char shots[256] = "";
    bs_bullet_view view = bs_bullets(vm);
    for (size_t i = 0; i < view.count; i++)
        snprintf(shots + strlen(shots), sizeof shots - strlen(shots), "%g/%g ",
                 fmod(450 - view.heading[i], 360), view.speed[i]);
    ck_assert_str_eq(shots, TAKEN[_i].shots);
    bs_vm_free(vm);
    free(script);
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

START_TEST(a_script_reads_as_an_author_would_write_it) {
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
    tcase_add_loop_test(tests, what_is_ignored_gets_a_warning_and_the_rest_runs, 0,
                        sizeof TAKEN / sizeof *TAKEN);
    tcase_add_test(tests, a_helper_is_found_where_its_name_ends_a_line);
    tcase_add_test(tests, patterns_with_names_of_their_own_share_a_program);
    tcase_add_test(tests, size_and_labels_have_limits);
    tcase_add_test(tests, a_script_reads_as_an_author_would_write_it);
}
