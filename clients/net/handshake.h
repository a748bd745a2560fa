// A client's side of the handshake that proves its token over ENet, and of the encryption after it.
#ifndef CLIENTS_NET_HANDSHAKE_H
#define CLIENTS_NET_HANDSHAKE_H

#include "proto/wire/encryption.h"

// All zero is that of a client with no token, whose messages pass as they are.
struct handshake {
    size_t public_size;
    struct encryption encryption;
    uint8_t secret[TOKEN_SECRET_BYTES];
    uint8_t random[HANDSHAKE_RANDOM_BYTES]; // Ours, for this connection.
    char public_part[VOLLEY_TOKEN_MAX];     // Of the token.
};

// `token` may be NULL or empty.
bool handshake_set_token(struct handshake *handshake, const char *token, volley_error *error);

// Starts on a new connection, and calls `send` for the reliable channel. Returns true if there is
// no token to prove, so that the hello may go at once.
bool handshake_begin(struct handshake *handshake,
                     void (*send)(void *context, const uint8_t *bytes, size_t size), void *context);

enum handshake_event {
    HANDSHAKE_IGNORED,
    HANDSHAKE_FINISHED, // The hello may go.
    HANDSHAKE_MESSAGE,
    HANDSHAKE_BROKEN // A reliable message did not decrypt, and ENet will not deliver it again.
};

// Takes what has arrived. With HANDSHAKE_MESSAGE, `bytes` and `size` are then the plain message,
// which may be in `storage`.
enum handshake_event handshake_receive(struct handshake *handshake, volley_channel channel,
                                       const uint8_t **bytes, size_t *size,
                                       uint8_t storage[VOLLEY_MESSAGE_MAX]);

#endif
