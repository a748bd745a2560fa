// The results that Redis has lately taken from this server.
#include "server/fleet/past_results.h"

void past_results_add(struct past_results *past, uint64_t instance, const cJSON *result) {
    struct past_result *oldest = &past->ring[past->next];
    cJSON_free(oldest->text);
    *oldest = (struct past_result){instance, cJSON_PrintUnformatted(result)};
    past->next = (past->next + 1) % PAST_RESULTS_MAX;
}

const char *past_results_find(const struct past_results *past, uint64_t instance) {
    for (uint32_t i = 0; i < PAST_RESULTS_MAX; i++)
        if (past->ring[i].instance == instance) return past->ring[i].text;
    return NULL;
}

void past_results_free(struct past_results *past) {
    for (uint32_t i = 0; i < PAST_RESULTS_MAX; i++) {
        cJSON_free(past->ring[i].text);
        past->ring[i] = (struct past_result){0};
    }
}
