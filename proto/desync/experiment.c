// What each experiment does, and what a difference in it means.
#include "proto/desync/experiment.h"

const char *verdict_label(enum verdict verdict) {
    static const char *const LABELS[] = {
        [VERDICT_OUTSIDE] = "outside", [VERDICT_SERVER] = "server",     [VERDICT_CLIENT] = "client",
        [VERDICT_NEITHER] = "neither", [VERDICT_ROLLBACK] = "rollback", [VERDICT_GLOBAL] = "global",
    };
    return LABELS[verdict];
}

static const char SHARED_CAUSE[] =
    "The rules keep something outside their game, in a static or a global, so one game changes "
    "another and no rollback undoes it.";
static const char SHARED_FIX[] = "Move that variable into the game's struct, and save it.";

static const char UNSAVED_CAUSE[] =
    "Something that a step uses is missing from the saved state, so a restored game plays "
    "otherwise than one that never stopped.";
static const char UNSAVED_FIX[] =
    "Save and restore that value, or have `restore` work it out from the fields that are saved. "
    "gdb's `ptype /o` lists the offsets of a struct.";

static const char INPUT_FIX[] =
    "Find where the rules, or a library that they use, take that input, and use a value from the "
    "state or the match's seed in its place.";

const struct experiment_kind EXPERIMENTS[EXPERIMENT_COUNT] = {
    [EXPERIMENT_PLAIN] =
        {{"plain", VERDICT_NONE, "the match was played from its start, with no restore",
          "The game cannot play this match at all here, so no experiment could be made.",
          "Run this command in a debugger that follows child processes (in gdb, `set "
          "follow-fork-mode child`), or with a sanitizer."},
         .rounds = 1},
    [EXPERIMENT_REPEAT] =
        {{"repeat", VERDICT_NEITHER, "the match was played again in the same way",
          "Two runs differ though their addresses, fresh memory and clocks were the same, so some "
          "other input from the system reaches the state. Neither side is right.",
          INPUT_FIX},
         "chance from the system",
         1,
         .is_random = true},
    [EXPERIMENT_ADDRESSES] =
        {{"addresses", VERDICT_NEITHER, "the match was played with memory at other addresses",
          "The state depends on where things lie in memory, which differs in every process.",
          INPUT_FIX},
         "addresses",
         3,
         .is_random = true},
    [EXPERIMENT_POISON] =
        {{"poison", VERDICT_NEITHER, "the match was played with fresh memory full of other bytes",
          "The state depends on memory that was never written, or was already freed.",
          "Zero what you allocate, initialise every local, and save fields one by one, not whole "
          "structs with their padding."},
         "uninitialised memory",
         2,
         .is_random = true},
    [EXPERIMENT_CLOCK] = {{"clock", VERDICT_NEITHER,
                           "the match was played with the clocks at other times",
                           "The state depends on a clock, which differs on every machine.",
                           "Count ticks in the state instead."},
                          "a clock",
                          3,
                          .is_random = true},
    [EXPERIMENT_TWICE] = {{"twice", VERDICT_GLOBAL, "the match was played twice in one process",
                           SHARED_CAUSE, SHARED_FIX},
                          "statics",
                          1,
                          .repeatable = true},
    [EXPERIMENT_AFTER_OTHER] = {{"after-other", VERDICT_GLOBAL,
                                 "the match was played after another in one process", SHARED_CAUSE,
                                 SHARED_FIX},
                                "statics",
                                4,
                                .is_random = true,
                                .repeatable = true},
    [EXPERIMENT_BESIDE_TWIN] =
        {{"beside-twin", VERDICT_GLOBAL,
          "the match was played while a second game in the process rolled back", SHARED_CAUSE,
          SHARED_FIX},
         "statics",
         1,
         .is_random = true},
    [EXPERIMENT_BESIDE_OTHER] = {{"beside-other", VERDICT_GLOBAL,
                                  "the match was played beside another in one process",
                                  SHARED_CAUSE, SHARED_FIX},
                                 "statics",
                                 1,
                                 .is_random = true},
    [EXPERIMENT_LISTENER] =
        {{"listener", VERDICT_OUTSIDE, "the match was played with a listener for its events",
          "A step changes the state otherwise when someone listens, and only some peers do.",
          "Under `if (step->emit)` and `if (step->warn)`, change nothing and draw no random "
          "number."},
         "listening to events",
         1},
    [EXPERIMENT_QUERIES] =
        {{"queries", VERDICT_OUTSIDE, "the game was asked about itself between ticks",
          "A function that should only read the game changes it, and peers call it at different "
          "times.",
          "Make that function change nothing, the game's random numbers included."},
         "queries that write",
         4},
    [EXPERIMENT_SAVES] = {{"saves", VERDICT_OUTSIDE,
                           "the game was saved twice on some ticks, and not at all on others",
                           "`save` changes the game, and peers save at different times.",
                           "Make `save` change nothing that a step or a later save can see."},
                          "queries that write",
                          1},
    [EXPERIMENT_ROLLBACK] = {{"rollback", VERDICT_ROLLBACK,
                              "the match was played with wrong guesses and rollbacks",
                              UNSAVED_CAUSE, UNSAVED_FIX},
                             "unsaved state",
                             1,
                             .is_random = true},
    [EXPERIMENT_FRESH_GAME] = {{"fresh-game", VERDICT_ROLLBACK,
                                "the match was restored into fresh games as it was played",
                                UNSAVED_CAUSE, UNSAVED_FIX},
                               "unsaved state",
                               1,
                               .repeatable = true},
    [EXPERIMENT_RETRY] = {{"retry", VERDICT_ROLLBACK,
                           "the tick was run many times, each after a rollback", UNSAVED_CAUSE,
                           UNSAVED_FIX},
                          "unsaved state",
                          1},
    [EXPERIMENT_LATE_JOIN] = {{"late-join", VERDICT_ROLLBACK,
                               "the tick was run in a fresh game, restored just before it",
                               UNSAVED_CAUSE, UNSAVED_FIX},
                              "unsaved state",
                              1,
                              .repeatable = true},
    [EXPERIMENT_AGAINST] =
        {{"against", VERDICT_NONE, "the match was played by the other build",
          "The two builds compute different states from the same inputs, so they cannot play "
          "together.",
          "If the change is meant, raise the rules' `version`. If not, compare what went into the "
          "two builds: sources, data, libraries and flags, which must include -ffp-contract=off."},
         "a difference between the builds",
         1},
};
