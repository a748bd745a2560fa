// Compression of packs and states, for the wire and the disk.
#include "proto/wire/compress.h"

enum { PLANES = 4 };

// The high bytes of a column of floats are alike, and deflate finds that only if they are together.
static bool shuffle(const uint8_t *bytes, size_t size, bool back, struct buffer *out) {
    if (!buffer_reserve(out, size)) return false;
    size_t at = 0;
    for (size_t plane = 0; plane < PLANES; plane++)
        for (size_t i = plane; i < size; i += PLANES, at++)
            out->bytes[back ? i : at] = bytes[back ? at : i];
    out->size = size;
    return true;
}

bool decompress_inflated(enum compression how, const uint8_t *bytes, size_t size,
                         struct buffer *out) {
    return how == COMPRESSION_PLANES ? shuffle(bytes, size, true, out)
                                     : buffer_assign(out, bytes, size);
}

#ifdef VOLLEY_ZLIB
#include <zlib.h>

const bool compression_available = true;

bool compress_bytes(enum compression how, const uint8_t *bytes, size_t size, struct buffer *out) {
    if (how == COMPRESSION_NONE) return buffer_assign(out, bytes, size);
    struct buffer planes = {0};
    uLongf room = compressBound(size);
    bool good = (how != COMPRESSION_PLANES || shuffle(bytes, size, false, &planes)) &&
                buffer_reserve(out, room) &&
                compress2(out->bytes, &room, planes.size ? planes.bytes : bytes, size,
                          Z_BEST_SPEED) == Z_OK;
    out->size = good ? room : 0;
    buffer_free(&planes);
    return good;
}

bool decompress_bytes(enum compression how, const uint8_t *bytes, size_t size, size_t plain_size,
                      struct buffer *out) {
    if (how == COMPRESSION_NONE) return size == plain_size && buffer_assign(out, bytes, size);
    struct buffer plain = {0};
    uLongf found = plain_size;
    bool good = buffer_reserve(&plain, plain_size + 1) &&
                uncompress(plain.bytes, &found, bytes, size) == Z_OK && found == plain_size &&
                decompress_inflated(how, plain.bytes, plain_size, out);
    buffer_free(&plain);
    return good;
}

#else
const bool compression_available = false;

bool compress_bytes(enum compression how, const uint8_t *bytes, size_t size, struct buffer *out) {
    return how == COMPRESSION_NONE && buffer_assign(out, bytes, size);
}

bool decompress_bytes(enum compression how, const uint8_t *bytes, size_t size, size_t plain_size,
                      struct buffer *out) {
    return size == plain_size && compress_bytes(how, bytes, size, out);
}
#endif
