// What a server needs of its system, simulated: clocks, threads, random bytes, the log, the helper
// process and the receiver of webhooks. These definitions take the place of the real ones when the
// simulator is linked, so all above them is the code that volleyd runs.
#ifndef TESTS_FLEET_SIMULATED_SYSTEM_H
#define TESTS_FLEET_SIMULATED_SYSTEM_H

#include "server/matches/table.h"

enum { SECOND_US = 1000000 };

extern struct simulated_system {
    uint64_t now_us;
    int64_t wall_offset_us; // It is added to the time of day, for servers and Redis alike.

    // The server whose code is running. One that has been killed is only being freed, and what it
    // logs or posts reaches nobody.
    int server;
    bool is_muted;
    void (*logged)(const cJSON *line);
    void (*posted)(struct webhooks *webhooks, struct webhook event);
} simulated;

void simulated_system_reset(uint64_t seed);
uint64_t simulated_random(uint64_t bound);

// Does the work that waits, as the queue's thread would.
void simulated_thread_run(struct work_queue *queue);

// With FLEET_TRACE set, prints the time and a line.
void trace(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
