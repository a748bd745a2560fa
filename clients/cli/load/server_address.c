// Where a load's players dial: "HOST:PORT" for ENet, or a URL of ws:// or wss://.
#include "clients/cli/load/server_address.h"

#include <stdio.h>
#include <string.h>

enum { TEXT_BYTES = HOST_NAME_BYTES + URL_PATH_BYTES + sizeof "wss://:65535/" };

static const struct {
    const char *prefix, *default_port;
} SCHEMES[] = {[SCHEME_WS] = {"ws://", ":80"}, [SCHEME_WSS] = {"wss://", ":443"}};

// The host and the path go into an HTTP request as they are.
static bool parse_url(const char *url, struct server_address *address, volley_error *error) {
    for (const char *at = url; *at; at++)
        if (*at <= ' ' || *at > '~')
            return volley_fail(error, "a URL may have only printable ASCII; use percent signs");
    const char *host = url + strlen(SCHEMES[address->scheme].prefix);
    const size_t host_size = strcspn(host, "/");
    const char *path = host + host_size + (host[host_size] == '/');
    if (strlen(path) >= sizeof address->path)
        return volley_fail(error, "a URL's path may have at most %d bytes", URL_PATH_BYTES);
    strcpy(address->path, path);

    char with_port[TEXT_BYTES];
    snprintf(with_port, sizeof with_port, "%.*s%s", (int)host_size, host,
             memchr(host, ':', host_size) ? "" : SCHEMES[address->scheme].default_port);
    return address_split(with_port, address->name, &address->resolved.port, error);
}

static bool parse(const char *start, size_t size, struct server_address *address,
                  volley_error *error) {
    char text[TEXT_BYTES];
    *address = (struct server_address){SCHEME_ENET};
    if (size >= sizeof text) return volley_fail(error, "'%.200s...' is not HOST:PORT", start);
    snprintf(text, sizeof text, "%.*s", (int)size, start);
    for (enum scheme scheme = SCHEME_WS; scheme <= SCHEME_WSS; scheme++)
        if (strncmp(text, SCHEMES[scheme].prefix, strlen(SCHEMES[scheme].prefix)) == 0)
            address->scheme = scheme;
    if (address->scheme != SCHEME_ENET) return parse_url(text, address, error);
    if (strstr(text, "://")) return volley_fail(error, "a URL must begin with ws:// or wss://");
    return address_split(text, address->name, &address->resolved.port, error);
}

static bool resolve(struct server_address *address, volley_error *error) {
    struct host_list found;
    if (!address_find_hosts(address->name, &found, error)) return false;
    address->resolved.host = found.hosts[0];
    return true;
}

static bool parse_list(const char *text, struct server_list *list, volley_error *error) {
    static const char SEPARATORS[] = ", \t\r\n";
    list->count = 0;
    for (const char *rest = text + strspn(text, SEPARATORS); *rest;
         rest += strspn(rest, SEPARATORS)) {
        if (list->count == ADDRESSES_MAX)
            return volley_fail(error, "a client takes at most %d addresses", ADDRESSES_MAX);
        const size_t size = strcspn(rest, SEPARATORS);
        struct server_address *added = &list->items[list->count++];
        if (!parse(rest, size, added, error)) return false;
        if (added->scheme != list->items[0].scheme)
            return volley_fail(error,
                               "the addresses must be all HOST:PORT, all ws:// or all wss://");
        rest += size;
    }
    return list->count > 0 || volley_fail(error, "'%.300s' is not HOST:PORT", text);
}

bool server_list_resolve(const char *text, struct server_list *list, volley_error *error) {
    struct server_list parsed;
    if (!parse_list(text, &parsed, error)) return false;
    list->count = 0;
    for (size_t i = 0; i < parsed.count; i++)
        if (resolve(&parsed.items[i], error)) list->items[list->count++] = parsed.items[i];
    return list->count > 0;
}

bool server_address_follow(const char *text, size_t size, enum scheme given,
                           struct server_address *address) {
    return parse(text, size, address, NULL) &&
           (address->scheme == given || (given == SCHEME_WS && address->scheme == SCHEME_WSS)) &&
           resolve(address, NULL);
}
