// Encrypts and authenticates the messages of one connection, and refuses those that are replayed.
#include "proto/wire/encryption.h"

#include "sim/rules/byte_order.h"

#include <assert.h>
#include <sodium.h>
#include <string.h>

enum {
    COUNTER_BYTES = 4,
    TAG_BYTES = crypto_aead_chacha20poly1305_ietf_ABYTES,
    NONCE_BYTES = crypto_aead_chacha20poly1305_ietf_NPUBBYTES,
    WINDOW = 64,
    REQUEST_HEAD_BYTES = 1 + HANDSHAKE_RANDOM_BYTES,
    TOKEN_PART_BYTES = 1024,
};

void handshake_send(const char *public_part, size_t size,
                    const uint8_t client_random[HANDSHAKE_RANDOM_BYTES],
                    void (*send)(void *context, const uint8_t *bytes, size_t size), void *context) {
    uint8_t message[REQUEST_HEAD_BYTES + TOKEN_PART_BYTES] = {HANDSHAKE_PART};
    for (; size > TOKEN_PART_BYTES; public_part += TOKEN_PART_BYTES, size -= TOKEN_PART_BYTES) {
        memcpy(message + 1, public_part, TOKEN_PART_BYTES);
        send(context, message, 1 + TOKEN_PART_BYTES);
    }
    message[0] = HANDSHAKE_REQUEST;
    memcpy(message + 1, client_random, HANDSHAKE_RANDOM_BYTES);
    memcpy(message + REQUEST_HEAD_BYTES, public_part, size);
    send(context, message, REQUEST_HEAD_BYTES + size);
}

bool handshake_collect(struct buffer *public_part, const uint8_t *bytes, size_t size,
                       volley_error *error) {
    assert(size > 0 && (bytes[0] == HANDSHAKE_PART || bytes[0] == HANDSHAKE_REQUEST));
    const size_t head = bytes[0] == HANDSHAKE_PART ? 1 : REQUEST_HEAD_BYTES;
    if (size <= head) return volley_fail(error, "the handshake has no token");
    if (!token_check_size(public_part->size + size - head, error)) return false;
    return buffer_append(public_part, bytes + head, size - head) ||
           volley_fail(error, "out of memory");
}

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

// A reliable message starts with ENCRYPTED_MESSAGE, to tell it from a handshake or a refusal.
static size_t counter_offset(volley_channel channel) {
    return channel == VOLLEY_RELIABLE ? 1 : 0;
}

static void make_nonce(uint8_t nonce[NONCE_BYTES], const uint8_t *counter, volley_channel channel) {
    memset(nonce, 0, NONCE_BYTES);
    memcpy(nonce, counter, COUNTER_BYTES);
    nonce[COUNTER_BYTES] = (uint8_t)channel;
}

size_t encrypt_message(struct encryption *encryption, volley_channel channel, const uint8_t *bytes,
                       size_t size, uint8_t out[ENCRYPTED_BYTES_MAX]) {
    if (encryption->sent[channel] == UINT32_MAX) return 0;
    uint32_t number = ++encryption->sent[channel];
    uint8_t nonce[NONCE_BYTES], *counter = out + counter_offset(channel);
    out[0] = ENCRYPTED_MESSAGE;
    copy_little(counter, &number, 1, COUNTER_BYTES);
    make_nonce(nonce, counter, channel);
    crypto_aead_chacha20poly1305_ietf_encrypt(counter + COUNTER_BYTES, NULL, bytes, size, NULL, 0,
                                              NULL, nonce, encryption->keys[0]);
    return counter_offset(channel) + COUNTER_BYTES + size + TAG_BYTES;
}

// ---- Replay protection ----

static bool is_fresh(const struct encryption *encryption, volley_channel channel, uint32_t number) {
    uint32_t newest = encryption->newest[channel];
    if (channel == VOLLEY_RELIABLE) return number == newest + 1;
    if (number > newest) return true;
    return newest - number < WINDOW && !(encryption->seen[channel] >> (newest - number) & 1);
}

static void mark_seen(struct encryption *encryption, volley_channel channel, uint32_t number) {
    uint32_t *newest = &encryption->newest[channel];
    uint64_t *seen = &encryption->seen[channel];
    if (number > *newest) {
        *seen = number - *newest < WINDOW ? *seen << (number - *newest) : 0;
        *newest = number;
    }
    *seen |= (uint64_t)1 << (*newest - number);
}

size_t decrypt_message(struct encryption *encryption, volley_channel channel, const uint8_t *bytes,
                       size_t size, uint8_t out[VOLLEY_MESSAGE_MAX]) {
    size_t head = counter_offset(channel) + COUNTER_BYTES;
    if (size <= head + TAG_BYTES || size > head + TAG_BYTES + VOLLEY_MESSAGE_MAX) return 0;
    if (channel == VOLLEY_RELIABLE && bytes[0] != ENCRYPTED_MESSAGE) return 0;
    const uint8_t *counter = bytes + counter_offset(channel);
    uint32_t number;
    copy_little(&number, counter, 1, COUNTER_BYTES);
    if (!is_fresh(encryption, channel, number)) return 0;

    uint8_t nonce[NONCE_BYTES];
    make_nonce(nonce, counter, channel);
    if (crypto_aead_chacha20poly1305_ietf_decrypt(out, NULL, NULL, bytes + head, size - head, NULL,
                                                  0, nonce, encryption->keys[1]) != 0)
        return 0;
    mark_seen(encryption, channel, number);
    return size - head - TAG_BYTES;
}
