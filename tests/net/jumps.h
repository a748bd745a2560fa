// Counts the shots that rollbacks displace: those that are elsewhere when their tick runs again.
#ifndef TESTS_NET_JUMPS_H
#define TESTS_NET_JUMPS_H

#include "tests/net/simulator.h"

// Plays the default pack with this aim delay, at 100 ms, and returns one client's count.
uint64_t jumps_count(uint32_t aim_delay_ticks, uint32_t seconds, uint32_t *max_rollback);

#endif
