// A server's place in a fleet: its lease, its peers, and the parts that share its matches.
//
//     proto/fleet/    the rules of leases, ownership and routing, with no I/O
//     registry        what Redis keeps, and the script that changes it; redis is the connection
//     holdings        the matches that are here, and their writes
//     departure       a match leaves;  takeover: a match comes
//     visits          a client asks for a match that is not here
//     leftovers       webhooks, bundles and orphans outlast a server
//
// All of it runs on the loop, and no tick waits for any of it.
#ifndef SERVER_FLEET_FLEET_H
#define SERVER_FLEET_FLEET_H

#include "server/fleet/advertise.h"
#include "server/fleet/holdings.h"
#include "server/fleet/outbox.h"
#include "server/fleet/past_results.h"

#define FLEET_IS_DOWN "the fleet's Redis cannot be reached"

// All zero is a server that runs alone. Every function here may be called on one.
struct fleet {
    bool on;
    char id[SERVER_ID_BYTES]; // New with each process.
    struct redis redis;
    struct lease lease;
    struct roster roster;
    struct outbox outbox;
    struct past_results past_results;
    struct work_queue compressor;
    struct holding *holdings;
    struct takeover *takeovers;
    struct visit *visits;
    struct errand *errands;

    uint64_t update_began_us, renewal_sent_us, swept_us, sent_on_us;
    bool renewing, sweeping;
    bool is_up, is_down; // As was last logged. Neither, at first.
    bool drain_noted, needs_fresh_peers;
    bool has_left, resigning, has_resigned;
    bool has_given_up; // It has left without Redis, and has published its results by itself.

    uint64_t taken, handed_over, fenced, redis_errors;
};

// Does nothing without --fleet. The server joins once `fleet_advertise` has been called.
bool fleet_start(struct server *server, volley_error *error);
void fleet_advertise(struct server *server, struct endpoints endpoints);

// Whether the first attempt to join has succeeded or failed.
bool fleet_has_tried(const struct fleet *fleet);

// Whether a new match could be given its name now, and if not, why.
bool fleet_takes_match(const struct server *server);
const char *fleet_why_no_match(const struct server *server);

// Whether a peer would take a new match of this pack.
bool fleet_has_room_for(struct server *server, const struct served_game *game,
                        const struct served_pack *pack);

// Whether a drain has just begun, and will in a moment know where its matches can go.
bool fleet_is_about_to_look(const struct fleet *fleet);

// Once a pass, after the matches' turns.
void fleet_update(struct server *server);

// ---- Stopping, in this order ----

// Whether every match has gone or ended, and its clients have had time to hear of it.
bool fleet_is_drained(const struct server *server);

// Matches that had nowhere to go are written to their last tick, for whichever server comes next.
// The server then gives up its lease, so that nobody waits for it.
void fleet_leave(struct server *server);
bool fleet_is_done(const struct fleet *fleet);

// After the threads have stopped. The loop must run once more afterwards.
void fleet_close(struct server *server);

#endif
