// Finds a server by its name: looks the name up for each dial, and races its addresses.
//
// As in Happy Eyeballs (RFC 8305), attempts start a moment apart and the first to connect wins. A
// dial waits as long for its lookup, and then makes do with the addresses that it had.
#include "clients/net/dialer.h"

#include "host/system/clock.h"

#include <sodium.h>
#include <string.h>

enum { ATTEMPT_INTERVAL_US = 250000 };

bool dialer_open(struct dialer *dialer, const char *address, volley_error *error) {
    *dialer = (struct dialer){.is_fresh = true, .generation = randombytes_random()};
    if (!address_split(address, dialer->name, &dialer->port, error)) return false;
    return address_find_hosts(dialer->name, &dialer->known, error);
}

void dialer_close(struct dialer *dialer) {
    lookup_release(dialer->lookup);
    dialer->lookup = NULL;
}

void dialer_redirect(struct dialer *dialer, const char *address) {
    char name[HOST_NAME_BYTES];
    if (!address_split(address, name, &dialer->port, NULL)) return;
    if (strcmp(name, dialer->name) == 0) return;
    dialer_close(dialer);
    memcpy(dialer->name, name, sizeof name);
    dialer->known = address_parse_dotted(name);
    dialer->is_fresh = false;
}

static void rotate(struct host_list *list) {
    if (list->count == 0) return;
    uint32_t first = list->hosts[0];
    memmove(list->hosts, list->hosts + 1, (list->count - 1) * sizeof first);
    list->hosts[list->count - 1] = first;
}

// A list that lacks the host comes full circle.
static void rotate_to(struct host_list *list, uint32_t host) {
    for (size_t turns = 0; turns < list->count && list->hosts[0] != host; turns++) rotate(list);
}

static bool has_attempt(const ENetHost *host, uint32_t address) {
    for (size_t i = 0; i < host->peerCount; i++)
        if (host->peers[i].state != ENET_PEER_STATE_DISCONNECTED &&
            host->peers[i].address.host == address)
            return true;
    return false;
}

// A lookup that fails leaves the old addresses: an outage may have taken the name server too.
static void take_lookup(struct dialer *dialer) {
    const struct host_list *found = dialer->lookup ? lookup_result(dialer->lookup) : NULL;
    if (!found) return;
    uint32_t favourite = dialer->known.hosts[0];
    if (found->count > 0) dialer->known = *found;
    rotate_to(&dialer->known, favourite);
    dialer_close(dialer);
    if (!has_attempt(endpoint_host(dialer->endpoint), dialer->known.hosts[0]))
        dialer->next_attempt_us = 0;
}

void dialer_update(struct dialer *dialer) {
    if (!dialer->endpoint) return;
    take_lookup(dialer);
    uint64_t now_us = clock_now_us();
    if (now_us < dialer->next_attempt_us) return;
    for (size_t i = 0; i < dialer->known.count; i++) {
        const ENetAddress address = {dialer->known.hosts[i], dialer->port};
        if (has_attempt(endpoint_host(dialer->endpoint), address.host)) continue;
        endpoint_connect(dialer->endpoint, &address);
        dialer->next_attempt_us = now_us + ATTEMPT_INTERVAL_US;
        return;
    }
}

void dialer_start(struct dialer *dialer, struct endpoint *endpoint, bool turned_away) {
    // A NAT or a relay may give a new socket the address of the old one, and hand it the old
    // connection's late datagrams. ENet's own guard against those has only two bits.
    const uint32_t generations = ENET_PROTOCOL_MAXIMUM_PEER_ID / DIALER_PEERS;
    endpoint_number_peers(endpoint, (uint16_t)(dialer->generation++ % generations * DIALER_PEERS));
    if (turned_away) rotate(&dialer->known);

    // An answer that came after the last dial had ended may be hours old.
    if (!dialer->endpoint && dialer->lookup && lookup_result(dialer->lookup)) dialer_close(dialer);
    if (!dialer->is_fresh && !dialer->lookup) dialer->lookup = lookup_start(dialer->name);
    dialer->is_fresh = false;
    dialer->endpoint = endpoint;
    dialer->next_attempt_us = dialer->lookup ? clock_now_us() + ATTEMPT_INTERVAL_US : 0;
}

void dialer_finish(struct dialer *dialer, const ENetPeer *winner) {
    if (!dialer->endpoint) return;
    ENetHost *host = endpoint_host(dialer->endpoint);
    for (ENetPeer *peer = host->peers; peer < host->peers + host->peerCount; peer++)
        if (peer != winner) enet_peer_reset(peer);
    dialer->endpoint = NULL;
    if (winner) rotate_to(&dialer->known, winner->address.host);
}
