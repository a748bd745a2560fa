// What to tell Agones next, from what the server has and what Agones was last seen to believe.
//
// The server works in rounds: it reads its GameServer and its counter, and then corrects what is
// wrong. These are kept true:
//
//   - The server is Ready only while it is empty and can serve, since Agones may then allocate or
//     delete it. It is Allocated while it has a match, however that came, or awaits one.
//   - While its store takes no match it is Reserved, which nobody allocates or deletes. Its
//   capacity
//     stays, so the autoscaler sees no shortage that more pods could not cure.
//   - The counter `matches` is its matches, plus the allocations whose matches have yet to come. An
//     allocation raises the counter behind the server's back, and is forgotten if it is not used.
//   - No call undoes an allocation. The count changes only by differences, and the way from
//   Allocated
//     to Ready leads through Reserved, where the count can be read with no allocation under way.
//   - A server that Agones labels as unwanted retires. A rollout may label every server at once, so
//     while no peer has room each still offers one place: too few for the autoscaler to rest on.
#ifndef SERVER_OUTBOUND_AGONES_PLAN_H
#define SERVER_OUTBOUND_AGONES_PLAN_H

#include <stdbool.h>
#include <stdint.h>

enum { AGONES_ALLOCATION_S = 15 }; // How long an allocation waits for its match.

// How the server stands.
struct agones_news {
    int64_t matches, max_matches;
    uint32_t opened;     // Matches that it has created since its start.
    bool has_room;       // The server itself would take another match.
    bool has_store;      // So would its store.
    bool are_peers_full; // It has peers, and none of them offers room.
    bool leaving;
};

enum agones_call {
    AGONES_NO_CALL,
    AGONES_READY,
    AGONES_ALLOCATE,
    AGONES_RESERVE,
    AGONES_HEALTH,
    AGONES_SHUTDOWN,
    AGONES_READ_SERVER,
    AGONES_READ_COUNTER,
    AGONES_WRITE_COUNTER,
    AGONES_CALL_COUNT,
};

enum agones_state { AGONES_IS_OTHER, AGONES_IS_READY, AGONES_IS_ALLOCATED, AGONES_IS_RESERVED };

struct agones_counter {
    int64_t count, capacity;
};

// All zero has told Agones nothing.
struct agones_plan {
    bool was_ready, has_looked, shut_down, lacks_counter;
    uint64_t unwanted_us; // When it was seen to be labelled as that, or 0.
    uint64_t offered_us;  // When it last offered a place.
    enum { ROUND_IDLE, ROUND_READ_COUNTER, ROUND_WRITE_COUNTER, ROUND_SET_STATE } step;
    uint64_t round_us, health_us, retry_us;
    struct agones_news news; // As of the last round.

    enum agones_state state;
    bool has_become_allocated;   // Since the last round.
    enum agones_call state_call; // The last that was taken to change the state.
    uint64_t state_call_us, reserving_since_us;

    // AGONES_WRITE_COUNTER is to turn `counter` into `wanted`.
    bool knows_counter;
    struct agones_counter counter, wanted;

    // Allocations whose matches have yet to come, by how many seconds ago they were seen.
    int64_t awaited[AGONES_ALLOCATION_S + 1];
    uint64_t awaited_second;
};

// Each call that this returns must be followed by one `agones_plan_take_outcome`.
enum agones_call agones_plan_next(struct agones_plan *plan, struct agones_news news,
                                  uint64_t now_us);
void agones_plan_take_outcome(struct agones_plan *plan, enum agones_call call, bool succeeded,
                              uint64_t now_us);

// What the two reads have found.
void agones_plan_see_state(struct agones_plan *plan, enum agones_state state, bool is_unwanted,
                           uint64_t now_us);
void agones_plan_see_counter(struct agones_plan *plan, struct agones_counter seen);

// Whether Agones wants the server gone, and no backend is about to come to it.
bool agones_plan_may_retire(const struct agones_plan *plan, uint64_t now_us);

#endif
