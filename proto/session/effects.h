// Hands a game each event once, however often its tick is run.
#ifndef PROTO_SESSION_EFFECTS_H
#define PROTO_SESSION_EFFECTS_H

#include "proto/buffer.h"
#include "volley/session.h"

// Set `options`, and leave the rest zero.
struct effects {
    const volley_session_options *options;
    struct buffer pending;
    uint32_t tick;         // That is running.
    uint32_t settled_tick; // Events up to here have had their last word.
};

// For `struct listener`.
void effects_emit(void *context, const volley_event *event);

// The ticks after this one will run again.
void effects_rewind(struct effects *effects, uint32_t tick);

// With `last`, no later tick will come.
void effects_settle(struct effects *effects, uint32_t confirmed_tick, bool last);

#endif
