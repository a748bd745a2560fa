// What to tell Agones next, from what the server has and what Agones was last seen to believe.
//
// The server works in rounds: it reads its GameServer and its counter, and then corrects what is
// wrong. Two things are kept true:
//
//   - The server is Allocated while it has a match, however that came, and Ready once it has none.
//     Agones removes only Ready servers in a rollout or a scale-down.
//   - The counter `matches` is its matches, plus the allocations whose matches have yet to come. An
//     allocation raises the counter behind the server's back, and is forgotten if it is not used.
#ifndef SERVER_OUTBOUND_AGONES_PLAN_H
#define SERVER_OUTBOUND_AGONES_PLAN_H

#include <stdbool.h>
#include <stdint.h>

enum { AGONES_ALLOCATION_US = 15000000 }; // How long an allocation waits for its match.

// How the server stands.
struct agones_news {
    int64_t matches, capacity;
    uint32_t opened; // Matches since its start.
    bool leaving;
};

enum agones_call {
    AGONES_NO_CALL,
    AGONES_READY,
    AGONES_ALLOCATE,
    AGONES_HEALTH,
    AGONES_SHUTDOWN,
    AGONES_READ_SERVER,
    AGONES_READ_COUNTER,
    AGONES_WRITE_COUNTER,
    AGONES_CALL_COUNT,
};

enum agones_state { AGONES_IS_OTHER, AGONES_IS_READY, AGONES_IS_ALLOCATED };

struct agones_counter {
    int64_t count, capacity;
};

// All zero has told Agones nothing.
struct agones_plan {
    bool was_ready, has_looked, shut_down, lacks_counter;
    enum { ROUND_IDLE, ROUND_READ_COUNTER, ROUND_WRITE_COUNTER, ROUND_SET_STATE } step;
    uint64_t round_us, health_us, retry_us;
    struct agones_news news; // As of the last round.

    enum agones_state state;
    bool knows_counter;
    struct agones_counter counter, wanted; // `wanted` is the body of AGONES_WRITE_COUNTER.
    int64_t awaited;                       // Allocations whose matches have yet to come.
    uint64_t awaited_until_us;
};

// Each call that this returns must be followed by one `agones_plan_take_outcome`.
enum agones_call agones_plan_next(struct agones_plan *plan, struct agones_news news,
                                  uint64_t now_us);
void agones_plan_take_outcome(struct agones_plan *plan, enum agones_call call, bool succeeded,
                              uint64_t now_us);

// What the two reads have found.
void agones_plan_see_state(struct agones_plan *plan, enum agones_state state, uint64_t now_us);
void agones_plan_see_counter(struct agones_plan *plan, struct agones_counter seen, uint64_t now_us);

#endif
