// `volley relay`: passes UDP between clients and a server, late, out of order, or not at all.
#include "clients/cli/command.h"
#include "host/net/udp.h"
#include "host/system/clock.h"
#include "host/system/interrupt.h"
#include "proto/timeline/hash_chain.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLIENTS_MAX = 256, HELD_MAX = 8192, DATAGRAM_MAX = 1500, IDLE_WAIT_MS = 200 };

struct held {
    uint64_t due_us;
    size_t client, size;
    bool to_server;
    uint8_t bytes[DATAGRAM_MAX];
};

// Each client has a socket of its own towards the server. Socket 0 is the one that they talk to.
struct relay {
    double delay_ms, jitter_ms, loss_percent, duplicate_percent;
    int64_t mtu;
    uint64_t random;
    ENetAddress server, clients[1 + CLIENTS_MAX];
    uint64_t heard_us[1 + CLIENTS_MAX];
    struct pollfd sockets[1 + CLIENTS_MAX];
    size_t socket_count, held_count;
    struct held *held[HELD_MAX]; // In the order in which they fall due.
};

static double draw(struct relay *r) {
    r->random = hash_chain_extend(r->random, 0);
    return (double)(r->random >> 11) * 0x1p-53;
}

static void hold(struct relay *r, const struct held *datagram) {
    struct held *copy = r->held_count < HELD_MAX ? malloc(sizeof *copy) : NULL;
    if (!copy) return;
    double delay_ms = r->delay_ms + r->jitter_ms * (2 * draw(r) - 1);
    *copy = *datagram;
    copy->due_us = clock_now_us() + (uint64_t)(delay_ms > 0 ? delay_ms * 1000 : 0);
    size_t at = r->held_count++;
    for (; at > 0 && r->held[at - 1]->due_us > copy->due_us; at--) r->held[at] = r->held[at - 1];
    r->held[at] = copy;
}

static struct pollfd open_socket(void) {
    ENetSocket opened = enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM);
    enet_socket_set_option(opened, ENET_SOCKOPT_NONBLOCK, 1);
    return (struct pollfd){opened, POLLIN, 0};
}

// When the table is full, the client that has been silent for longest makes way.
static size_t find_client(struct relay *r, ENetAddress from) {
    size_t at = 1, stalest = 1;
    for (; at < r->socket_count; at++) {
        if (r->clients[at].host == from.host && r->clients[at].port == from.port) return at;
        if (r->heard_us[at] < r->heard_us[stalest]) stalest = at;
    }
    if (at > CLIENTS_MAX) enet_socket_destroy(r->sockets[at = stalest].fd);
    r->socket_count += at == r->socket_count;
    r->sockets[at] = open_socket();
    r->clients[at] = from;
    return at;
}

static void receive(struct relay *r, size_t index) {
    struct held datagram = {.to_server = index == 0};
    ENetBuffer room = {datagram.bytes, sizeof datagram.bytes};
    ENetAddress from;
    for (int size; (size = enet_socket_receive(r->sockets[index].fd, &from, &room, 1)) > 0;) {
        datagram.size = (size_t)size;
        datagram.client = index == 0 ? find_client(r, from) : index;
        r->heard_us[datagram.client] = clock_now_us();
        if (size + UDP_HEADER_BYTES > r->mtu || draw(r) * 100 < r->loss_percent) continue;
        hold(r, &datagram);
        if (draw(r) * 100 < r->duplicate_percent) hold(r, &datagram);
    }
}

// Returns how long until more is due.
static int deliver(struct relay *r) {
    size_t sent = 0;
    uint64_t now_us = clock_now_us();
    for (; sent < r->held_count && r->held[sent]->due_us <= now_us; sent++) {
        struct held *d = r->held[sent];
        enet_socket_send(r->sockets[d->to_server ? d->client : 0].fd,
                         d->to_server ? &r->server : &r->clients[d->client],
                         &(ENetBuffer){d->bytes, d->size}, 1);
        free(d);
    }
    r->held_count -= sent;
    memmove(r->held, r->held + sent, r->held_count * sizeof *r->held);
    return r->held_count > 0 ? (int)((r->held[0]->due_us - now_us + 999) / 1000) : IDLE_WAIT_MS;
}

int command_relay(const command_call *call) {
    struct relay r = {.delay_ms = 50,
                      .jitter_ms = 10,
                      .loss_percent = 5,
                      .mtu = DATAGRAM_MAX,
                      .random = 1,
                      .socket_count = 1};
    const char *server = "127.0.0.1:7777", *bind = "127.0.0.1";
    int64_t port = 7778;
    const option table[] = {
        {"connect", "HOST:PORT", "The server", .text = &server},
        {"bind", "ADDRESS", "IPv4 address to listen on", .text = &bind},
        {"port", "N", "UDP port for clients; 0 picks a free one", .integer = &port, .max = 65535},
        {"delay", "MS", "Each way", .number = &r.delay_ms, .max = 10000},
        {"jitter", "MS", "The most by which a delay varies, up or down", .number = &r.jitter_ms,
         .max = 10000},
        {"loss", "PERCENT", "Each way", .number = &r.loss_percent, .max = 100},
        {"duplicate", "PERCENT", "Each way", .number = &r.duplicate_percent, .max = 100},
        {"mtu", "BYTES", "Drop datagrams larger than this", .integer = &r.mtu, .min = 68,
         .max = DATAGRAM_MAX},
        {"seed", "S", "For the chances", .u64 = &r.random},
        {0},
    };
    int status = command_parse(call, table, "Its one line of output is JSON, with the port.");
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    ENetAddress own = {.port = (enet_uint16)port};
    if (!udp_resolve(server, &r.server, &error))
        return options_usage_error(call->program, "--connect: %s", error.message);
    if (enet_address_set_host_ip(&own, bind) != 0)
        return options_usage_error(call->program, "--bind: '%s' is not an IPv4 address", bind);
    r.sockets[0] = open_socket();
    if (enet_socket_bind(r.sockets[0].fd, &own) != 0 ||
        enet_socket_get_address(r.sockets[0].fd, &own) != 0)
        return command_fail(call, "--port: cannot listen on UDP %s:%d: %s", bind, (int)port,
                            strerror(errno));
    interrupt_catch();
    printf("{\"event\":\"listening\",\"port\":%u}\n", own.port);
    fflush(stdout);

    while (!interrupted()) {
        if (poll(r.sockets, r.socket_count, deliver(&r)) <= 0) continue;
        for (size_t i = 0; i < r.socket_count; i++)
            if (r.sockets[i].revents) receive(&r, i);
    }
    while (r.held_count > 0) free(r.held[--r.held_count]);
    return EXIT_OK;
}
