// What a server does for a caller who asks for a match that is not live here.
#include "proto/fleet/route.h"

static enum route_verdict decide_without_match(const struct route_request *request) {
    if (request->wants_instance && request->match.owner == OWNER_LIVE) return ROUTE_TO_OWNER;
    if (!request->match.trusts_absence) return ROUTE_WAIT;
    const bool would_create = request->caller != CALLER_SPECTATOR && !request->wants_instance;
    if (would_create && !request->has_room && request->peer_has_room) return ROUTE_TO_PEER;
    return ROUTE_HERE;
}

// A newcomer may be a late partner, so the match's own players get a lease's time to move it first.
static enum route_verdict decide_on_lapsed_owner(const struct route_request *request) {
    if (request->caller == CALLER_SPECTATOR || !request->match.trusts_lapses) return ROUTE_WAIT;
    if (request->caller == CALLER_NEWCOMER && request->match.lapsed_us < LEASE_US)
        return ROUTE_WAIT;
    if (request->caller != CALLER_OWN_PLAYER) return decide_without_match(request);
    if (request->has_room) return ROUTE_TAKE;
    return request->peer_has_room ? ROUTE_TO_PEER : ROUTE_WAIT;
}

enum route_verdict route_decide(const struct route_request *request) {
    if (request->match.is_over) return decide_without_match(request);
    switch (request->match.owner) {
    case OWNER_NONE: return decide_without_match(request);
    case OWNER_SELF: return ROUTE_TAKE;
    case OWNER_LIVE: return ROUTE_TO_OWNER;
    case OWNER_SILENT: return ROUTE_WAIT;
    default: return decide_on_lapsed_owner(request);
    }
}
