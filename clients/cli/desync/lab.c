// Makes experiments on one match, each in a process of its own.
#include "clients/cli/desync/lab.h"

#include "host/modules/interpose.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// A difference that comes from true chance need not come again at once.
enum { COMPARE_TRIES = 6, CONTROL_ROUNDS = 12 };

// In a short match a fault has few ticks on which to show, so it gets more rounds.
enum { SHORT_MATCH_TICKS = 900, SHORT_MATCH_FACTOR = 4, TWIN_ROUNDS_MAX = 64 };

bool lab_is_isolated(void) {
    return isolate_available && interpose_available;
}

struct lab *lab_create(const command_call *call, uint32_t timeout_s) {
    struct lab *lab = calloc(1, sizeof *lab);
    if (!lab) return NULL;
    lab->subject.rules = call->rules;
    lab->subject.module = call->module;
    lab->subject.stack_anchor = (uintptr_t)__builtin_frame_address(0);
    lab->timeout_s = timeout_s;
    return lab;
}

void lab_free(struct lab *lab) {
    if (!lab) return;
    progress_clear(&lab->bar);
    buffer_free(&lab->subject.plain_hashes);
    buffer_free(&lab->output);
    free(lab);
}

// ---- Jobs ----

struct lab_job {
    struct lab *lab;
    void (*run)(void *context, struct buffer *output);
    void *context;
};

static void run_job(void *context, struct buffer *output) {
    const struct lab_job *job = context;
    job->run(job->context, output);
}

static void show_progress(void *context, uint64_t mark) {
    struct lab *lab = ((struct lab_job *)context)->lab;
    progress_update(&lab->bar, (uint32_t)mark, lab->subject.last_tick, "%s", lab->activity);
}

struct isolate_result lab_isolate(struct lab *lab, const char *activity,
                                  void (*run)(void *context, struct buffer *output),
                                  void *context) {
    struct lab_job job = {lab, run, context};
    lab->activity = activity;
    return isolate_run(
        &(struct isolate_job){run_job, show_progress, &job, lab->timeout_s, lab->is_probing},
        &lab->output);
}

bool lab_take_output(struct lab *lab, void *value, size_t size) {
    if (lab->output.size < size) return false;
    lab->output.size -= size;
    memcpy(value, lab->output.bytes + lab->output.size, size);
    return true;
}

struct outcome lab_outcome_of_failure(const struct isolate_result *result) {
    struct outcome outcome = {OUTCOME_NOT_TRIED};
    if (!result->not_started) trial_read_mark(result->mark, &outcome);
    snprintf(outcome.detail, sizeof outcome.detail, "%s", result->failure);
    return outcome;
}

// ---- Experiments ----

struct trial_job {
    const struct subject *subject;
    struct trial trial;
    struct buffer *output;
};

static void append_hash(void *context, struct timeline *game, uint64_t hash) {
    (void)game;
    buffer_append(((struct trial_job *)context)->output, &hash, sizeof hash);
}

// The output is the outcome, after the hashes if this is the plain run.
static void play_trial(void *context, struct buffer *output) {
    struct trial_job *job = context;
    job->output = output;
    buffer_reserve(output, job->subject->last_tick * sizeof(uint64_t) + sizeof(struct outcome));
    if (job->trial.experiment == EXPERIMENT_PLAIN)
        job->trial.observer = (struct trial_observer){job, .reached = append_hash};
    struct outcome outcome = trial_play(job->subject, &job->trial);
    buffer_append(output, &outcome, sizeof outcome);
}

// Returns false if the game hung, since each further experiment might take as long.
static bool run_rounds(struct lab *lab, enum experiment experiment, uint32_t rounds,
                       uint32_t stop_tick) {
    const struct experiment_kind *kind = &EXPERIMENTS[experiment];
    struct outcome *outcome = &lab->subject.outcomes[experiment];
    for (uint32_t round = 0; round < rounds; round++) {
        if (experiment == EXPERIMENT_QUERIES && !trial_query_name(lab->subject.rules, round))
            continue;

        struct trial_job job = {&lab->subject, {experiment, round, stop_tick}};
        struct isolate_result result = lab_isolate(lab, kind->explanation.label, play_trial, &job);
        if (!lab_take_output(lab, outcome, sizeof *outcome))
            *outcome = lab_outcome_of_failure(&result);
        outcome->round = round;
        if (outcome->kind != OUTCOME_SAME) return !result.hung;
    }
    return true;
}

static uint32_t count_rounds(const struct subject *subject, enum experiment experiment) {
    const struct experiment_kind *kind = &EXPERIMENTS[experiment];
    if (!subject->is_desync || !kind->is_random || subject->last_tick >= SHORT_MATCH_TICKS)
        return kind->rounds;
    if (experiment != EXPERIMENT_BESIDE_TWIN) return kind->rounds * SHORT_MATCH_FACTOR;

    // The twin is the control for the many retries.
    uint32_t rounds = SHORT_MATCH_FACTOR * SHORT_MATCH_TICKS / subject->last_tick;
    return rounds < TWIN_ROUNDS_MAX ? rounds : TWIN_ROUNDS_MAX;
}

// Chance that seldom shows can pass the first repeat, and would then be taken for the fault that a
// later experiment looks for. So the first difference is followed by more repeats, up to its tick.
static bool run_with_control(struct lab *lab, enum experiment experiment) {
    const struct subject *subject = &lab->subject;
    if (!run_rounds(lab, experiment, count_rounds(subject, experiment), 0)) return false;

    if (subject->outcomes[experiment].kind != OUTCOME_DIFFERS) return true;
    for (enum experiment earlier = EXPERIMENT_REPEAT; earlier < experiment; earlier++)
        if (subject->outcomes[earlier].kind == OUTCOME_DIFFERS) return true;
    return experiment == EXPERIMENT_REPEAT ||
           run_rounds(lab, EXPERIMENT_REPEAT, CONTROL_ROUNDS, subject->outcomes[experiment].tick);
}

bool lab_calls_for(const struct subject *subject, enum experiment experiment) {
    if (experiment == EXPERIMENT_AGAINST) return subject->against != NULL;
    return subject->is_desync ||
           (experiment != EXPERIMENT_RETRY && experiment != EXPERIMENT_LATE_JOIN);
}

static bool needs_isolation(enum experiment experiment) {
    return trial_inputs(experiment) || experiment == EXPERIMENT_AFTER_OTHER;
}

// The heap is left alone from here to the last experiment, so that repeats get the same addresses.
static bool run_plain(struct lab *lab, volley_error *error) {
    struct subject *subject = &lab->subject;
    size_t hashes_size = subject->last_tick * sizeof(uint64_t);
    if (!buffer_reserve(&subject->plain_hashes, hashes_size) ||
        !buffer_reserve(&lab->output, hashes_size + sizeof(struct outcome)))
        return volley_fail(error, "out of memory");

    run_rounds(lab, EXPERIMENT_PLAIN, 1, 0);
    const struct outcome *plain = &subject->outcomes[EXPERIMENT_PLAIN];
    if (plain->kind == OUTCOME_NOT_TRIED) return volley_fail(error, "the game %s", plain->detail);
    if (plain->kind == OUTCOME_SAME && lab->output.size != hashes_size)
        return volley_fail(error, "out of memory");
    return buffer_assign(&subject->plain_hashes, lab->output.bytes, lab->output.size);
}

bool lab_experiment(struct lab *lab, volley_error *error) {
    struct subject *subject = &lab->subject;
    assert(subject->outcomes[EXPERIMENT_PLAIN].kind == OUTCOME_NOT_TRIED);
    if (!run_plain(lab, error)) return false;
    const struct outcome *plain = &subject->outcomes[EXPERIMENT_PLAIN];

    bool goes_on = plain->kind == OUTCOME_SAME;
    for (enum experiment each = EXPERIMENT_REPEAT; goes_on && each < EXPERIMENT_COUNT; each++) {
        struct outcome *outcome = &subject->outcomes[each];
        if (!lab_calls_for(subject, each)) continue;
        if (needs_isolation(each) && !lab_is_isolated()) {
            snprintf(outcome->detail, sizeof outcome->detail, "not possible on this platform");
        } else if (each == EXPERIMENT_CLOCK && !plain->read_a_clock) {
            outcome->kind = OUTCOME_SAME; // The game never read one.
        } else {
            goes_on = run_with_control(lab, each) &&
                      (subject->is_desync || !outcome_shows_fault(outcome));
        }
    }
    progress_clear(&lab->bar);
    return true;
}

// ---- Comparing states ----

// NULL unless the lab's output is a finding.
static struct finding *take_finding(const struct lab *lab) {
    struct finding *finding = calloc(1, sizeof *finding);
    struct wire wire = wire_reader(lab->output.bytes, lab->output.size);
    if (finding) wire_finding(&wire, finding);
    if (finding && wire_done(&wire)) return finding;
    finding_free(finding);
    return NULL;
}

static void give_finding(struct finding *finding, struct buffer *output) {
    struct wire wire = wire_appender(output);
    wire_finding(&wire, finding);
}

// Side 1 is filled by one process, and side 0 by the next, which then compares.
struct compare_job {
    const struct subject *subject;
    struct trial trial;
    struct finding *finding;
    bool done;
};

static void index_difference(void *context, struct timeline *game, uint64_t hash) {
    (void)hash;
    struct compare_job *job = context;
    job->finding->tick = job->finding->state_tick = game->tick;
    job->done = state_index_take(&job->finding->sides[1], game->rules, game->game, NULL);
}

static void compare_with_plain(void *context, struct timeline *game, uint64_t hash) {
    (void)hash;
    struct compare_job *job = context;
    uint32_t tick = job->finding->tick, trace_from = tick > TRACE_TICKS ? tick - TRACE_TICKS : 1;
    if (game->tick == trace_from && game->rules->trace) game->rules->trace(game->game);
    if (game->tick < tick) return;
    if (state_index_take(&job->finding->sides[0], game->rules, game->game, NULL))
        job->done = finding_compare_sides(job->finding, game, NULL);
}

static void play_to_compare(void *context, struct buffer *output) {
    struct compare_job *job = context;
    job->trial.observer.context = job;
    trial_play(job->subject, &job->trial);
    if (job->done) give_finding(job->finding, output);
}

// Takes over `finding`, and returns it as the job left it, or NULL.
static struct finding *fill_side(struct lab *lab, struct trial trial, struct finding *finding) {
    if (!finding) return NULL;
    struct compare_job job = {&lab->subject, trial, finding};
    lab_isolate(lab, "comparing", play_to_compare, &job);
    finding_free(finding);
    return take_finding(lab);
}

struct finding *lab_compare(struct lab *lab, enum experiment experiment) {
    struct outcome *outcome = &lab->subject.outcomes[experiment];
    for (int tries = 0; outcome->kind == OUTCOME_DIFFERS && tries < COMPARE_TRIES; tries++) {
        struct trial again = {experiment, outcome->round, .observer.reached = index_difference};
        struct finding *finding = fill_side(lab, again, calloc(1, sizeof *finding));
        if (!finding) continue;

        struct trial plain = {EXPERIMENT_PLAIN, .stop_tick = finding->tick,
                              .observer.reached = compare_with_plain};
        finding = fill_side(lab, plain, finding);
        if (finding && finding->count > 0) {
            snprintf(outcome->field, sizeof outcome->field, "%s", finding->differences[0].name);
            return finding;
        }
        finding_free(finding);
    }
    return NULL;
}

// ---- A client's evidence ----

struct evidence_job {
    const struct subject *subject;
    const struct evidence *evidence;
    const struct buffer *state;
};

// `finding_investigate` plays many ticks in one call, so each of its steps reports progress.
static const volley_rules *watched_rules;

static bool step_and_report(void *game, const volley_step *step) {
    isolate_progress(0);
    return watched_rules->step(game, step);
}

// The output is a finding or, if there is none, a `volley_error`.
static void investigate(void *context, struct buffer *output) {
    const struct evidence_job *job = context;
    static volley_rules rules; // A pack that is loaded keeps a pointer to its rules.
    watched_rules = job->subject->rules;
    rules = *watched_rules;
    rules.step = step_and_report;
    interpose_start(&(struct conditions){0});

    volley_error error = {"out of memory"};
    struct finding *finding = calloc(1, sizeof *finding);
    if (finding && finding_investigate(finding, &rules, job->subject->replay, job->evidence,
                                       job->state, &error))
        give_finding(finding, output);
    else
        buffer_append(output, &error, sizeof error);
    finding_free(finding);
}

static struct finding *note_failure(const struct evidence *evidence, const char *failure) {
    struct finding *finding = calloc(1, sizeof *finding);
    if (!finding) return NULL;
    finding->tick = evidence->first_tick;
    finding->state_tick = evidence->state_tick;
    snprintf(finding->note, sizeof finding->note, "the game %s while the states were read",
             failure);
    return finding;
}

struct finding *lab_investigate(struct lab *lab, const struct evidence *evidence,
                                const struct buffer *server_state, volley_error *error) {
    struct evidence_job job = {&lab->subject, evidence, server_state};
    struct isolate_result result = lab_isolate(lab, "comparing", investigate, &job);
    volley_fail(error, "out of memory");
    if (!result.returned) return note_failure(evidence, result.failure);
    if (lab->output.size != sizeof *error) return take_finding(lab);
    lab_take_output(lab, error, sizeof *error);
    return NULL;
}

static void run_last_tick(void *context, struct buffer *output) {
    const struct evidence_job *job = context;
    const struct replay *replay = job->subject->replay;
    struct snapshot before = {job->subject->last_tick - 1, .state = *job->state}, after = {0};
    before.revision = finding_revision_at(replay, before.tick);

    struct timeline game;
    bool good = replay_start(replay, job->subject->rules, &game, NULL);
    if (good) good = timeline_restore(&game, &before, NULL);
    if (good) good = replay_step(replay, &game, NULL, NULL);
    if (good) good = timeline_save(&game, &after, NULL);
    if (good) buffer_append(output, &after.hash, sizeof after.hash);
    buffer_free(&after.state);
    timeline_close(&game);
}

struct known_hash lab_run_last_tick(struct lab *lab, const struct buffer *state_before) {
    struct evidence_job job = {&lab->subject, .state = state_before};
    lab_isolate(lab, "running the tick", run_last_tick, &job);
    struct known_hash result = {0};
    result.known = lab_take_output(lab, &result.hash, sizeof result.hash);
    return result;
}
