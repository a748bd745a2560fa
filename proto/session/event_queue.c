// Hands a game each event once, however often its tick is run.
#include "proto/session/event_queue.h"

enum {
    DRIFT_TICKS = 8,    // A rollback may move an event this far, and it is still the same one.
    PENDING_MAX = 4096, // Past this, events are not handed over at all.

    // Confirmed events are kept for longer than any crash should lose, and trimmed in batches.
    KEPT_TICKS = 300,
    KEPT_MAX = 4096,
};

struct entry {
    volley_event event;
    uint32_t tick;
    bool standing;              // Pending: the event happens in the ticks as they last ran.
    uint32_t recurs_until_step; // Confirmed: the same event before this step is a repeat.
};

static struct entry *entries(const struct buffer *list) {
    return (struct entry *)(void *)list->bytes;
}

static size_t count(const struct buffer *list) {
    return list->size / sizeof(struct entry);
}

static bool is_same_event(const volley_event *first, const volley_event *second) {
    return first->type == second->type && first->id == second->id && first->seat == second->seat;
}

static void tell(const struct event_queue *queue, const struct entry *entry,
                 volley_certainty certainty) {
    queue->options->event(queue->options->user, &entry->event, entry->tick, certainty);
}

static bool was_confirmed(const struct event_queue *queue, const volley_event *event) {
    if (queue->steps >= queue->recurring_until_step) return false;
    for (size_t i = 0; i < count(&queue->confirmed); i++) {
        const struct entry *entry = &entries(&queue->confirmed)[i];
        if (queue->steps < entry->recurs_until_step && is_same_event(&entry->event, event))
            return true;
    }
    return false;
}

void event_queue_emit(void *context, const volley_event *event) {
    struct event_queue *queue = context;
    const struct entry fresh = {*event, queue->tick, true};
    if (fresh.tick <= queue->settled_tick || was_confirmed(queue, event)) return;
    for (size_t i = 0; i < count(&queue->pending); i++) {
        struct entry *entry = &entries(&queue->pending)[i];
        bool is_near =
            entry->tick + DRIFT_TICKS >= fresh.tick && fresh.tick + DRIFT_TICKS >= entry->tick;
        if (entry->standing || !is_near || !is_same_event(&entry->event, event)) continue;
        *entry = fresh;
        return;
    }
    if (count(&queue->pending) < PENDING_MAX &&
        buffer_append(&queue->pending, &fresh, sizeof fresh))
        tell(queue, &fresh, VOLLEY_PREDICTED);
}

void event_queue_rewind(struct event_queue *queue, uint32_t tick) {
    for (size_t i = 0; i < count(&queue->pending); i++)
        entries(&queue->pending)[i].standing &= entries(&queue->pending)[i].tick <= tick;
}

static void forget_old_events(struct event_queue *queue) {
    struct entry *all = entries(&queue->confirmed);
    size_t total = count(&queue->confirmed), kept = 0;
    if (total == 0 || (total < 2 * KEPT_MAX && all[0].tick + 2 * KEPT_TICKS > queue->settled_tick))
        return;
    for (size_t i = total > KEPT_MAX ? total - KEPT_MAX : 0; i < total; i++) {
        // An event that may recur stays, however long the game stands still.
        if (queue->steps < all[i].recurs_until_step) all[i].tick = queue->settled_tick;
        if (all[i].tick + KEPT_TICKS > queue->settled_tick) all[kept++] = all[i];
    }
    queue->confirmed.size = kept * sizeof *all;
}

void event_queue_settle(struct event_queue *queue, uint32_t tick) {
    size_t kept = 0;
    for (size_t i = 0; i < count(&queue->pending); i++) {
        struct entry entry = entries(&queue->pending)[i];
        if (entry.standing && entry.tick <= tick) {
            buffer_append(&queue->confirmed, &entry, sizeof entry);
            tell(queue, &entry, VOLLEY_CONFIRMED);
        } else if (entry.tick + DRIFT_TICKS <= tick) {
            tell(queue, &entry, VOLLEY_WITHDRAWN);
        } else {
            entries(&queue->pending)[kept++] = entry;
        }
    }
    queue->pending.size = kept * sizeof(struct entry);
    queue->settled_tick = tick;
    forget_old_events(queue);
}

// What the lost ticks held may come again as soon as the game has taken as many steps.
void event_queue_restart(struct event_queue *queue, uint32_t tick, uint32_t kept_tick) {
    event_queue_rewind(queue, 0);
    for (size_t i = 0; i < count(&queue->confirmed); i++) {
        struct entry *entry = &entries(&queue->confirmed)[i];
        if (entry->tick <= kept_tick) continue;
        uint32_t until_step = queue->steps + (entry->tick - kept_tick) + DRIFT_TICKS;
        if (entry->recurs_until_step < until_step) entry->recurs_until_step = until_step;
        if (queue->recurring_until_step < until_step) queue->recurring_until_step = until_step;
    }
    event_queue_settle(queue, tick);
}

void event_queue_finish(struct event_queue *queue) {
    for (size_t i = 0; i < count(&queue->pending); i++)
        tell(queue, &entries(&queue->pending)[i], VOLLEY_WITHDRAWN);
    queue->pending.size = 0;
}

void event_queue_free(struct event_queue *queue) {
    buffer_free(&queue->pending);
    buffer_free(&queue->confirmed);
}
