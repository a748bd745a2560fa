// A client that is no player: it sends the test's own server junk, oversized messages, wrong hellos
// and connections that never join. Usage: stranger PORT. It prints what came back, as JSON.
#include "host/net/endpoint.h"
#include "proto/timeline/hash_chain.h"
#include "proto/wire/hello.h"
#include "proto/wire/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TALKERS = 4, IDLERS = 400, JUNK = 4000, STEPS = 300, STEP_MS = 10 };

static uint8_t bytes[1 << 20];

static void keep_hello(void *size, const uint8_t *message, size_t message_size) {
    memcpy(bytes, message, message_size);
    *(size_t *)size = message_size;
}

static void talk(ENetPeer *peer, size_t index) {
    size_t size = 0;
    hello_send(&(volley_rules){.name = "chess"}, &(struct hello){.match = "m"}, keep_hello, &size);
    bytes[1] += index == 1;
    enet_peer_send(peer, VOLLEY_RELIABLE,
                   enet_packet_create(bytes,
                                      index == 0   ? size - 9
                                      : index == 3 ? sizeof bytes
                                                   : size,
                                      ENET_PACKET_FLAG_RELIABLE));
}

// The server closes those that have not joined in time, and others then get their places.
static int count_idle(const ENetHost *host) {
    int count = 0;
    for (size_t i = TALKERS; i < host->peerCount; i++)
        count += host->peers[i].state == ENET_PEER_STATE_CONNECTED;
    return count;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    const ENetAddress server = {htonl(INADDR_LOOPBACK), (enet_uint16)strtoul(argv[1], NULL, 10)};
    ENetHost *host = enet_host_create(NULL, TALKERS + IDLERS, ENDPOINT_CHANNELS, 0, 0);
    ENetSocket raw = enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM);
    int refusals[TALKERS] = {-1, -1, -1}, idle = 0;
    for (size_t i = 0; i < TALKERS + IDLERS; i++)
        enet_host_connect(host, &server, ENDPOINT_CHANNELS, 0);

    uint64_t junk[700] = {0};
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < JUNK / STEPS; i++) {
            for (size_t k = 0; k < 40; k++) junk[k] = hash_chain_extend(junk[k], k);
            enet_socket_send(raw, &server,
                             &(ENetBuffer){junk, i == 0 ? sizeof junk : junk[0] % 300}, 1);
        }
        for (ENetEvent event; enet_host_service(host, &event, STEP_MS) > 0;
             enet_packet_destroy(event.packet)) {
            size_t index = (size_t)(event.peer - host->peers);
            struct message message;
            if (event.type == ENET_EVENT_TYPE_CONNECT && index < TALKERS) talk(event.peer, index);
            if (event.type == ENET_EVENT_TYPE_CONNECT && count_idle(host) > idle)
                idle = count_idle(host);
            if (event.packet && index < TALKERS &&
                message_read(event.packet->data, event.packet->dataLength, &message))
                refusals[index] = (int)message.refusal;
        }
    }
    printf("{\"refusals\":[%d,%d,%d],\"idle_connected\":%d,\"sent\":%u,\"received\":%u}\n",
           refusals[0], refusals[1], refusals[2], idle, host->totalSentData,
           host->totalReceivedData);
    enet_host_destroy(host);
    return 0;
}
