// Holds what the simulator's clients are told of events to what its server ran.
#include "tests/net/event_audit.h"

#include "tests/net/sticks.h"

#include <stdlib.h>
#include <string.h>

static struct timed_event *items(const struct buffer *list) {
    return (struct timed_event *)(void *)list->bytes;
}

static size_t count(const struct buffer *list) {
    return list->size / sizeof(struct timed_event);
}

static bool take_pending(struct client *client, const volley_event *event) {
    struct timed_event *pending = items(&client->pending_events);
    for (size_t i = count(&client->pending_events); i-- > 0;) {
        const volley_event *other = &pending[i].event;
        if (other->type != event->type || other->id != event->id || other->seat != event->seat)
            continue;
        pending[i] = pending[count(&client->pending_events) - 1];
        client->pending_events.size -= sizeof *pending;
        return true;
    }
    return false;
}

void audit_note_client_event(struct client *client, const volley_event *event, uint32_t tick,
                             volley_certainty certainty) {
    const struct timed_event timed = {tick, *event};
    client->events[certainty]++;
    if (certainty == VOLLEY_PREDICTED) {
        buffer_append(&client->pending_events, &timed, sizeof timed);
    } else {
        client->stray_settlements += !take_pending(client, event);
    }
    if (certainty == VOLLEY_CONFIRMED)
        buffer_append(&client->confirmed_events, &timed, sizeof timed);
}

struct recording {
    struct buffer *events;
    const struct timeline *timeline;
};

static void record_event(void *context, const volley_event *event) {
    const struct recording *recording = context;
    const struct timed_event timed = {recording->timeline->tick, *event};
    buffer_append(recording->events, &timed, sizeof timed);
}

void audit_note_server_events(struct simulator *sim, uint32_t after_tick) {
    struct replay replay;
    struct timeline timeline;
    struct recording recording = {&sim->server_events, &timeline};
    replay_open(&replay, sim->journal.bytes, sim->journal.size, NULL);
    replay_start(&replay, sim->rules, &timeline, NULL);
    replay_seek(&replay, &timeline, after_tick, NULL);
    while (replay_step(&replay, &timeline, &(struct listener){record_event, &recording}, NULL))
        continue;
    timeline_close(&timeline);
    replay_close(&replay);
}

static int compare(const void *first, const void *second) {
    return memcmp(first, second, sizeof(struct timed_event));
}

static void sort(const struct buffer *list) {
    if (list->size > 0) qsort(list->bytes, count(list), sizeof(struct timed_event), compare);
}

// Both lists are sorted. Each of the server's events answers for one of the client's.
static bool is_among(const struct buffer *clients, const struct buffer *servers) {
    size_t at = 0;
    for (size_t i = 0; i < count(clients); i++, at++) {
        while (at < count(servers) && compare(&items(servers)[at], &items(clients)[i]) < 0) at++;
        if (at == count(servers) || compare(&items(servers)[at], &items(clients)[i]) != 0)
            return false;
    }
    return true;
}

// Each shot of the sticks game has an id of its own, whichever tick a crash has moved it to.
static bool has_shot_twice(const struct buffer *events) {
    static bool seen[VOLLEY_SEATS][1 << 14];
    memset(seen, 0, sizeof seen);
    for (size_t i = 0; i < count(events); i++) {
        bool *mark = &seen[items(events)[i].event.seat][items(events)[i].event.id];
        if (*mark) return true;
        *mark = true;
    }
    return false;
}

const char *sim_audit_events(struct simulator *sim) {
    audit_note_server_events(sim, 0);
    sort(&sim->server_events);
    for (struct client *client = sim->clients; client < sim->clients + sim->client_count;
         client++) {
        sort(&client->confirmed_events);
        if (client->stray_settlements > 0) return "an event was settled twice, or never predicted";
        if (!is_among(&client->confirmed_events, &sim->server_events))
            return "an event was confirmed that the server did not run";
        if (sim->rules == sticks_rules() && has_shot_twice(&client->confirmed_events))
            return "a shot was confirmed twice";
        for (size_t i = 0; i < count(&client->pending_events); i++) {
            bool is_old = items(&client->pending_events)[i].tick + VOLLEY_TICK_HZ <
                          client->status->confirmed_tick;
            if (is_old || client->status->phase >= VOLLEY_OVER) return "an event was never settled";
        }
    }
    return NULL;
}
