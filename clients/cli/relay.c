// `volley relay`: passes UDP between clients and a server, late, out of order, or not at all.
//
// A datagram first queues for its client's bottleneck in that direction, if there is one. Past that
// it may be lost, doubled and delayed.
#include "clients/cli/command.h"
#include "host/net/address.h"
#include "host/net/socket.h"
#include "host/system/clock.h"
#include "host/system/interrupt.h"
#include "proto/timeline/hash_chain.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLIENTS_MAX = 256, HELD_MAX = 8192, MTU_MAX = 1500, READS_MAX = 256, IDLE_WAIT_MS = 200 };

enum direction { UP, DOWN, DIRECTIONS }; // Up is towards the server.

// Each client has a socket of its own towards the server, and bottlenecks of its own.
struct client {
    struct route route;
    ENetSocket socket;
    uint64_t heard_us;
    uint64_t free_us[DIRECTIONS]; // When all that is queued will have crossed.
};

struct datagram {
    uint64_t due_us;
    struct client *client;
    enum direction direction;
    size_t size;
    uint8_t bytes[MTU_MAX];
};

struct relay {
    double delay_ms, jitter_ms, loss_percent, duplicate_percent;
    double rate_kbps[DIRECTIONS], queue_ms[DIRECTIONS];
    int64_t mtu;
    uint64_t random;

    ENetSocket front; // The socket that clients talk to.
    struct route to_server;
    struct client clients[CLIENTS_MAX];
    size_t client_count;
    struct datagram *held[HELD_MAX]; // In the order in which they fall due.
    size_t held_count;
};

// ---- The path ----

// From 0 up to 1.
static double draw(struct relay *relay) {
    relay->random = hash_chain_extend(relay->random, 0);
    return (double)(relay->random >> 11) * 0x1p-53;
}

// Moves `due_us` on to when the datagram has crossed. Returns false if the queue has no room for
// it, which an empty one always has.
static bool cross_bottleneck(const struct relay *relay, struct datagram *datagram) {
    double rate_kbps = relay->rate_kbps[datagram->direction];
    if (rate_kbps == 0) return true;
    uint64_t *free_us = &datagram->client->free_us[datagram->direction];
    uint64_t wait_us = *free_us > datagram->due_us ? *free_us - datagram->due_us : 0;
    double crossing_us = (double)(datagram->size + UDP_IP_HEADER_BYTES) * 8000 / rate_kbps;
    if (wait_us > 0 && (double)wait_us + crossing_us > relay->queue_ms[datagram->direction] * 1000)
        return false;
    *free_us = datagram->due_us += wait_us + (uint64_t)crossing_us;
    return true;
}

static void hold(struct relay *relay, const struct datagram *datagram) {
    struct datagram *copy = relay->held_count < HELD_MAX ? malloc(sizeof *copy) : NULL;
    if (!copy) return;
    double delay_ms = relay->delay_ms + relay->jitter_ms * (2 * draw(relay) - 1);
    *copy = *datagram;
    copy->due_us += (uint64_t)(delay_ms > 0 ? delay_ms * 1000 : 0);
    size_t at = relay->held_count++;
    for (; at > 0 && relay->held[at - 1]->due_us > copy->due_us; at--)
        relay->held[at] = relay->held[at - 1];
    relay->held[at] = copy;
}

static void carry(struct relay *relay, struct datagram *datagram) {
    datagram->due_us = datagram->client->heard_us = clock_now_us();
    if ((int64_t)datagram->size + UDP_IP_HEADER_BYTES > relay->mtu) return;
    if (!cross_bottleneck(relay, datagram)) return;
    if (draw(relay) * 100 < relay->loss_percent) return;
    hold(relay, datagram);
    if (draw(relay) * 100 < relay->duplicate_percent) hold(relay, datagram);
}

// ---- Sockets ----

// When the table is full, the client that has been silent for longest makes way.
static struct client *find_client(struct relay *relay, const struct route *route) {
    struct client *client = relay->clients, *stalest = relay->clients;
    for (; client < relay->clients + relay->client_count; client++) {
        const ENetAddress *remote = &client->route.remote;
        if (remote->host == route->remote.host && remote->port == route->remote.port &&
            client->route.local_host == route->local_host)
            return client;
        if (client->heard_us < stalest->heard_us) stalest = client;
    }
    if (relay->client_count == CLIENTS_MAX) {
        client = stalest;
        enet_socket_destroy(client->socket);
    } else {
        relay->client_count++;
    }
    *client = (struct client){.route = *route, .socket = socket_open(NULL)};
    return client;
}

// Reads what the server has sent to `client`, or, if that is NULL, what clients have sent.
static void receive(struct relay *relay, struct client *client) {
    struct datagram datagram = {.direction = client ? DOWN : UP};
    for (int reads = 0; reads < READS_MAX; reads++) {
        struct route route;
        int size = socket_receive(client ? client->socket : relay->front, datagram.bytes,
                                  sizeof datagram.bytes, &route);
        if (size < 0) return;
        datagram.size = (size_t)size;
        datagram.client = client ? client : find_client(relay, &route);
        carry(relay, &datagram);
    }
}

// Returns how many milliseconds remain until more is due.
static int deliver(struct relay *relay) {
    size_t sent = 0;
    uint64_t now_us = clock_now_us();
    for (; sent < relay->held_count && relay->held[sent]->due_us <= now_us; sent++) {
        struct datagram *datagram = relay->held[sent];
        const struct client *client = datagram->client;
        if (datagram->direction == UP)
            socket_send(client->socket, datagram->bytes, datagram->size, &relay->to_server);
        else
            socket_send(relay->front, datagram->bytes, datagram->size, &client->route);
        free(datagram);
    }
    relay->held_count -= sent;
    memmove(relay->held, relay->held + sent, relay->held_count * sizeof *relay->held);
    if (relay->held_count == 0) return IDLE_WAIT_MS;
    return (int)((relay->held[0]->due_us - now_us + 999) / 1000);
}

static void run(struct relay *relay) {
    while (!interrupted()) {
        struct pollfd sockets[CLIENTS_MAX + 1];
        size_t count = relay->client_count;
        for (size_t i = 0; i < count; i++)
            sockets[i] = (struct pollfd){relay->clients[i].socket, POLLIN, 0};
        sockets[count] = (struct pollfd){relay->front, POLLIN, 0};
        if (poll(sockets, count + 1, deliver(relay)) <= 0) continue;
        for (size_t i = 0; i <= count; i++)
            if (sockets[i].revents) receive(relay, i < count ? &relay->clients[i] : NULL);
    }
    while (relay->held_count > 0) free(relay->held[--relay->held_count]);
}

static int listen_and_run(const command_call *call, struct relay *relay, const char *server,
                          const char *bind, uint16_t port) {
    volley_error error;
    struct host_list own;
    if (!address_resolve(server, &relay->to_server.remote, &error))
        return options_usage_error(call->program, "--connect: %s", error.message);
    if (!address_find_hosts(bind, &own, &error))
        return options_usage_error(call->program, "--bind: %s", error.message);
    ENetAddress address = {own.hosts[0], port};
    relay->front = socket_open(&address);
    if (relay->front == ENET_SOCKET_NULL)
        return command_fail(call, "--port: cannot listen on UDP %s:%u: %s", bind, port,
                            strerror(errno));
    interrupt_catch();
    printf("{\"event\":\"listening\",\"port\":%u}\n", address.port);
    fflush(stdout);
    run(relay);
    return EXIT_OK;
}

int command_relay(const command_call *call) {
    struct relay relay = {
        .delay_ms = 50, .jitter_ms = 10, .loss_percent = 5, .mtu = MTU_MAX, .random = 1};
    const char *server = "127.0.0.1:7777", *bind = "127.0.0.1";
    int64_t port = 7778;
    double rate_kbps = 0, queue_ms = 200;
    const option table[] = {
        {"connect", "HOST:PORT", "The server", .text = &server},
        {"bind", "ADDRESS", "IPv4 address or name to listen on", .text = &bind},
        {"port", "N", "UDP port for clients; 0 picks a free one", .integer = &port, .max = 65535},
        {"delay", "MS", "Each way", .number = &relay.delay_ms, .max = 10000},
        {"jitter", "MS", "The most by which a delay varies, up or down", .number = &relay.jitter_ms,
         .max = 10000},
        {"loss", "PERCENT", "Each way", .number = &relay.loss_percent, .max = 100},
        {"duplicate", "PERCENT", "Each way", .number = &relay.duplicate_percent, .max = 100},
        {"mtu", "BYTES", "Drop datagrams larger than this", .integer = &relay.mtu, .min = 68,
         .max = MTU_MAX},
        {"rate", "KBIT/S", "A bottleneck, each way and for each client; IP headers count",
         .number = &rate_kbps, .min = 1, .max = 1e7},
        {"queue", "MS", "The length of the bottleneck's queue; what does not fit is dropped",
         .number = &queue_ms, .min = 1, .max = 10000},
        {"rate-up", "KBIT/S", "In place of --rate, towards the server",
         .number = &relay.rate_kbps[UP], .min = 1, .max = 1e7},
        {"rate-down", "KBIT/S", "In place of --rate, towards the client",
         .number = &relay.rate_kbps[DOWN], .min = 1, .max = 1e7},
        {"queue-up", "MS", "In place of --queue, towards the server", .number = &relay.queue_ms[UP],
         .min = 1, .max = 10000},
        {"queue-down", "MS", "In place of --queue, towards the client",
         .number = &relay.queue_ms[DOWN], .min = 1, .max = 10000},
        {"seed", "S", "For the chances", .u64 = &relay.random},
        {0},
    };
    int status = command_parse(call, table, "Its one line of output is JSON, with the port.");
    if (status != OPTIONS_PARSED) return status;

    for (int direction = UP; direction < DIRECTIONS; direction++) {
        if (relay.rate_kbps[direction] == 0) relay.rate_kbps[direction] = rate_kbps;
        if (relay.queue_ms[direction] == 0) relay.queue_ms[direction] = queue_ms;
    }
    return listen_and_run(call, &relay, server, bind, (uint16_t)port);
}
