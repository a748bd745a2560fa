// Encrypts and authenticates the messages of one connection, and refuses those that are replayed.
#include "net/seal.h"

#include <sodium.h>
#include <string.h>

enum { COUNTER_BYTES = 4, TAG_BYTES = crypto_aead_chacha20poly1305_ietf_ABYTES, WINDOW = 64 };

void seal_start(struct seal *seal, bool server, const uint8_t secret[TOKEN_SECRET_BYTES],
                const uint8_t client_random[SEAL_RANDOM_BYTES],
                const uint8_t server_random[SEAL_RANDOM_BYTES]) {
    uint8_t both[2 * SEAL_RANDOM_BYTES], keys[2 * KEY_BYTES];
    memcpy(both, client_random, SEAL_RANDOM_BYTES);
    memcpy(both + SEAL_RANDOM_BYTES, server_random, SEAL_RANDOM_BYTES);
    crypto_generichash(keys, sizeof keys, both, sizeof both, secret, TOKEN_SECRET_BYTES);
    *seal = (struct seal){.on = true, .seen = {1, 1}};
    memcpy(seal->keys[server], keys, KEY_BYTES);
    memcpy(seal->keys[!server], keys + KEY_BYTES, KEY_BYTES);
}

size_t seal_close(struct seal *seal, volley_channel channel, const uint8_t *bytes, size_t size,
                  uint8_t out[SEALED_MAX]) {
    uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES] = {[COUNTER_BYTES] = channel};
    size_t mark = channel == VOLLEY_RELIABLE;
    if (seal->sent[channel] == UINT32_MAX) return 0;
    seal->sent[channel]++;
    out[0] = SEAL_CLOSED;
    for (int i = 0; i < COUNTER_BYTES; i++)
        out[mark + i] = nonce[i] = (uint8_t)(seal->sent[channel] >> 8 * i);
    crypto_aead_chacha20poly1305_ietf_encrypt(out + mark + COUNTER_BYTES, NULL, bytes, size, NULL,
                                              0, NULL, nonce, seal->keys[0]);
    return mark + COUNTER_BYTES + size + TAG_BYTES;
}

size_t seal_open(struct seal *seal, volley_channel channel, const uint8_t *bytes, size_t size,
                 uint8_t out[VOLLEY_MESSAGE_MAX]) {
    uint8_t nonce[crypto_aead_chacha20poly1305_ietf_NPUBBYTES] = {[COUNTER_BYTES] = channel};
    size_t mark = channel == VOLLEY_RELIABLE, head = mark + COUNTER_BYTES;
    if (size <= head + TAG_BYTES || size > head + TAG_BYTES + VOLLEY_MESSAGE_MAX ||
        (mark && bytes[0] != SEAL_CLOSED))
        return 0;
    uint32_t number = 0, *newest = &seal->newest[channel];
    for (int i = 0; i < COUNTER_BYTES; i++)
        number |= (uint32_t)(nonce[i] = bytes[mark + i]) << 8 * i;

    uint64_t *seen = &seal->seen[channel];
    bool fresh = mark ? number == *newest + 1
                      : number > *newest ||
                            (*newest - number < WINDOW && !(*seen >> (*newest - number) & 1));
    if (!fresh ||
        crypto_aead_chacha20poly1305_ietf_decrypt(out, NULL, NULL, bytes + head, size - head, NULL,
                                                  0, nonce, seal->keys[1]) != 0)
        return 0;
    if (number > *newest) {
        *seen = number - *newest < WINDOW ? *seen << (number - *newest) : 0;
        *newest = number;
    }
    *seen |= (uint64_t)1 << (*newest - number);
    return size - head - TAG_BYTES;
}
