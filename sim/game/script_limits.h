// The limits of a pack's scripts, in a match and in the testbed.
#ifndef SIM_GAME_SCRIPT_LIMITS_H
#define SIM_GAME_SCRIPT_LIMITS_H

#include "bs.h"

// A server runs hundreds of matches, so each gets far less than a lone VM's defaults.
static inline bs_limits pack_script_limits(void) {
    bs_limits limits = bs_default_limits();
    limits.max_actors = 20000;
    limits.max_lasers = 256;
    limits.max_tasks = 8192;
    limits.max_heap_cells = 1 << 17;
    limits.max_stack_cells = 1 << 18;
    limits.max_task_instructions = 100000;
    limits.max_tick_instructions = 200000;
    return limits;
}

#endif
