// Hands a game each event once, however often its tick is run.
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
};

// For `struct listener`.
void event_queue_emit(void *context, const volley_event *event);

// The ticks after this one will run again.
void event_queue_rewind(struct event_queue *events, uint32_t tick);

// With `last`, no later tick will come.
void event_queue_settle(struct event_queue *events, uint32_t confirmed_tick, bool last);

#endif
