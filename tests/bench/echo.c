// The least that a server on ENet and libuv can do: echo each peer's datagram, 60 times a second.
// Usage: bench-echo PEERS       serves, and prints its port
//        bench-echo PEERS PORT  is the peers
#include <enet/enet.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

enum { PASS_MS = 4, PASSES_PER_SECOND = 240, PAYLOAD_BYTES = 16, SOCKET_BYTES = 8 << 20 };

static ENetHost *host;
static int serves;
static uint64_t next_pass;

static void say(ENetPeer *peer) {
    static const uint8_t PAYLOAD[PAYLOAD_BYTES];
    ENetPacket *packet = enet_packet_create(PAYLOAD, sizeof PAYLOAD, ENET_PACKET_FLAG_UNSEQUENCED);
    peer->packetThrottle = ENET_PEER_PACKET_THROTTLE_SCALE;
    if (enet_peer_send(peer, 0, packet) != 0) enet_packet_destroy(packet);
}

static void pass(uv_timer_t *timer) {
    (void)timer;
    ENetEvent event;
    for (enet_uint32 before = host->totalReceivedPackets - 256;
         host->totalReceivedPackets - before >= 256;) {
        before = host->totalReceivedPackets;
        for (int got = enet_host_service(host, &event, 0); got > 0;
             got = enet_host_check_events(host, &event)) {
            if (serves && event.type == ENET_EVENT_TYPE_RECEIVE) say(event.peer);
            enet_packet_destroy(event.packet);
        }
    }
    uint64_t due = uv_hrtime() / (1000000000 / PASSES_PER_SECOND);
    for (next_pass = due > next_pass + 4 ? due : next_pass; !serves && next_pass <= due;
         next_pass++)
        for (size_t i = next_pass % 4; i < host->peerCount; i += 4) say(&host->peers[i]);
    enet_host_flush(host);
}

int main(int argc, char **argv) {
    if (argc < 2) return 2;
    size_t peers = strtoul(argv[1], NULL, 10);
    ENetAddress address = {htonl(INADDR_LOOPBACK),
                           argc > 2 ? (enet_uint16)strtoul(argv[2], NULL, 10) : 0};
    serves = argc == 2;
    host = enet_host_create(serves ? &address : NULL, peers, 1, 0, 0);
    if (!host) return 1;
    enet_socket_set_option(host->socket, ENET_SOCKOPT_RCVBUF, SOCKET_BYTES);
    for (size_t i = 0; !serves && i < peers; i++) enet_host_connect(host, &address, 1, 0);
    printf("{\"event\":\"listening\",\"port\":%u}\n", host->address.port);
    fflush(stdout);

    uv_timer_t timer;
    uv_timer_init(uv_default_loop(), &timer);
    uv_timer_start(&timer, pass, PASS_MS, PASS_MS);
    return uv_run(uv_default_loop(), UV_RUN_DEFAULT);
}
