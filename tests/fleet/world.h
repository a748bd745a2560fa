// A fleet in one process, on a simulated clock, from a seed.
//
// Its servers are proto/fleet and nothing else, and its registry is the real script. A match is a
// journal that gets one entry, unlike any other, twice a second. Its players are one party, which
// dials as a client does. The world fails the test as soon as one of these does not hold:
//
//   - What the registry has of a journal is only ever added to, and a new owner gets all of it.
//   - A match has one result, and the registry's journal is the one that led to it.
//   - A hand-over loses no entry.
//   - No match is taken from a server that has had no fault of its own.
//   - Once the faults stop, every match comes to its result.
//
// A registry that is wiped forgets the fences. So the first two are waived for a match that had a
// deposed owner still about at that moment, and the last for one whose owner it then loses.
#ifndef TESTS_FLEET_WORLD_H
#define TESTS_FLEET_WORLD_H

#include <stdint.h>

enum fault {
    FAULT_KILL = 1,
    FAULT_FREEZE = 2,
    FAULT_PARTITION = 4, // Of one server from the registry.
    FAULT_DRAIN = 8,
    FAULT_OUTAGE = 16, // The registry stands still, and then carries out what it had been sent.
    FAULT_WIPE = 32,   // The same, but it comes back empty.
    FAULTS_ALL = 63,
};

struct scenario {
    uint64_t seed;
    unsigned faults;
    uint64_t fault_gap_us; // Between two faults, at the least.
};

// What came of one or more runs. Each run adds to it.
struct tally {
    uint32_t results, takeovers, hand_overs, fenced_writes, misplaced_writes, waived;
    uint32_t most_entries_lost; // By a party, at once.
    uint64_t longest_gap_us;    // In which a party had no server.
};

void world_run(const struct scenario *scenario, struct tally *tally);

#endif
