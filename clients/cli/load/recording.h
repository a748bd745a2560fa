// The one match that every match of a load repeats: the bots' inputs, and the hashes that follow.
#ifndef CLIENTS_CLI_LOAD_RECORDING_H
#define CLIENTS_CLI_LOAD_RECORDING_H

#include "proto/timeline/timeline.h"

#define LOAD_PLAYER_NAME "load"

struct recorded_tick {
    struct tick_inputs inputs;
    uint64_t hash_chain;
};

struct recording {
    const volley_rules *rules;
    struct timeline timeline;
    struct recorded_tick *ticks; // From tick 0.
    uint32_t last_tick;
};

// Plays until the match ends, or for `ticks_max`. Close the recording also if this fails.
bool recording_make(struct recording *recording, const volley_rules *rules, const char *pack,
                    const struct match_setup *setup, uint32_t ticks_max, volley_error *error);
void recording_close(struct recording *recording);

#endif
