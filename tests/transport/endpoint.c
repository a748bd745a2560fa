// Endpoints on loopback: stray datagrams, steps of ENet's clock, resends, and the order of sending.
#include "host/net/endpoint.h"
#include "host/net/inspect.h"
#include "host/net/resend.h"
#include "host/net/socket.h"
#include "host/system/clock.h"
#include "tests/support/suite.h"

#include <poll.h>

enum { INPUT_BYTES = 20, CHUNK_SIZE = 1000, STEP_US = 500 };

struct side {
    struct endpoint *endpoint;
    ENetPeer *peer;
    int messages, disconnects;
};

static struct side server, client;
static const uint8_t ZEROS[5000];

static void note_event(void *context, const ENetEvent *event) {
    struct side *side = context;
    side->peer = event->peer;
    side->messages += event->type == ENET_EVENT_TYPE_RECEIVE;
    side->disconnects += event->type == ENET_EVENT_TYPE_DISCONNECT;
}

static bool admit_all(void *context, uint32_t host) {
    (void)context, (void)host;
    return true;
}

static ENetHost *host_of(const struct side *side) {
    return endpoint_host(side->endpoint);
}

static void run_both(void) {
    clock_sleep_us(STEP_US);
    endpoint_receive(client.endpoint);
    endpoint_flush(client.endpoint);
    endpoint_receive(server.endpoint);
    endpoint_flush(server.endpoint);
}

static bool has_unacked(const struct side *side) {
    return !enet_list_empty(&side->peer->sentReliableCommands);
}

static void connect_both(void) {
    const ENetAddress loopback = {htonl(INADDR_LOOPBACK), 0};
    server = client = (struct side){0};
    server.endpoint =
        endpoint_open(&loopback, 4, (struct endpoint_handler){&server, note_event, admit_all});
    client.endpoint = endpoint_open(&loopback, 1, (struct endpoint_handler){&client, note_event});
    endpoint_connect(client.endpoint, &host_of(&server)->address);
    while (!server.peer || !client.peer || has_unacked(&server) || has_unacked(&client)) run_both();
}

static void close_both(void) {
    endpoint_close(server.endpoint);
    endpoint_close(client.endpoint);
}

static void send_zeros(struct side *side, volley_channel channel, size_t size) {
    endpoint_send(side->endpoint, side->peer, NULL, channel, ZEROS, size);
}

// Takes the next datagram out of the side's socket, so that its endpoint never sees it.
static int steal_bytes(const struct side *side, uint8_t bytes[UDP_BYTES_MAX]) {
    poll(&(struct pollfd){host_of(side)->socket, POLLIN, 0}, 1, -1);
    return socket_receive(host_of(side)->socket, bytes, UDP_BYTES_MAX, &(struct route){0});
}

static int steal_datagram(const struct side *side) {
    uint8_t bytes[UDP_BYTES_MAX];
    return steal_bytes(side, bytes);
}

START_TEST(one_receive_reads_past_strays_of_every_kind_and_counts_them) {
    static const size_t SIZES[] = {0, 0, 0, 1, 5, 6, 40, UDP_BYTES_MAX + 1, sizeof ZEROS};
    static const uint8_t PING_FOR_PEER_0[] = {0x80, 0, 0, 0, 0x85, 0xFF, 0, 9};
    enum { ROUNDS = 10, KINDS = sizeof SIZES / sizeof *SIZES + 1 };
    struct side *target = _i == 0 ? &server : &client, *sender = _i == 0 ? &client : &server;
    const struct route route = {host_of(target)->address};
    ENetSocket stranger = socket_open(NULL);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i + 1 < KINDS; i++) socket_send(stranger, ZEROS, SIZES[i], &route);
        socket_send(stranger, PING_FOR_PEER_0, sizeof PING_FOR_PEER_0, &route);
        send_zeros(sender, VOLLEY_UNRELIABLE, INPUT_BYTES);
        endpoint_flush(sender->endpoint);
    }
    endpoint_receive(target->endpoint);
    ck_assert_int_eq(target->messages, ROUNDS);
    ck_assert_uint_eq(endpoint_traffic(target->endpoint).stray_datagrams, ROUNDS * KINDS);
    ck_assert_uint_eq(endpoint_traffic(sender->endpoint).stray_datagrams, 0);
}
END_TEST

START_TEST(the_clock_of_other_enet_hosts_is_left_alone) {
    // Half the clock's range away from where it would be set to, so that no delay can pass for it.
    uint32_t start_ms = (uint32_t)(clock_now_us() / 1000) + 0x80000000;
    enet_time_set(start_ms);
    run_both();
    endpoint_close(endpoint_open(NULL, 1, (struct endpoint_handler){0}));
    ck_assert_uint_lt(enet_time_get() - start_ms, 0x40000000);
}
END_TEST

// To an endpoint, `enet_time_set` and a step of the wall clock are the same thing.
START_TEST(a_step_of_the_clock_drops_no_peer_and_stops_no_resend) {
    static const int32_t STEPS_MS[] = {40000, -3600000, 86400000 * 3, -86400000 * 3};
    send_zeros(&server, VOLLEY_RELIABLE, CHUNK_SIZE);
    endpoint_flush(server.endpoint);
    ck_assert_int_gt(steal_datagram(&client), CHUNK_SIZE);
    enet_time_set(enet_time_get() + (uint32_t)STEPS_MS[_i]);
    while (endpoint_backlog(server.endpoint, server.peer) > 0) run_both();
    ck_assert_int_eq(client.messages, 1);
    ck_assert_int_eq(server.disconnects + client.disconnects, 0);
}
END_TEST

START_TEST(an_input_leaves_before_the_chunks_of_its_pass_and_alone) {
    volley_channel channel = (volley_channel)_i;
    send_zeros(&server, channel, CHUNK_SIZE);
    send_zeros(&server, VOLLEY_UNRELIABLE, INPUT_BYTES);
    ck_assert_uint_eq(endpoint_backlog(server.endpoint, server.peer),
                      channel == VOLLEY_RELIABLE ? CHUNK_SIZE : 0);
    endpoint_flush(server.endpoint);
    ck_assert_int_lt(steal_datagram(&client), 3 * INPUT_BYTES);
    ck_assert_int_gt(steal_datagram(&client), CHUNK_SIZE);
}
END_TEST

START_TEST(a_batched_input_has_the_bytes_that_enet_would_send) {
    static const uint16_t LAST_GROUPS[] = {0, 0x1234, UINT16_MAX};
    static const uint8_t INPUT[] = {1, 2, 3, 4, 5};
    uint8_t ours[UDP_BYTES_MAX], enets[UDP_BYTES_MAX];
    server.peer->outgoingPeerID = 0x321;
    server.peer->outgoingSessionID = (uint8_t)(1 + _i);

    server.peer->outgoingUnsequencedGroup = LAST_GROUPS[_i];
    endpoint_send(server.endpoint, server.peer, NULL, VOLLEY_UNRELIABLE, INPUT, sizeof INPUT);
    endpoint_flush(server.endpoint);
    int size = steal_bytes(&client, ours);

    server.peer->outgoingUnsequencedGroup = LAST_GROUPS[_i];
    enet_peer_send(server.peer, VOLLEY_UNRELIABLE,
                   enet_packet_create(INPUT, sizeof INPUT, ENET_PACKET_FLAG_UNSEQUENCED));
    endpoint_flush(server.endpoint);
    ck_assert_int_eq(steal_bytes(&client, enets), size);
    ck_assert_mem_eq(ours, enets, (size_t)size);
}
END_TEST

START_TEST(inputs_of_several_batches_all_arrive_and_are_counted) {
    enum { COUNT = 2 * SOCKET_BATCH_MAX + 3 };
    const uint64_t sent = endpoint_traffic(server.endpoint).bytes_sent;
    const uint64_t received = endpoint_traffic(client.endpoint).bytes_received;
    for (int i = 0; i < COUNT; i++) send_zeros(&server, VOLLEY_UNRELIABLE, INPUT_BYTES);
    endpoint_flush(server.endpoint);
    endpoint_receive(client.endpoint);
    endpoint_flush(client.endpoint);
    ck_assert_int_eq(client.messages, COUNT);
    ck_assert_uint_eq(endpoint_traffic(server.endpoint).bytes_sent - sent,
                      endpoint_traffic(client.endpoint).bytes_received - received);
}
END_TEST

START_TEST(an_input_that_the_system_refuses_keeps_no_other_from_leaving) {
    const uint16_t port = server.peer->address.port;
    for (int i = 0; i < 6; i++) {
        server.peer->address.port = i % 2 == _i ? 0 : port;
        send_zeros(&server, VOLLEY_UNRELIABLE, INPUT_BYTES);
    }
    server.peer->address.port = port;
    endpoint_flush(server.endpoint);
    endpoint_receive(client.endpoint);
    ck_assert_int_eq(client.messages, 3);
}
END_TEST

START_TEST(a_disconnect_waits_for_the_chunks_before_it) {
    send_zeros(&client, VOLLEY_RELIABLE, CHUNK_SIZE);
    send_zeros(&client, VOLLEY_RELIABLE, 1);
    endpoint_disconnect(client.endpoint, client.peer);
    while (server.disconnects == 0) run_both();
    ck_assert_int_eq(server.messages, 2);
}
END_TEST

// ---- The resend timer, on a peer that is only a list of commands ----

enum { SENT_MS = 100000, ROUND_TRIP_MS = 400 };

static uint32_t timeout_of(uint16_t sequence, uint16_t size, uint32_t silent_ms) {
    ENetPeer peer = {.state = ENET_PEER_STATE_CONNECTED,
                     .roundTripTime = ROUND_TRIP_MS,
                     .earliestTimeout = silent_ms ? SENT_MS - silent_ms : 0};
    ENetOutgoingCommand command = {.reliableSequenceNumber = sequence,
                                   .sentTime = SENT_MS,
                                   .roundTripTimeout = 9999,
                                   .fragmentLength = size,
                                   .sendAttempts = 5,
                                   .command.header.command = ENET_PROTOCOL_COMMAND_SEND_RELIABLE};
    enet_list_clear(&peer.sentReliableCommands);
    enet_list_insert(enet_list_end(&peer.sentReliableCommands), &command);
    resend_schedule(&peer);
    ck_assert_uint_eq(peer.nextTimeout, SENT_MS + command.roundTripTimeout);
    return command.roundTripTimeout;
}

START_TEST(a_command_is_resent_after_a_round_trip_however_often_it_was_lost) {
    ck_assert_uint_lt(timeout_of(1, 100, 0), ROUND_TRIP_MS / 2); // A hello.

    uint32_t small_ms = timeout_of(20, 10, 0);
    ck_assert(small_ms > ROUND_TRIP_MS && small_ms < ROUND_TRIP_MS * 5 / 4);

    // A chunk takes 125 ms at 64 kbit/s.
    ck_assert_uint_gt(timeout_of(21, CHUNK_SIZE, 0), small_ms + 125);

    ck_assert_uint_ge(timeout_of(1, 100, 12000), 3000); // Nobody is there.
}
END_TEST

// Small messages go round ENet, whose numbers for them wrap meanwhile. Large ones go through it.
START_TEST(a_server_reads_inputs_apart_from_enet_and_keeps_its_count) {
    enum { ROUNDS = 9, INPUTS = 8000, AT_ONCE = 100 };
    ck_assert_int_ne(endpoint_batch_inputs(server.endpoint, ENET_SOCKET_NULL), ENET_SOCKET_NULL);
    for (int round = 0; round < ROUNDS; round++) {
        server.messages = 0;
        for (int sent = 1; sent <= INPUTS; sent++) {
            send_zeros(&client, VOLLEY_UNRELIABLE, INPUT_BYTES);
            if (sent % AT_ONCE != 0) continue;
            endpoint_flush_messages(client.endpoint);
            while (server.messages < sent) endpoint_receive_inputs(server.endpoint);
        }
        send_zeros(&client, VOLLEY_UNRELIABLE, CHUNK_SIZE);
        endpoint_flush_messages(client.endpoint);
        poll(&(struct pollfd){host_of(&server)->socket, POLLIN, 0}, 1, -1);
        endpoint_receive(server.endpoint);
        ck_assert_int_eq(server.messages, INPUTS + 1);
    }
}
END_TEST

START_TEST(an_input_that_is_read_apart_counts_once_and_only_from_its_peer) {
    uint8_t bytes[UDP_BYTES_MAX];
    send_zeros(&client, VOLLEY_UNRELIABLE, INPUT_BYTES);
    endpoint_flush(client.endpoint);
    const size_t size = (size_t)steal_bytes(&server, bytes);
    endpoint_batch_inputs(server.endpoint, ENET_SOCKET_NULL);
    const struct route route = {host_of(&server)->address};
    const ENetSocket stranger = socket_open(NULL);
    socket_send(stranger, bytes, size, &route);
    enet_socket_destroy(stranger);
    endpoint_receive_inputs(server.endpoint);
    ck_assert(server.messages == 0 && endpoint_traffic(server.endpoint).stray_datagrams == 1);

    for (int i = 0; i < 2; i++) socket_send(host_of(&client)->socket, bytes, size, &route);
    endpoint_receive_inputs(server.endpoint);
    ck_assert_int_eq(server.messages, 1);
    ck_assert_ptr_null(endpoint_open(&route.remote, 1, (struct endpoint_handler){0}));
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, connect_both, close_both);
    tcase_add_loop_test(tests, one_receive_reads_past_strays_of_every_kind_and_counts_them, 0, 2);
    tcase_add_test(tests, the_clock_of_other_enet_hosts_is_left_alone);
    tcase_add_loop_test(tests, a_step_of_the_clock_drops_no_peer_and_stops_no_resend, 0, 4);
    tcase_add_loop_test(tests, an_input_leaves_before_the_chunks_of_its_pass_and_alone, 0, 2);
    tcase_add_loop_test(tests, a_batched_input_has_the_bytes_that_enet_would_send, 0, 3);
    tcase_add_test(tests, inputs_of_several_batches_all_arrive_and_are_counted);
    tcase_add_loop_test(tests, an_input_that_the_system_refuses_keeps_no_other_from_leaving, 0, 2);
    tcase_add_test(tests, a_server_reads_inputs_apart_from_enet_and_keeps_its_count);
    tcase_add_test(tests, an_input_that_is_read_apart_counts_once_and_only_from_its_peer);
    tcase_add_test(tests, a_disconnect_waits_for_the_chunks_before_it);
    tcase_add_test(tests, a_command_is_resent_after_a_round_trip_however_often_it_was_lost);
}
