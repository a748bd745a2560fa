// Decides when ENet sends a reliable command again.
#ifndef HOST_NET_RESEND_H
#define HOST_NET_RESEND_H

#include "host/net/inspect.h"

// What one peer's acknowledgements have shown. All zero is a new connection. Times are ENet's.
struct resend_timer {
    uint32_t round_trip_ms; // 0 until the first acknowledgement.
    uint32_t acked_at_ms;   // When the newest acknowledgement came.

    // The command that was sent last, of those that have been acknowledged.
    uint32_t newest_sent_ms;
    uint16_t newest_sequence;
};

void resend_note_ack(struct resend_timer *timer, const struct datagram_facts *facts,
                     uint32_t now_ms);

// Sets the time-out of each command that waits for its acknowledgement.
void resend_schedule(const struct resend_timer *timer, ENetPeer *peer);

// For a peer that has been heard, but has not acknowledged our answer to its connect.
void resend_answer_now(ENetPeer *peer, uint32_t now_ms);

// After a step of ENet's clock: every wait of this peer's starts again.
void resend_restart(struct resend_timer *timer, ENetPeer *peer, uint32_t now_ms);

#endif
