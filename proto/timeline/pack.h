// A pack as one run of bytes, shared by reference count between matches, replays and threads.
#ifndef PROTO_TIMELINE_PACK_H
#define PROTO_TIMELINE_PACK_H

#include "proto/wire/buffer.h"
#include "proto/wire/limits.h"

#include <stdatomic.h>

// Read-only once it is loaded.
struct pack {
    volley_pack files;   // Points into this pack's own memory.
    struct buffer bytes; // As sent and stored.
    uint64_t hash;       // Of `bytes`.

    const volley_rules *rules; // Set by `pack_load`.
    void *content;

    // Optional, for a watchdog: this is odd while the game's code runs for this pack. Packs that
    // share a counter must be played on one thread.
    _Atomic uint32_t *game_calls;

    _Atomic uint32_t references;
    char (*names)[VOLLEY_PACK_NAME_MAX + 1];
};

// Each returns a pack with one reference, or NULL and why. Neither keeps a pointer to its argument.
struct pack *pack_from_files(const volley_pack *files, volley_error *error);
struct pack *pack_from_bytes(const uint8_t *bytes, size_t size, volley_error *error);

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
