// The one match that every match of a load repeats: the bots' inputs, and the hashes that follow.
#include "clients/cli/load/recording.h"

#include "host/records/pack_file.h"
#include "proto/timeline/bot.h"
#include "proto/timeline/hash_chain.h"

#include <stdlib.h>

// As on a server, all players join just before the first tick.
static bool seat_players(struct timeline *timeline, volley_error *error) {
    for (uint32_t seat = 0; seat < timeline->setup.seats; seat++)
        if (!joins_add(&timeline->joins, &(struct join){seat + 1, 1, seat, LOAD_PLAYER_NAME},
                       error))
            return false;
    return true;
}

bool recording_make(struct recording *recording, const volley_rules *rules, const char *pack,
                    const struct match_setup *setup, uint32_t ticks_max, volley_error *error) {
    *recording =
        (struct recording){rules, .ticks = calloc(ticks_max + 1, sizeof *recording->ticks)};
    if (!recording->ticks) return volley_fail(error, "out of memory");
    struct timeline *timeline = &recording->timeline;
    struct snapshot snapshot = {0};
    struct tick_inputs inputs = {0};
    bool good = pack_start_with(rules, pack, setup, timeline, error) &&
                seat_players(timeline, error) && timeline_save(timeline, &snapshot, error);
    for (uint64_t hash_chain = snapshot.hash; good;
         hash_chain = hash_chain_extend(hash_chain, snapshot.hash)) {
        recording->last_tick = timeline->tick;
        recording->ticks[timeline->tick] = (struct recorded_tick){inputs, hash_chain};
        if (timeline->tick == ticks_max || timeline_result(timeline).outcome != VOLLEY_RUNNING)
            break;
        bots_fill_inputs(timeline, 1, &inputs);
        good = timeline_step(timeline, &inputs, NULL, error) &&
               timeline_save(timeline, &snapshot, error);
    }
    buffer_free(&snapshot.state);
    return good;
}

void recording_close(struct recording *recording) {
    timeline_close(&recording->timeline);
    free(recording->ticks);
}
