// Hands a game each event once, however often its tick is run.
#include "proto/session/event_queue.h"

enum {
    DRIFT_TICKS = 8,   // A rollback may move an event this far, and it is still the same one.
    PENDING_MAX = 4096 // Past this, events are not handed over at all.
};

struct pending {
    volley_event event;
    uint32_t tick;
    bool standing; // It happens in the ticks as they last ran.
};

static struct pending *first(const struct event_queue *events) {
    return (struct pending *)(void *)events->pending.bytes;
}

static size_t count(const struct event_queue *events) {
    return events->pending.size / sizeof(struct pending);
}

static void tell(const struct event_queue *events, const struct pending *p,
                 volley_certainty certainty) {
    events->options->event(events->options->user, &p->event, p->tick, certainty);
}

void event_queue_emit(void *context, const volley_event *event) {
    struct event_queue *events = context;
    const struct pending fresh = {*event, events->tick, true};
    if (fresh.tick <= events->settled_tick) return;
    for (size_t i = 0; i < count(events); i++) {
        struct pending *p = &first(events)[i];
        if (p->standing || p->event.type != event->type || p->event.id != event->id ||
            p->event.seat != event->seat || p->tick + DRIFT_TICKS < fresh.tick ||
            fresh.tick + DRIFT_TICKS < p->tick)
            continue;
        *p = fresh;
        return;
    }
    if (count(events) < PENDING_MAX && buffer_append(&events->pending, &fresh, sizeof fresh))
        tell(events, &fresh, VOLLEY_PREDICTED);
}

void event_queue_rewind(struct event_queue *events, uint32_t tick) {
    for (size_t i = 0; i < count(events); i++)
        first(events)[i].standing &= first(events)[i].tick <= tick;
}

void event_queue_settle(struct event_queue *events, uint32_t confirmed_tick, bool last) {
    size_t kept = 0;
    for (size_t i = 0; i < count(events); i++) {
        struct pending p = first(events)[i];
        if (p.standing && p.tick <= confirmed_tick) {
            tell(events, &p, VOLLEY_CONFIRMED);
        } else if (last || p.tick + DRIFT_TICKS <= confirmed_tick) {
            tell(events, &p, VOLLEY_WITHDRAWN);
        } else {
            first(events)[kept++] = p;
        }
    }
    events->pending.size = kept * sizeof(struct pending);
    if (events->settled_tick < confirmed_tick) events->settled_tick = confirmed_tick;
}
