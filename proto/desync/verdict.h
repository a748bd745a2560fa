// From the outcomes of experiments to a verdict. A wrong verdict is worse than none, so each one
// rests on a run that showed it, and nothing is blamed for being the last suspect left.
#ifndef PROTO_DESYNC_VERDICT_H
#define PROTO_DESYNC_VERDICT_H

#include "proto/desync/experiment.h"
#include "proto/wire/build.h"

// A state's hash, where one is known.
struct known_hash {
    bool known;
    uint64_t hash;
};

// What the two sides, and this build, made of the first tick that differs.
struct testimony {
    uint32_t tick;
    struct known_hash server, client;
    struct known_hash client_again; // The client restored the tick before, and ran this one again.
    struct known_hash local;  // From a state that agreed with the server's on the tick before.
    uint32_t local_departure; // The first tick on which the plain run left the server, or 0.
    struct build server_build, client_build, local_build;
};

struct ruling {
    const struct explanation *explanation; // NULL when a synctest finds nothing.

    // The experiment that the explanation is of. Otherwise, one that showed some other fault, or
    // EXPERIMENT_COUNT.
    enum experiment experiment;
    bool is_other_fault;
};

// `isolated` says that each experiment had a new process, with its memory and its clock held still.
struct ruling verdict_on_synctest(const struct outcome outcomes[EXPERIMENT_COUNT], bool isolated);
struct ruling verdict_on_desync(const struct outcome outcomes[EXPERIMENT_COUNT], bool isolated,
                                const struct testimony *testimony);

static inline bool hashes_agree(struct known_hash first, struct known_hash second) {
    return first.known && second.known && first.hash == second.hash;
}

#endif
