// A client finds its server by name. The resolver is this file's, and servers are bare endpoints.
#include "clients/net/dialer.h"
#include "host/system/clock.h"
#include "tests/support/suite.h"
#include "volley/client.h"
#include "volley/shooter.h"

#include <netdb.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ADDRESSES = 4, STEP_US = 1000 };

// ---- The resolver ----

static atomic_uint listed; // Bit N: the name has the address 127.0.0.(1 + N).
static atomic_bool stalled;
static atomic_int lookups;

struct answer {
    struct addrinfo info;
    struct sockaddr_in address;
};

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int getaddrinfo(const char *name, const char *service, const struct addrinfo *hints,
                struct addrinfo **answers) {
    (void)service;
    if (hints->ai_flags & AI_NUMERICHOST || strcmp(name, "gone.example") == 0) return EAI_NONAME;
    lookups++;
    while (stalled) clock_sleep_us(STEP_US);
    *answers = NULL;
    for (int i = ADDRESSES - 1; i >= 0; i--) {
        if (!(listed >> i & 1)) continue;
        struct answer *answer = calloc(1, sizeof *answer);
        answer->address.sin_addr.s_addr = htonl(INADDR_LOOPBACK + (uint32_t)i);
        answer->info =
            (struct addrinfo){.ai_addr = (struct sockaddr *)&answer->address, .ai_next = *answers};
        *answers = &answer->info;
    }
    return *answers ? 0 : EAI_AGAIN;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
void freeaddrinfo(struct addrinfo *answers) {
    while (answers) {
        struct addrinfo *next = answers->ai_next;
        free(answers);
        answers = next;
    }
}

// ---- The servers, one at each address and all on one port ----

static struct listener {
    struct endpoint *endpoint;
    ENetPeer *peer;
    bool answers;
    int hellos;
} servers[ADDRESSES];

static volley_client *client;
static char address[64];

static void note_event(void *context, const ENetEvent *event) {
    struct listener *server = context;
    server->peer = event->peer;
    server->hellos += event->type == ENET_EVENT_TYPE_RECEIVE;
}

static bool admit(void *context, uint32_t host) {
    (void)host;
    return ((struct listener *)context)->answers;
}

static void close_servers(void) {
    for (int i = 0; i < ADDRESSES; i++) endpoint_close(servers[i].endpoint);
}

static bool try_a_port(void) {
    uint16_t port = 0;
    for (int i = 0; i < ADDRESSES; i++) servers[i] = (struct listener){0};
    for (int i = 0; i < ADDRESSES; i++) {
        servers[i].endpoint =
            endpoint_open(&(ENetAddress){htonl(INADDR_LOOPBACK + (uint32_t)i), port}, 16,
                          (struct endpoint_handler){&servers[i], note_event, admit});
        if (!servers[i].endpoint) return false;
        port = endpoint_host(servers[i].endpoint)->address.port;
    }
    snprintf(address, sizeof address, "game.example:%u", port);
    return true;
}

static void open_servers(void) {
    while (!try_a_port()) close_servers();
}

static void open_client(unsigned addresses) {
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    volley_error error = {""};
    options.match = "m";
    listed = addresses;
    client = volley_client_open(volley_shooter_rules(), address, &options, &error);
    ck_assert_ptr_nonnull(client);
    ck_assert(volley_client_log_hashes(client, "/dev/null", &error));
    ck_assert_str_eq(error.message, "");
}

static void close_all(void) {
    volley_client_close(client);
    client = NULL;
    close_servers();
}

static void run_until_hello(int index) {
    servers[index].answers = true;
    for (int before = servers[index].hellos; servers[index].hellos == before;) {
        ck_assert_int_lt(volley_session_status(volley_client_session(client))->phase, VOLLEY_OVER);
        volley_client_update(client);
        for (int i = 0; i < ADDRESSES; i++) endpoint_receive(servers[i].endpoint);
        clock_sleep_us(STEP_US);
    }
}

static void hang_up(int index) {
    enet_peer_disconnect_now(servers[index].peer, 0);
}

START_TEST(a_name_that_has_moved_is_followed) {
    open_client(0x1);
    run_until_hello(0);
    listed = 0x4;
    servers[0].answers = false;
    hang_up(0);
    run_until_hello(2);
}
END_TEST

START_TEST(each_address_of_a_name_is_tried) {
    open_client(0xF);
    run_until_hello(3);
}
END_TEST

START_TEST(a_server_that_turns_the_client_away_is_tried_last) {
    open_client(0x3);
    run_until_hello(0);
    hang_up(0);
    run_until_hello(1);
}
END_TEST

START_TEST(a_name_that_is_gone_keeps_no_other_from_being_tried) {
    snprintf(address, sizeof address, "gone.example:9,game.example:%u",
             endpoint_host(servers[0].endpoint)->address.port);
    open_client(0x3);
    run_until_hello(1);
}
END_TEST

// If an update waited for the resolver, this test would never end.
START_TEST(a_resolver_that_hangs_or_fails_stalls_no_frame_and_loses_no_address) {
    open_client(0x1);
    run_until_hello(0);
    listed = 0;
    stalled = true;
    for (int redials = 0; redials < 2; redials++) {
        hang_up(0);
        run_until_hello(0);
    }
    ck_assert_int_le(lookups, 2);
    stalled = false;
    while (lookups < 4) {
        hang_up(0);
        run_until_hello(0);
    }
}
END_TEST

// Returns the address of a dial's first attempt. The resolver stalls until after the first update.
static uint32_t dial_once(struct dialer *dialer, const char *redirect, uint16_t *peer_id) {
    struct endpoint *endpoint = endpoint_open(NULL, DIALER_PEERS, (struct endpoint_handler){0});
    const ENetPeer *peer = endpoint_host(endpoint)->peers;
    dialer_start(dialer, endpoint, redirect, false);
    for (; peer->state == ENET_PEER_STATE_DISCONNECTED; clock_sleep_us(STEP_US)) {
        dialer_update(dialer);
        stalled = false;
    }
    uint32_t host = ntohl(peer->address.host);
    *peer_id = peer->incomingPeerID;
    dialer_finish(dialer, NULL);
    endpoint_close(endpoint);
    return host;
}

START_TEST(a_redirect_waits_for_no_lookup_and_never_dials_the_old_name) {
    struct dialer dialer;
    uint16_t peer_ids[2];
    listed = 0x1;
    ck_assert(dialer_open(&dialer, address, NULL));
    ck_assert_uint_eq(dial_once(&dialer, "no address", &peer_ids[0]), INADDR_LOOPBACK);

    listed = 0x8;
    stalled = true;
    ck_assert_uint_eq(dial_once(&dialer, "other.example:9", &peer_ids[1]), INADDR_LOOPBACK + 3);
    ck_assert(dialer.redirect.targets[0].address.port == 9 && peer_ids[0] != peer_ids[1]);
    dialer_close(&dialer);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, open_servers, close_all);
    tcase_add_test(tests, a_name_that_has_moved_is_followed);
    tcase_add_test(tests, a_redirect_waits_for_no_lookup_and_never_dials_the_old_name);
    tcase_add_test(tests, a_name_that_is_gone_keeps_no_other_from_being_tried);
    tcase_add_test(tests, each_address_of_a_name_is_tried);
    tcase_add_test(tests, a_server_that_turns_the_client_away_is_tried_last);
    tcase_add_test(tests, a_resolver_that_hangs_or_fails_stalls_no_frame_and_loses_no_address);
}
