// Bytes that never change, are named by their hash, and are shared by reference count between
// packs and threads.
#ifndef PROTO_TIMELINE_BLOB_H
#define PROTO_TIMELINE_BLOB_H

#include "proto/timeline/blake2b.h"
#include "volley/session.h"

#include <stdatomic.h>

enum { DIGEST_TEXT_BYTES = VOLLEY_FILE_HASH_DIGITS + 1 };

struct blob {
    _Atomic uint32_t references;
    uint8_t digest[DIGEST_BYTES];
    size_t size;
    _Alignas(uint64_t) uint8_t bytes[];
};

// Copies the bytes. Returns a blob with one reference, or NULL when out of memory.
struct blob *blob_create(const void *bytes, size_t size);

struct blob *blob_retain(struct blob *blob);
void blob_release(struct blob *blob); // NULL is fine.

bool digests_are_equal(const uint8_t *first, const uint8_t *second);
void digest_to_text(const uint8_t *digest, char text[DIGEST_TEXT_BYTES]);
bool digest_is_text(const char *text); // Whether `digest_to_text` could have written it.

#endif
