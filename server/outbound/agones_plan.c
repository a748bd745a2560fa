// What to tell Agones next.
#include "server/outbound/agones_plan.h"

#include <string.h>

enum {
    HEALTH_US = 2000000,
    RETRY_US = 500000,
    ROUND_US = 1000000,
    HURRIED_ROUND_US = 250000, // When the server has news.

    // The sidecar answers at once, and changes the state later. It gets this long to do so.
    STATE_CHANGE_US = 5000000,

    // Peers that have been labelled at the same moment have withdrawn their room after this long.
    PEERS_SETTLED_US = 2500000,

    // This is long enough for a new pod to start, and its node too.
    LAST_RESORT_US = 120000000,
};

// ---- Allocations ----

static int64_t count_awaited(const struct agones_plan *plan) {
    int64_t count = 0;
    for (int age = 0; age <= AGONES_ALLOCATION_S; age++) count += plan->awaited[age];
    return count;
}

static void age_allocations(struct agones_plan *plan, uint64_t second) {
    for (; plan->awaited_second < second && count_awaited(plan) > 0; plan->awaited_second++) {
        memmove(plan->awaited + 1, plan->awaited, AGONES_ALLOCATION_S * sizeof *plan->awaited);
        plan->awaited[0] = 0;
    }
    plan->awaited_second = second;
}

// A match redeems the newest allocation, so that those which are never used grow old. The counter
// is read first, so a match that came before its allocation was seen still redeems it.
static void redeem_allocations(struct agones_plan *plan, struct agones_news news) {
    int64_t arrivals = news.opened - plan->news.opened;

    // An allocation need not raise the counter.
    if (plan->has_become_allocated && plan->news.matches == 0 && count_awaited(plan) == 0)
        plan->awaited[0]++;
    plan->has_become_allocated = false;
    for (int age = 0; age <= AGONES_ALLOCATION_S; age++) {
        const int64_t redeemed = arrivals < plan->awaited[age] ? arrivals : plan->awaited[age];
        plan->awaited[age] -= redeemed;
        arrivals -= redeemed;
    }
    plan->news = news;
}

void agones_plan_see_state(struct agones_plan *plan, enum agones_state state, bool is_unwanted,
                           uint64_t now_us) {
    if (is_unwanted && !plan->unwanted_us) plan->unwanted_us = now_us;
    plan->has_become_allocated |= state == AGONES_IS_ALLOCATED && plan->state != state;
    plan->was_ready |= state != AGONES_IS_OTHER;
    plan->state = state;
}

void agones_plan_see_counter(struct agones_plan *plan, struct agones_counter seen) {
    if (seen.count > plan->counter.count) plan->awaited[0] += seen.count - plan->counter.count;
    plan->counter = seen;
    plan->knows_counter = true;
}

// ---- Retiring ----

static bool is_last_resort(const struct agones_plan *plan, uint64_t now_us) {
    const uint64_t lasts_us = plan->news.are_peers_full ? LAST_RESORT_US : PEERS_SETTLED_US;
    return plan->unwanted_us && now_us < plan->unwanted_us + lasts_us;
}

// The place that it has offered must have been withdrawn a round ago.
bool agones_plan_may_retire(const struct agones_plan *plan, uint64_t now_us) {
    return plan->unwanted_us && !is_last_resort(plan, now_us) && plan->step == ROUND_IDLE &&
           count_awaited(plan) == 0 && now_us >= plan->offered_us + 2 * ROUND_US;
}

// ---- Corrections ----

static bool has_waited_for_reservation(const struct agones_plan *plan, uint64_t now_us) {
    return plan->reserving_since_us && now_us >= plan->reserving_since_us + STATE_CHANGE_US;
}

// A server that would refuse a match has no capacity to spare, unless it is Reserved for want of
// its store. One that has never been able to serve keeps the Fleet's values, and so counts as on
// its way.
static bool is_counter_wrong(struct agones_plan *plan, uint64_t now_us) {
    const struct agones_news *news = &plan->news;
    const int64_t most = news->max_matches > news->matches ? news->max_matches : news->matches;
    const int64_t taken = news->matches + count_awaited(plan), count = taken < most ? taken : most;
    const bool is_stuck_open = !news->has_store && plan->state != AGONES_IS_RESERVED &&
                               has_waited_for_reservation(plan, now_us);
    const bool is_closed =
        !news->has_room || is_stuck_open || (plan->unwanted_us && !is_last_resort(plan, now_us));
    plan->wanted = (struct agones_counter){count, most};
    if (plan->unwanted_us && count < most) plan->wanted.capacity = count + 1;
    if (is_closed)
        plan->wanted.capacity = count;
    else
        plan->offered_us = now_us;
    if (!plan->knows_counter || (!plan->was_ready && (is_closed || !news->has_store))) return false;
    return plan->counter.count != count || plan->counter.capacity != plan->wanted.capacity;
}

static enum agones_call choose_state_call(const struct agones_plan *plan, uint64_t now_us) {
    const struct agones_news *news = &plan->news;
    const enum agones_state state = plan->state;
    const bool is_idle = news->matches + count_awaited(plan) == 0;
    const bool can_serve = news->has_store && news->has_room && !plan->unwanted_us;
    if (!plan->was_ready)
        return can_serve || (news->has_store && news->matches > 0) ? AGONES_READY : AGONES_NO_CALL;
    if (state == AGONES_IS_OTHER) return AGONES_NO_CALL;
    if (!news->has_store) return state == AGONES_IS_RESERVED ? AGONES_NO_CALL : AGONES_RESERVE;
    if (!is_idle) return state == AGONES_IS_ALLOCATED ? AGONES_NO_CALL : AGONES_ALLOCATE;
    if (state == AGONES_IS_READY) return can_serve ? AGONES_NO_CALL : AGONES_RESERVE;
    if (!can_serve || !(plan->knows_counter || plan->lacks_counter)) return AGONES_NO_CALL;
    return state == AGONES_IS_RESERVED || has_waited_for_reservation(plan, now_us) ? AGONES_READY
                                                                                   : AGONES_RESERVE;
}

// A second /ready could land after an allocation that the first has let in.
static enum agones_call correct_state(struct agones_plan *plan, uint64_t now_us) {
    const enum agones_call call = choose_state_call(plan, now_us);
    if (call != AGONES_RESERVE) plan->reserving_since_us = 0;
    const bool is_under_way =
        call == plan->state_call && now_us < plan->state_call_us + STATE_CHANGE_US;
    return is_under_way ? AGONES_NO_CALL : call;
}

// ---- Rounds ----

static enum agones_call go_on_with_round(struct agones_plan *plan, struct agones_news news,
                                         uint64_t now_us) {
    if (plan->step == ROUND_READ_COUNTER) {
        plan->step = ROUND_WRITE_COUNTER;
        plan->knows_counter = false;
        age_allocations(plan, now_us / 1000000);
        if (!plan->lacks_counter) return AGONES_READ_COUNTER;
    }
    if (plan->step == ROUND_WRITE_COUNTER) {
        plan->step = ROUND_SET_STATE;
        redeem_allocations(plan, news);
        if (is_counter_wrong(plan, now_us)) return AGONES_WRITE_COUNTER;
    }
    plan->step = ROUND_IDLE;
    return correct_state(plan, now_us);
}

enum agones_call agones_plan_next(struct agones_plan *plan, struct agones_news news,
                                  uint64_t now_us) {
    if (plan->shut_down || now_us < plan->retry_us) return AGONES_NO_CALL;
    if (news.leaving) return AGONES_SHUTDOWN;
    if (now_us >= plan->health_us + HEALTH_US) return AGONES_HEALTH;
    if (plan->step != ROUND_IDLE) return go_on_with_round(plan, news, now_us);

    const bool has_news = news.matches != plan->news.matches ||
                          news.has_room != plan->news.has_room ||
                          news.has_store != plan->news.has_store;
    if (now_us < plan->round_us + (has_news ? HURRIED_ROUND_US : ROUND_US)) return AGONES_NO_CALL;
    plan->round_us = now_us;
    return AGONES_READ_SERVER;
}

// A round goes on only from a state that has just been read.
void agones_plan_take_outcome(struct agones_plan *plan, enum agones_call call, bool succeeded,
                              uint64_t now_us) {
    plan->has_looked |= call == AGONES_READ_SERVER;
    if (!succeeded) {
        plan->retry_us = now_us + RETRY_US;
        return;
    }
    plan->was_ready |= call == AGONES_READY;
    plan->shut_down |= call == AGONES_SHUTDOWN;
    if (call == AGONES_HEALTH) plan->health_us = now_us;
    if (call == AGONES_READ_SERVER) plan->step = ROUND_READ_COUNTER;
    if (call == AGONES_WRITE_COUNTER) plan->counter = plan->wanted;
    if (call == AGONES_RESERVE && !plan->reserving_since_us) plan->reserving_since_us = now_us;
    if (call == AGONES_READY || call == AGONES_ALLOCATE || call == AGONES_RESERVE) {
        plan->state_call = call;
        plan->state_call_us = now_us;
    }
}
