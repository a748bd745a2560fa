// Where a load's players dial: "HOST:PORT" for ENet, or a URL of ws:// or wss://.
#ifndef CLIENTS_CLI_LOAD_SERVER_ADDRESS_H
#define CLIENTS_CLI_LOAD_SERVER_ADDRESS_H

#include "host/net/address.h"

enum scheme { SCHEME_ENET, SCHEME_WS, SCHEME_WSS };

enum { URL_PATH_BYTES = 256 };

struct server_address {
    enum scheme scheme;
    ENetAddress resolved;
    char name[HOST_NAME_BYTES];
    char path[URL_PATH_BYTES]; // What follows the slash after a URL's host.
};

struct server_list {
    struct server_address items[ADDRESSES_MAX];
    size_t count;
};

// Takes addresses of one scheme, with commas or white space between them. The name of a server that
// is gone may be gone too, so those that do not resolve are left out, unless all are.
bool server_list_resolve(const char *text, struct server_list *list, volley_error *error);

// Takes an address that a server has sent. It must be of the same transport as `given`, and have
// TLS if that has.
bool server_address_follow(const char *text, size_t size, enum scheme given,
                           struct server_address *address);

#endif
