// Sockets on Linux, where the kernel filters datagrams and says which address each came to.
#include "host/net/socket.h"

#include <assert.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/sock_diag.h>
#include <stddef.h>
#include <string.h>

enum { UDP_HEADER_BYTES = 8 };

union route_control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(struct in_pktinfo))];
};

ENetSocket socket_open(ENetAddress *address) {
    ENetSocket opened = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (opened == ENET_SOCKET_NULL) return ENET_SOCKET_NULL;
    setsockopt(opened, IPPROTO_IP, IP_PKTINFO, &(int){1}, sizeof(int));
    if (!address) return opened;
    if (enet_socket_bind(opened, address) != 0) {
        int cause = errno;
        enet_socket_destroy(opened);
        errno = cause;
        return ENET_SOCKET_NULL;
    }
    enet_socket_get_address(opened, address);
    return opened;
}

// The port is shared only for the moment of binding, so that a second server still finds it taken.
bool socket_bind_beside(ENetSocket socket, const ENetAddress *address, ENetSocket wildcard) {
    enet_socket_set_option(socket, ENET_SOCKOPT_REUSEADDR, 1);
    enet_socket_set_option(wildcard, ENET_SOCKOPT_REUSEADDR, 1);
    bool bound = enet_socket_bind(socket, address) == 0;
    enet_socket_set_option(wildcard, ENET_SOCKOPT_REUSEADDR, 0);
    enet_socket_set_option(socket, ENET_SOCKOPT_REUSEADDR, 0);
    return bound;
}

// A broadcast was dialled at no address of ours.
static uint32_t dialled_host(struct msghdr *message) {
    const struct cmsghdr *control = CMSG_FIRSTHDR(message);
    if (!control || control->cmsg_type != IP_PKTINFO) return ENET_HOST_ANY;
    struct in_pktinfo info;
    memcpy(&info, CMSG_DATA(control), sizeof info);
    return info.ipi_addr.s_addr == info.ipi_spec_dst.s_addr ? info.ipi_addr.s_addr : ENET_HOST_ANY;
}

int socket_receive(ENetSocket socket, void *bytes, size_t capacity, struct route *route) {
    struct sockaddr_in remote;
    union route_control control;
    struct msghdr message = {.msg_name = &remote,
                             .msg_namelen = sizeof remote,
                             .msg_iov = &(struct iovec){bytes, capacity},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t size = recvmsg(socket, &message, 0);
    if (size < 0) return -1;
    *route =
        (struct route){{remote.sin_addr.s_addr, ntohs(remote.sin_port)}, dialled_host(&message)};
    return (int)size;
}

int socket_peek(ENetSocket socket, void *bytes, size_t capacity) {
    return (int)recv(socket, bytes, capacity, MSG_PEEK);
}

static struct sockaddr_in system_address(ENetAddress address) {
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(address.port), .sin_addr = {address.host}};
}

void socket_send(ENetSocket socket, const void *bytes, size_t size, const struct route *route) {
    struct sockaddr_in remote = system_address(route->remote);
    const struct in_pktinfo info = {.ipi_spec_dst = {route->local_host}};
    union route_control control = {.bytes = {0}};
    control.header.cmsg_len = CMSG_LEN(sizeof info);
    control.header.cmsg_level = IPPROTO_IP;
    control.header.cmsg_type = IP_PKTINFO;
    memcpy(CMSG_DATA(&control.header), &info, sizeof info);
    const struct msghdr message = {.msg_name = &remote,
                                   .msg_namelen = sizeof remote,
                                   .msg_iov = &(struct iovec){(void *)bytes, size},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = sizeof control};
    sendmsg(socket, &message, 0);
}

void socket_send_batch(ENetSocket socket, const struct outgoing_datagram *datagrams, size_t count) {
    assert(count <= SOCKET_BATCH_MAX);
    struct sockaddr_in remotes[SOCKET_BATCH_MAX];
    struct iovec payloads[SOCKET_BATCH_MAX];
    struct mmsghdr messages[SOCKET_BATCH_MAX];
    for (size_t i = 0; i < count; i++) {
        remotes[i] = system_address(datagrams[i].remote);
        payloads[i] = (struct iovec){(void *)datagrams[i].bytes, datagrams[i].size};
        messages[i] = (struct mmsghdr){{.msg_name = &remotes[i],
                                        .msg_namelen = sizeof remotes[i],
                                        .msg_iov = &payloads[i],
                                        .msg_iovlen = 1}};
    }

    // `sendmmsg` stops before a message that it cannot send, and fails only if that is the first.
    for (size_t done = 0; done < count;) {
        int sent = sendmmsg(socket, messages + done, (unsigned)(count - done), 0);
        done += sent > 0 ? (size_t)sent : 1;
    }
}

size_t socket_receive_batch(ENetSocket socket, struct incoming_datagram *datagrams,
                            size_t capacity) {
    struct sockaddr_in remotes[SOCKET_BATCH_MAX];
    struct iovec payloads[SOCKET_BATCH_MAX];
    struct mmsghdr messages[SOCKET_BATCH_MAX];
    for (size_t i = 0; i < SOCKET_BATCH_MAX; i++) {
        payloads[i] = (struct iovec){datagrams[i].bytes, capacity};
        messages[i] = (struct mmsghdr){{.msg_name = &remotes[i],
                                        .msg_namelen = sizeof remotes[i],
                                        .msg_iov = &payloads[i],
                                        .msg_iovlen = 1}};
    }
    const int count = recvmmsg(socket, messages, SOCKET_BATCH_MAX, 0, NULL);
    for (int i = 0; i < count; i++) {
        datagrams[i].remote = (ENetAddress){remotes[i].sin_addr.s_addr, ntohs(remotes[i].sin_port)};
        datagrams[i].size = messages[i].msg_len;
    }
    return count > 0 ? (size_t)count : 0;
}

// This filter sees a datagram without its UDP header, and returns which of the sockets gets it.
static bool steer_unsequenced(ENetSocket socket, size_t largest) {
    enum {
        COMMAND_AT = offsetof(ENetProtocolHeader, sentTime),
        LENGTH_AT = COMMAND_AT + offsetof(ENetProtocolSendUnsequenced, dataLength),
    };
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_H | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, ENET_PROTOCOL_HEADER_FLAG_MASK, 8, 0),
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, COMMAND_AT),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, BATCH_COMMAND, 0, 6),
        BPF_STMT(BPF_LD | BPF_H | BPF_ABS, LENGTH_AT),
        BPF_STMT(BPF_ALU | BPF_ADD | BPF_K, BATCH_FRAME_BYTES),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, (uint32_t)largest, 3, 0),
        BPF_STMT(BPF_LDX | BPF_W | BPF_LEN, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_X, 0, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, 1),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    const struct sock_fprog program = {sizeof code / sizeof *code, code};
    return setsockopt(socket, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program, sizeof program) == 0;
}

static bool share_port(ENetSocket socket) {
    return setsockopt(socket, SOL_SOCKET, SO_REUSEPORT, &(int){1}, sizeof(int)) == 0;
}

// A second server binds its first socket without SO_REUSEPORT, and so still finds the port taken.
ENetSocket socket_open_for_unsequenced(ENetSocket first, ENetSocket wildcard, size_t largest) {
    ENetAddress address;
    const ENetSocket second = socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (enet_socket_get_address(first, &address) == 0 && share_port(first) && share_port(second) &&
        (wildcard == ENET_SOCKET_NULL ? enet_socket_bind(second, &address) == 0
                                      : socket_bind_beside(second, &address, wildcard)) &&
        steer_unsequenced(second, largest))
        return second;
    enet_socket_destroy(second);
    return ENET_SOCKET_NULL;
}

// A filter sees the datagram with its UDP header, and returns how many bytes of it to keep.
bool socket_filter_sizes(ENetSocket socket, size_t smallest, size_t largest) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_LEN, 0),
        BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, (uint32_t)(UDP_HEADER_BYTES + smallest), 0, 2),
        BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, (uint32_t)(UDP_HEADER_BYTES + largest), 1, 0),
        BPF_STMT(BPF_RET | BPF_K, UINT32_MAX),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    const struct sock_fprog program = {sizeof code / sizeof *code, code};
    return setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) == 0;
}

uint32_t socket_drops(ENetSocket socket) {
    uint32_t figures[SK_MEMINFO_VARS] = {0};
    getsockopt(socket, SOL_SOCKET, SO_MEMINFO, figures, &(socklen_t){sizeof figures});
    return figures[SK_MEMINFO_DROPS];
}
