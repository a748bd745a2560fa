// Servers, a backend and its players in one process, on a simulated clock, from a seed.
//
// The servers are the real code, with real databases and the real script in a real Redis. The
// players are real sessions. The backend sets matches up, deletes a few, and reads results by
// cursor and by webhook. Faults come at random and overlap. Then all is mended, and the world fails
// the test unless these hold:
//
//   1. Every instance has exactly one result, which the backend's cursor and its webhook both got.
//   2. The backend never sees two played results of one instance that differ.
//   3. A match whose players were told that they had won has a played result.
//   4. Nothing replaces a played result, or a backend's DELETE.
//   5. Only a match whose game crashed ends for that. Unless Redis loses data, all others are won.
//
// Where they are the only faults, a hand-over loses no tick, and a kill at most a second's.
// No token creates a match either, and the cursor repeats nothing unless Redis loses data.
#ifndef TESTS_FLEET_WORLD_H
#define TESTS_FLEET_WORLD_H

#include <stdint.h>

enum fault {
    FAULT_KILL = 1 << 0,
    FAULT_FREEZE = 1 << 1,
    FAULT_DRAIN = 1 << 2,
    FAULT_GAME_CRASH = 1 << 3,
    FAULT_FULL_DISK = 1 << 4,
    FAULT_STALLED_DISK = 1 << 5,
    FAULT_CLOCK_STEP = 1 << 6,
    FAULT_PLAYER_CUT = 1 << 7, // One player cannot reach one server.
    FAULTS_OF_A_SERVER = (1 << 8) - 1,

    FAULT_REDIS_CUT = 1 << 8, // One server cannot reach Redis.
    FAULT_OUTAGE = 1 << 9,    // None can.
    FAULT_WIPE = 1 << 10,     // Redis comes back empty.
    FAULT_REWIND = 1 << 11,   // Redis comes back with older data.
    FAULT_EVICTION = 1 << 12, // Redis drops some of its keys.
    FAULTS_THAT_LOSE_DATA = FAULT_WIPE | FAULT_REWIND | FAULT_EVICTION,
    FAULT_FULL_REDIS = 1 << 13,
    FAULTS_ALL = (1 << 14) - 1,

    FAULT_LOSS_IN_MOVE = 1 << 14, // Redis is emptied just after a hand-over.

    // Just after a hand-over Redis goes back to a moment before it. A drain outlasts that.
    FAULT_REWIND_IN_MOVE = 1 << 15,
};

struct scenario {
    uint64_t seed;
    int servers; // One is a lone server, with no Redis.
    unsigned faults;
};

// What came of one or more runs. Each run adds to it.
struct tally {
    uint32_t victories, takeovers, hand_overs, fenced, replaced_results, refused_tokens;
};

void world_run(const struct scenario *scenario, struct tally *tally);

#endif
