// A client's connection, whichever transport it came by.
#ifndef SERVER_MATCHES_CONNECTION_H
#define SERVER_MATCHES_CONNECTION_H

#include "server/matches/table.h"

enum {
    UNJOINED_MAX = 256, // Connections that have not joined, on each transport.
    JOIN_DEADLINE_US = 5000000,
};

// The first member of a transport's own struct.
struct connection {
    struct match_table *table;
    const struct connection_methods *methods;
    struct match_peer *peer;   // NULL until it has joined, and after it is closed.
    struct match_entry *entry; // That peer's match.
    uint64_t opened_us;        // Or, once `closed`, when that was.
    bool closed;
    struct buffer hello_parts; // Until the hello is whole.
    struct pending_join *join; // While its hello waits for the store.

    const struct key *key; // The one that made its token, once that is proved; or NULL.
    struct claims *claims; // Of a handshake's token, until the hello comes.
};

struct connection_methods {
    void (*send)(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                 size_t size);
    void (*close)(struct connection *connection); // After what is queued.
    bool dials_urls; // Its client is sent on to a URL, and not to a HOST:PORT.
    bool (*takes_spectator)(const struct connection *connection); // NULL if it always does.
};

// For a transport to call with each message, after it has decrypted that.
void connection_receive(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                        size_t size);

// Makes room for `claims`, unless there is some.
bool connection_need_claims(struct connection *connection, volley_error *error);
void connection_drop_claims(struct connection *connection);

// Tells the client why, and closes. A NULL `text` is the refusal's usual one.
void connection_refuse(struct connection *connection, enum refusal refusal, const char *text);

// For a token that none of this server's keys has signed. A peer with another key may know it.
void connection_refuse_signature(struct connection *connection, const char *text);

// Without a refusal, the client dials again.
void connection_close(struct connection *connection);

// For a transport to call when the other end is gone.
void connection_lost(struct connection *connection);

// The one of a server's two addresses that this client can dial.
static inline const char *connection_address_of(const struct connection *connection,
                                                const struct endpoints *endpoints) {
    return connection->methods->dials_urls ? endpoints->url : endpoints->address;
}

// ---- join.c ----

// Gets the connection into a match, sends it to another server, or refuses it; now or later.
void join_begin(struct connection *connection, const struct hello *hello);
void join_cancel(struct pending_join *join);

void joins_update(struct match_table *table);
void joins_dismiss(struct match_table *table);

#endif
