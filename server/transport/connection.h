// A client's connection, whichever transport it came by.
#ifndef SERVER_TRANSPORT_CONNECTION_H
#define SERVER_TRANSPORT_CONNECTION_H

#include "proto/match/match.h"
#include "server/keyring.h"

enum {
    UNJOINED_MAX = 256, // Connections that have not joined, on each transport.
    JOIN_DEADLINE_US = 5000000,
};

// The first member of a transport's own struct.
struct connection {
    struct server *server;
    const struct connection_methods *methods;
    struct match_peer *peer; // NULL until it has joined, and after it is closed.
    uint64_t opened_us;      // Or, once `closed`, when that was.
    bool closed;
    struct buffer hello_parts; // Until the hello is whole.
    struct visit *visit;       // While its hello waits for the fleet.

    const struct key *key; // The one that made its token, once that is proved; or NULL.
    struct claims claims;
};

struct connection_methods {
    void (*send)(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                 size_t size);
    void (*close)(struct connection *connection); // After what is queued.
    bool dials_urls; // Its client is sent on to a URL, and not to a HOST:PORT.
    bool (*takes_spectator)(const struct connection *connection); // NULL if it always does.
};

// Tells the client why, and closes. A NULL `text` is the refusal's usual one.
void connection_refuse(struct connection *connection, enum refusal refusal, const char *text);

// Without a refusal, the client dials again.
void connection_close(struct connection *connection);

// For a transport to call when the other end is gone.
void connection_lost(struct connection *connection);

#endif
