// A server's lease, and what its own history lets it conclude about the others.
//
// Each server renews a lease in the store. A lapsed lease suggests a dead server, but an outage of
// the store lapses them all. A server sees that in its own lease. So it judges nobody until its own
// has been unbroken for a whole lease's time, in which every server that lives has come back too.
//
// No lease is needed for safety: that is the fence's job. See lifecycle.h.
#ifndef PROTO_FLEET_LEASE_H
#define PROTO_FLEET_LEASE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    LEASE_US = 3000000,
    LEASE_RENEW_US = 500000,

    // A server that has not renewed for this long is sent no players and no matches.
    LEASE_SILENT_US = 1500000,

    // A longer gap breaks a lease. It is shorter than any stall of the store that could lapse
    // the lease of a server that renews on time.
    LEASE_GAP_US = 2000000,
};

// All zero has never been held.
struct lease {
    bool held;
    uint64_t renewed_us; // When the last renewal that was answered had been sent.
    uint64_t unbroken_since_us;
};

// `was_known` is whether the store still had this server's last lease, lapsed or not.
void lease_take_renewal(struct lease *lease, uint64_t sent_us, uint64_t now_us, bool was_known);

// The connection has failed, or an answer has shown that the store has lost its data.
void lease_break(struct lease *lease);

bool lease_is_held(const struct lease *lease, uint64_t now_us);

// 0 unless it is held.
uint64_t lease_unbroken_us(const struct lease *lease, uint64_t now_us);

// Whether another server's lapsed lease means that it is gone.
bool lease_trusts_lapses(const struct lease *lease, uint64_t now_us);

#endif
