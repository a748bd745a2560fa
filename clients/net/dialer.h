// Finds a server by its name: looks the name up for each dial, and races its addresses.
#ifndef CLIENTS_NET_DIALER_H
#define CLIENTS_NET_DIALER_H

#include "host/net/address.h"
#include "host/net/endpoint.h"

// The peers that a dialer's endpoint needs: a name's old addresses, and its new ones.
enum { DIALER_PEERS = 2 * HOSTS_MAX };

struct dialer {
    char name[HOST_NAME_BYTES];
    uint16_t port;
    struct host_list known; // In the order of trying. Empty after a redirect to a name.
    struct lookup *lookup;  // NULL unless one is under way.

    struct endpoint *endpoint; // NULL unless a dial is under way.
    uint64_t next_attempt_us;
    bool is_fresh;       // Whether `known` has only just been looked up.
    uint32_t generation; // Counts dials, from a random start.
};

// Takes "HOST:PORT", and waits for the first lookup.
bool dialer_open(struct dialer *dialer, const char *address, volley_error *error);
void dialer_close(struct dialer *dialer);

// Makes later dials go to this "HOST:PORT", without waiting for its lookup. If that is no address,
// they go where they did.
void dialer_redirect(struct dialer *dialer, const char *address);

// Starts a dial on a new endpoint. The address that last answered is tried first, or, if the server
// there `turned_away` the client, last.
void dialer_start(struct dialer *dialer, struct endpoint *endpoint, bool turned_away);

// Takes the lookup's answer if it has come, and tries the next address if that is due.
void dialer_update(struct dialer *dialer);

// Ends the dial, and every attempt but that of `winner`, which may be NULL.
void dialer_finish(struct dialer *dialer, const ENetPeer *winner);

#endif
