// `volley synctest`: makes up matches, and puts each through every experiment.
#include "clients/cli/desync/report.h"
#include "clients/cli/desync/scenario.h"
#include "host/modules/interpose.h"
#include "host/modules/module.h"
#include "host/records/pack_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { WARNINGS_SHOWN = 16, SAMPLES_MAX = 32, SHORT_MATCH_TICKS_MIN = 900 };

// The matches that follow the first, plain one. Each sample of settings then has one more.
static const struct scenario SEAT_SCENARIOS[] = {
    {.absence_ticks = 24},
    {.absence_ticks = 1500, .mashes = true},
    {.absence_ticks = 240, .phase = SCENARIO_SEAT_1_EMPTY},
    {.absence_ticks = 240, .phase = SCENARIO_SEAT_0_EMPTY, .mashes = true},
};
static const struct scenario SETTINGS_SCENARIO = {.absence_ticks = 90};
enum { SEAT_MATCHES = sizeof SEAT_SCENARIOS / sizeof *SEAT_SCENARIOS };

// What a recording gives back, after its replay.
struct recording {
    bool failed;
    volley_error error;
    uint32_t warnings;
};

struct synctest {
    const command_call *call;
    const char *pack, *html;
    bool json;
    uint64_t seed;
    uint32_t ticks, seats;
    struct lab *lab;

    // The match in hand.
    struct scenario scenario;
    struct match_setup setup;
    uint32_t match_ticks;
    struct timeline timeline;
    struct recording recording;

    // Of the matches that have passed.
    uint32_t matches, all_ticks, first_ticks;
    uint64_t first_hash;
};

// ---- Recording a match ----

static void print_warning(void *context, const char *text) {
    struct synctest *test = context;
    if (++test->recording.warnings > WARNINGS_SHOWN) return;
    terminal_write(stderr, text);
    fprintf(stderr, "%s  on tick %u\n", strchr(text, '\n') ? "" : "\n", test->timeline.tick);
}

// The replay's hashes are left at 0: experiments are compared with a plain run, in which no bot
// has touched the game.
static bool record_tick(struct synctest *test, struct buffer *replay, volley_error *error) {
    struct timeline *timeline = &test->timeline;
    const struct listener listener = {.context = test, .warn = print_warning};
    isolate_progress(timeline->tick + 1);
    interpose_prepare(timeline->tick + 1);
    if (!scenario_next_tick(&test->scenario, timeline, error)) return false;
    if (!timeline_step(timeline, &test->scenario.inputs, &listener, error)) return false;

    const struct tick_batch batch = {timeline->tick, 1, {test->scenario.inputs}};
    if (record_tick_entries(replay, timeline, &batch.inputs[0], FILES_INSIDE) &&
        record_ticks(replay, timeline_shape(timeline), &batch))
        return true;
    return volley_fail(error, "out of memory");
}

static bool record_match(struct synctest *test, struct buffer *replay, volley_error *error) {
    const volley_rules *rules = test->call->rules;
    struct timeline *timeline = &test->timeline;
    if (!pack_start_with(rules, test->pack, &test->setup, timeline, error)) return false;

    struct replay_header header = replay_header_for(timeline, "synctest", 0);
    if (!record_start(replay, &header, timeline, FILES_INSIDE))
        return volley_fail(error, "out of memory");
    if (rules->trace) rules->trace(timeline->game);
    volley_result result;
    do {
        if (!record_tick(test, replay, error)) return false;
        if (!timeline_check_result(timeline, &result, error)) return false;
    } while (timeline->tick < test->match_ticks && result.outcome == VOLLEY_RUNNING);
    return true;
}

static void run_recording(void *context, struct buffer *output) {
    struct synctest *test = context;
    interpose_start(&(struct conditions){0});
    test->recording = (struct recording){0};
    test->recording.failed = !record_match(test, output, &test->recording.error);
    timeline_close(&test->timeline);
    buffer_append(output, &test->recording, sizeof test->recording);
}

// ---- Testing a match ----

static int report_fault(const struct synctest *test, const struct diagnosis *diagnosis) {
    volley_error error;
    if (test->json)
        json_print_line(stdout, report_json(diagnosis));
    else
        report_print(diagnosis);
    if (test->html && !report_write_html(diagnosis, test->html, &error))
        command_fail(test->call, "%s", error.message);
    return EXIT_FAILED;
}

// Judges the outcomes that the lab has.
static int judge_match(struct synctest *test) {
    struct diagnosis diagnosis;
    volley_error error;
    int status = EXIT_OK;
    if (!diagnose_match(&diagnosis, test->lab, &error))
        status = command_fail(test->call, "%s", error.message);
    else if (diagnosis.ruling.explanation)
        status = report_fault(test, &diagnosis);
    diagnosis_free(&diagnosis);
    return status;
}

static void count_match(struct synctest *test) {
    const struct subject *subject = &test->lab->subject;
    const struct buffer *hashes = &subject->plain_hashes;
    test->all_ticks += subject->last_tick;
    if (test->matches++ > 0) return;
    test->first_ticks = subject->last_tick;
    memcpy(&test->first_hash, hashes->bytes + hashes->size - sizeof(uint64_t), sizeof(uint64_t));
}

// Takes the replay from the lab's output.
static int experiment_on_recording(struct synctest *test, struct replay *replay) {
    struct lab *lab = test->lab;
    struct buffer bytes = lab->output;
    lab->output = (struct buffer){0};
    volley_error error;
    bool done = replay_open(replay, bytes.bytes, bytes.size, &error);
    lab->subject.last_tick = replay->tick_count;
    if (done) done = lab_experiment(lab, &error);
    int status = done ? judge_match(test) : command_fail(test->call, "%s", error.message);
    if (status == EXIT_OK) count_match(test);
    replay_close(replay);
    buffer_free(&bytes);
    return status;
}

static int test_match(struct synctest *test) {
    struct lab *lab = test->lab;
    struct replay replay = {.header.setup = test->setup};
    lab->subject.replay = &replay;
    lab->subject.last_tick = test->match_ticks;
    memset(lab->subject.outcomes, 0, sizeof lab->subject.outcomes);

    struct isolate_result result = lab_isolate(lab, "recording", run_recording, test);
    progress_clear(&lab->bar);
    int status;
    if (result.not_started) {
        status = command_fail(test->call, "the game %s", result.failure);
    } else if (!lab_take_output(lab, &test->recording, sizeof test->recording)) {
        lab->subject.outcomes[EXPERIMENT_PLAIN] = lab_outcome_of_failure(&result);
        status = judge_match(test);
    } else if (test->recording.failed) {
        status = command_fail(test->call, "%s", test->recording.error.message);
    } else {
        status = experiment_on_recording(test, &replay);
    }
    lab->subject.replay = NULL;
    return status;
}

// ---- All the matches ----

static uint32_t shorten(uint32_t ticks) {
    if (ticks <= SHORT_MATCH_TICKS_MIN) return ticks;
    return ticks / 10 > SHORT_MATCH_TICKS_MIN ? ticks / 10 : SHORT_MATCH_TICKS_MIN;
}

// The first two matches reach all of the game. The others are there for their seats and settings.
static bool choose_match(struct synctest *test, uint32_t index, volley_error *error) {
    const char *const *samples = test->call->rules->sample_settings;
    const char *settings = NULL;
    test->scenario = (struct scenario){0};
    if (index > SEAT_MATCHES) {
        test->scenario = SETTINGS_SCENARIO;
        settings = samples[index - SEAT_MATCHES - 1];
    } else if (index > 0) {
        test->scenario = SEAT_SCENARIOS[index - 1];
    }
    test->scenario.seed = test->seed + index;
    test->setup =
        (struct match_setup){.instance = 1, .seed = test->scenario.seed, .seats = test->seats};

    test->match_ticks = index < 2 ? test->ticks : shorten(test->ticks);
    return json_object_compact(settings, "a sample of settings", test->setup.settings,
                               sizeof test->setup.settings, error);
}

static void report_pass(const struct synctest *test) {
    const struct subject *subject = &test->lab->subject;
    if (test->json) {
        cJSON *tree = cJSON_CreateObject();
        cJSON_AddNullToObject(tree, "tick");
        cJSON_AddArrayToObject(tree, "fields");
        cJSON_AddNumberToObject(tree, "ticks", test->first_ticks);
        json_add_hash(tree, "hash", test->first_hash);
        cJSON_AddNumberToObject(tree, "matches", test->matches);
        report_add_experiments(tree, subject);
        json_print_line(stdout, tree);
        return;
    }
    printf("No desync in %u ticks, with a rollback on each. The last hash is %016" PRIx64 ".\n",
           test->first_ticks, test->first_hash);
    if (test->matches > 1)
        printf(
            "None in %u more matches either, of %u ticks in all, in which players come and go.\n",
            test->matches - 1, test->all_ticks - test->first_ticks);
    struct sentence ruled_out = {0}, not_tried = {0};
    summary_add_ruled_out(&ruled_out, subject);
    summary_add_not_tried(&not_tried, subject);
    report_print_row("ruled out", ruled_out.text);
    report_print_row("not tried", not_tried.text);
}

static int test_matches(struct synctest *test) {
    uint32_t samples = scenario_count_samples(test->call->rules->sample_settings);
    if (samples > SAMPLES_MAX)
        return command_fail(test->call, "the rules may have at most %d samples of settings",
                            SAMPLES_MAX);

    for (uint32_t index = 0; index <= SEAT_MATCHES + samples; index++) {
        volley_error error;
        if (!choose_match(test, index, &error))
            return command_fail(test->call, "%s", error.message);
        int status = test_match(test);
        if (status != EXIT_OK) return status;
        if (test->recording.warnings > 0) break;
    }
    report_pass(test);
    if (test->recording.warnings == 0) return EXIT_OK;
    return command_fail(test->call, "the game warned of %u faults", test->recording.warnings);
}

// The module stays loaded, as that of --game does. Its version may differ: to learn whether a
// change needs a new one is a reason to compare.
static const volley_rules *open_other_build(const volley_rules *rules, const char *path,
                                            volley_error *error) {
    static struct module module;
    if (!module_open(&module, path, error)) return NULL;
    if (strcmp(module.rules->name, rules->name) != 0)
        volley_fail(error, "%s: this is the game '%s', not a build of '%s'", path,
                    module.rules->name, rules->name);
    else if (module.rules->input_size != rules->input_size)
        volley_fail(error, "%s: this build takes inputs of another size", path);
    else
        return module.rules;
    return NULL;
}

int command_synctest(const command_call *call) {
    struct synctest test = {call, .seed = 1};
    const char *against = NULL;
    int64_t ticks = 18000, depth = 8, timeout_s = LAB_TIMEOUT_S;
    int64_t seats = rules_most_seats(call->rules);
    const option table[] = {
        {NULL, "PACK", "A built-in pack, or a pack's folder", .text = &test.pack},
        {"pack", "NAME|DIR", "The same", .text = &test.pack},
        {"ticks", "N", "How long the longest matches are, unless they end first", .integer = &ticks,
         .min = 1, .max = TICK_MAX},
        {"depth", "TICKS", "How far each rollback goes", .integer = &depth, .min = 1,
         .max = ROLLBACK_TICKS_MAX},
        {"seats", "N", "How many seats are played", .integer = &seats, .min = 1,
         .max = rules_most_seats(call->rules)},
        {"seed", "S", "For the game and the bots", .u64 = &test.seed},
        {"against", "FILE", "Another build of the game, which must play every match alike",
         .text = &against},
        LAB_TIMEOUT_OPTION(&timeout_s),
        {"json", NULL, "Print JSON", .flag = &test.json},
        {"html", "FILE", "Also write a page, if it finds a desync", .text = &test.html},
        {0},
    };
    int status = command_parse(call, table,
                               "The exit status is 1 when it finds a desync, or a script fails.");
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    const volley_rules *other = against ? open_other_build(call->rules, against, &error) : NULL;
    if (against && !other) {
        command_fail(call, "--against %s", error.message);
        return EXIT_USAGE;
    }
    test.ticks = (uint32_t)ticks;
    test.seats = (uint32_t)seats;
    test.lab = lab_create(call, (uint32_t)timeout_s);
    if (!test.lab) return command_fail(call, "out of memory");
    test.lab->subject.against = other;
    test.lab->subject.rollback_ticks = (uint32_t)depth;
    status = test_matches(&test);
    lab_free(test.lab);
    return status;
}
