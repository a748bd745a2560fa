// Turns the names of hosts into IPv4 addresses, at once or in the background.
#ifndef HOST_NET_ADDRESS_H
#define HOST_NET_ADDRESS_H

#include "volley/rules.h"

#include <enet/enet.h>

enum { HOST_NAME_BYTES = 256, HOST_DOTTED_BYTES = 16, HOSTS_MAX = 8, ADDRESSES_MAX = 16 };

// The first addresses of a name, in the resolver's order and in network byte order.
struct host_list {
    uint32_t hosts[HOSTS_MAX];
    size_t count;
};

// Splits "HOST:PORT".
bool address_split(const char *text, char name[HOST_NAME_BYTES], uint16_t *port,
                   volley_error *error);

struct named_address {
    char name[HOST_NAME_BYTES];
    uint16_t port;
};

struct address_list {
    struct named_address items[ADDRESSES_MAX];
    size_t count;
};

// Splits one or more "HOST:PORT", with commas or white space between them.
bool address_list_parse(const char *text, struct address_list *list, volley_error *error);

// The one address that "192.0.2.1" is; or none, for a name.
struct host_list address_parse_dotted(const char *text);

// ---- At once, which may mean a wait for a name server ----

bool address_find_hosts(const char *name, struct host_list *found, volley_error *error);

// The first address of a name, as "192.0.2.1".
bool address_find_dotted(const char *name, char dotted[HOST_DOTTED_BYTES], volley_error *error);

// The first address of "HOST:PORT".
bool address_resolve(const char *text, ENetAddress *address, volley_error *error);

// ---- In the background ----

struct lookup;

// Returns NULL if `name` is an address already, or if no thread can be had.
struct lookup *lookup_start(const char *name);

// What the lookup found, which may be nothing; or NULL while it goes on.
const struct host_list *lookup_result(const struct lookup *lookup);

// Never waits: a lookup that goes on frees itself later. NULL is fine.
void lookup_release(struct lookup *lookup);

#endif
