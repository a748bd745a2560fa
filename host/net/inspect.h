// Looks into a datagram of ENet's before ENet does.
#ifndef HOST_NET_INSPECT_H
#define HOST_NET_INSPECT_H

#include <enet/enet.h>
#include <stdbool.h>
#include <stdint.h>

// The sizes of the datagrams that our peers send. The least is a header and one command.
enum { UDP_BYTES_MIN = 6, UDP_BYTES_MAX = 1200 };

struct datagram_facts {
    size_t peer_id; // The receiver's number for the sender, unless it `connects`.
    bool connects;
    uint32_t connect_id;
};

// False for a datagram that none of our own peers would send. That takes in fragments, with which
// a stranger could reserve memory, and which no message of ours needs.
bool datagram_inspect(const uint8_t *bytes, size_t size, struct datagram_facts *facts);

size_t datagram_peer_id(const uint8_t *bytes);
void datagram_set_peer_id(uint8_t *bytes, size_t peer_id);

#endif
