// Which addresses a server gives out as its own.
#include "server/advertise.h"

#include "host/net/address.h"

#include <stdio.h>
#include <string.h>
#include <uv.h>

// Clients are given addresses with spaces between them.
static bool is_one_word(const char *text) {
    for (const char *at = text; *at; at++)
        if (*at <= ' ' || *at > '~') return false;
    return text[0] != '\0';
}

bool advertise_parse(const char *text, struct placement *placement, volley_error *error) {
    *placement = (struct placement){0};
    if (!is_one_word(text) || strchr(text, '/') || strlen(text) >= sizeof placement->host)
        return volley_fail(error, "it must be HOST or HOST:PORT");
    uint16_t port = 0;
    strcpy(placement->host, text);
    if (strchr(text, ':') && !address_split(text, placement->host, &port, error)) return false;
    placement->port = port;
    if (strcmp(placement->host, "0.0.0.0") != 0) return true;
    return volley_fail(error, "no client can dial 0.0.0.0");
}

bool advertise_check_url(const char *text, volley_error *error) {
    const bool has_scheme = strncmp(text, "ws://", strlen("ws://")) == 0 ||
                            strncmp(text, "wss://", strlen("wss://")) == 0;
    if (has_scheme && is_one_word(text) && strlen(text) < ADVERTISED_BYTES) return true;
    return volley_fail(error, "it must be a ws:// or wss:// address of under %d characters",
                       ADVERTISED_BYTES);
}

static void find_outward_address(char host[HOST_NAME_BYTES]) {
    uv_interface_address_t *interfaces;
    int count;
    strcpy(host, "127.0.0.1");
    if (uv_interface_addresses(&interfaces, &count) != 0) return;
    for (int i = 0; i < count; i++) {
        const struct sockaddr_in *address = &interfaces[i].address.address4;
        if (interfaces[i].is_internal || address->sin_family != AF_INET) continue;
        uv_ip4_name(address, host, HOST_NAME_BYTES);
        break;
    }
    uv_free_interface_addresses(interfaces, count);
}

static void override(struct placement *chosen, const struct placement *given) {
    if (given->host[0]) strcpy(chosen->host, given->host);
    if (given->port) chosen->port = given->port;
    if (given->http_port) chosen->http_port = given->http_port;
}

static struct placement choose(const struct settings *settings, const char *bind,
                               struct placement chosen, const struct placement *assigned) {
    struct placement given = {0};
    snprintf(chosen.host, sizeof chosen.host, "%s", bind);
    if (strcmp(bind, "0.0.0.0") == 0) find_outward_address(chosen.host);
    if (settings->advertise) advertise_parse(settings->advertise, &given, NULL);
    override(&chosen, assigned);
    override(&chosen, &given);
    return chosen;
}

struct endpoints advertise_choose(const struct settings *settings, const struct placement *assigned,
                                  int port, int http_port) {
    const struct placement bound = {.port = port, .http_port = http_port};
    const struct placement enet = choose(settings, settings->bind, bound, assigned);
    const struct placement web = choose(settings, settings->web.bind, bound, assigned);
    const char *scheme = settings->web.certificate_file ? "wss" : "ws";

    struct endpoints endpoints;
    snprintf(endpoints.address, ADVERTISED_BYTES, "%s:%d", enet.host, enet.port);
    if (settings->advertise_url)
        snprintf(endpoints.url, ADVERTISED_BYTES, "%s", settings->advertise_url);
    else
        snprintf(endpoints.url, ADVERTISED_BYTES, "%s://%s:%d/", scheme, web.host, web.http_port);
    return endpoints;
}
