// What a webhook says, and its signatures, as Standard Webhooks specifies.
#ifndef SERVER_OUTBOUND_WEBHOOK_MESSAGE_H
#define SERVER_OUTBOUND_WEBHOOK_MESSAGE_H

#include "proto/wire/json.h"

enum {
    WEBHOOK_ID_BYTES = 64,
    WEBHOOK_KEYS_MAX = 8,
    WEBHOOK_KEY_BYTES_MAX = 64,
    WEBHOOK_SIGNATURES_BYTES = WEBHOOK_KEYS_MAX * 48 + 1,
};

struct webhook_keys {
    struct webhook_key {
        uint8_t bytes[WEBHOOK_KEY_BYTES_MAX];
        size_t size;
    } items[WEBHOOK_KEYS_MAX];
    size_t count;
};

// `text` is "whsec_" and the key in base64.
bool webhook_key_parse(const char *text, struct webhook_key *key);

// Returns an event's body, which the caller frees with `cJSON_free`, and sets its id to
// "msg_INSTANCE_SUFFIX". `data` names the match's "instance". An event that a match has only once
// needs a fixed suffix, such as "ended", so that it has the same id if a restart makes it again. A
// NULL suffix is random.
char *webhook_compose(const char *type, const cJSON *data, const char *suffix,
                      char id[WEBHOOK_ID_BYTES]);

// Whether an id that was stored elsewhere is fit for a header and for a file's name.
bool webhook_id_is_valid(const char *id);

// Writes a signature by each key, with spaces between them.
void webhook_sign(const struct webhook_keys *keys, const char *id, const char *timestamp,
                  const char *body, char signatures[WEBHOOK_SIGNATURES_BYTES]);

#endif
