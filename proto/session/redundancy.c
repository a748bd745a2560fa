// How many of its unacknowledged inputs a client repeats in a datagram.
#include "proto/session/redundancy.h"

#include <string.h>

enum {
    SHORT_DATAGRAM_BYTES = 32, // One that is no longer has too little to gain.

    // With more, the client has a low frame rate, and two datagrams later would be too late.
    RECENT_TICKS_MAX = RECENT_DATAGRAMS + 1,
};

bool redundancy_trim(struct redundancy *redundancy, struct datagram_up *datagram, size_t size) {
    const uint32_t end_tick = datagram->first_input + datagram->input_count;
    const uint32_t turn = redundancy->turn = (redundancy->turn + 1) % RECENT_DATAGRAMS;
    const uint32_t first_recent_tick = redundancy->last_ticks[turn] + 1;
    redundancy->last_ticks[turn] = end_tick - 1;
    if (turn == 0 || redundancy->wants_every_repeat || size <= SHORT_DATAGRAM_BYTES) return false;
    if (first_recent_tick <= datagram->first_input || first_recent_tick >= end_tick) return false;
    if (end_tick - first_recent_tick > RECENT_TICKS_MAX) return false;

    const struct tick_inputs *recent = &datagram->inputs[first_recent_tick - datagram->first_input];
    datagram->first_input = first_recent_tick;
    datagram->input_count = end_tick - first_recent_tick;
    datagram->older_inputs_omitted = true;
    memmove(datagram->inputs, recent, datagram->input_count * sizeof *recent);
    return true;
}
