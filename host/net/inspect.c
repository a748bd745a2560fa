// Looks into a datagram of ENet's before ENet does.
#include "host/net/inspect.h"

#include <stddef.h>
#include <string.h>

static uint16_t read_16(const uint8_t *bytes) {
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

// Notes what a whole command says, and returns the size of the data that follow it; or -1 for a
// command that our peers never send.
static int inspect_command(const uint8_t *command, struct datagram_facts *facts) {
    switch (command[0] & ENET_PROTOCOL_COMMAND_MASK) {
    case ENET_PROTOCOL_COMMAND_SEND_RELIABLE:
        return read_16(command + offsetof(ENetProtocolSendReliable, dataLength));
    case ENET_PROTOCOL_COMMAND_SEND_UNSEQUENCED:
        return read_16(command + offsetof(ENetProtocolSendUnsequenced, dataLength));
    case ENET_PROTOCOL_COMMAND_CONNECT:
        facts->connects = true;
        memcpy(&facts->connect_id, command + offsetof(ENetProtocolConnect, connectID),
               sizeof facts->connect_id);
        return 0;
    case ENET_PROTOCOL_COMMAND_ACKNOWLEDGE:
    case ENET_PROTOCOL_COMMAND_VERIFY_CONNECT:
    case ENET_PROTOCOL_COMMAND_DISCONNECT:
    case ENET_PROTOCOL_COMMAND_PING:
    case ENET_PROTOCOL_COMMAND_BANDWIDTH_LIMIT:
    case ENET_PROTOCOL_COMMAND_THROTTLE_CONFIGURE: return 0;
    default: return -1;
    }
}

bool datagram_inspect(const uint8_t *bytes, size_t size, struct datagram_facts *facts) {
    if (size < UDP_BYTES_MIN || size > UDP_BYTES_MAX) return false;
    uint16_t header = read_16(bytes);
    if (header & ENET_PROTOCOL_HEADER_FLAG_COMPRESSED) return false;
    *facts = (struct datagram_facts){.peer_id = datagram_peer_id(bytes)};

    size_t at = header & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME
                    ? sizeof(ENetProtocolHeader)
                    : offsetof(ENetProtocolHeader, sentTime);
    while (at < size) {
        uint8_t number = bytes[at] & ENET_PROTOCOL_COMMAND_MASK;
        if (number >= ENET_PROTOCOL_COMMAND_COUNT) return false;
        size_t command_size = enet_protocol_command_size(number);
        if (command_size > size - at) return false;
        int data_size = inspect_command(bytes + at, facts);
        if (data_size < 0) return false;
        at += command_size + (size_t)data_size;
    }
    return at == size && facts->connects == (facts->peer_id == ENET_PROTOCOL_MAXIMUM_PEER_ID);
}

size_t datagram_peer_id(const uint8_t *bytes) {
    return read_16(bytes) & ENET_PROTOCOL_MAXIMUM_PEER_ID;
}

void datagram_set_peer_id(uint8_t *bytes, size_t peer_id) {
    size_t header = (read_16(bytes) & ~(size_t)ENET_PROTOCOL_MAXIMUM_PEER_ID) | peer_id;
    bytes[0] = (uint8_t)(header >> 8);
    bytes[1] = (uint8_t)header;
}
