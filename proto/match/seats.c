// Who is in a match: joining, dropping, coming back and leaving.
#include "proto/match/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// It takes the same time wherever they differ, since a ticket is a secret.
static bool same_ticket(const uint8_t *a, const uint8_t *b) {
    uint8_t difference = 0, any = 0;
    for (size_t i = 0; i < VOLLEY_TICKET_SIZE; i++) {
        difference |= a[i] ^ b[i];
        any |= a[i];
    }
    return difference == 0 && any != 0;
}

int match_seat_of(const struct match *match, const uint8_t *ticket) {
    for (int seat = 0; seat < VOLLEY_SEATS; seat++)
        if (match->status.seats[seat].held && same_ticket(match->status.seats[seat].ticket, ticket))
            return seat;
    return VOLLEY_ANY_SEAT;
}

void match_hold_seat(struct match *match, int seat, const uint8_t *ticket, const char *player,
                     uint64_t now_us) {
    struct match_seat_status *status = &match->status.seats[seat];
    status->held = true;
    memcpy(status->ticket, ticket, VOLLEY_TICKET_SIZE);
    snprintf(status->player, sizeof status->player, "%s", player);
    match->seats[seat].dropped_us = now_us;
}

void seat_release(struct match *match, int seat, const char *why) {
    struct match_seat_status *status = &match->status.seats[seat];
    status->held = false;
    memset(status->ticket, 0, VOLLEY_TICKET_SIZE);
    match_announce(match, MATCH_LEFT, seat, status->player, why);
}

void peer_remove(struct match_peer *peer, uint64_t now_us) {
    struct match *match = peer->match;
    if (peer->suspect) peer_close_desync(peer, NULL);
    struct match_peer **connection = &match->peers;
    while (*connection != peer) connection = &(*connection)->next;
    *connection = peer->next;
    if (peer->seat == VOLLEY_SPECTATOR) {
        match->status.spectators--;
    } else {
        match->seats[peer->seat].peer = NULL;
        match->seats[peer->seat].dropped_us = now_us;
        match->status.seats[peer->seat].connected = false;
    }
    sender_stop(&peer->sender);
    receiver_stop(&peer->receiver);
    free(peer);
}

void match_drop(struct match_peer *peer, uint64_t now_us) {
    struct match *match = peer->match;
    int seat = peer->seat;
    match_announce(match, MATCH_DROPPED, seat, peer->player, "");
    peer_remove(peer, now_us);
    if (seat != VOLLEY_SPECTATOR && match->status.phase == MATCH_WAITING)
        seat_release(match, seat, "the match had not begun");
}

static void refuse(const struct match_peer *peer, enum refusal refusal) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    peer->match->host.send(peer->connection, VOLLEY_RELIABLE, bytes,
                           refusal_write(bytes, refusal, NULL));
    peer->match->host.close(peer->connection);
}

void peer_expel(struct match_peer *peer, enum refusal refusal, uint64_t now_us) {
    const struct match *match = peer->match;
    const struct match_report report = {MATCH_EXPELLED, match->timeline.tick,  peer->seat,
                                        peer->player,   refusal_text(refusal), refusal};
    if (match->host.report) match->host.report(match->host.context, &report);
    refuse(peer, refusal);
    match_drop(peer, now_us);
}

// Returns VOLLEY_ANY_SEAT, and why, if there is none for this hello.
static int choose_seat(const struct match *match, const struct hello *hello, bool vouches,
                       enum refusal *refusal) {
    const struct match_status *status = &match->status;
    int seat =
        hello->seat == VOLLEY_SPECTATOR ? VOLLEY_ANY_SEAT : match_seat_of(match, hello->ticket);
    *refusal = REFUSAL_OVER;
    if (status->phase == MATCH_FINISHED) return VOLLEY_ANY_SEAT;
    if (seat != VOLLEY_ANY_SEAT || (status->phase == MATCH_OVER && !hello->rejoin)) return seat;

    if (hello->seat == VOLLEY_SPECTATOR) {
        *refusal = REFUSAL_SPECTATORS;
        return status->spectators < match->options.max_spectators ? VOLLEY_SPECTATOR
                                                                  : VOLLEY_ANY_SEAT;
    }
    if (status->phase == MATCH_OVER) return VOLLEY_ANY_SEAT;
    if (hello->seat != VOLLEY_ANY_SEAT) {
        *refusal = REFUSAL_SEAT_TAKEN;
        return vouches || !status->seats[hello->seat].held ? hello->seat : VOLLEY_ANY_SEAT;
    }
    *refusal = REFUSAL_FULL;
    for (seat = 0; seat < VOLLEY_SEATS; seat++)
        if (!status->seats[seat].held) return seat;
    return VOLLEY_ANY_SEAT;
}

static void welcome(struct match_peer *peer, const struct hello *hello) {
    const struct timeline *timeline = &peer->match->timeline;
    if (hello->pack_count <= timeline->pack_count &&
        hello->identity == timeline_identity(timeline, hello->pack_count))
        peer->packs_sent = hello->pack_count;
    uint32_t seat = peer->seat == VOLLEY_SPECTATOR ? VOLLEY_SEATS : (uint32_t)peer->seat;
    peer_send(peer, &(struct message){.type = MESSAGE_WELCOME,
                                      .welcome = {seat, peer->packs_sent, timeline->seed}});
}

struct match_peer *match_join(struct match *match, void *connection, const struct hello *hello,
                              bool vouches, uint64_t now_us, enum refusal *refusal) {
    int index = choose_seat(match, hello, vouches, refusal);
    if (index == VOLLEY_ANY_SEAT) return NULL;
    struct match_peer *peer = calloc(1, sizeof *peer);
    *refusal = REFUSAL_INTERNAL;
    if (!peer) return NULL;
    *peer = (struct match_peer){.match = match,
                                .connection = connection,
                                .seat = index,
                                .build = hello->build,
                                .allowance = &peer->own_allowance,
                                .heard_us = now_us,
                                .wants_snapshot = true,
                                .told_notice = !match->notice};
    memcpy(peer->player, hello->player, sizeof peer->player);

    bool again = index != VOLLEY_SPECTATOR && match_seat_of(match, hello->ticket) == index;
    if (index == VOLLEY_SPECTATOR) {
        match->status.spectators++;
    } else {
        struct seat *seat = &match->seats[index];
        if (seat->peer) {
            refuse(seat->peer, REFUSAL_REPLACED);
            peer_remove(seat->peer, now_us);
        }
        match_hold_seat(match, index, hello->ticket, hello->player, now_us);
        match->status.seats[index].connected = true;
        seat->peer = peer;
        peer->allowance = &seat->allowance;
    }
    // Players come first in the list, and so first to the budget for snapshots.
    struct match_peer **at = &match->peers;
    while (index == VOLLEY_SPECTATOR && *at) at = &(*at)->next;
    peer->next = *at;
    *at = peer;
    match_announce(match, again ? MATCH_REJOINED : MATCH_JOINED, index, peer->player, "");
    welcome(peer, hello);
    return peer;
}
