// Decides when ENet sends a reliable command again.
#ifndef HOST_NET_RESEND_H
#define HOST_NET_RESEND_H

#include <enet/enet.h>
#include <stdbool.h>
#include <stdint.h>

// Sets the time-out of each command that waits for its acknowledgement.
void resend_schedule(ENetPeer *peer);

// For a peer that has been heard, but has not acknowledged our answer to its connect.
void resend_answer_now(ENetPeer *peer, uint32_t now_ms);

// After a step of ENet's clock: every wait of this peer's starts again.
void resend_restart(ENetPeer *peer, uint32_t now_ms);

#endif
