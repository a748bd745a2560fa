// The terrain of the test games: one small map, or 8 MB of them if the pack has a file `maps`.
#ifndef MAPS_H
#define MAPS_H

#include <volley/rules.h>

#ifdef __cplusplus
extern "C" {
#endif

// Returns the tiles, which `free` releases, or NULL.
void *maps_load(const volley_pack *pack, volley_error *error);

// A match moves on to another map every few seconds, so both take the tick.
uint8_t maps_tile(uint32_t tick, int x, int y);
void maps_dig(uint32_t tick, int x, int y);

#ifdef __cplusplus
}
#endif

#endif
