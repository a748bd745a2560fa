// Matches that are made up offline: who is in which seat on each tick, and what they press.
#ifndef CLIENTS_CLI_DESYNC_SCENARIO_H
#define CLIENTS_CLI_DESYNC_SCENARIO_H

#include "proto/timeline/timeline.h"

// Start with the first four set. As on a server, the game takes no step with nobody playing.
struct scenario {
    uint64_t seed;
    bool mashes; // Random buttons, even if the rules have a bot.

    // The longest that a seat stays away or empty at a time; with 0, all play throughout.
    uint32_t absence_ticks;
    uint32_t phase; // Where in the tour of absences to begin.

    uint32_t phase_ends_tick, joins;
    struct tick_inputs inputs;
};

// Two phases at which the tour can begin. At 0, both play and then one drops.
enum { SCENARIO_SEAT_1_EMPTY = 6, SCENARIO_SEAT_0_EMPTY = 4 };

// Chooses `scenario->inputs` for the timeline's next tick, and adds the players who join on it,
// each with the next of the rules' samples of data, and the bots' commands.
bool scenario_next_tick(struct scenario *scenario, struct timeline *timeline, volley_error *error);

// The length of one of the rules' lists of samples, which may be NULL.
uint32_t scenario_count_samples(const char *const *samples);

#endif
