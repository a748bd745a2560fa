// The results that Redis has lately taken from this server.
//
// A Redis that restarts from its disk, or a replica that takes over, can have older data. It then
// offers this server a match that has ended. That match gets its result again, and is not resumed.
#ifndef SERVER_FLEET_PAST_RESULTS_H
#define SERVER_FLEET_PAST_RESULTS_H

#include "proto/wire/json.h"

// Forty minutes of results from 150 matches at a time, if each lasts three minutes.
enum { PAST_RESULTS_MAX = 2048 };

// All zero has none. The newest takes the place of the oldest.
struct past_results {
    struct past_result {
        uint64_t instance;
        char *text;
    } ring[PAST_RESULTS_MAX];
    uint32_t next;
};

void past_results_add(struct past_results *past, uint64_t instance, const cJSON *result);

// The result as JSON, or NULL.
const char *past_results_find(const struct past_results *past, uint64_t instance);

void past_results_free(struct past_results *past);

#endif
