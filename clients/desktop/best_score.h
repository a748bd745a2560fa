// The best score for each pack, kept in the user's data folder.
#ifndef CLIENTS_DESKTOP_BEST_SCORE_H
#define CLIENTS_DESKTOP_BEST_SCORE_H

#include <stdint.h>

// Keeps `score` if it is the pack's best, and returns the best. Another window may have raised it.
uint64_t best_score_raise(const char *pack, uint64_t score);

#endif
