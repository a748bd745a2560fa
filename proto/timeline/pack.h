// A pack, shared by reference count between matches, replays and threads.
//
// Its *manifest* lists its files by name, size and hash. A pack that is made from one is incomplete
// until it has been supplied with each file, from wherever that can be had.
#ifndef PROTO_TIMELINE_PACK_H
#define PROTO_TIMELINE_PACK_H

#include "proto/timeline/blob.h"
#include "proto/wire/buffer.h"
#include "proto/wire/limits.h"

// A smaller pack is stored in each of its replays, and no client caches it.
enum { LARGE_PACK_BYTES = 128 << 10 };

struct pack_entry {
    char name[VOLLEY_PACK_NAME_MAX + 1];
    uint8_t digest[DIGEST_BYTES];
    uint32_t size;
    struct blob *blob; // NULL while it is missing.
};

// Read-only once it is complete and loaded.
struct pack {
    volley_pack files; // Points into this pack's own memory. A missing file has no bytes.
    struct pack_entry *entries;
    uint32_t missing_count, size;
    uint64_t hash; // Of all its names and bytes; 0 while it is incomplete.

    const volley_rules *rules; // Set by `pack_load`.
    void *content;

    // Optional, for a watchdog: this is odd while the game's code runs for this pack. Packs that
    // share a counter must be played on one thread.
    _Atomic uint32_t *game_calls;

    _Atomic uint32_t references;
    char name[VOLLEY_PACK_NAME_MAX + 1];
};

// Each returns a pack with one reference, or NULL and why. None keeps a pointer to its argument.
struct pack *pack_from_files(const volley_pack *files, volley_error *error);
struct pack *pack_from_manifest(const uint8_t *bytes, size_t size, volley_error *error);

// From all its names and bytes in one run, which is how replays of formats 1 and 2 hold it.
struct pack *pack_from_bytes(const uint8_t *bytes, size_t size, volley_error *error);

// Appends to `out`. Returns false when out of memory.
bool pack_write_manifest(const struct pack *pack, struct buffer *out);

// Takes a reference for each file that has the blob's hash, in place of any copy that it had.
// Returns whether one was missing.
bool pack_supply(struct pack *pack, struct blob *blob);

// The same for each file that the other pack has.
void pack_supply_from(struct pack *pack, const struct pack *other);

// Each returns NULL if there is none.
const struct pack_entry *pack_find_entry(const struct pack *pack, const uint8_t *digest);
struct blob *pack_find_blob(const struct pack *pack, const uint8_t *digest);
const struct pack_entry *pack_first_missing(const struct pack *pack);

// Whether a file of `packs[revision]` has bytes, and is the first with them in any of those packs.
// Such a file is the one that is sent and stored.
bool packs_have_new_file(struct pack *const *packs, uint32_t revision, size_t index);

// Whether the two have the same manifest.
bool pack_is_same(const struct pack *first, const struct pack *second);

static inline bool pack_is_large(const struct pack *pack) {
    return pack->size >= LARGE_PACK_BYTES;
}

// One of 64 bits, by the name's hash.
uint64_t pack_name_bit(const char *name);

// Whether a server asks a client which files of this first pack it lacks. That takes a round trip,
// so a small pack that the client cannot have is sent without asking.
bool pack_needs_request(const struct pack *pack, uint64_t shipped_packs);

// Has the rules check and compile it, unless they already have. A revision needs no loading.
bool pack_load(struct pack *pack, const volley_rules *rules, volley_error *error);

// Call it just before each call into the game, and again just after.
static inline void pack_mark_game_call(const struct pack *pack) {
    if (!pack->game_calls) return;
    const uint32_t calls = atomic_load_explicit(pack->game_calls, memory_order_relaxed);
    atomic_store_explicit(pack->game_calls, calls + 1, memory_order_relaxed);
}

struct pack *pack_retain(struct pack *pack);
void pack_release(struct pack *pack); // NULL is fine.

#endif
