// What a server does for a caller who asks for a match that is not live here. A pure function.
//
// The first case that fits decides:
//
//     the match is over, and the client played in it on a server that lives    to the owner
//     there is no such match, or it is over, but the store may be wrong        wait
//     there is none, the caller would create it, and only a peer has room      to a peer
//     there is none, or it is over                                             here
//     the store gives it to this server                                        take
//     its owner lives                                                          to the owner
//     its owner may yet renew, or the caller is a spectator                    wait
//     the caller has no part in it                                             as if there is none
//     this server has room                                                     take
//     a peer has room                                                          to a peer
//     otherwise                                                                wait
//
// So a takeover needs both a lapsed lease and one of the match's own players. Anyone else gets a
// new match of the name, since the old one may have been won on a server that is only cut off.
#ifndef PROTO_FLEET_ROUTE_H
#define PROTO_FLEET_ROUTE_H

#include "proto/fleet/lease.h"

// How a match's owner stands in the store.
enum owner_standing {
    OWNER_NONE, // There is no such match.
    OWNER_SELF,
    OWNER_LIVE,
    OWNER_SILENT, // For LEASE_SILENT_US or more.
    OWNER_LAPSED,
};

enum caller_role {
    CALLER_SPECTATOR,
    CALLER_NEWCOMER,   // A player who has no part in the match that has the name.
    CALLER_BACKEND,    // It asks for a new match of the name.
    CALLER_OWN_PLAYER, // A player of this instance, or one whom a backend has set it up for.
};

// What the store says of the match.
struct match_standing {
    enum owner_standing owner;
    uint64_t lapsed_us; // With OWNER_LAPSED: for how long.
    bool is_over;
    bool trusts_absence, trusts_lapses; // Both are false for a while after the store has failed.
};

struct route_request {
    struct match_standing match;
    enum caller_role caller;
    bool wants_instance;          // The caller would take no other match of the name.
    bool has_room, peer_has_room; // For this match, or for the one that the caller would create.
};

enum route_verdict {
    ROUTE_HERE, // Admission creates the match, or says why not.
    ROUTE_TO_OWNER,
    ROUTE_TO_PEER,
    ROUTE_TAKE,
    ROUTE_WAIT,
};

enum route_verdict route_decide(const struct route_request *request);

#endif
