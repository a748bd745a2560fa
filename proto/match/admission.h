// The one decision on who gets into which match, and where they sit. A pure function.
//
// The first case that fits decides:
//
//     the server has a key, and the token is missing, false or for another match   refuse
//     the client was in an instance that has begun, and is not the one here        refuse
//     the client holds a seat, by its ticket and with a key by its token too       that seat
//     the client has played in this match, which is over, and holds no seat        refuse
//     the token has expired, or is used up                                         refuse
//     the token names an instance, and that is not the one here                    refuse
//     there is no match, and the client only wants to join one                     refuse
//     there is no match, and the client is a spectator                             not yet
//     there is no match, and its name is a backend's or has just crashed a server  refuse
//     there is no match                                                            create
//     the client only wants to create one, and this is not its own                 refuse
//     the client is a spectator                                                    spectate
//     the seat is held, and a new token names the same player                      that seat
//     the seat is held, or all are                                                 refuse
//     otherwise                                                                    a free seat
//
// Each guest is then seated likewise, and a client gets all its seats or none.
//
// To a client that has no part in it, a match that is over is no match. proto/fleet/route.h
// has decided before this that the match is on no other server.
#ifndef PROTO_MATCH_ADMISSION_H
#define PROTO_MATCH_ADMISSION_H

#include "proto/match/status.h"
#include "proto/wire/hello.h"

#define NAME_HAS_CRASHED "a match of this name has just crashed its game"

// What a server remembers of a token. All zero for one that it has never admitted.
struct token_history {
    bool used;
    bool match_began; // Without this, the token may still be used in a later match of the name.
    uint64_t instance;
    uint8_t ticket[VOLLEY_TICKET_SIZE];
};

struct admission_request {
    const struct hello *hello;

    bool needs_token;
    const struct claims *claims; // NULL unless the connection has proved its token.
    struct token_history token;
    uint32_t now_unix_s;

    // The match of the hello's name and instance; else the newest of its name; else NULL.
    const struct match_status *match;

    // The server remembers that the hello's instance began, which its client may have slept
    // through.
    bool instance_began;

    bool is_set_up_name; // A backend has set up a match of this name lately.
    bool is_faulty_name; // Creating a match of this name has just crashed a server.
    bool is_creator;     // This hello, or one just like it, has created `match`.
    bool can_create;
    uint32_t new_match_seats;
    enum refusal why_not_create;
    bool can_spectate; // The server as a whole has room for another spectator.
};

enum admission_verdict {
    ADMIT_SEAT,
    ADMIT_SPECTATOR,
    ADMIT_CREATE, // Then ask again, with the new match.
    ADMIT_REFUSE
};

struct seating {
    int seat;         // Or VOLLEY_SPECTATOR.
    bool same_player; // The seat's holder has come back, so the game sees no join.
    const char *player, *data;
};

// The texts point into the request, or are static.
struct admission {
    enum admission_verdict verdict;

    // With ADMIT_SEAT and ADMIT_SPECTATOR. The player, and then each guest. A token decides these
    // where there is one.
    uint32_t seating_count;
    struct seating seatings[VOLLEY_SEATS_MAX];

    // With ADMIT_REFUSE: the arguments for `refusal_write`.
    enum refusal refusal;
    const char *text;
};

struct admission admission_decide(const struct admission_request *request);

// Two of its cases, which need nothing that a server must look up. `claims` is as in a request.
bool admission_accepts_token(const struct hello *hello, const struct claims *claims,
                             enum refusal *refusal);
bool admission_holds_seat(const struct match_seat_status seats[VOLLEY_SEATS_MAX],
                          const struct hello *hello, const struct claims *claims);

#endif
