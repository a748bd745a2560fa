// The part of interpose.h that stands in for the clocks and the sources of chance.
#ifndef HOST_MODULES_INTERPOSE_RESULTS_H
#define HOST_MODULES_INTERPOSE_RESULTS_H

#include "host/modules/interpose.h"

// As `interpose_start` and `interpose_prepare`, which call these.
void interpose_results_start(const struct conditions *conditions);
void interpose_results_prepare(uint32_t tick);

#endif
