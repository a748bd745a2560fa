// What the server has a game do in the helper process.
#ifndef SERVER_GAMES_HELPER_TASKS_H
#define SERVER_GAMES_HELPER_TASKS_H

#include "server/games/catalog.h"
#include "server/games/helper.h"

enum rerun_purpose {
    RERUN_FOR_RECOVERY, // Players are waiting for it.
    RERUN_FOR_EVIDENCE, // If it takes long, it gives way to everything else on the machine.
};

// Runs a replay to a tick, and gives the state there if it has the recorded hash. The replay may
// lack only files that `served_game_supply` gives. The caller frees `snapshot->state`.
enum helper_outcome helper_rerun(struct helper *helper, const struct served_game *game,
                                 const struct buffer *replay, uint32_t tick,
                                 enum rerun_purpose purpose, struct snapshot *snapshot,
                                 volley_error *error);

// Has bots play a loaded pack for up to `budget_us` of processor time. Returns what a tick cost
// in the heaviest second, or 0 if the game failed. The pack must be older than the helper.
double helper_measure_tick_us(struct helper *helper, struct pack *pack, uint32_t budget_us);

#endif
