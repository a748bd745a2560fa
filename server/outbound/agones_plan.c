// What to tell Agones next.
#include "server/outbound/agones_plan.h"

enum {
    HEALTH_US = 2000000,
    RETRY_US = 500000,
    ROUND_US = 1000000,
    HURRIED_ROUND_US = 250000, // When the server has news.
};

void agones_plan_see_state(struct agones_plan *plan, enum agones_state state, uint64_t now_us) {
    if (state == AGONES_IS_ALLOCATED && plan->state != state && plan->news.matches == 0)
        plan->awaited_until_us = now_us + AGONES_ALLOCATION_US;
    plan->state = state;
}

void agones_plan_see_counter(struct agones_plan *plan, struct agones_counter seen,
                             uint64_t now_us) {
    if (seen.count > plan->counter.count) {
        plan->awaited += seen.count - plan->counter.count;
        plan->awaited_until_us = now_us + AGONES_ALLOCATION_US;
    }
    plan->counter = seen;
    plan->knows_counter = true;
}

// The counter is read first, so a match that came before its allocation was seen still redeems it.
static void redeem_allocations(struct agones_plan *plan, struct agones_news news, uint64_t now_us) {
    const int64_t arrivals = news.opened - plan->news.opened;
    if (now_us >= plan->awaited_until_us || (arrivals > 0 && arrivals >= plan->awaited)) {
        plan->awaited = 0;
        plan->awaited_until_us = 0;
    } else {
        plan->awaited -= arrivals;
    }
    plan->news = news;
}

// Agones refuses a count above the capacity.
static bool is_counter_wrong(struct agones_plan *plan) {
    const struct agones_news *news = &plan->news;
    const int64_t capacity = news->capacity > news->matches ? news->capacity : news->matches;
    const int64_t count = news->matches + plan->awaited;
    plan->wanted = (struct agones_counter){count < capacity ? count : capacity, capacity};
    if (plan->lacks_counter) return false;
    return !plan->knows_counter || plan->counter.count != plan->wanted.count ||
           plan->counter.capacity != capacity;
}

static enum agones_call correct_state(const struct agones_plan *plan) {
    if (plan->state == AGONES_IS_READY && plan->news.matches > 0) return AGONES_ALLOCATE;
    const bool is_idle = plan->news.matches == 0 && plan->awaited_until_us == 0;
    const bool takes_matches = plan->news.capacity > 0;
    if (plan->state == AGONES_IS_ALLOCATED && is_idle && takes_matches) return AGONES_READY;
    return AGONES_NO_CALL;
}

static enum agones_call go_on_with_round(struct agones_plan *plan, struct agones_news news,
                                         uint64_t now_us) {
    if (plan->step == ROUND_READ_COUNTER) {
        plan->step = ROUND_WRITE_COUNTER;
        if (!plan->lacks_counter) return AGONES_READ_COUNTER;
    }
    if (plan->step == ROUND_WRITE_COUNTER) {
        plan->step = ROUND_SET_STATE;
        redeem_allocations(plan, news, now_us);
        if (is_counter_wrong(plan)) return AGONES_WRITE_COUNTER;
    }
    plan->step = ROUND_IDLE;
    return correct_state(plan);
}

enum agones_call agones_plan_next(struct agones_plan *plan, struct agones_news news,
                                  uint64_t now_us) {
    if (plan->shut_down || now_us < plan->retry_us) return AGONES_NO_CALL;
    if (news.leaving) return AGONES_SHUTDOWN;
    if (!plan->was_ready) return AGONES_READY;
    if (now_us >= plan->health_us + HEALTH_US) return AGONES_HEALTH;
    if (plan->step != ROUND_IDLE) return go_on_with_round(plan, news, now_us);

    const bool has_unstored_changes =
        news.matches != plan->news.matches || news.capacity != plan->news.capacity;
    if (now_us < plan->round_us + (has_unstored_changes ? HURRIED_ROUND_US : ROUND_US))
        return AGONES_NO_CALL;
    plan->round_us = now_us;
    plan->step = ROUND_READ_COUNTER;
    return AGONES_READ_SERVER;
}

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
    if (call == AGONES_WRITE_COUNTER) {
        plan->counter = plan->wanted;
        plan->knows_counter = true;
    }
}
