// How a match stands, as its host and admission may read it.
#ifndef PROTO_MATCH_STATUS_H
#define PROTO_MATCH_STATUS_H

#include "proto/wire/claims.h"
#include "proto/wire/tick_inputs.h"

struct match_seat_status {
    bool held, connected;
    uint32_t round_trip_us; // With up to a tick of the client's own wait.

    // The seat's holder; once the seat is free, the last one's name stays.
    char player[VOLLEY_NAME_MAX + 1];
    uint8_t ticket[VOLLEY_TICKET_SIZE]; // Secret.
    uint8_t token_id[TOKEN_ID_SIZE];    // All zero on a server with no key.

    uint32_t replaced_inputs, desyncs, resyncs;
    char data[VOLLEY_PLAYER_DATA_MAX + 1];
};

enum match_phase {
    MATCH_WAITING,
    MATCH_RUNNING,
    MATCH_OVER,    // The match has its result, and stays until its peers have had it.
    MATCH_FINISHED // Nobody is left: destroy the match.
};

struct match_status {
    enum match_phase phase;
    uint32_t tick;
    uint64_t hash;
    struct tick_inputs
        inputs; // The last that ran: who is present, and whether the game stood still.
    volley_result result;
    bool game_has_failed; // Its state is then of no use.
    uint32_t spectators;
    uint32_t seat_count;
    uint64_t instance;
    uint32_t resumed_tick; // Where this server took the match up after another, or 0.
    uint32_t spectators_max;
    bool takes_newcomers; // False once JOINS_MAX players have joined.
    struct match_seat_status seats[VOLLEY_SEATS_MAX];
};

#endif
