// What a server does for a client that asks for a match which is not here. A pure function.
//
// The first case that fits decides:
//
//     the match is over, and the client played in it on a server that lives    to the owner
//     there is no such match, or it is over, but the registry may be wrong     wait
//     there is none, the client would create it, and only a peer has room      to a peer
//     there is none, or it is over                                             here
//     the registry gives it to this server                                     take
//     its owner lives                                                          to the owner
//     its owner may yet renew, or the client is a spectator                    wait
//     this server has room                                                     take
//     a peer has room                                                          to a peer
//     otherwise                                                                wait
//
// So a takeover needs both a lapsed lease and a player who has come to another server.
#ifndef PROTO_FLEET_ROUTE_H
#define PROTO_FLEET_ROUTE_H

#include "proto/fleet/lease.h"

// How a match's owner stands in the registry.
enum owner_standing {
    OWNER_NONE, // There is no such match.
    OWNER_SELF,
    OWNER_LIVE,
    OWNER_SILENT, // For LEASE_SILENT_US or more.
    OWNER_LAPSED,
};

struct route_request {
    enum owner_standing owner;
    bool over;
    bool is_player, rejoins;
    bool has_room, peer_has_room; // For a match of this game.
    const struct lease *lease;    // This server's.
    uint64_t now_us;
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
