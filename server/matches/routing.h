// Gathers what proto/fleet/route.h needs to decide on a match that is not live here.
#ifndef SERVER_MATCHES_ROUTING_H
#define SERVER_MATCHES_ROUTING_H

#include "server/matches/table.h"

struct route {
    enum route_verdict verdict;
    const struct endpoints *server; // With ROUTE_TO_OWNER and ROUTE_TO_PEER. Use it at once.
    uint64_t displaced_instance;    // With ROUTE_HERE: a match that has the name, and gives it up.
};

// `record` is that of the match which was found, or NULL. `plan` has the game and the pack of the
// match that the caller would create.
struct route routing_decide(struct match_table *table, const struct match_lookup *lookup,
                            const struct match_record *record, enum caller_role caller,
                            const struct match_plan *plan);

// Reads the record of the match that was found into `record`, and returns it; or returns NULL. Free
// the record either way.
const struct match_record *routing_read_record(const char *text, struct match_record *record);

#endif
