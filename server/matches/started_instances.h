// The instances that have lately begun on this server.
//
// A client that slept from before its match began until after it ended does not know that it was in
// one. This tells it apart from a client whose match never began, who may wait in another.
#ifndef SERVER_MATCHES_STARTED_INSTANCES_H
#define SERVER_MATCHES_STARTED_INSTANCES_H

#include <stdbool.h>
#include <stdint.h>

enum { STARTED_INSTANCES_MAX = 8192 };

// All zero has none. The newest takes the place of the oldest.
struct started_instances {
    uint64_t ring[STARTED_INSTANCES_MAX];
    uint32_t next;
};

void started_instances_add(struct started_instances *started, uint64_t instance);

// No match has the instance 0, which a client gives until it has been in one.
bool started_instances_have(const struct started_instances *started, uint64_t instance);

#endif
