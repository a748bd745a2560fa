// Posts events to a studio's backend, signed as Standard Webhooks specifies, at least once each.
//
// An event is owed until the receiver answers it with 2xx. With a data folder it is a file in
// webhooks/ for that long, so the next server sends what this one could not. A few threads post;
// one match's events all go to one of them, so they arrive in order unless one has to be retried.
#ifndef SERVER_BACKEND_WEBHOOKS_H
#define SERVER_BACKEND_WEBHOOKS_H

#include "proto/wire/json.h"
#include "proto/wire/rate_limit.h"
#include "server/backend/fetch.h"
#include "server/storage/store.h"

enum {
    WEBHOOK_SENDERS = 8,
    WEBHOOK_KEY_BYTES_MAX = 64,
    WEBHOOK_ID_BYTES = 64,
    WEBHOOK_OWED_BYTES_MAX = 64 << 20
};

struct webhook_key {
    uint8_t bytes[WEBHOOK_KEY_BYTES_MAX];
    size_t size;
};

// `text` is "whsec_" and the key in base64.
bool webhook_key_parse(const char *text, struct webhook_key *key);

// Is told, on the loop, of each event as it comes to be owed and as it ceases to be.
struct webhook_ledger {
    void *context;
    void (*owe)(void *context, const char *id, uint64_t created_unix_us, const char *body);
    void (*settle)(void *context, const char *id);
};

// All zero posts nothing.
struct webhooks {
    // These do not change after the start.
    struct store *store;
    struct url url;
    struct webhook_key key;
    struct webhook_ledger ledger; // Optional.

    struct webhook_sender {
        struct work_queue queue;
        struct fetch_client client;
    } senders[WEBHOOK_SENDERS];

    // These belong to the loop.
    struct work_list resting; // Until their next attempts.
    size_t resting_count, owed_count, owed_bytes;
    uint64_t delivered, failures, dropped;
    struct rate_limit logged;
};

// Takes up the events that an earlier server left.
bool webhooks_start(struct webhooks *webhooks, const struct url *url, const struct webhook_key *key,
                    struct store *store, volley_error *error);

// `data` names the match's "instance", and is copied. An event that a match has only `once` has an
// id made of that and its type, so it is the same if a restart makes the event again.
void webhooks_post(struct webhooks *webhooks, const char *type, const cJSON *data, bool once);

// The id and the body that `webhooks_post` would send. The caller frees the body with `cJSON_free`.
char *webhook_compose(const char *type, const cJSON *data, bool once, char id[WEBHOOK_ID_BYTES]);

// Takes on an event that another server owed.
void webhooks_adopt(struct webhooks *webhooks, const char *id, const char *body,
                    uint64_t created_unix_us);

// Takes the answers that have come, and retries what is due.
void webhooks_update(struct webhooks *webhooks, uint64_t now_us);

// Makes every event that is resting due now.
void webhooks_hurry(struct webhooks *webhooks);

// Whether no event is on its way: each has been delivered, or is resting after a failure.
bool webhooks_are_idle(const struct webhooks *webhooks);

// Call the first while the disk's thread runs, and the second once it has stopped.
void webhooks_stop(struct webhooks *webhooks);
void webhooks_free(struct webhooks *webhooks);

// How long after an attempt began the next is due, for an event of this age.
uint64_t webhook_back_off_us(uint32_t failures, uint64_t age_s);

#endif
