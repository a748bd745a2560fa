// Hands a game each event once, however often its tick is run.
//
// An event is pending from its prediction until it is settled, and is settled exactly once. It is
// confirmed only if it stands in the last run of its tick, and the server is known to agree with
// that run.
#ifndef PROTO_SESSION_EVENT_QUEUE_H
#define PROTO_SESSION_EVENT_QUEUE_H

#include "proto/wire/buffer.h"
#include "volley/session.h"

// Set `options`, and leave the rest zero.
struct event_queue {
    const volley_session_options *options;
    struct buffer pending;
    uint32_t tick;         // That is running.
    uint32_t settled_tick; // Events up to here have had their last word.

    // Recent confirmed events, which a server that has lost their ticks may run again.
    struct buffer confirmed;
    uint32_t steps;                // Of the game, in confirmed ticks. Pauses do not count.
    uint32_t recurring_until_step; // No confirmed event is expected again from this step on.
};

// For `struct listener`.
void event_queue_emit(void *context, const volley_event *event);

// The ticks after this one will run again.
void event_queue_rewind(struct event_queue *queue, uint32_t tick);

// The server agrees with this session's ticks up to `tick`.
void event_queue_settle(struct event_queue *queue, uint32_t tick);

// A snapshot of `tick` has replaced the state. The server's history is still the one that this
// session confirmed up to `kept_tick`, and may be another after it.
void event_queue_restart(struct event_queue *queue, uint32_t tick, uint32_t kept_tick);

// No further tick will be settled: withdraws all that is pending.
void event_queue_finish(struct event_queue *queue);
void event_queue_free(struct event_queue *queue);

#endif
