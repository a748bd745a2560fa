// Carries the messages of a load's players. Each player has one link, which is known by its index.
//
// Each pass of the loop is `receive`, any of the calls on links, and `flush`.
#ifndef CLIENTS_CLI_LOAD_TRANSPORT_H
#define CLIENTS_CLI_LOAD_TRANSPORT_H

#include "clients/cli/load/server_address.h"
#include "volley/session.h"

// Why a link has closed.
struct link_failure {
    const char *text; // NULL if the server only hung up.
    bool is_final;    // Another dial would end the same way.
};

// These are called only from inside `receive`. They may send, but not dial or hang up.
struct transport_handlers {
    void *context;
    void (*opened)(void *context, size_t link);
    void (*received)(void *context, size_t link, volley_channel channel, const uint8_t *bytes,
                     size_t size);
    void (*closed)(void *context, size_t link, struct link_failure failure);
};

struct transport {
    // Otherwise the transport proves the token by itself, before the link opens.
    bool needs_token_in_hello;

    // `token` is empty if there is none. Returns false if no link can be had now.
    bool (*dial)(struct transport *transport, size_t link, const struct server_address *address,
                 const char *token, volley_error *error);
    void (*send)(struct transport *transport, size_t link, volley_channel channel,
                 const uint8_t *bytes, size_t size);

    // The handlers hear no more of the link. One that is closed already is fine.
    void (*hang_up)(struct transport *transport, size_t link);

    // Hands over what has arrived, and never waits.
    void (*receive)(struct transport *transport);
    void (*flush)(struct transport *transport);
    void (*close)(struct transport *transport);
};

struct transport *enet_transport_open(size_t link_count, struct transport_handlers handlers,
                                      volley_error *error);

// Trusts the certificates in `ca_file`, or the system's if that is NULL.
struct transport *websocket_transport_open(size_t link_count, const char *ca_file,
                                           struct transport_handlers handlers, volley_error *error);

#endif
