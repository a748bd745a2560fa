// Messages in both directions, put into a match that is under way.
//
// The input is a list: a byte of the flags below, a byte for the size, and the message. With REDIAL
// the client has just dialled again and waits for its welcome, which the message may be.
#include "tests/net/simulator.h"

enum { RELIABLE = 1, TO_CLIENT = 2, REDIAL = 4, WAIT_SHIFT = 3, MESSAGES_MAX = 24 };

static void redial(struct simulator *sim, struct client *client) {
    const struct connection *old = client->connection;
    volley_session_disconnected(client->session, sim->now_us);
    for (int ms = 0; ms < 600 && client->connection == old; ms++) sim_run(sim, 1);
    volley_session_connected(client->session, sim->now_us);
}

static void read_hello(const uint8_t *bytes, size_t size) {
    struct buffer parts = {0};
    struct hello hello;
    hello_receive(&parts, bytes, size, &hello, NULL);
    buffer_free(&parts);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static struct pack *pack;
    if (!pack) pack = sim_pack("(defn main [] (forever (fire :speed 30) (wait 5)))", NULL);
    struct simulator *sim = sim_create(NULL, pack_retain(pack), 1);
    sim->setup.min_players = 1;
    struct client *client = sim_add(sim, 0, (struct weather){4});
    client->fault_tick = 6;
    client->options.history_ticks = 8;
    sim_run(sim, 640);

    read_hello(bytes, size);
    for (size_t at = 0, count = 0; at + 2 <= size && count < MESSAGES_MAX; count++) {
        uint8_t flags = bytes[at], length = bytes[at + 1];
        const uint8_t *message = bytes + at + 2;
        if (length > size - at - 2) break;
        at += 2U + length;
        volley_channel channel = flags & RELIABLE ? VOLLEY_RELIABLE : VOLLEY_UNRELIABLE;
        if (flags & REDIAL) redial(sim, client);
        if (flags & TO_CLIENT) {
            volley_session_receive(client->session, sim->now_us, channel, message, length);
        } else if (client->connection->peer) {
            match_receive(client->connection->peer, sim->now_us, channel, message, length);
        }
        sim_run(sim, flags >> WAIT_SHIFT);
    }
    sim_run(sim, 60);
    sim_destroy(sim);
    return 0;
}
