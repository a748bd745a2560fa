// Finds a server: looks its names up for each dial, and races their addresses.
#ifndef CLIENTS_NET_DIALER_H
#define CLIENTS_NET_DIALER_H

#include "host/net/address.h"
#include "host/net/endpoint.h"

// The most attempts of one dial, which is the peers that a dialer's endpoint needs.
enum { DIALER_PEERS = 2 * ADDRESSES_MAX };

// One HOST:PORT, and what is known of its name.
struct dial_target {
    struct named_address address;
    struct host_list known; // In the order of trying. Empty until a lookup has found some.
    struct lookup *lookup;  // NULL unless one is under way.
    bool is_fresh;          // Whether `known` has only just been looked up.
};

struct dial_list {
    struct dial_target targets[ADDRESSES_MAX];
    size_t count;
    size_t first; // Trying starts with this target, and goes round.
};

struct dialer {
    struct dial_list given, redirect; // The latter has one target.
    bool is_redirected;               // Whether the last dial went there.

    struct endpoint *endpoint; // NULL unless a dial is under way.
    uint64_t next_attempt_us;
    uint32_t generation; // Counts dials, from a random start.
};

// Takes a list as `address_list_parse` does. If it has only names, waits until one is found.
bool dialer_open(struct dialer *dialer, const char *addresses, volley_error *error);
void dialer_close(struct dialer *dialer);

// Starts a dial on a new endpoint: to `redirect` if that is a "HOST:PORT", and otherwise to the
// given addresses. It waits for no lookup. The address that last answered is tried first, or, if
// the server there `turned_away` the client, last.
void dialer_start(struct dialer *dialer, struct endpoint *endpoint, const char *redirect,
                  bool turned_away);

// Takes the lookups' answers if they have come, and tries the next address if that is due.
void dialer_update(struct dialer *dialer);

// Ends the dial, and every attempt but that of `winner`, which may be NULL.
void dialer_finish(struct dialer *dialer, const ENetPeer *winner);

#endif
