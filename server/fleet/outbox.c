// Requests that Redis must get in the end, in order.
#include "server/fleet/outbox.h"

#include <stdlib.h>
#include <string.h>

struct parcel {
    struct work link;
    const char *operation;
    uint64_t number;
    struct span value;
    char key[]; // The value's bytes follow.
};

bool outbox_add(struct outbox *outbox, const char *operation, const char *key, struct span value,
                uint64_t number) {
    const size_t bytes = sizeof(struct parcel) + strlen(key) + 1 + value.size;
    struct parcel *parcel = bytes <= OUTBOX_BYTES_MAX - outbox->bytes ? malloc(bytes) : NULL;
    if (!parcel) {
        outbox->dropped++;
        return false;
    }
    *parcel = (struct parcel){{.bytes = bytes}, operation, number};
    char *copy = stpcpy(parcel->key, key) + 1;
    parcel->value = (struct span){memcpy(copy, value.bytes, value.size), value.size};
    outbox->bytes += bytes;
    work_list_push(&outbox->unsent, &parcel->link);
    return true;
}

static void put_back_all_sent(struct outbox *outbox) {
    for (struct work *link; (link = work_list_pop(&outbox->unsent));)
        work_list_push(&outbox->sent, link);
    outbox->unsent = outbox->sent;
    outbox->sent = (struct work_list){0};
}

// Answers come in order. After a failure, those that are still to come are for parcels that have
// been put back, and the next connection is not ready until the last of them has come.
static void take_answer(void *context, const redisReply *reply) {
    struct outbox *outbox = context;
    if (!outbox->sent.first) return;
    if (!reply) {
        put_back_all_sent(outbox);
        return;
    }
    struct work *link = work_list_pop(&outbox->sent);
    outbox->bytes -= link->bytes;
    free(link);
}

void outbox_send(struct outbox *outbox, struct redis *redis) {
    while (outbox->unsent.first && redis_has_room(redis)) {
        const struct parcel *parcel = (const struct parcel *)outbox->unsent.first;
        struct registry_request request;
        registry_begin(&request, parcel->operation);
        registry_add_text(&request, parcel->key);
        registry_add_bytes(&request, parcel->value.bytes, parcel->value.size);
        registry_add_number(&request, parcel->number);
        if (!redis_ask(redis, &request, take_answer, outbox)) return;
        work_list_push(&outbox->sent, work_list_pop(&outbox->unsent));
    }
}

bool outbox_is_empty(const struct outbox *outbox) {
    return outbox->bytes == 0;
}

void outbox_free(struct outbox *outbox) {
    for (struct work *link; (link = work_list_pop(&outbox->unsent));) free(link);
    outbox->bytes = 0;
}
