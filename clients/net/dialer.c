// Finds a server: looks its names up for each dial, and races their addresses.
//
// As in Happy Eyeballs (RFC 8305), attempts start a moment apart and the first to connect wins. A
// dial waits as long for its first name's lookup, and then makes do with the addresses that it had.
// Every target gets its first attempt before any gets a second.
#include "clients/net/dialer.h"

#include "host/system/clock.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>

enum {
    ATTEMPT_INTERVAL_US = 250000,
    TARGETS_SPREAD_US = 500000, // A long list goes faster, since a dial may last only a second.
};

// ---- Targets ----

static struct dial_list *current_list(struct dialer *dialer) {
    return dialer->is_redirected ? &dialer->redirect : &dialer->given;
}

static struct dial_target *target_in_turn(struct dial_list *list, size_t turn) {
    assert(turn < list->count);
    return &list->targets[(list->first + turn) % list->count];
}

static void drop_lookup(struct dial_target *target) {
    lookup_release(target->lookup);
    target->lookup = NULL;
}

static void rotate(struct host_list *list) {
    if (list->count == 0) return;
    uint32_t first = list->hosts[0];
    memmove(list->hosts, list->hosts + 1, (list->count - 1) * sizeof first);
    list->hosts[list->count - 1] = first;
}

// Returns whether the list has the host. One that lacks it comes full circle.
static bool rotate_to(struct host_list *list, uint32_t host) {
    for (size_t turns = 0; turns < list->count; turns++, rotate(list))
        if (list->hosts[0] == host) return true;
    return false;
}

// The name of a server that is gone may be gone too, so one name that is found is enough.
bool dialer_open(struct dialer *dialer, const char *addresses, volley_error *error) {
    *dialer = (struct dialer){.redirect.count = 1, .generation = randombytes_random()};
    struct address_list parsed;
    if (!address_list_parse(addresses, &parsed, error)) return false;

    struct dial_list *given = &dialer->given;
    bool has_host = false;
    for (; given->count < parsed.count; given->count++) {
        const struct named_address *address = &parsed.items[given->count];
        given->targets[given->count] =
            (struct dial_target){*address, address_parse_dotted(address->name)};
        has_host |= given->targets[given->count].known.count > 0;
    }
    volley_error why;
    for (size_t i = 0; i < given->count && !has_host; i++) {
        struct dial_target *target = &given->targets[i];
        has_host = target->is_fresh =
            address_find_hosts(target->address.name, &target->known, &why);
    }
    return has_host || volley_fail(error, "%s", why.message);
}

void dialer_close(struct dialer *dialer) {
    for (size_t i = 0; i < dialer->given.count; i++) drop_lookup(&dialer->given.targets[i]);
    drop_lookup(&dialer->redirect.targets[0]);
}

static bool aim_redirect(struct dialer *dialer, const char *text) {
    struct dial_target *target = &dialer->redirect.targets[0];
    struct named_address address;
    if (!address_split(text, address.name, &address.port, NULL)) return false;
    if (strcmp(address.name, target->address.name) != 0) {
        drop_lookup(target);
        target->known = address_parse_dotted(address.name);
    }
    target->address = address;
    return true;
}

// ---- A dial ----

static ENetAddress address_of(const struct dial_target *target, size_t index) {
    return (ENetAddress){target->known.hosts[index], target->address.port};
}

static bool has_attempt(const struct dialer *dialer, ENetAddress address) {
    const ENetHost *host = endpoint_host(dialer->endpoint);
    for (const ENetPeer *peer = host->peers; peer < host->peers + host->peerCount; peer++)
        if (peer->state != ENET_PEER_STATE_DISCONNECTED && peer->address.host == address.host &&
            peer->address.port == address.port)
            return true;
    return false;
}

// Returns whether a lookup has ended. One that fails leaves the old addresses: an outage may have
// taken the name server too.
static bool take_lookup(struct dial_target *target) {
    const struct host_list *found = target->lookup ? lookup_result(target->lookup) : NULL;
    if (!found) return false;
    uint32_t favourite = target->known.hosts[0];
    if (found->count > 0) target->known = *found;
    rotate_to(&target->known, favourite);
    drop_lookup(target);
    return true;
}

static bool start_next_attempt(struct dialer *dialer, struct dial_list *list) {
    for (size_t index = 0; index < HOSTS_MAX; index++) {
        for (size_t turn = 0; turn < list->count; turn++) {
            const struct dial_target *target = target_in_turn(list, turn);
            if (index >= target->known.count) continue;
            const ENetAddress address = address_of(target, index);
            if (!has_attempt(dialer, address))
                return endpoint_connect(dialer->endpoint, &address) != NULL;
        }
    }
    return false;
}

void dialer_update(struct dialer *dialer) {
    if (!dialer->endpoint) return;
    struct dial_list *list = current_list(dialer);
    const uint64_t now_us = clock_now_us();
    for (size_t turn = 0; turn < list->count; turn++) {
        struct dial_target *target = target_in_turn(list, turn);
        if (take_lookup(target) && turn == 0 && !has_attempt(dialer, address_of(target, 0)))
            dialer->next_attempt_us = now_us;
    }

    // In a game with long frames, several attempts fall due in one update.
    const uint64_t interval_us =
        list->count > 2 ? TARGETS_SPREAD_US / (list->count - 1) : ATTEMPT_INTERVAL_US;
    while (dialer->next_attempt_us <= now_us && start_next_attempt(dialer, list))
        dialer->next_attempt_us += interval_us;
}

void dialer_start(struct dialer *dialer, struct endpoint *endpoint, const char *redirect,
                  bool turned_away) {
    // A NAT or a relay may give a new socket the address of the old one, and hand it the old
    // connection's late datagrams. ENet's own guard against those has only two bits.
    const uint32_t generations = ENET_PROTOCOL_MAXIMUM_PEER_ID / DIALER_PEERS;
    endpoint_number_peers(endpoint, (uint16_t)(dialer->generation++ % generations * DIALER_PEERS));

    struct dial_list *last = current_list(dialer);
    if (turned_away) {
        rotate(&target_in_turn(last, 0)->known);
        last->first = (last->first + 1) % last->count;
    }
    dialer->is_redirected = aim_redirect(dialer, redirect);
    struct dial_list *list = current_list(dialer);

    // An answer that came after the list's last dial had ended may be hours old.
    const bool goes_on = dialer->endpoint && list == last;
    for (struct dial_target *target = list->targets; target < list->targets + list->count;
         target++) {
        if (!goes_on && target->lookup && lookup_result(target->lookup)) drop_lookup(target);
        if (!target->is_fresh && !target->lookup)
            target->lookup = lookup_start(target->address.name);
        target->is_fresh = false;
    }
    dialer->endpoint = endpoint;
    dialer->next_attempt_us =
        clock_now_us() + (target_in_turn(list, 0)->lookup ? ATTEMPT_INTERVAL_US : 0);
}

void dialer_finish(struct dialer *dialer, const ENetPeer *winner) {
    if (!dialer->endpoint) return;
    ENetHost *host = endpoint_host(dialer->endpoint);
    for (ENetPeer *peer = host->peers; peer < host->peers + host->peerCount; peer++)
        if (peer != winner) enet_peer_reset(peer);
    dialer->endpoint = NULL;

    struct dial_list *list = current_list(dialer);
    for (size_t turn = 0; winner && turn < list->count; turn++) {
        struct dial_target *target = target_in_turn(list, turn);
        if (target->address.port != winner->address.port) continue;
        if (!rotate_to(&target->known, winner->address.host)) continue;
        list->first = (size_t)(target - list->targets);
        return;
    }
}
