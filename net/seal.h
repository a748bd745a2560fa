// Encrypts and authenticates the messages of one connection, and refuses those that are replayed.
#ifndef NET_SEAL_H
#define NET_SEAL_H

#include "net/token.h"

// The first byte of a reliable message that belongs to this layer, and not to the session's.
enum { SEAL_KNOCK = 0x20, SEAL_ANSWER, SEAL_CLOSED };

enum {
    SEAL_RANDOM_BYTES = 32,
    SEAL_OVERHEAD_MAX = 21,
    SEALED_MAX = VOLLEY_MESSAGE_MAX + SEAL_OVERHEAD_MAX
};

// Each direction has its own key, and in it each channel counts its own messages.
struct seal {
    bool on;
    uint8_t keys[2][KEY_BYTES]; // To send, and to receive.
    uint32_t sent[2], newest[2];
    uint64_t seen[2]; // Bit n: the message n before the newest has come.
};

// Both sides' randomness goes into the keys, so neither a replayed knock nor a restarted server can
// bring a key, and so a nonce, back.
void seal_start(struct seal *seal, bool server, const uint8_t secret[TOKEN_SECRET_BYTES],
                const uint8_t client_random[SEAL_RANDOM_BYTES],
                const uint8_t server_random[SEAL_RANDOM_BYTES]);

// Returns the size, or 0 if the connection has used up its numbers.
size_t seal_close(struct seal *seal, volley_channel channel, const uint8_t *bytes, size_t size,
                  uint8_t out[SEALED_MAX]);

// Returns the size, or 0 if it is forged, damaged or replayed.
size_t seal_open(struct seal *seal, volley_channel channel, const uint8_t *bytes, size_t size,
                 uint8_t out[VOLLEY_MESSAGE_MAX]);

#endif
