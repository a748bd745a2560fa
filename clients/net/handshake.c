// A client's side of the handshake that proves its token over ENet, and of the encryption after it.
#include "clients/net/handshake.h"

#include "proto/wire/message.h"

#include <sodium.h>
#include <string.h>

bool handshake_set_token(struct handshake *handshake, const char *token, volley_error *error) {
    handshake->public_size = 0;
    if (!token || !token[0]) return true;
    if (!token_split(token, &handshake->public_size, handshake->secret, error)) return false;
    memcpy(handshake->public_part, token, handshake->public_size);
    return true;
}

bool handshake_begin(struct handshake *handshake,
                     void (*send)(void *context, const uint8_t *bytes, size_t size),
                     void *context) {
    handshake->encryption.on = false;
    if (handshake->public_size == 0) return true;
    randombytes_buf(handshake->random, sizeof handshake->random);
    handshake_send(handshake->public_part, handshake->public_size, handshake->random, send,
                   context);
    return false;
}

// A server that cannot verify the token refuses in the clear. Once it has sent anything encrypted,
// nothing else is believed.
enum handshake_event handshake_receive(struct handshake *handshake, volley_channel channel,
                                       const uint8_t **bytes, size_t *size,
                                       uint8_t storage[VOLLEY_MESSAGE_MAX]) {
    struct encryption *encryption = &handshake->encryption;
    const uint8_t *arrived = *bytes;
    const bool proven = encryption->on && encryption->newest[VOLLEY_RELIABLE] > 0;
    const bool may_be_clear = channel == VOLLEY_RELIABLE && *size > 0 && !proven;
    if (handshake->public_size == 0 || (may_be_clear && arrived[0] == MESSAGE_REFUSAL))
        return HANDSHAKE_MESSAGE;
    if (encryption->on) {
        *size = decrypt_message(encryption, channel, arrived, *size, storage);
        *bytes = storage;
        if (*size > 0) return HANDSHAKE_MESSAGE;
        return channel == VOLLEY_RELIABLE ? HANDSHAKE_BROKEN : HANDSHAKE_IGNORED;
    }
    if (!may_be_clear || arrived[0] != HANDSHAKE_RESPONSE || *size != 1 + HANDSHAKE_RANDOM_BYTES)
        return HANDSHAKE_IGNORED;
    encryption_start(encryption, false, handshake->secret, handshake->random, arrived + 1);
    return HANDSHAKE_FINISHED;
}
