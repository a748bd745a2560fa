// Time, in microseconds.
#ifndef HOST_SYSTEM_CLOCK_H
#define HOST_SYSTEM_CLOCK_H

#include <stdint.h>

// From an arbitrary start, and never going back, whatever happens to the wall clock.
uint64_t clock_now_us(void);

// The processor time that this process has used.
uint64_t clock_cpu_us(void);

// Returns early if a signal arrives.
void clock_sleep_us(uint64_t duration_us);

#endif
