// Hands a game each event once, however often its tick is run.
#include "proto/session/event_queue.h"

#include <assert.h>
#include <string.h>

enum {
    DRIFT_TICKS = 8,       // A rollback may move an event this far, and it is still the same one.
    CONFIRMED_KEPT = 4096, // At least; the list is trimmed at twice this.
    DEBTS_MAX = 4096,
};

struct entry {
    volley_event event;
    uint32_t tick;
    bool standing; // The event happens in the ticks as they last ran.
    bool pays_debt;
    uint32_t next_undone; // As in `event_queue.undone`.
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
    if (!entry->pays_debt)
        queue->options->event(queue->options->user, &entry->event, entry->tick, certainty);
}

// ---- Debts ----

static void add_debt(struct event_queue *queue, const struct entry *entry) {
    if (count(&queue->debts) < DEBTS_MAX) buffer_append(&queue->debts, entry, sizeof *entry);
}

static bool take_debt(struct event_queue *queue, const volley_event *event) {
    struct entry *debts = entries(&queue->debts);
    for (size_t i = 0; i < count(&queue->debts); i++) {
        if (!is_same_event(&debts[i].event, event)) continue;
        debts[i] = debts[count(&queue->debts) - 1];
        queue->debts.size -= sizeof *debts;
        return true;
    }
    return false;
}

static void keep_confirmed(struct event_queue *queue, const struct entry *entry) {
    struct buffer *confirmed = &queue->confirmed;
    if (count(confirmed) == 2 * CONFIRMED_KEPT) {
        confirmed->size /= 2;
        memcpy(confirmed->bytes, confirmed->bytes + confirmed->size, confirmed->size);
    }
    buffer_append(confirmed, entry, sizeof *entry);
}

// ---- Pending events ----

static uint32_t *undone_list(struct event_queue *queue, const volley_event *event) {
    const uint32_t mixed = (event->id * 31 + event->type) * 31 + (uint32_t)event->seat;
    return &queue->undone[mixed % UNDONE_LISTS];
}

static void list_undone(struct event_queue *queue) {
    memset(queue->undone, 0, sizeof queue->undone);
    for (uint32_t number = (uint32_t)count(&queue->pending); number > 0; number--) {
        struct entry *entry = &entries(&queue->pending)[number - 1];
        if (entry->standing) continue;
        uint32_t *list = undone_list(queue, &entry->event);
        entry->next_undone = *list;
        *list = number;
    }
}

// Unlists and returns the oldest event that a rollback has undone and that this one repeats.
static struct entry *take_undone(struct event_queue *queue, const struct entry *fresh) {
    for (uint32_t *link = undone_list(queue, &fresh->event); *link;) {
        struct entry *entry = &entries(&queue->pending)[*link - 1];
        bool is_near =
            entry->tick + DRIFT_TICKS >= fresh->tick && fresh->tick + DRIFT_TICKS >= entry->tick;
        if (is_same_event(&entry->event, &fresh->event) && (is_near || entry->pays_debt)) {
            *link = entry->next_undone;
            return entry;
        }
        link = &entry->next_undone;
    }
    return NULL;
}

void event_queue_emit(void *context, const volley_event *event) {
    struct event_queue *queue = context;
    struct entry fresh = {*event, queue->tick, .standing = true};
    assert(fresh.tick > queue->settled_tick);
    struct entry *undone = take_undone(queue, &fresh);
    if (undone) {
        fresh.pays_debt = undone->pays_debt;
        *undone = fresh;
        return;
    }
    if (count(&queue->pending) == EVENTS_PENDING_MAX) {
        queue->has_overflowed = true;
        return;
    }
    fresh.pays_debt = take_debt(queue, event);
    if (buffer_append(&queue->pending, &fresh, sizeof fresh)) tell(queue, &fresh, VOLLEY_PREDICTED);
}

void event_queue_rewind(struct event_queue *queue, uint32_t tick) {
    for (size_t i = 0; i < count(&queue->pending); i++)
        entries(&queue->pending)[i].standing &= entries(&queue->pending)[i].tick <= tick;
    list_undone(queue);
}

void event_queue_settle(struct event_queue *queue, uint32_t tick) {
    size_t kept = 0;
    for (size_t i = 0; i < count(&queue->pending); i++) {
        struct entry entry = entries(&queue->pending)[i];
        if (entry.standing && entry.tick <= tick) {
            keep_confirmed(queue, &entry);
            tell(queue, &entry, VOLLEY_CONFIRMED);
        } else if (entry.tick + DRIFT_TICKS <= tick) {
            if (entry.pays_debt) add_debt(queue, &entry);
            tell(queue, &entry, VOLLEY_WITHDRAWN);
        } else {
            entries(&queue->pending)[kept++] = entry;
        }
    }
    queue->pending.size = kept * sizeof(struct entry);
    queue->settled_tick = tick;
    list_undone(queue);
}

void event_queue_restart(struct event_queue *queue, uint32_t tick, uint32_t kept_tick) {
    struct entry *confirmed = entries(&queue->confirmed);
    size_t kept = 0;
    for (size_t i = 0; i < count(&queue->confirmed); i++) {
        if (confirmed[i].tick > kept_tick) {
            add_debt(queue, &confirmed[i]);
        } else {
            confirmed[kept++] = confirmed[i];
        }
    }
    queue->confirmed.size = kept * sizeof *confirmed;
    event_queue_rewind(queue, 0);
    event_queue_settle(queue, tick);
}

void event_queue_finish(struct event_queue *queue) {
    for (size_t i = 0; i < count(&queue->pending); i++) {
        const struct entry *entry = &entries(&queue->pending)[i];
        if (entry->pays_debt) add_debt(queue, entry);
        tell(queue, entry, VOLLEY_WITHDRAWN);
    }
    queue->pending.size = 0;
    list_undone(queue);
}

void event_queue_free(struct event_queue *queue) {
    buffer_free(&queue->pending);
    buffer_free(&queue->confirmed);
    buffer_free(&queue->debts);
}
