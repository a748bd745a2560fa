// Bytes that never change, and are named by their hash.
#include "proto/timeline/blob.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct blob *blob_create(const void *bytes, size_t size) {
    struct blob *blob = malloc(sizeof *blob + size);
    if (!blob) return NULL;
    atomic_init(&blob->references, 1);
    blob->size = size;
    if (size > 0) memcpy(blob->bytes, bytes, size);
    blake2b(blob->bytes, size, blob->digest);
    return blob;
}

struct blob *blob_retain(struct blob *blob) {
    blob->references++;
    return blob;
}

void blob_release(struct blob *blob) {
    if (blob && --blob->references == 0) free(blob);
}

bool digests_are_equal(const uint8_t *first, const uint8_t *second) {
    return memcmp(first, second, DIGEST_BYTES) == 0;
}

void digest_to_text(const uint8_t *digest, char text[DIGEST_TEXT_BYTES]) {
    for (size_t i = 0; i < DIGEST_BYTES; i++) snprintf(text + 2 * i, 3, "%02x", digest[i]);
}

bool digest_is_text(const char *text) {
    return strspn(text, "0123456789abcdef") == VOLLEY_FILE_HASH_DIGITS &&
           !text[VOLLEY_FILE_HASH_DIGITS];
}
