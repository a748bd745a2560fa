// The instances that have lately begun on this server.
#include "server/matches/started_instances.h"

void started_instances_add(struct started_instances *started, uint64_t instance) {
    started->ring[started->next] = instance;
    started->next = (started->next + 1) % STARTED_INSTANCES_MAX;
}

bool started_instances_have(const struct started_instances *started, uint64_t instance) {
    if (instance == 0) return false;
    for (uint32_t i = 0; i < STARTED_INSTANCES_MAX; i++)
        if (started->ring[i] == instance) return true;
    return false;
}
