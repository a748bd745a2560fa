// The keys whose tokens a server admits.
#include "server/common/keyring.h"

#include "proto/wire/hello.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>

void keyring_add(struct keyring *keyring, const uint8_t bytes[KEY_BYTES]) {
    static const uint8_t LABEL[] = "volley key fingerprint";
    assert(keyring->count < KEYS_MAX);
    struct key *key = &keyring->keys[keyring->count++];
    uint8_t hash[crypto_generichash_BYTES];
    memcpy(key->bytes, bytes, KEY_BYTES);
    crypto_generichash(hash, sizeof hash, LABEL, sizeof LABEL - 1, bytes, KEY_BYTES);
    sodium_bin2hex(key->fingerprint, FINGERPRINT_BYTES, hash, FINGERPRINT_BYTES / 2);
}

const struct key *keyring_verify(const struct keyring *keyring, const char *token,
                                 struct claims *claims, volley_error *error) {
    uint8_t given[TOKEN_SECRET_BYTES], real[TOKEN_SECRET_BYTES];
    size_t size;
    if (!token_split(token, &size, given, error)) return NULL;
    for (const struct key *key = keyring->keys; key < keyring->keys + keyring->count; key++) {
        if (!token_open(key->bytes, token, size, claims, real, error)) return NULL;
        if (sodium_memcmp(given, real, sizeof real) == 0) return key;
    }
    volley_fail(error, "%s", refusal_text(REFUSAL_TOKEN_INVALID));
    return NULL;
}

bool keyring_begin_handshake(const struct keyring *keyring, struct handshake *handshake,
                             const char *public_part, size_t size, struct claims *claims,
                             volley_error *error) {
    for (size_t i = 0; i < keyring->count; i++) {
        const uint8_t *key = keyring->keys[i].bytes;
        if (!token_open(key, public_part, size, claims, handshake->secrets[i], error)) return false;
        memcpy(handshake->ids[i], claims->id, TOKEN_ID_SIZE);
    }
    return keyring->count > 0 || volley_fail(error, "this server takes no token");
}

const struct key *keyring_finish_handshake(const struct keyring *keyring,
                                           const struct handshake *handshake,
                                           volley_channel channel, const uint8_t *bytes,
                                           size_t size, struct claims *claims,
                                           struct encryption *encryption) {
    for (size_t i = 0; i < keyring->count; i++) {
        uint8_t plain[VOLLEY_MESSAGE_MAX];
        encryption_start(encryption, true, handshake->secrets[i], handshake->client_random,
                         handshake->server_random);
        struct encryption trial = *encryption;
        if (decrypt_message(&trial, channel, bytes, size, plain) == 0) continue;
        memcpy(claims->id, handshake->ids[i], TOKEN_ID_SIZE);
        return &keyring->keys[i];
    }
    return NULL;
}
