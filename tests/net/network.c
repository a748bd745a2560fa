// A simulated link between a client and the server.
#include "tests/net/network.h"

#include "proto/timeline/hash_chain.h"

#include <stdlib.h>
#include <string.h>

enum { RESEND_MS = 30 }; // Besides a round trip.

uint32_t network_draw(uint64_t *random, uint32_t below) {
    *random = hash_chain_extend(*random, 1);
    return (uint32_t)(*random % below);
}

static uint64_t flight_us(const struct weather *weather, uint64_t *random) {
    int64_t jitter_us = (int64_t)network_draw(random, 2000 * weather->jitter_ms + 1) -
                        1000 * (int64_t)weather->jitter_ms;
    int64_t total_us = 500 * (int64_t)weather->round_trip_ms + jitter_us;
    return total_us > 0 ? (uint64_t)total_us : 0;
}

static bool is_lost(struct lane *lane, const struct weather *weather, uint64_t *random) {
    uint32_t burst = weather->burst_packets ? weather->burst_packets : 1,
             loss = weather->loss_percent;
    if (lane->losing == 0 && network_draw(random, burst * (100 - loss) + loss) < loss)
        lane->losing = burst;
    return lane->losing > 0 && lane->losing-- > 0;
}

static bool queue_is_full(const struct lane *lane, const struct weather *weather, uint64_t now_us) {
    return weather->rate_kbit_s > 0 &&
           lane->bottleneck_free_us > now_us + 1000ULL * weather->queue_ms;
}

// Returns when the packet's last bit has passed the bottleneck.
static uint64_t enqueue(struct lane *lane, const struct weather *weather, uint64_t now_us,
                        size_t size) {
    if (weather->rate_kbit_s == 0) return now_us;
    if (lane->bottleneck_free_us < now_us) lane->bottleneck_free_us = now_us;
    size += PACKET_OVERHEAD_BYTES + ENCRYPTION_OVERHEAD_BYTES;
    return lane->bottleneck_free_us += size * 8000 / weather->rate_kbit_s;
}

void lane_post(struct lane *lane, const struct weather *weather, uint64_t *random, uint64_t now_us,
               enum packet_kind kind, const uint8_t *bytes, size_t size) {
    bool reliable = kind != PACKET_DATAGRAM, overflows = queue_is_full(lane, weather, now_us);
    if (!reliable && (weather->cut || overflows)) return;
    uint64_t due_us = enqueue(lane, weather, now_us, size) + flight_us(weather, random);
    uint64_t resend_us = 1000ULL * (weather->round_trip_ms + RESEND_MS);
    if (!reliable && is_lost(lane, weather, random)) return;
    if (overflows) due_us += resend_us;
    while (reliable && network_draw(random, 100) < weather->loss_percent) due_us += resend_us;
    for (const struct packet *other = lane->first; reliable && other; other = other->next)
        if (other->kind != PACKET_DATAGRAM && other->due_us > due_us) due_us = other->due_us;

    struct packet *packet = malloc(sizeof *packet + size), **place = &lane->first;
    while (*place && (*place)->due_us <= due_us) place = &(*place)->next;
    *packet = (struct packet){*place, due_us, kind, size};
    if (size > 0) memcpy(packet->bytes, bytes, size);
    *place = packet;
    if (!reliable && network_draw(random, 100) < weather->duplicate_percent)
        lane_post(lane, weather, random, now_us, kind, bytes, size);
}

struct packet *lane_take(struct lane *lane, uint64_t now_us) {
    struct packet *packet = lane->first;
    if (!packet || packet->due_us > now_us) return NULL;
    lane->first = packet->next;
    return packet;
}

void lane_empty(struct lane *lane) {
    for (struct packet *packet; (packet = lane_take(lane, UINT64_MAX));) free(packet);
}
