// A model of Agones, after its source: the sidecar, the allocator, a Fleet's rolling update, its
// sets, their overflow, and the Counter autoscaler. It takes its values from docker/agones.
#ifndef TESTS_FLEET_SIMULATED_AGONES_H
#define TESTS_FLEET_SIMULATED_AGONES_H

#include "server/outbound/agones_plan.h"

enum { GAME_SERVERS_MAX = 128 };

enum game_server_state { GS_NONE, GS_SCHEDULED, GS_READY, GS_RESERVED, GS_ALLOCATED, GS_SHUTDOWN };

struct game_server {
    enum game_server_state state;
    struct agones_counter counter;
    bool is_labelled;
    int version, serial;
    uint64_t created_us;

    // What the sidecar has been asked for, and writes a moment later.
    enum game_server_state asked_state;
    int64_t count_diff, asked_capacity; // The capacity is -1 if none has been asked for.
    uint64_t writes_us;
};

struct simulated_agones {
    struct manifests {
        int64_t replicas, capacity, buffer, min_capacity, max_capacity, sync_s;
        bool deletes_emptiest_first;
        int selectors; // Those that have a minAvailable.
    } manifests;

    struct game_server servers[GAME_SERVERS_MAX];
    int version;                       // Raise it to begin a rollout, once the last has ended.
    int64_t replicas, set_replicas[2]; // The Fleet's, and by the parity of a version its set's.
    int created;
    uint64_t now_us, reconciled_us, scaled_us;
};

void agones_model_begin(struct simulated_agones *agones);
void agones_model_step(struct simulated_agones *agones, uint64_t now_us);

// Applies allocation.yaml. Returns the server's index, or -1.
int agones_model_allocate(struct simulated_agones *agones);

// Makes a call to a server's sidecar, and gives the plan its outcome, as agones.c does.
void agones_model_call(struct simulated_agones *agones, struct game_server *server,
                       struct agones_plan *plan, enum agones_call call);

// The servers that are not being deleted, of one version or with -1 of all.
int64_t agones_model_count(const struct simulated_agones *agones, int version);

#endif
