// A server's lease, and what its own history lets it conclude about the others.
#include "proto/fleet/lease.h"

void lease_take_renewal(struct lease *lease, uint64_t sent_us, uint64_t now_us, bool was_known) {
    if (!was_known || !lease_is_held(lease, now_us)) lease->unbroken_since_us = now_us;
    lease->held = true;
    lease->renewed_us = sent_us;
}

void lease_break(struct lease *lease) {
    lease->held = false;
}

bool lease_is_held(const struct lease *lease, uint64_t now_us) {
    return lease->held && now_us < lease->renewed_us + LEASE_GAP_US;
}

uint64_t lease_unbroken_us(const struct lease *lease, uint64_t now_us) {
    if (!lease_is_held(lease, now_us) || now_us < lease->unbroken_since_us) return 0;
    return now_us - lease->unbroken_since_us;
}

bool lease_trusts_lapses(const struct lease *lease, uint64_t now_us) {
    return lease_unbroken_us(lease, now_us) >= LEASE_US;
}
