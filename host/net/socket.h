// What ENet's own socket calls cannot do. Each platform has a file that implements this one.
#ifndef HOST_NET_SOCKET_H
#define HOST_NET_SOCKET_H

#include <enet/enet.h>
#include <stdbool.h>
#include <stdint.h>

// The IP and UDP headers in front of each datagram.
enum { UDP_IP_HEADER_BYTES = 28 };

// Both ends of a datagram's way.
struct route {
    ENetAddress remote;
    uint32_t local_host; // The address that the remote end dialled, or ENET_HOST_ANY if unknown.
};

// A UDP socket that never blocks, bound to `address` unless that is NULL; port 0 is replaced by the
// one that the system chose. On failure: ENET_SOCKET_NULL, with `errno` set.
ENetSocket socket_open(ENetAddress *address);

// Binds `socket` to one address on the port that `wildcard` holds for all. Datagrams to that
// address then come to `socket`, and its answers leave from there.
bool socket_bind_beside(ENetSocket socket, const ENetAddress *address, ENetSocket wildcard);

// Reads a datagram, cut to `capacity`, and returns its size, which may be 0; or -1 if none waits.
int socket_receive(ENetSocket socket, void *bytes, size_t capacity, struct route *route);

// The same, but the datagram stays in the socket.
int socket_peek(ENetSocket socket, void *bytes, size_t capacity);

void socket_send(ENetSocket socket, const void *bytes, size_t size, const struct route *route);

enum { SOCKET_BATCH_MAX = 64 };

// ENet's header without its time, and then this command, come before a message of a batch.
enum {
    BATCH_COMMAND = ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED | ENET_PROTOCOL_COMMAND_FLAG_UNSEQUENCED,
    BATCH_FRAME_BYTES = sizeof(uint16_t) + sizeof(ENetProtocolSendUnsequenced),
};

struct outgoing_datagram {
    ENetAddress remote;
    const void *bytes;
    size_t size;
};

// Sends up to SOCKET_BATCH_MAX, in order. One that the system refuses is lost, and the rest go on.
void socket_send_batch(ENetSocket socket, const struct outgoing_datagram *datagrams, size_t count);

struct incoming_datagram {
    ENetAddress remote;
    uint8_t *bytes; // The caller sets this to room for `capacity`.
    size_t size;
};

// Reads up to SOCKET_BATCH_MAX, each cut to `capacity`, and returns how many.
size_t socket_receive_batch(ENetSocket socket, struct incoming_datagram *datagrams,
                            size_t capacity);

// Opens a second socket at the address of `first`, which gets each datagram that is one unsequenced
// command of ENet's and at most `largest` bytes. `wildcard` is as for `socket_bind_beside`, or
// ENET_SOCKET_NULL. Returns ENET_SOCKET_NULL if this kernel cannot.
ENetSocket socket_open_for_unsequenced(ENetSocket first, ENetSocket wildcard, size_t largest);

// Has the kernel drop datagrams of any other size, or returns false if this kernel cannot.
bool socket_filter_sizes(ENetSocket socket, size_t smallest, size_t largest);

// How many datagrams the kernel has dropped, by that filter or for lack of room. The count wraps.
uint32_t socket_drops(ENetSocket socket);

#endif
