// What the server has a game do in the sandbox.
#ifndef SERVER_SANDBOX_TASKS_H
#define SERVER_SANDBOX_TASKS_H

#include "proto/timeline/timeline.h"
#include "server/sandbox/sandbox.h"

enum rerun_purpose {
    RERUN_FOR_RECOVERY, // Players are waiting for it.
    RERUN_FOR_EVIDENCE, // If it takes long, it gives way to everything else on the machine.
};

// Runs a replay to a tick, and gives the state there if it has the recorded hash. The caller frees
// `snapshot->state`.
enum sandbox_outcome sandbox_rerun(struct sandbox *sandbox, const volley_rules *rules,
                                   const char *replay_path, uint32_t tick,
                                   enum rerun_purpose purpose, struct snapshot *snapshot,
                                   volley_error *error);

// Has two bots play a loaded pack for up to `budget_us` of processor time. Returns what a tick cost
// in the heaviest second, or 0 if the game failed. The pack must be older than the sandbox.
double sandbox_measure_tick_us(struct sandbox *sandbox, struct pack *pack, uint32_t budget_us);

#endif
