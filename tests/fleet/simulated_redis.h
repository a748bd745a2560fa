// The servers' connections to Redis, simulated. Behind them is a redis-server of the test's own,
// which runs the real script on the simulated clock.
#ifndef TESTS_FLEET_SIMULATED_REDIS_H
#define TESTS_FLEET_SIMULATED_REDIS_H

#include <stdbool.h>

// For `tcase_add_unchecked_fixture`. It listens on a socket file, and on no port.
void simulated_redis_start(void);
void simulated_redis_stop(void);

// Connects if need be, and begins with no data and no fault.
void simulated_redis_reset(void);

// Carries out the commands that have arrived.
void simulated_redis_step(void);

// While a link is cut, commands wait on it. Those of a connection that has been given up may still
// arrive when it is mended.
void simulated_redis_cut(int server, bool is_cut);

// Each connection breaks, with what is on its way.
void simulated_redis_break_connections(void);

// While it is full, it is above its maxmemory whatever it drops.
void simulated_redis_fill(bool is_full);

void simulated_redis_save(void);
void simulated_redis_rewind(void); // To the last save.
void simulated_redis_delete(const char *pattern);

#endif
