// One round of one experiment: a match played from its start, and checked on every tick.
#ifndef CLIENTS_CLI_DESYNC_TRIAL_H
#define CLIENTS_CLI_DESYNC_TRIAL_H

#include "host/modules/hidden_input.h"
#include "host/modules/module.h"
#include "proto/desync/verdict.h"
#include "proto/replay/replay.h"

enum { ROLLBACK_TICKS_MAX = 120 };

// The match that is experimented on.
struct subject {
    const volley_rules *rules;
    const struct module *module; // NULL for rules that are linked in.
    const volley_rules *against; // The other build, or NULL.
    const struct replay *replay;
    uint32_t last_tick;
    uint32_t rollback_ticks;
    uintptr_t stack_anchor; // For `interpose_on_fixed_stack`.

    // For a bundle, whose desync is at `last_tick`: experiments are thickest just before it.
    bool is_desync;
    struct known_hash client;

    struct buffer plain_hashes; // A uint64_t for each tick from 1, once the plain run is done.
    struct outcome outcomes[EXPERIMENT_COUNT];
    bool shares_statics; // Though no experiment that looks for that found it.
};

// Ways to look into a trial. Each is optional.
struct trial_observer {
    void *context;

    // The game has just run a tick of the plain run or a probe; or in any other, the outcome's
    // tick.
    void (*reached)(void *context, struct timeline *game, uint64_t hash);

    // The game is about to run the trial's last tick, on the inputs that `replay` has.
    void (*before_last_step)(void *context, const struct replay *replay, struct timeline *game);

    // Called before and after each piece of work on a game that is not the one on trial.
    void (*other_game)(void *context, bool before);

    // The game has just been restored for the `count`th time. Returning false ends the trial.
    bool (*restored)(void *context, struct timeline *game, uint32_t count);
};

struct trial {
    enum experiment experiment;
    uint32_t round;
    uint32_t stop_tick; // Ends it early, with no other change; or 0.
    bool tracks_blocks; // As in `struct conditions`.
    struct trial_observer observer;

    // Plays with heap blocks in another order for each number, if the experiment does not; or 0.
    uint32_t heap_layout;

    // A probe varies these inputs in place of its experiment's, and holds chance still as well. So
    // it is not compared with the plain run.
    bool is_probe;
    input_set varied;
};

// The hidden inputs that an experiment varies.
input_set trial_inputs(enum experiment experiment);

// Only for a job of `isolate_run`, and only once in it.
struct outcome trial_play(const struct subject *subject, const struct trial *trial);

// Runs the game's next tick on the match's inputs, and says whether that gave the plain run's hash.
bool trial_step_agrees(const struct subject *subject, struct timeline *game);

// A trial's marks of progress tell where it was if it dies, and so which kind of outcome that is.
void trial_read_mark(uint64_t mark, struct outcome *outcome);

// The function that a round of EXPERIMENT_QUERIES calls, or NULL if the rules lack it.
const char *trial_query_name(const volley_rules *rules, uint32_t round);

#endif
