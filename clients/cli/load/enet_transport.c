// A load's links over ENet, all on one socket.
#include "clients/cli/load/transport.h"
#include "clients/net/handshake.h"
#include "host/net/endpoint.h"

#include <stdlib.h>

enum { SOCKET_BYTES = 8 << 20 };

struct link {
    struct endpoint *endpoint;
    ENetPeer *peer; // NULL unless it has dialled. Its `data` is the link.
    struct handshake handshake;
};

struct enet_transport {
    struct transport transport; // First, so that the one is the other.
    struct transport_handlers handlers;
    struct endpoint *endpoint;
    struct link links[];
};

static struct enet_transport *self_of(struct transport *transport) {
    return (struct enet_transport *)transport;
}

static void send_reliably(void *context, const uint8_t *bytes, size_t size) {
    const struct link *link = context;
    endpoint_send(link->endpoint, link->peer, NULL, VOLLEY_RELIABLE, bytes, size);
}

static void take_packet(struct enet_transport *self, size_t index, const ENetEvent *event) {
    const struct transport_handlers *handlers = &self->handlers;
    const volley_channel channel = (volley_channel)event->channelID;
    const uint8_t *bytes = event->packet->data;
    size_t size = event->packet->dataLength;
    uint8_t storage[VOLLEY_MESSAGE_MAX];
    switch (handshake_receive(&self->links[index].handshake, channel, &bytes, &size, storage)) {
    case HANDSHAKE_IGNORED: break;
    case HANDSHAKE_FINISHED: handlers->opened(handlers->context, index); break;
    case HANDSHAKE_MESSAGE:
        handlers->received(handlers->context, index, channel, bytes, size);
        break;
    case HANDSHAKE_BROKEN:
        handlers->closed(handlers->context, index,
                         (struct link_failure){"a message did not decrypt"});
        break;
    }
}

static void take_event(void *context, const ENetEvent *event) {
    struct enet_transport *self = context;
    const struct transport_handlers *handlers = &self->handlers;
    struct link *link = event->peer->data;
    if (!link) return;
    const size_t index = (size_t)(link - self->links);
    if (event->type == ENET_EVENT_TYPE_DISCONNECT) {
        event->peer->data = link->peer = NULL;
        handlers->closed(handlers->context, index, (struct link_failure){0});
    } else if (event->type == ENET_EVENT_TYPE_RECEIVE) {
        take_packet(self, index, event);
    } else if (handshake_begin(&link->handshake, send_reliably, link)) {
        handlers->opened(handlers->context, index);
    }
}

static bool dial(struct transport *transport, size_t index, const struct server_address *address,
                 const char *token, volley_error *error) {
    struct link *link = &self_of(transport)->links[index];
    if (!handshake_set_token(&link->handshake, token, error)) return false;
    link->endpoint = self_of(transport)->endpoint;
    link->peer = endpoint_connect(link->endpoint, &address->resolved);
    if (!link->peer) return volley_fail(error, "every ENet peer is in use");
    link->peer->data = link;
    return true;
}

static void send_message(struct transport *transport, size_t index, volley_channel channel,
                         const uint8_t *bytes, size_t size) {
    struct link *link = &self_of(transport)->links[index];
    endpoint_send(link->endpoint, link->peer, &link->handshake.encryption, channel, bytes, size);
}

static void hang_up(struct transport *transport, size_t index) {
    struct link *link = &self_of(transport)->links[index];
    if (!link->peer) return;
    link->peer->data = NULL;
    enet_peer_disconnect_now(link->peer, 0);
    link->peer = NULL;
}

static void receive(struct transport *transport) {
    endpoint_receive(self_of(transport)->endpoint);
}

static void flush(struct transport *transport) {
    endpoint_flush(self_of(transport)->endpoint);
}

static void close_transport(struct transport *transport) {
    endpoint_close(self_of(transport)->endpoint);
    free(transport);
}

struct transport *enet_transport_open(size_t link_count, struct transport_handlers handlers,
                                      volley_error *error) {
    struct enet_transport *self = calloc(1, sizeof *self + link_count * sizeof *self->links);
    struct endpoint *endpoint =
        self ? endpoint_open(NULL, link_count, (struct endpoint_handler){self, take_event}) : NULL;
    if (!endpoint) {
        free(self);
        volley_fail(error, "cannot open a socket");
        return NULL;
    }
    enet_socket_set_option(endpoint_host(endpoint)->socket, ENET_SOCKOPT_RCVBUF, SOCKET_BYTES);
    self->transport =
        (struct transport){false, dial, send_message, hang_up, receive, flush, close_transport};
    self->handlers = handlers;
    self->endpoint = endpoint;
    return &self->transport;
}
