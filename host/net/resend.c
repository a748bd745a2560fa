// Decides when ENet sends a reliable command again.
//
// ENet's own timer starts at three round trips and doubles with each loss. On a long, lossy link a
// snapshot then waits seconds for its unluckiest chunk; on a short, narrow one the timer runs out
// while a chunk is still crossing, and copies fill the queue. So before ENet looks at a command's
// time-out, this file replaces it, much as TCP's RACK (RFC 8985) would:
//
//   - A command that a later one has overtaken is lost, once its own round trip is over.
//   - Any other may be in a queue. It waits for as long as acknowledgements keep coming, and then
//     for the time that it would need to cross a narrow link.
//   - A connection's opening messages are few, and all else waits for them: they are repeated
//     without waiting for a round trip.
//   - Waits grow only while nothing at all is acknowledged.
//
// How much is in flight is for the sender of a transfer to decide: see proto/wire/transfer.h.
#include "host/net/resend.h"

#include <enet/time.h>

enum {
    ROUND_TRIP_GUESS_MS = 500,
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

// Whether the newest acknowledged command left after this one.
static bool is_overtaken(const struct resend_timer *timer, uint32_t sent_ms, uint16_t sequence) {
    if (timer->round_trip_ms == 0) return false;
    if (sent_ms != timer->newest_sent_ms) return ENET_TIME_LESS(sent_ms, timer->newest_sent_ms);
    return (int16_t)(timer->newest_sequence - sequence) > 0;
}

// The estimate rises at once, since a queue fills quickly, and falls slowly.
void resend_note_ack(struct resend_timer *timer, const struct datagram_facts *facts,
                     uint32_t now_ms) {
    uint32_t sample_ms = (uint16_t)(now_ms - facts->acked_sent_ms);
    if (sample_ms > ROUND_TRIP_MAX_MS) return;
    if (!is_overtaken(timer, now_ms - sample_ms, facts->acked_sequence)) {
        timer->newest_sent_ms = now_ms - sample_ms;
        timer->newest_sequence = facts->acked_sequence;
    }
    timer->acked_at_ms = now_ms;
    timer->round_trip_ms = larger(larger(sample_ms, 1), (3 * timer->round_trip_ms + sample_ms) / 4);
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
static uint32_t patience_ms(const struct resend_timer *timer, const ENetOutgoingCommand *command) {
    uint32_t crossing_ms = command->fragmentLength / NARROW_BYTES_PER_MS;
    if (is_opening(command)) return OPENING_INTERVAL_MS + crossing_ms;
    if (timer->round_trip_ms == 0) return ROUND_TRIP_GUESS_MS + crossing_ms;

    uint32_t expected_ms = timer->round_trip_ms;
    uint32_t jitter_ms = JITTER_MS + expected_ms / 8;
    if (is_overtaken(timer, command->sentTime, command->reliableSequenceNumber))
        return expected_ms + jitter_ms;
    if (ENET_TIME_LESS(command->sentTime, timer->acked_at_ms))
        expected_ms = larger(expected_ms, timer->acked_at_ms - command->sentTime);
    return expected_ms + jitter_ms + crossing_ms;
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

void resend_schedule(const struct resend_timer *timer, ENetPeer *peer) {
    // The answer to a connect goes to an address that may be forged, so it keeps ENet's slow timer.
    if (peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT) return;
    ENetOutgoingCommand *first = next_unacked(peer, NULL);
    for (ENetOutgoingCommand *command = first; command; command = next_unacked(peer, command)) {
        command->roundTripTimeout = larger(patience_ms(timer, command), back_off_ms(peer, command));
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

void resend_restart(struct resend_timer *timer, ENetPeer *peer, uint32_t now_ms) {
    timer->acked_at_ms = now_ms;
    timer->newest_sent_ms = now_ms - 1;
    peer->lastReceiveTime = peer->nextTimeout = now_ms;
    peer->earliestTimeout = 0;
    for (ENetOutgoingCommand *command = next_unacked(peer, NULL); command;
         command = next_unacked(peer, command))
        command->sentTime = now_ms;
}
