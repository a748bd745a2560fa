// Hands a game each event once, however often its tick is run.
#include "proto/session/effects.h"

enum {
    DRIFT_TICKS = 8,   // A rollback may move an event this far, and it is still the same one.
    PENDING_MAX = 4096 // Past this, events are not handed over at all.
};

struct pending {
    volley_event event;
    uint32_t tick;
    bool standing; // It happens in the ticks as they last ran.
};

static struct pending *first(const struct effects *effects) {
    return (struct pending *)(void *)effects->pending.bytes;
}

static size_t count(const struct effects *effects) {
    return effects->pending.size / sizeof(struct pending);
}

static void tell(const struct effects *effects, const struct pending *p,
                 volley_certainty certainty) {
    effects->options->event(effects->options->user, &p->event, p->tick, certainty);
}

void effects_emit(void *context, const volley_event *event) {
    struct effects *effects = context;
    const struct pending fresh = {*event, effects->tick, true};
    if (fresh.tick <= effects->settled_tick) return;
    for (size_t i = 0; i < count(effects); i++) {
        struct pending *p = &first(effects)[i];
        if (p->standing || p->event.type != event->type || p->event.id != event->id ||
            p->event.seat != event->seat || p->tick + DRIFT_TICKS < fresh.tick ||
            fresh.tick + DRIFT_TICKS < p->tick)
            continue;
        *p = fresh;
        return;
    }
    if (count(effects) < PENDING_MAX && buffer_append(&effects->pending, &fresh, sizeof fresh))
        tell(effects, &fresh, VOLLEY_PREDICTED);
}

void effects_rewind(struct effects *effects, uint32_t tick) {
    for (size_t i = 0; i < count(effects); i++)
        first(effects)[i].standing &= first(effects)[i].tick <= tick;
}

void effects_settle(struct effects *effects, uint32_t confirmed_tick, bool last) {
    size_t kept = 0;
    for (size_t i = 0; i < count(effects); i++) {
        struct pending p = first(effects)[i];
        if (p.standing && p.tick <= confirmed_tick) {
            tell(effects, &p, VOLLEY_CONFIRMED);
        } else if (last || p.tick + DRIFT_TICKS <= confirmed_tick) {
            tell(effects, &p, VOLLEY_WITHDRAWN);
        } else {
            first(effects)[kept++] = p;
        }
    }
    effects->pending.size = kept * sizeof(struct pending);
    if (effects->settled_tick < confirmed_tick) effects->settled_tick = confirmed_tick;
}
