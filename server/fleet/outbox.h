// Requests that Redis must get in the end, in order: owed webhooks, and bundles.
//
// Each is kept until it has been answered, so it may be carried out twice.
#ifndef SERVER_FLEET_OUTBOX_H
#define SERVER_FLEET_OUTBOX_H

#include "server/fleet/redis.h"
#include "server/work_queue.h"

enum { OUTBOX_BYTES_MAX = 64 << 20 };

// All zero is empty.
struct outbox {
    struct work_list sent, unsent;
    size_t bytes;
    uint64_t dropped;
};

// The request is `operation`, which must be static, with these three arguments. Copies the rest.
// Returns false, and counts the request as dropped, if there is no room.
bool outbox_add(struct outbox *outbox, const char *operation, const char *key, struct span value,
                uint64_t number);

void outbox_send(struct outbox *outbox, struct redis *redis);
bool outbox_is_empty(const struct outbox *outbox);

// Call it once the connection is closed.
void outbox_free(struct outbox *outbox);

#endif
