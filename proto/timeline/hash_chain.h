// A hash of all the hashes so far, by which peers compare every tick while sending only the last.
#ifndef PROTO_TIMELINE_HASH_CHAIN_H
#define PROTO_TIMELINE_HASH_CHAIN_H

#include "sim/hash/hash.h"

// The chain with `next` taken in. Two chains differ for ever once any of their hashes has.
uint64_t hash_chain_extend(uint64_t chain, uint64_t next);

#endif
