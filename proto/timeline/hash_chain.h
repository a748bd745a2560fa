// The hashes that peers compare.
#ifndef PROTO_TIMELINE_HASH_CHAIN_H
#define PROTO_TIMELINE_HASH_CHAIN_H

#include "sim/hash/hash.h"

// A running hash that has taken in `next`, and so differs for ever once any link has.
uint64_t hash_chain_extend(uint64_t hash_chain, uint64_t next);

#endif
