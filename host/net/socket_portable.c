// Sockets on Windows and macOS, where no server runs: plain calls, with no help from the kernel.
#include "host/net/socket.h"

#include <errno.h>
#include <netdb.h>

#ifdef _WIN32
static void set_errno(void) {
    int cause = WSAGetLastError();
    errno = cause == WSAEADDRINUSE ? EEXIST : EACCES; // The C runtime has no words for sockets.
}

// Windows fails a read that cuts a datagram short.
static int size_read(int result, size_t capacity) {
    return result < 0 && WSAGetLastError() == WSAEMSGSIZE ? (int)capacity : result;
}
#else
static void set_errno(void) {
}

static int size_read(ssize_t result, size_t capacity) {
    (void)capacity;
    return (int)result;
}
#endif

ENetSocket socket_open(ENetAddress *address) {
    if (enet_initialize() != 0) return ENET_SOCKET_NULL;
    ENetSocket opened = enet_socket_create(ENET_SOCKET_TYPE_DATAGRAM);
    if (opened == ENET_SOCKET_NULL) return ENET_SOCKET_NULL;
    enet_socket_set_option(opened, ENET_SOCKOPT_NONBLOCK, 1);
    if (enet_socket_bind(opened, address ? address : &(ENetAddress){0}) != 0) {
        set_errno();
        enet_socket_destroy(opened);
        return ENET_SOCKET_NULL;
    }
    if (address) enet_socket_get_address(opened, address);
    return opened;
}

int socket_receive(ENetSocket socket, void *bytes, size_t capacity, struct route *route) {
    struct sockaddr_in remote = {0};
    socklen_t remote_size = sizeof remote;
    int size = size_read(
        recvfrom(socket, bytes, capacity, 0, (struct sockaddr *)&remote, &remote_size), capacity);
    *route = (struct route){{remote.sin_addr.s_addr, ntohs(remote.sin_port)}, ENET_HOST_ANY};
    return size;
}

int socket_peek(ENetSocket socket, void *bytes, size_t capacity) {
    return size_read(recv(socket, bytes, capacity, MSG_PEEK), capacity);
}

void socket_send(ENetSocket socket, const void *bytes, size_t size, const struct route *route) {
    enet_socket_send(socket, &route->remote,
                     &(ENetBuffer){.data = (void *)bytes, .dataLength = size}, 1);
}

void socket_send_batch(ENetSocket socket, const struct outgoing_datagram *datagrams, size_t count) {
    for (const struct outgoing_datagram *next = datagrams; next < datagrams + count; next++)
        socket_send(socket, next->bytes, next->size, &(struct route){next->remote});
}

size_t socket_receive_batch(ENetSocket socket, struct incoming_datagram *datagrams,
                            size_t capacity) {
    (void)socket, (void)datagrams, (void)capacity;
    return 0;
}

ENetSocket socket_open_for_unsequenced(ENetSocket first, ENetSocket wildcard, size_t largest) {
    (void)first, (void)wildcard, (void)largest;
    return ENET_SOCKET_NULL;
}

bool socket_filter_sizes(ENetSocket socket, size_t smallest, size_t largest) {
    (void)socket, (void)smallest, (void)largest;
    return false;
}

uint32_t socket_drops(ENetSocket socket) {
    (void)socket;
    return 0;
}
