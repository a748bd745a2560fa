// What a server does for a client that asks for a match which is not here.
#include "proto/fleet/route.h"

static enum route_verdict decide_without_match(const struct route_request *request) {
    if (request->rejoins && request->owner == OWNER_LIVE) return ROUTE_TO_OWNER;
    if (!lease_trusts_absence(request->lease, request->now_us)) return ROUTE_WAIT;
    const bool would_create = request->is_player && !request->rejoins;
    if (would_create && !request->has_room && request->peer_has_room) return ROUTE_TO_PEER;
    return ROUTE_HERE;
}

enum route_verdict route_decide(const struct route_request *request) {
    if (request->owner == OWNER_NONE || request->over) return decide_without_match(request);
    if (request->owner == OWNER_SELF) return ROUTE_TAKE;
    if (request->owner == OWNER_LIVE) return ROUTE_TO_OWNER;
    if (request->owner == OWNER_SILENT || !request->is_player) return ROUTE_WAIT;
    if (!lease_trusts_lapses(request->lease, request->now_us)) return ROUTE_WAIT;
    if (request->has_room) return ROUTE_TAKE;
    return request->peer_has_room ? ROUTE_TO_PEER : ROUTE_WAIT;
}
