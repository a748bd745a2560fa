// What a webhook says, and its signatures.
#include "server/outbound/webhook_message.h"

#include "server/common/log.h"

#include <sodium.h>
#include <string.h>

#define KEY_PREFIX "whsec_"

enum { KEY_BYTES_MIN = 24 };

bool webhook_key_parse(const char *text, struct webhook_key *key) {
    if (strncmp(text, KEY_PREFIX, strlen(KEY_PREFIX)) != 0) return false;
    text += strlen(KEY_PREFIX);
    if (sodium_base642bin(key->bytes, sizeof key->bytes, text, strlen(text), "=", &key->size, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0)
        return false;
    return key->size >= KEY_BYTES_MIN;
}

char *webhook_compose(const char *type, const cJSON *data, const char *suffix,
                      char id[WEBHOOK_ID_BYTES]) {
    char random[24];
    snprintf(random, sizeof random, "%08x%08x", randombytes_random(), randombytes_random());
    snprintf(id, WEBHOOK_ID_BYTES, "msg_%s_%s", json_get_text(data, "instance"),
             suffix ? suffix : random);

    cJSON *payload = cJSON_CreateObject();
    cJSON_AddStringToObject(payload, "type", type);
    log_add_time(payload, "timestamp");
    cJSON_AddItemReferenceToObject(payload, "data", (cJSON *)data);
    char *body = cJSON_PrintUnformatted(payload);
    cJSON_Delete(payload);
    return body;
}

bool webhook_id_is_valid(const char *id) {
    const size_t length = strspn(id, "0123456789_-abcdefghijklmnopqrstuvwxyz");
    return length > 0 && length < WEBHOOK_ID_BYTES && !id[length];
}

void webhook_sign(const struct webhook_keys *keys, const char *id, const char *timestamp,
                  const char *body, char signatures[WEBHOOK_SIGNATURES_BYTES]) {
    const char *const parts[] = {id, ".", timestamp, ".", body};
    char *end = signatures;
    for (const struct webhook_key *key = keys->items; key < keys->items + keys->count; key++) {
        crypto_auth_hmacsha256_state state;
        uint8_t mac[crypto_auth_hmacsha256_BYTES];
        crypto_auth_hmacsha256_init(&state, key->bytes, key->size);
        for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
            crypto_auth_hmacsha256_update(&state, (const uint8_t *)parts[i], strlen(parts[i]));
        crypto_auth_hmacsha256_final(&state, mac);
        end = stpcpy(end, end == signatures ? "v1," : " v1,");
        sodium_bin2base64(end, WEBHOOK_SIGNATURES_BYTES - (size_t)(end - signatures), mac,
                          sizeof mac, sodium_base64_VARIANT_ORIGINAL);
        end += strlen(end);
    }
}
