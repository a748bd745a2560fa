// Delivers events to a studio's backend, at least once each. It stores nothing: whoever gives it an
// event keeps that until it is settled, and gives it again after a restart.
//
// One match's events share a lane, which has one request at a time, so they arrive in order unless
// one has to be retried. A receiver that says that it is overloaded or gone pauses every lane.
#ifndef SERVER_OUTBOUND_WEBHOOKS_H
#define SERVER_OUTBOUND_WEBHOOKS_H

#include "proto/wire/rate_limit.h"
#include "server/outbound/fetch.h"
#include "server/outbound/webhook_message.h"

enum { WEBHOOK_LANES = 8, WEBHOOK_OWED_BYTES_MAX = 64 << 20 };

struct webhook {
    const char *id, *body;
    uint64_t created_unix_us;
};

// The address and the keys must outlive the delivery.
struct webhook_options {
    const char *url;
    const struct webhook_keys *keys;

    // Called on the loop, once an event has been delivered or given up, and never from inside one
    // of the functions below.
    void (*settled)(void *context, struct webhook event);
    void *context;
};

TAILQ_HEAD(webhook_queue, owed_webhook);

// All zero has not started, and may be hurried, asked if it is idle, and stopped.
struct webhooks {
    struct webhook_options options;
    struct fetcher fetcher;
    uv_timer_t timer;

    struct webhook_lane {
        struct fetch fetch;
        struct webhooks *webhooks;
        struct webhook_queue queue;
        bool is_busy; // The first of its queue is being posted.
    } lanes[WEBHOOK_LANES];
    struct webhook_queue retries; // Events that wait for their next attempts.
    void *by_id;                  // Every owed event, in a tree of `tsearch`.
    size_t owed_count, owed_bytes, retry_count, busy_count, next_lane;

    uint64_t paused_until_us;
    uint64_t refused_until_us; // The part of the pause that the receiver itself asked for.
    uint32_t overloads;        // Since the last delivery. Unless it is 0, one lane posts at a time.

    uint64_t delivered, failures, dropped;
    struct rate_limit errors_logged;
};

bool webhooks_start(struct webhooks *webhooks, uv_loop_t *loop, struct webhook_options options,
                    volley_error *error);

// Copies the event, unless one with its id is owed already. If too much is owed or the id is not
// valid, it logs and counts the event as dropped, and returns false; that event is never settled.
bool webhooks_send(struct webhooks *webhooks, struct webhook event);

// For a server that is stopping: retries every event now, unless the receiver has asked for a
// pause.
void webhooks_hurry(struct webhooks *webhooks);

// Whether no event is on its way: each is settled, or waits for a retry or the end of a pause.
bool webhooks_are_idle(const struct webhooks *webhooks);

// Forgets what is still owed, unsettled, and returns how many events that was. Run the loop
// afterwards, until it is idle.
size_t webhooks_stop(struct webhooks *webhooks);

// How long after an attempt began the next is due, for an event of this age.
uint64_t webhook_back_off_us(uint32_t failures, uint64_t age_s);

#endif
