// Decides when ENet sends a reliable command again.
//
// ENet's own timer starts at three round trips and doubles with each loss, so on a long, lossy link
// a hello can wait for seconds. Before ENet looks at a command's time-out, this file replaces it:
//
//   - A connection's opening messages are few, and all else waits for them: they are repeated
//     without waiting for a round trip.
//   - Any other command waits for one round trip.
//   - Each also gets the time that it would need to cross a narrow link.
//   - Waits grow only while nothing at all is acknowledged.
//
// Bulk data does not come this way: see proto/wire/stream.h.
#include "host/net/resend.h"

#include <enet/time.h>

enum {
    ROUND_TRIP_MAX_MS = 4000, // A longer one was measured across a step of the clock.
    JITTER_MS = 40,           // And an eighth of the round trip. A client reads once a frame.
    NARROW_BYTES_PER_MS = 4,  // What inputs leave of 64 kbit/s.
    OPENING_MESSAGES = 4,
    OPENING_INTERVAL_MS = 100,
    SILENCE_PER_WAIT = 4, // A wait is at least a quarter of the silence before it.
};

static uint32_t larger(uint32_t first, uint32_t second) {
    return first > second ? first : second;
}

static bool is_opening(const ENetOutgoingCommand *command) {
    switch (command->command.header.command & ENET_PROTOCOL_COMMAND_MASK) {
    case ENET_PROTOCOL_COMMAND_CONNECT: return true;
    case ENET_PROTOCOL_COMMAND_SEND_RELIABLE:
        return command->reliableSequenceNumber <= OPENING_MESSAGES;
    default: return false;
    }
}

// How long after its last sending a command counts as lost.
static uint32_t patience_ms(const ENetPeer *peer, const ENetOutgoingCommand *command) {
    uint32_t crossing_ms = command->fragmentLength / NARROW_BYTES_PER_MS;
    if (is_opening(command)) return OPENING_INTERVAL_MS + crossing_ms;
    uint32_t round_trip_ms =
        peer->roundTripTime < ROUND_TRIP_MAX_MS ? peer->roundTripTime : ROUND_TRIP_MAX_MS;
    return round_trip_ms + JITTER_MS + round_trip_ms / 8 + crossing_ms;
}

// ENet keeps in `earliestTimeout` when the first command left that has timed out since the last
// acknowledgement, or 0.
static uint32_t back_off_ms(const ENetPeer *peer, const ENetOutgoingCommand *command) {
    if (peer->earliestTimeout == 0 || ENET_TIME_LESS(command->sentTime, peer->earliestTimeout))
        return 0;
    return (command->sentTime - peer->earliestTimeout) / SILENCE_PER_WAIT;
}

static ENetOutgoingCommand *next_unacked(ENetPeer *peer, ENetOutgoingCommand *command) {
    ENetList *unacked = &peer->sentReliableCommands;
    ENetListIterator next =
        command ? enet_list_next(&command->outgoingCommandList) : enet_list_begin(unacked);
    return next == enet_list_end(unacked) ? NULL : (ENetOutgoingCommand *)next;
}

void resend_schedule(ENetPeer *peer) {
    // The answer to a connect goes to an address that may be forged, so it keeps ENet's slow timer.
    if (peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT) return;
    ENetOutgoingCommand *first = next_unacked(peer, NULL);
    for (ENetOutgoingCommand *command = first; command; command = next_unacked(peer, command)) {
        command->roundTripTimeout = larger(patience_ms(peer, command), back_off_ms(peer, command));
        uint32_t due_ms = command->sentTime + command->roundTripTimeout;
        if (command == first || ENET_TIME_LESS(due_ms, peer->nextTimeout))
            peer->nextTimeout = due_ms;
    }
}

// ENet gives a command whose time-out is 0 a new one when it sends it.
void resend_answer_now(ENetPeer *peer, uint32_t now_ms) {
    ENetOutgoingCommand *answer = next_unacked(peer, NULL);
    if (!answer) return;
    answer->roundTripTimeout = 0;
    peer->nextTimeout = now_ms;
}

void resend_restart(ENetPeer *peer, uint32_t now_ms) {
    peer->lastReceiveTime = peer->nextTimeout = now_ms;
    peer->earliestTimeout = 0;
    for (ENetOutgoingCommand *command = next_unacked(peer, NULL); command;
         command = next_unacked(peer, command))
        command->sentTime = now_ms;
}
