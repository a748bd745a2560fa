// From the outcomes of experiments to a verdict.
//
// An experiment can show that the rules have a fault. Whether that fault made *this* desync is a
// second question, which `accounts_for` answers. Only rules that pass every experiment are judged
// by who agrees with whom, since only then does one more run of a tick prove anything.
#include "proto/desync/verdict.h"

#include <assert.h>
#include <string.h>

static const struct explanation CHANGED_BETWEEN_TICKS = {
    "client-rerun", VERDICT_OUTSIDE,
    "the client ran the tick again from the last agreed state, and got the server's result",
    "The client was wrong: something outside the rules changed its state between two ticks.",
    "Look in the client for code that writes to the game, such as drawing, sound or a debug key. "
    "Failing that, suspect a stray pointer, bad memory or a cheat."};

static const char COMPARE_BUILDS[] =
    "Compare the builds with `volley synctest --game SERVER --against CLIENT`, and what went into "
    "them: sources, data, libraries and flags, which must include -ffp-contract=off.";

static const struct explanation CLIENT_BUILD = {
    "builds", VERDICT_SERVER,
    "from one state, the client's build got its own result twice, and this build got the server's",
    "The client was wrong: its build computes this tick otherwise than the server's.",
    COMPARE_BUILDS};

static const struct explanation SERVER_BUILD = {
    "builds", VERDICT_CLIENT, "from the last agreed state, this build got the client's result",
    "The server is the odd one out: its build computes this tick otherwise than the client's and "
    "this one.",
    COMPARE_BUILDS};

static const struct explanation THIRD_STATE = {
    "third-state", VERDICT_NEITHER, "from the last agreed state, this build got a third result",
    "Neither side can be called right: three runs of one tick gave three states.",
    "Unless this is the server's own build, run this again with that. If it is, look for an "
    "address, a file or undefined behaviour that reaches the state."};

static const struct explanation NOT_ISOLATED = {
    .cause = "Two runs of the match differ. This platform cannot tell whether a static, a clock, "
             "an address or uninitialised memory is the reason.",
    .next_step = "Run this command on Linux, with a Linux build of the game."};

static const struct explanation SPOILED = {
    .cause = "The game broke on something other than this match: other buttons, seats or settings. "
             "A player can send any bytes as an input.",
    .next_step =
        "Run this command with a sanitizer, or in a debugger that follows child processes."};

static const struct explanation OTHER_FAULT = {
    .cause = "The rules have a fault, which may or may not be the cause: it shows in other fields "
             "than these.",
    .next_step = "Fix that fault, then see whether this desync comes back."};

static const struct explanation CLIENT_UNSTEADY = {
    .cause = "The client ran the tick twice and got two results, neither of them the server's. "
             "This build always gets one.",
    .next_step = "Run this command with the client's build. If that finds nothing, look in the "
                 "client for a thread or a stray pointer that writes to the game."};

static const struct explanation CLIENT_UNEXPLAINED = {
    .cause = "The client was wrong, and no experiment here repeats its result. Nothing shows that "
             "its build of the game is at fault.",
    .next_step = "Look in the client for code outside the rules that writes to a static or to an "
                 "unsaved field. Then run `volley replay verify` on its machine, whose libm may "
                 "differ."};

static const struct explanation SERVER_UNEXPLAINED = {
    .cause = "A plain run here does not give the server's states, and no experiment says why.",
    .next_step = "Run this command with the server's build, on the server's machine. If it still "
                 "differs, look for code outside the rules that writes to the server's game."};

// ---- Faults that experiments show ----

static bool has_fault(const struct outcome *outcomes, enum experiment experiment) {
    return outcome_shows_fault(&outcomes[experiment]);
}

// Whether the fault that `control` shows would upset the later `experiment` too.
static bool upsets(enum experiment control, enum experiment experiment) {
    assert(control < experiment);
    switch (control) {
    case EXPERIMENT_REPEAT:
    case EXPERIMENT_ADDRESSES: return true;
    case EXPERIMENT_POISON:
    case EXPERIMENT_CLOCK: return experiment == EXPERIMENT_RETRY; // A retry takes these on.
    case EXPERIMENT_BESIDE_TWIN:
    case EXPERIMENT_BESIDE_OTHER: return experiment >= EXPERIMENT_ROLLBACK;
    default: return false;
    }
}

// The experiment to which a difference in `experiment` is owed.
static enum experiment root_of(const struct outcome *outcomes, enum experiment experiment) {
    for (enum experiment control = EXPERIMENT_PLAIN; control < experiment; control++)
        if (has_fault(outcomes, control) && upsets(control, experiment))
            return root_of(outcomes, control);
    return experiment;
}

static enum experiment first_fault(const struct outcome *outcomes) {
    enum experiment experiment = EXPERIMENT_PLAIN;
    while (experiment < EXPERIMENT_COUNT && !has_fault(outcomes, experiment)) experiment++;
    return experiment;
}

static struct ruling rule_by(enum experiment experiment, bool isolated) {
    const struct explanation *explanation = &EXPERIMENTS[experiment].explanation;
    enum verdict verdict = explanation->verdict;
    if (!isolated && (verdict == VERDICT_GLOBAL || verdict == VERDICT_NEITHER))
        explanation = &NOT_ISOLATED;
    return (struct ruling){explanation, experiment};
}

struct ruling verdict_on_synctest(const struct outcome outcomes[EXPERIMENT_COUNT], bool isolated) {
    enum experiment experiment = first_fault(outcomes);
    if (experiment < EXPERIMENT_COUNT) return rule_by(experiment, isolated);
    for (experiment = EXPERIMENT_PLAIN; experiment < EXPERIMENT_COUNT; experiment++)
        if (outcomes[experiment].kind == OUTCOME_SPOILED)
            return (struct ruling){&SPOILED, experiment};
    return (struct ruling){NULL, EXPERIMENT_COUNT};
}

// ---- Whether a fault made this desync ----

static bool repeats_client(const struct outcome *outcome, const struct testimony *testimony) {
    return outcome->kind == OUTCOME_DIFFERS && outcome->tick == testimony->tick &&
           hashes_agree(testimony->client, (struct known_hash){true, outcome->hash});
}

static bool accounts_for(const struct outcome *outcomes, enum experiment experiment,
                         const struct testimony *testimony) {
    const struct outcome *outcome = &outcomes[experiment];
    if (!outcome_shows_fault(outcome)) return false;
    bool in_same_field = outcome->kind == OUTCOME_DIFFERS && !outcome->elsewhere;
    if (!hashes_agree(testimony->client_again, testimony->server)) return in_same_field;

    // The client got two results for one tick, which only some faults can make it do.
    if (EXPERIMENTS[experiment].repeatable) return false;
    return in_same_field || (experiment == EXPERIMENT_RETRY && outcome->tick == testimony->tick);
}

static enum experiment find_cause(const struct outcome *outcomes,
                                  const struct testimony *testimony) {
    for (enum experiment each = EXPERIMENT_REPEAT; each < EXPERIMENT_COUNT; each++)
        if (repeats_client(&outcomes[each], testimony)) return root_of(outcomes, each);
    for (enum experiment each = EXPERIMENT_REPEAT; each < EXPERIMENT_COUNT; each++)
        if (accounts_for(outcomes, each, testimony)) return root_of(outcomes, each);
    return EXPERIMENT_COUNT;
}

// ---- Who agrees with whom ----

// One module is one build of the game, whatever else is said of it. A module that is not named may
// be any.
static bool are_one_build(const struct build *first, const struct build *second) {
    return first->module[0] && strcmp(first->module, second->module) == 0 &&
           strcmp(first->version, second->version) == 0;
}

static bool both_named_and_differ(const char *first, const char *second) {
    return first[0] && second[0] && strcmp(first, second) != 0;
}

static bool are_known_to_differ(const struct build *first, const struct build *second) {
    if (are_one_build(first, second)) return false;
    return both_named_and_differ(first->module, second->module) ||
           both_named_and_differ(first->game_build, second->game_build) ||
           both_named_and_differ(first->game_compiler, second->game_compiler) ||
           both_named_and_differ(first->version, second->version) ||
           both_named_and_differ(first->compiler, second->compiler) ||
           both_named_and_differ(first->cpu, second->cpu);
}

// For rules that passed every experiment, and a client whose second run was not the server's.
static const struct explanation *compare_results(const struct testimony *testimony) {
    const struct build *local = &testimony->local_build;
    bool sides_differ = are_known_to_differ(&testimony->server_build, &testimony->client_build);
    bool client_is_steady = hashes_agree(testimony->client_again, testimony->client);

    if (testimony->local_departure && are_one_build(local, &testimony->server_build)) {
        bool is_third = testimony->local_departure == testimony->tick && testimony->client.known &&
                        !hashes_agree(testimony->local, testimony->client);
        return is_third ? &THIRD_STATE : &SERVER_UNEXPLAINED;
    }
    if (hashes_agree(testimony->local, testimony->server)) {
        if (testimony->client_again.known && !client_is_steady) return &CLIENT_UNSTEADY;
        bool is_cleared = are_one_build(local, &testimony->client_build);
        return client_is_steady && sides_differ && !is_cleared ? &CLIENT_BUILD
                                                               : &CLIENT_UNEXPLAINED;
    }
    if (hashes_agree(testimony->local, testimony->client))
        return sides_differ ? &SERVER_BUILD : &SERVER_UNEXPLAINED;
    return testimony->local.known && testimony->client.known ? &THIRD_STATE : &SERVER_UNEXPLAINED;
}

struct ruling verdict_on_desync(const struct outcome outcomes[EXPERIMENT_COUNT], bool isolated,
                                const struct testimony *testimony) {
    assert(outcomes[EXPERIMENT_PLAIN].kind != OUTCOME_NOT_TRIED);
    if (has_fault(outcomes, EXPERIMENT_PLAIN)) return rule_by(EXPERIMENT_PLAIN, isolated);
    enum experiment cause = find_cause(outcomes, testimony);
    if (cause < EXPERIMENT_COUNT) return rule_by(cause, isolated);

    enum experiment fault = first_fault(outcomes);
    bool has_other_fault = fault < EXPERIMENT_COUNT;
    if (hashes_agree(testimony->client_again, testimony->server)) {
        // The client's second run proves something only if the tick always comes out one way.
        bool is_proof = !has_other_fault || outcomes[EXPERIMENT_RETRY].kind == OUTCOME_SAME;
        return (struct ruling){is_proof ? &CHANGED_BETWEEN_TICKS : &OTHER_FAULT, fault,
                               has_other_fault};
    }
    if (!has_other_fault) return (struct ruling){compare_results(testimony), fault};

    // One fault can show in many fields. Where the builds are alike, it has no rival.
    if (are_known_to_differ(&testimony->server_build, &testimony->client_build))
        return (struct ruling){&OTHER_FAULT, fault, true};
    return rule_by(fault, isolated);
}
