// Encrypts and authenticates the messages of one connection, and refuses those that are replayed.
#include "proto/wire/encryption.h"

#include <sodium.h>
#include <string.h>

enum { COUNTER_BYTES = 4, TAG_BYTES = crypto_aead_chacha20poly1305_ietf_ABYTES, WINDOW = 64 };

void encryption_start(struct encryption *encryption, bool server,
                      const uint8_t secret[TOKEN_SECRET_BYTES],
                      const uint8_t client_random[HANDSHAKE_RANDOM_BYTES],
                      const uint8_t server_random[HANDSHAKE_RANDOM_BYTES]) {
    uint8_t both[2 * HANDSHAKE_RANDOM_BYTES], keys[2 * KEY_BYTES];
    memcpy(both, client_random, HANDSHAKE_RANDOM_BYTES);
    memcpy(both + HANDSHAKE_RANDOM_BYTES, server_random, HANDSHAKE_RANDOM_BYTES);
    crypto_generichash(keys, sizeof keys, both, sizeof both, secret, TOKEN_SECRET_BYTES);
    *encryption = (struct encryption){.on = true, .seen = {1, 1}};
    memcpy(encryption->keys[server], keys, KEY_BYTES);
    memcpy(encryption->keys[!server], keys + KEY_BYTES, KEY_BYTES);
}

size_t encrypt_message(struct encryption *encryption, volley_channel channel, const uint8_t *bytes,
                       size_t size, uint8_t out[ENCRYPTED_BYTES_MAX]) {
    uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES] = {[COUNTER_BYTES] = channel};
    size_t mark = channel == VOLLEY_RELIABLE;
    if (encryption->sent[channel] == UINT32_MAX) return 0;
    encryption->sent[channel]++;
    out[0] = ENCRYPTED_MESSAGE;
    for (int i = 0; i < COUNTER_BYTES; i++)
        out[mark + i] = nonce[i] = (uint8_t)(encryption->sent[channel] >> 8 * i);
    crypto_aead_chacha20poly1305_ietf_encrypt(out + mark + COUNTER_BYTES, NULL, bytes, size, NULL,
                                              0, NULL, nonce, encryption->keys[0]);
    return mark + COUNTER_BYTES + size + TAG_BYTES;
}

size_t decrypt_message(struct encryption *encryption, volley_channel channel, const uint8_t *bytes,
                       size_t size, uint8_t out[VOLLEY_MESSAGE_MAX]) {
    uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES] = {[COUNTER_BYTES] = channel};
    size_t mark = channel == VOLLEY_RELIABLE, head = mark + COUNTER_BYTES;
    if (size <= head + TAG_BYTES || size > head + TAG_BYTES + VOLLEY_MESSAGE_MAX ||
        (mark && bytes[0] != ENCRYPTED_MESSAGE))
        return 0;
    uint32_t number = 0, *newest = &encryption->newest[channel];
    for (int i = 0; i < COUNTER_BYTES; i++)
        number |= (uint32_t)(nonce[i] = bytes[mark + i]) << 8 * i;

    uint64_t *seen = &encryption->seen[channel];
    bool fresh = mark ? number == *newest + 1
                      : number > *newest ||
                            (*newest - number < WINDOW && !(*seen >> (*newest - number) & 1));
    if (!fresh ||
        crypto_aead_chacha20poly1305_ietf_decrypt(out, NULL, NULL, bytes + head, size - head, NULL,
                                                  0, nonce, encryption->keys[1]) != 0)
        return 0;
    if (number > *newest) {
        *seen = number - *newest < WINDOW ? *seen << (number - *newest) : 0;
        *newest = number;
    }
    *seen |= (uint64_t)1 << (*newest - number);
    return size - head - TAG_BYTES;
}
