// Encrypts and authenticates the messages of one connection, and refuses those that are replayed.
#ifndef PROTO_WIRE_ENCRYPTION_H
#define PROTO_WIRE_ENCRYPTION_H

#include "proto/wire/token.h"

// The first byte of a reliable message that belongs to this layer, and not to the session's.
enum { HANDSHAKE_REQUEST = 0x20, HANDSHAKE_RESPONSE, ENCRYPTED_MESSAGE, HANDSHAKE_PART };

enum {
    HANDSHAKE_RANDOM_BYTES = 32,
    ENCRYPTION_OVERHEAD_MAX = 21,
    ENCRYPTED_BYTES_MAX = VOLLEY_MESSAGE_MAX + ENCRYPTION_OVERHEAD_MAX
};

// Calls `send` with each message of a client's request, for the reliable channel. A token may be
// longer than a message, so parts of its public part may come before the HANDSHAKE_REQUEST.
void handshake_send(const char *public_part, size_t size,
                    const uint8_t client_random[HANDSHAKE_RANDOM_BYTES],
                    void (*send)(void *context, const uint8_t *bytes, size_t size), void *context);

// Appends what one of those messages has of the token. After a HANDSHAKE_REQUEST, `public_part` is
// whole, and the client's random bytes follow the message's first.
bool handshake_collect(struct buffer *public_part, const uint8_t *bytes, size_t size,
                       volley_error *error);

// Each direction has its own key, and in it each channel counts its own messages.
struct encryption {
    bool on;
    uint8_t keys[2][KEY_BYTES]; // To send, and to receive.
    uint32_t sent[2], newest[2];
    uint64_t seen[2]; // Bit n: the message n before the newest has come.
};

// Both sides' randomness goes into the keys, so neither a replayed handshake nor a restarted server
// can bring a key, and so a nonce, back.
void encryption_start(struct encryption *encryption, bool server,
                      const uint8_t secret[TOKEN_SECRET_BYTES],
                      const uint8_t client_random[HANDSHAKE_RANDOM_BYTES],
                      const uint8_t server_random[HANDSHAKE_RANDOM_BYTES]);

// Returns the size, or 0 if the connection has used up its numbers.
size_t encrypt_message(struct encryption *encryption, volley_channel channel, const uint8_t *bytes,
                       size_t size, uint8_t out[ENCRYPTED_BYTES_MAX]);

// Returns the size, or 0 if it is forged, damaged or replayed.
size_t decrypt_message(struct encryption *encryption, volley_channel channel, const uint8_t *bytes,
                       size_t size, uint8_t out[VOLLEY_MESSAGE_MAX]);

#endif
