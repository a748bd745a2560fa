// Gathers what proto/fleet/route.h needs to decide on a match that is not live here.
#include "server/matches/routing.h"

#include "server/matches/capacity.h"

#include <string.h>

const struct match_record *routing_read_record(const char *text, struct match_record *record) {
    return match_record_read(text ? text : "", record, NULL) ? record : NULL;
}

// A match that is running is better slow than lost, so with no better place a busy server takes it.
static bool has_room_to_take(const struct match_table *table, const struct match_needs *needs,
                             bool peer_has_room) {
    if (*table->server_state > SERVER_SERVING || !peers_can_serve_here(&table->store->peers, needs))
        return false;
    return matches_count(table) < table->policy.max_matches &&
           (!peer_has_room || capacity_spare_matches(table) > 0);
}

static struct match_needs needs_of_plan(const struct match_table *table,
                                        const struct match_plan *plan) {
    struct match_record record = {0};
    matches_fill_record(table, plan, &record);
    return needs_of_match(&record);
}

struct route routing_decide(struct match_table *table, const struct match_lookup *lookup,
                            const struct match_record *record, enum caller_role caller,
                            const struct match_plan *plan) {
    const struct lookup_answer *found = &lookup->answer;
    struct route_request request = {found->standing, caller, lookup->wants_instance};
    const struct match_entry *own = matches_find_instance(table, found->instance);
    if (own && entry_is_stalled(own) && caller != CALLER_OWN_PLAYER)
        request.match.owner = OWNER_NONE;

    const bool would_take =
        caller == CALLER_OWN_PLAYER && found->instance && !request.match.is_over;
    struct match_needs needs = {0};
    if (would_take && record) needs = needs_of_match(record);
    if (!would_take && plan->pack) needs = needs_of_plan(table, plan);
    const struct peer *peer = peers_find_room(&table->store->peers, &needs);

    // A peer may not know yet that creating a match of this name has crashed its game.
    request.peer_has_room = peer && (would_take || !found->is_faulty_name);
    request.has_room = would_take ? has_room_to_take(table, &needs, peer != NULL)
                                  : !plan->pack || !capacity_why_not_ready(table, plan->pack);

    struct route route = {route_decide(&request), &found->owner, found->instance};
    if (route.verdict == ROUTE_TO_PEER) route.server = &peer->endpoints;
    return route;
}
