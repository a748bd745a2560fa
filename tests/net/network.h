// A simulated link between a client and the server, as bad as a test wants.
#ifndef TESTS_NET_NETWORK_H
#define TESTS_NET_NETWORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { PACKET_OVERHEAD_BYTES = 38, ENCRYPTION_OVERHEAD_BYTES = 21 };

struct weather {
    uint32_t round_trip_ms, jitter_ms; // Jitter is each way, up or down.
    uint32_t loss_percent, burst_packets, duplicate_percent;
    bool cut;

    // A bottleneck in each direction, which drops what its queue has no room for. 0 is none.
    // Packets take up as much of it as encrypted ones would.
    uint32_t rate_kbit_s, queue_ms;
};

enum packet_kind { PACKET_DATAGRAM, PACKET_MESSAGE, PACKET_OPEN, PACKET_CLOSE };

struct packet {
    struct packet *next;
    uint64_t due_us;
    enum packet_kind kind;
    size_t size;
    uint8_t bytes[];
};

// One direction of one connection. All zero is empty.
struct lane {
    struct packet *first;
    uint32_t losing; // Packets left in a burst.
    uint64_t bottleneck_free_us;
};

// All chance comes from `*random`.
uint32_t network_draw(uint64_t *random, uint32_t below);

// Only a datagram can be lost for good. Any other kind then comes later, and keeps its place in
// order.
void lane_post(struct lane *lane, const struct weather *weather, uint64_t *random, uint64_t now_us,
               enum packet_kind kind, const uint8_t *bytes, size_t size);

// The next packet that has arrived, for the caller to free; or NULL.
struct packet *lane_take(struct lane *lane, uint64_t now_us);
void lane_empty(struct lane *lane);

#endif
