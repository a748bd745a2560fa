// Who is in a match: joining, dropping, coming back and leaving.
#include "proto/match/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A client cannot confirm a tick before it has that tick's join, so a join that the game acts on is
// given a later tick, by the time that it may need to reach the partners.
enum { JOIN_LEAD_TICKS = 30 };

// ---- Seats ----

void seat_join(struct match *match, int seat) {
    struct joins *joins = &match->timeline.joins;
    const struct match_seat_status *holder = &match->status.seats[seat];
    bool needs_lead = match->game_takes_joins && match->status.phase != MATCH_WAITING;
    struct join join = {.number = joins_number_at(joins, TICK_MAX) + 1,
                        .tick = match->timeline.tick + (needs_lead ? JOIN_LEAD_TICKS : 1),
                        .seat = (uint32_t)seat};

    // The last holder's commands come first, and joins stay in the order of their ticks.
    join.tick = later_tick(join.tick, match->seats[seat].pace.last_tick + 1);
    if (joins->count > 0) join.tick = later_tick(join.tick, joins->items[joins->count - 1].tick);
    memcpy(join.player, holder->player, sizeof join.player);

    // A join goes to every client and into the replay, so it has data only for a game that reads
    // it.
    if (match->game_takes_joins) memcpy(join.data, holder->data, sizeof join.data);
    volley_error error;
    if (!joins_add(joins, &join, &error)) match_warn(match, seat, holder->player, error.message);
    match->seats[seat].join_tick = join.tick;
    match->status.takes_newcomers = joins->count < JOINS_MAX;
}

void match_restore_seat(struct match *match, int seat, const struct match_seat_status *holder,
                        uint64_t now_us) {
    struct match_seat_status *status = &match->status.seats[seat];
    status->held = true;
    memcpy(status->player, holder->player, sizeof status->player);
    memcpy(status->ticket, holder->ticket, sizeof status->ticket);
    memcpy(status->token_id, holder->token_id, sizeof status->token_id);
    memcpy(status->data, holder->data, sizeof status->data);
    match->seats[seat].dropped_us = now_us;

    // The holder's join may have been lost with the last ticks.
    const struct join *last = joins_latest(&match->timeline.joins, seat, TICK_MAX);
    bool has_joined = last && strcmp(last->player, status->player) == 0 &&
                      (!match->game_takes_joins || strcmp(last->data, status->data) == 0);
    if (!has_joined && match->status.phase == MATCH_RUNNING) seat_join(match, seat);
}

void seat_release(struct match *match, int seat, const char *why) {
    struct match_seat_status *status = &match->status.seats[seat];
    assert(status->held && !match->seats[seat].peer);
    status->held = false;
    memset(status->ticket, 0, sizeof status->ticket);
    match_announce(match, MATCH_LEFT, seat, status->player, why);
}

// ---- Leaving ----

void peer_remove(struct match_peer *peer, uint64_t now_us) {
    struct match *match = peer->match;
    if (peer->awaits_evidence) peer_close_desync(peer, NULL);
    struct match_peer **place = &match->peers;
    while (*place != peer) place = &(*place)->next;
    *place = peer->next;
    match->status.spectators -= peer->seat == VOLLEY_SPECTATOR;
    SEATS_EACH(peer->seats, seat) {
        match->seats[seat].peer = NULL;
        match->seats[seat].dropped_us = now_us;
        match->status.seats[seat].connected = false;
    }
    sender_stop(&peer->sender);
    receiver_stop(&peer->receiver);
    stream_sender_free(&peer->stream_out);
    stream_receiver_free(&peer->stream_in);
    free(peer);
}

void match_drop(struct match_peer *peer, uint64_t now_us) {
    struct match *match = peer->match;
    const seat_set seats = peer->seats;
    if (!seats) match_announce(match, MATCH_DROPPED, VOLLEY_SPECTATOR, peer->player, "");
    SEATS_EACH(seats, seat) {
        match_announce(match, MATCH_DROPPED, seat, match->status.seats[seat].player, "");
    }
    peer_remove(peer, now_us);
    if (match->status.phase != MATCH_WAITING) return;
    SEATS_EACH(seats, seat) seat_release(match, seat, "the match had not begun");
}

static void refuse(const struct match_peer *peer, enum refusal refusal, const char *text) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    peer->match->host.send(peer->connection, VOLLEY_RELIABLE, bytes,
                           refusal_write(bytes, refusal, text));
    peer->match->host.close(peer->connection);
}

void peer_expel(struct match_peer *peer, enum refusal refusal, uint64_t now_us) {
    const struct match *match = peer->match;
    const struct match_report report = {MATCH_EXPELLED, match->timeline.tick,  peer->seat,
                                        peer->player,   refusal_text(refusal), refusal};
    if (match->host.report) match->host.report(match->host.context, &report);
    refuse(peer, refusal, NULL);
    match_drop(peer, now_us);
}

void match_send_on(struct match_peer *peer, const char *address) {
    refuse(peer, REFUSAL_MOVED, address);
    peer_remove(peer, peer->received_us);
}

void match_each_connection(struct match *match, void (*visit)(void *context, void *connection),
                           void *context) {
    for (struct match_peer *peer = match->peers, *next; peer; peer = next) {
        next = peer->next;
        visit(context, peer->connection);
    }
}

// ---- Joining ----

// A connection that loses any of its seats is closed, and its other seats drop.
static void displace_holders(struct match *match, const struct admission *admission,
                             uint64_t now_us) {
    seat_set taken = 0;
    for (uint32_t i = 0; i < admission->seating_count; i++)
        taken |= seat_bit(admission->seatings[i].seat);
    SEATS_EACH(taken, seat) {
        struct match_peer *holder = match->seats[seat].peer;
        if (!holder) continue;
        const seat_set others = holder->seats & ~taken;
        refuse(holder, REFUSAL_REPLACED, NULL);
        peer_remove(holder, now_us);
        SEATS_EACH(others, other) {
            match_announce(match, MATCH_DROPPED, other, match->status.seats[other].player, "");
        }
    }
}

// Returns whether the seat was held by this very ticket and token.
static bool take_seat(struct match_peer *peer, const struct admission_request *request,
                      const struct seating *seating) {
    struct match *match = peer->match;
    struct seat *seat = &match->seats[seating->seat];
    struct match_seat_status *status = &match->status.seats[seating->seat];
    assert(status->held == seating->same_player);
    assert(!seat->peer);
    uint8_t token_id[TOKEN_ID_SIZE] = {0};
    if (request->claims) memcpy(token_id, request->claims->id, sizeof token_id);
    bool unchanged = status->held && memcmp(status->token_id, token_id, sizeof token_id) == 0 &&
                     memcmp(status->ticket, request->hello->ticket, VOLLEY_TICKET_SIZE) == 0;
    memcpy(status->ticket, request->hello->ticket, VOLLEY_TICKET_SIZE);
    memcpy(status->token_id, token_id, sizeof token_id);
    status->held = status->connected = true;
    seat->peer = peer;
    peer->seats |= seat_bit(seating->seat);
    peer->first_own_tick = later_tick(peer->first_own_tick, seat->final_tick + 1);

    bool has_begun = match->status.phase != MATCH_WAITING;
    if (seating->same_player && has_begun) return unchanged;
    snprintf(status->player, sizeof status->player, "%s", seating->player);
    snprintf(status->data, sizeof status->data, "%s", seating->data);
    if (has_begun) seat_join(match, seating->seat);
    return unchanged;
}

struct match_peer *match_admit(struct match *match, void *connection,
                               const struct admission_request *request,
                               const struct admission *admission, uint64_t now_us) {
    assert(admission->verdict == ADMIT_SEAT || admission->verdict == ADMIT_SPECTATOR);
    const struct seating *own = &admission->seatings[0];
    const bool is_spectator = own->seat == VOLLEY_SPECTATOR;
    struct match_peer *peer = calloc(1, sizeof *peer);
    if (!peer) return NULL;
    *peer = (struct match_peer){.match = match,
                                .connection = connection,
                                .seat = own->seat,
                                .build = request->hello->build,
                                .allowance = is_spectator ? &peer->own_allowance
                                                          : &match->seats[own->seat].allowance,
                                .received_us = now_us,
                                .admitted_tick = match->timeline.tick,
                                .received_tick = match->timeline.tick,
                                .wants_snapshot = true,
                                .told_notice = !match->notice};
    snprintf(peer->player, sizeof peer->player, "%s", own->player);
    match->status.spectators += is_spectator;
    if (!is_spectator) displace_holders(match, admission, now_us);

    // Players come first in the list, and so first to the budget for snapshots.
    struct match_peer **place = &match->peers;
    while (is_spectator && *place) place = &(*place)->next;
    peer->next = *place;
    *place = peer;
    for (const struct seating *each = own; each < own + admission->seating_count; each++) {
        const bool again = !is_spectator && take_seat(peer, request, each);
        match_announce(match, again ? MATCH_REJOINED : MATCH_JOINED, each->seat, each->player, "");
    }
    peer_welcome(peer, request->hello, admission);
    return peer;
}
