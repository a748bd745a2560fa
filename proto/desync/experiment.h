// The experiments from which a verdict comes.
//
// Each plays a match from its start, in a new process, and differs from a plain run in one respect.
// Correct rules give the plain run's hash on every tick of every experiment, so any other hash
// shows a fault, and the experiment says of which kind.
#ifndef PROTO_DESYNC_EXPERIMENT_H
#define PROTO_DESYNC_EXPERIMENT_H

#include "proto/desync/state_index.h"

enum verdict {
    VERDICT_NONE, // No experiment shows the cause.
    VERDICT_OUTSIDE,
    VERDICT_SERVER,
    VERDICT_CLIENT,
    VERDICT_NEITHER,
    VERDICT_ROLLBACK,
    VERDICT_GLOBAL,
};

// NULL for VERDICT_NONE.
const char *verdict_label(enum verdict verdict);

// What a report says of one result.
struct explanation {
    const char *label; // In JSON.
    enum verdict verdict;
    const char *method; // What was done: "the match was played again".
    const char *cause, *next_step;
};

// In the order in which they run. An experiment can be upset only by faults that earlier ones find.
enum experiment {
    EXPERIMENT_PLAIN,
    EXPERIMENT_REPEAT,
    EXPERIMENT_ADDRESSES,
    EXPERIMENT_POISON,
    EXPERIMENT_CLOCK,
    EXPERIMENT_TWICE,
    EXPERIMENT_AFTER_OTHER,
    EXPERIMENT_BESIDE_TWIN,
    EXPERIMENT_BESIDE_OTHER,
    EXPERIMENT_LISTENER,
    EXPERIMENT_QUERIES,
    EXPERIMENT_SAVES,
    EXPERIMENT_ROLLBACK,
    EXPERIMENT_FRESH_GAME,
    EXPERIMENT_RETRY,     // For a bundle only.
    EXPERIMENT_LATE_JOIN, // For a bundle only.
    EXPERIMENT_AGAINST,   // For a synctest of two builds only.
    EXPERIMENT_COUNT
};

struct experiment_kind {
    struct explanation explanation;
    const char *suspect; // What it rules out when it changes nothing: "a clock".
    uint32_t rounds;     // Each with other choices.
    bool is_random;      // More rounds can always be made, and may find more.

    // A game with this fault, asked to run one tick twice, would give one answer twice.
    bool repeatable;
};

extern const struct experiment_kind EXPERIMENTS[EXPERIMENT_COUNT];

enum outcome_kind {
    OUTCOME_NOT_TRIED, // `detail` says why, unless there was no call for it.
    OUTCOME_SAME,
    OUTCOME_DIFFERS,
    OUTCOME_BROKE, // The game crashed, hung or returned an error; `detail` says which.

    // The same, but in a second game or on guessed inputs. That need have nothing to do with what
    // the experiment asks about, so no verdict comes of it.
    OUTCOME_SPOILED,
};

struct outcome {
    enum outcome_kind kind;
    uint32_t round, tick;
    uint64_t hash;     // At `tick`.
    uint32_t restores; // How many the experiment had begun by then.
    char detail[sizeof(volley_error)];
    char field[CELL_NAME_BYTES]; // The first that differs, or "".
    bool read_a_clock;

    // For a bundle: the fields that differ are known, and none of them differed on the client.
    bool elsewhere;
};

static inline bool outcome_shows_fault(const struct outcome *outcome) {
    return outcome->kind == OUTCOME_DIFFERS || outcome->kind == OUTCOME_BROKE;
}

#endif
