// BLAKE2b with 256 bits of output, as RFC 7693 defines it.
#include "proto/timeline/blake2b.h"

#include "sim/rules/byte_order.h"

#include <stdbool.h>

enum { BLOCK_BYTES = 128, ROUNDS = 12 };

static const uint64_t INITIAL[8] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
};

// The order in which each round takes a block's words.
static const uint8_t SCHEDULE[10][16] = {
    {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
    {14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
    {11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
    {7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
    {9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
    {2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
    {12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
    {13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
    {6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
    {10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
};

static uint64_t rotate_right(uint64_t word, unsigned bits) {
    return word >> bits | word << (64 - bits);
}

// Mixes one column of the 4 by 4 matrix, or with a `slant` of 1, one diagonal.
static inline void mix(uint64_t *matrix, int column, int slant, const uint64_t *words,
                       const uint8_t *order) {
    uint64_t *a = &matrix[column], *b = &matrix[4 + (column + slant) % 4];
    uint64_t *c = &matrix[8 + (column + 2 * slant) % 4],
             *d = &matrix[12 + (column + 3 * slant) % 4];
    order += 8 * slant + 2 * column;
    *d = rotate_right(*d ^ (*a += *b + words[order[0]]), 32);
    *b = rotate_right(*b ^ (*c += *d), 24);
    *d = rotate_right(*d ^ (*a += *b + words[order[1]]), 16);
    *b = rotate_right(*b ^ (*c += *d), 63);
}

static void compress_block(uint64_t state[8], const uint8_t *block, uint64_t bytes_so_far,
                           bool is_last) {
    uint64_t words[16], matrix[16];
    copy_little(words, block, 16, sizeof *words);
    memcpy(matrix, state, sizeof INITIAL);
    memcpy(matrix + 8, INITIAL, sizeof INITIAL);
    matrix[12] ^= bytes_so_far;
    if (is_last) matrix[14] = ~matrix[14];

    // The calls are written out, so that the compiler keeps the matrix in registers.
    for (int round = 0; round < ROUNDS; round++) {
        const uint8_t *order = SCHEDULE[round % 10];
        mix(matrix, 0, 0, words, order);
        mix(matrix, 1, 0, words, order);
        mix(matrix, 2, 0, words, order);
        mix(matrix, 3, 0, words, order);
        mix(matrix, 0, 1, words, order);
        mix(matrix, 1, 1, words, order);
        mix(matrix, 2, 1, words, order);
        mix(matrix, 3, 1, words, order);
    }
    for (int i = 0; i < 8; i++) state[i] ^= matrix[i] ^ matrix[i + 8];
}

void blake2b(const uint8_t *bytes, size_t size, uint8_t digest[DIGEST_BYTES]) {
    uint64_t state[8];
    memcpy(state, INITIAL, sizeof state);
    state[0] ^= 0x01010000 | DIGEST_BYTES; // No key, and no tree.

    size_t done = 0;
    for (; size - done > BLOCK_BYTES; done += BLOCK_BYTES)
        compress_block(state, bytes + done, done + BLOCK_BYTES, false);
    uint8_t last[BLOCK_BYTES] = {0};
    if (size > 0) memcpy(last, bytes + done, size - done);
    compress_block(state, last, size, true);
    copy_little(digest, state, DIGEST_BYTES / sizeof *state, sizeof *state);
}
