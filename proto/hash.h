// The hashes that peers compare.
#ifndef PROTO_HASH_H
#define PROTO_HASH_H

#include "sim/hash/hash.h"

// A running hash that has taken in `next`, and so differs for ever once any link has.
uint64_t hash_chain(uint64_t running, uint64_t next);

#endif
