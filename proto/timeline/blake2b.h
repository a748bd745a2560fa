// BLAKE2b with 256 bits of output, as RFC 7693 defines it.
//
// A client trusts its cache by this hash, so nobody must be able to make two files that share one.
// libsodium has the function, but a session links no libsodium, and also runs as wasm.
#ifndef PROTO_TIMELINE_BLAKE2B_H
#define PROTO_TIMELINE_BLAKE2B_H

#include <stddef.h>
#include <stdint.h>

enum { DIGEST_BYTES = 32 };

void blake2b(const uint8_t *bytes, size_t size, uint8_t digest[DIGEST_BYTES]);

#endif
