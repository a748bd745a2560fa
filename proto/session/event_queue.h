// Hands a game each event once, however often its tick is run.
//
// An event is pending from its prediction until it is settled, and is settled exactly once. It is
// confirmed only if it stands in the last run of its tick, and the server is known to agree with
// that run.
#ifndef PROTO_SESSION_EVENT_QUEUE_H
#define PROTO_SESSION_EVENT_QUEUE_H

#include "proto/wire/buffer.h"
#include "volley/session.h"

enum { EVENTS_PENDING_MAX = 65536, UNDONE_LISTS = 512 };

// Set `options`, and leave the rest zero.
struct event_queue {
    const volley_session_options *options;
    struct buffer pending;
    uint32_t tick;         // That is running.
    uint32_t settled_tick; // Events up to here have had their last word.
    bool has_overflowed;   // An event was not handed over, since too many were pending.

    // The pending events that do not stand, in a hash table of lists. Each link is an index into
    // `pending` plus one, or 0 at a list's end.
    uint32_t undone[UNDONE_LISTS];

    // A server that loses ticks in a crash runs their events again, at other ticks. So the newest
    // confirmed events are kept, and those of lost ticks become debts. A later event that is the
    // same as a debt pays it, and the game is not told.
    struct buffer confirmed, debts;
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
