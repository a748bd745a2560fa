// The keys whose tokens a server admits. A token does not name its key, so each is tried.
#ifndef SERVER_COMMON_KEYRING_H
#define SERVER_COMMON_KEYRING_H

#include "proto/wire/encryption.h"

enum { KEYS_MAX = 8, FINGERPRINT_BYTES = 17 };

struct key {
    uint8_t bytes[KEY_BYTES];
    char fingerprint[FINGERPRINT_BYTES]; // In hex. It is no secret, and alike on every server.
};

// The last key mints. A server with none is open.
struct keyring {
    struct key keys[KEYS_MAX];
    size_t count;
};

void keyring_add(struct keyring *keyring, const uint8_t bytes[KEY_BYTES]);

// Returns the key that made a whole token, and sets its claims; or returns NULL.
const struct key *keyring_verify(const struct keyring *keyring, const char *token,
                                 struct claims *claims, volley_error *error);

// Over ENet a token's secret does not travel. The first encrypted message proves that the client
// has it, and only then is the key known. This holds what each key would make of the token.
struct handshake {
    uint8_t client_random[HANDSHAKE_RANDOM_BYTES], server_random[HANDSHAKE_RANDOM_BYTES];
    uint8_t secrets[KEYS_MAX][TOKEN_SECRET_BYTES], ids[KEYS_MAX][TOKEN_ID_SIZE];
};

// Reads the claims of a token's public part, which are not yet to be trusted.
bool keyring_begin_handshake(const struct keyring *keyring, struct handshake *handshake,
                             const char *public_part, size_t size, struct claims *claims,
                             volley_error *error);

// Returns the key by which a message decrypts, or NULL. With a key, it sets the claims' id and
// starts the encryption, for which that message is still fresh.
const struct key *keyring_finish_handshake(const struct keyring *keyring,
                                           const struct handshake *handshake,
                                           volley_channel channel, const uint8_t *bytes,
                                           size_t size, struct claims *claims,
                                           struct encryption *encryption);

#endif
