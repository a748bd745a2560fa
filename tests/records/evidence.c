// Hash logs, comparisons of states, and a client's evidence.
#include "host/records/bundle.h"
#include "host/records/hash_log.h"
#include "tests/net/simulator.h"
#include "tests/support/vm.h"
#include "volley/shooter.h"

// Each word is a line: a tick, a hash and an input, as one digit each. In input 8, nobody plays.
static void parse_log(struct hash_log *log, const char *words, const char *ending,
                      const char *tail) {
    char *text = calloc(1, 4096), *at = stpcpy(text, "\xEF\xBB\xBF");
    for (; *words; words += 3 + (words[3] == ' '))
        at += sprintf(at,
                      "{\"tick\":%c,\"hash\":\"000000000000000%c\",\"inputs\":{\"seat0\":\"0%c\","
                      "\"seat1\":\"00\",\"commands\":%d}}%s",
                      words[0], words[1], words[2], words[2] == '8' ? TICK_PAUSED : 5, ending);
    stpcpy(at, tail);
    ck_assert(hash_log_parse(log, (uint8_t *)text, strlen(text), NULL));
}

START_TEST(logs_are_compared_across_gaps_epochs_and_cut_lines) {
    static const struct {
        const char *first, *second;
        uint32_t tick, agreed, inputs;
    } ROWS[] = {
        {"110 220 330", "220 330 440", 0, 3, 0},
        {"110 220 550 660", "110 330 440 590 690", 5, 1, 0},
        {"110 290 390 220 330", "110 220 330", 2, 1, 0},
        {"110 221 390", "110 220 330", 3, 2, 2},
        {"110 220 330 440 398 498 550", "110 298 398 498 550", 0, 5, 0},
        {"110 220 330 550 660", "110 298 390 490 550 690", 6, 5, 0},
    };
    struct hash_log logs[2];
    parse_log(&logs[0], ROWS[_i].first, "\r\n\r\n", "");
    parse_log(&logs[1], ROWS[_i].second, "\n", "{\"tick\":9,\"ha");
    struct log_comparison c = hash_log_compare(logs);
    ck_assert_uint_eq(c.first[0] ? c.first[0]->tick : 0, ROWS[_i].tick);
    ck_assert(c.agreed_tick == ROWS[_i].agreed && c.inputs_tick == ROWS[_i].inputs &&
              logs[1].skipped_lines == 1 && logs[0].skipped_lines == 0);
    for (int i = 0; i < 2; i++) hash_log_close(&logs[i]);
}
END_TEST

START_TEST(states_with_other_rows_are_compared_by_name) {
    struct timeline timeline;
    struct snapshot states[2] = {0};
    struct pack *pack = sim_pack("(defn main [] (ring 3) (let [mine 5] (wait mine)))", NULL);
    timeline_open(&timeline, volley_shooter_rules(), pack, 1, NULL);
    timeline_step(&timeline, &(struct tick_inputs){0}, NULL, NULL);
    timeline_save(&timeline, &states[0], NULL);
    bs_vm *vm = volley_shooter_look(timeline.game)->vm;
    bs_kill(vm, 2);
    bs_set_position(vm, 4, 192, 1);
    timeline_save(&timeline, &states[1], NULL);

    struct finding *f = calloc(1, sizeof *f);
    ck_assert(
        finding_compare(f, &timeline, (struct buffer[]){states[0].state, states[1].state}, NULL));
    char found[1024] = "", name[CELL_NAME_BYTES];
    for (size_t i = 0; i < f->count; i++)
        snprintf(found + strlen(found), sizeof found - strlen(found), "%s=%s;",
                 f->differences[i].name, f->differences[i].values[1]);
    ASSERT_HAS(found, "bullets.count=3;");
    ASSERT_HAS(found, "bullets[id 2]=absent;");
    ASSERT_HAS(found, "bullets[id 4].y=1;");
    bool named = false;
    for (size_t i = 0; i < f->sides[0].count; i++) {
        cell_name(&f->sides[0], state_index_cell(&f->sides[0], i), NAME_OF_VALUE, name);
        named |= strcmp(name, "tasks[id 1].frame-0.mine") == 0;
    }
    ck_assert(named);
    finding_free(f);
    for (int i = 0; i < 2; i++) buffer_free(&states[i].state);
    timeline_close(&timeline);
    pack_release(pack);
}
END_TEST

START_TEST(evidence_that_is_of_no_use_says_why) {
    struct bundle bundle = {0};
    struct finding *finding = calloc(1, sizeof *finding);
    volley_error error;
    ck_assert(bundle_open(&bundle, "tests/fixtures/desync-1", NULL));
    bundle.evidence.state_size = 9;
    ck_assert(finding_investigate(finding, volley_shooter_rules(), &bundle.match.replay,
                                  &bundle.evidence, &(struct buffer){0}, NULL));
    ASSERT_HAS(finding->note, "the second state cannot be read: the state ends before");
    bundle.evidence.state_tick = 9999;
    ck_assert(!finding_investigate(finding, volley_shooter_rules(), &bundle.match.replay,
                                   &bundle.evidence, &bundle.server_state, &error));
    ASSERT_HAS(error.message, "does not hold tick 9999");
    finding_free(finding);
    bundle_close(&bundle);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, logs_are_compared_across_gaps_epochs_and_cut_lines, 0, 6);
    tcase_add_test(tests, states_with_other_rows_are_compared_by_name);
    tcase_add_test(tests, evidence_that_is_of_no_use_says_why);
}
