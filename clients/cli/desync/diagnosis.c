// Puts a diagnosis together: experiments, then a verdict, then the place.
#include "clients/cli/desync/diagnosis.h"

#include "host/modules/module.h"

#include <stdlib.h>
#include <string.h>

enum { DESYNC_ROLLBACK_TICKS = 8 };

static const struct explanation NOT_IN_THE_GAME = {
    "memory", VERDICT_GLOBAL, NULL,
    "The rules keep something outside their game, in a static or a global, and no rollback undoes "
    "it.",
    "Move that variable into the game's struct, and save it."};

// ---- The place ----

// The other side is the one that this build does not agree with.
static math_set find_math(const struct diagnosis *diagnosis, struct lab *lab) {
    const struct testimony *testimony = &diagnosis->testimony;
    if (!diagnosis->bundle) return locate_in_math_of_builds(lab, diagnosis->finding);
    if (hashes_agree(testimony->local, testimony->server))
        return locate_in_math(lab, diagnosis->finding, 1);
    if (hashes_agree(testimony->local, testimony->client))
        return locate_in_math(lab, diagnosis->finding, 0);
    return 0;
}

// The hidden inputs that could account for the ruling.
static input_set list_suspects(const struct diagnosis *diagnosis) {
    const struct ruling *ruling = &diagnosis->ruling;
    if (ruling->explanation->verdict == VERDICT_GLOBAL)
        return diagnosis->statics.confirmed ? 0 : INPUTS_GENERATORS;
    if (ruling->experiment == EXPERIMENT_REPEAT) return INPUTS_GENERATORS | INPUTS_ENTROPY;
    return trial_inputs(ruling->experiment);
}

static void locate(struct diagnosis *diagnosis, struct lab *lab) {
    struct ruling *ruling = &diagnosis->ruling;
    enum verdict verdict = ruling->explanation->verdict;
    lab->is_probing = true;
    if (verdict == VERDICT_GLOBAL) diagnosis->statics = locate_in_statics(lab, ruling->experiment);
    if (verdict == VERDICT_ROLLBACK) diagnosis->memory = locate_in_memory(lab, ruling->experiment);
    if (diagnosis->memory.result == MEMORY_CLEARED) {
        ruling->explanation = &NOT_IN_THE_GAME;
        diagnosis->statics = diagnosis->memory.statics;
        lab->subject.shares_statics = true;
    }

    if (ruling->is_other_fault) return;
    if (ruling->experiment < EXPERIMENT_AGAINST)
        diagnosis->inputs = locate_in_inputs(lab, ruling->experiment, list_suspects(diagnosis));
    else if (verdict != VERDICT_OUTSIDE)
        diagnosis->math = find_math(diagnosis, lab);
}

// ---- A bundle ----

static uint32_t find_departure(const struct subject *subject) {
    const uint64_t *hashes = (const void *)subject->plain_hashes.bytes;
    for (uint32_t tick = 1; tick <= subject->plain_hashes.size / sizeof *hashes; tick++)
        if (hashes[tick - 1] != replay_hash(subject->replay, tick)) return tick;
    return 0;
}

static struct known_hash find_client_hash(const struct evidence *evidence) {
    uint32_t index = evidence->first_tick - evidence->trace_tick;
    if (index >= evidence->trace_count) return (struct known_hash){0};
    return (struct known_hash){true, evidence->hashes[index]};
}

static struct testimony gather_testimony(struct lab *lab, const struct bundle *bundle) {
    const struct subject *subject = &lab->subject;
    uint32_t tick = subject->last_tick;
    struct testimony testimony = {
        .tick = tick,
        .server = {true, replay_hash(subject->replay, tick)},
        .client = subject->client,
        .client_again = {bundle->evidence.has_rerun, bundle->evidence.rerun_hash},
        .local_departure = find_departure(subject),
        .server_build = bundle->facts.server,
        .client_build = bundle->facts.client,
        .local_build = module_build(subject->rules),
    };
    if (subject->outcomes[EXPERIMENT_PLAIN].kind != OUTCOME_SAME) return testimony;

    const uint64_t *hashes = (const void *)subject->plain_hashes.bytes;
    if (testimony.local_departure == 0 || testimony.local_departure == tick)
        testimony.local = (struct known_hash){true, hashes[tick - 1]};
    else if (bundle->agreed_state.size > 0)
        testimony.local = lab_run_last_tick(lab, &bundle->agreed_state);
    return testimony;
}

// Notes, for each experiment that differed, whether it did so in other fields than the client.
static void compare_faults(struct lab *lab, const struct finding *desync) {
    bool fields_are_known = desync->count > 0 && !desync->reference_is_local;
    for (enum experiment each = EXPERIMENT_REPEAT; each < EXPERIMENT_COUNT; each++) {
        struct finding *finding = lab_compare(lab, each);
        if (finding && fields_are_known)
            lab->subject.outcomes[each].elsewhere = !findings_share_a_field(desync, finding);
        finding_free(finding);
    }
}

bool diagnose_bundle(struct diagnosis *diagnosis, struct lab *lab, const struct bundle *bundle,
                     volley_error *error) {
    struct subject *subject = &lab->subject;
    subject->replay = &bundle->match.replay;
    subject->last_tick = bundle->evidence.first_tick;
    subject->rollback_ticks = DESYNC_ROLLBACK_TICKS;
    subject->is_desync = true;
    subject->client = find_client_hash(&bundle->evidence);
    *diagnosis = (struct diagnosis){subject,
                                    bundle,
                                    {"server", "client"},
                                    .builds = {bundle->facts.server, bundle->facts.client}};

    diagnosis->finding = lab_investigate(lab, &bundle->evidence, &bundle->server_state, error);
    if (!diagnosis->finding || !lab_experiment(lab, error)) return false;
    compare_faults(lab, diagnosis->finding);
    diagnosis->testimony = gather_testimony(lab, bundle);
    diagnosis->ruling =
        verdict_on_desync(subject->outcomes, lab_is_isolated(), &diagnosis->testimony);
    locate(diagnosis, lab);
    progress_clear(&lab->bar);
    return true;
}

// ---- A synctest's match ----

static struct finding *note_outcome(const struct outcome *outcome) {
    struct finding *finding = calloc(1, sizeof *finding);
    if (!finding) return NULL;
    finding->tick = finding->state_tick = outcome->tick;
    if (outcome->kind != OUTCOME_DIFFERS)
        snprintf(finding->note, sizeof finding->note, "the game %s", outcome->detail);
    else
        snprintf(finding->note, sizeof finding->note,
                 "the two states could not be had again, or not described");
    return finding;
}

bool diagnose_match(struct diagnosis *diagnosis, struct lab *lab, volley_error *error) {
    const struct subject *subject = &lab->subject;
    *diagnosis = (struct diagnosis){subject, .sides = {"first", "again"}};
    diagnosis->ruling = verdict_on_synctest(subject->outcomes, lab_is_isolated());
    if (!diagnosis->ruling.explanation) return true;

    enum experiment experiment = diagnosis->ruling.experiment;
    diagnosis->builds[0] = diagnosis->builds[1] = module_build(subject->rules);
    if (experiment == EXPERIMENT_AGAINST) {
        diagnosis->sides[0] = "game";
        diagnosis->sides[1] = "against";
        diagnosis->builds[1] = module_build(subject->against);
    }
    diagnosis->finding = lab_compare(lab, experiment);
    if (!diagnosis->finding) diagnosis->finding = note_outcome(&subject->outcomes[experiment]);
    if (diagnosis->finding) locate(diagnosis, lab);
    progress_clear(&lab->bar);
    return diagnosis->finding || volley_fail(error, "out of memory");
}

void diagnosis_free(struct diagnosis *diagnosis) {
    finding_free(diagnosis->finding);
    diagnosis->finding = NULL;
}
