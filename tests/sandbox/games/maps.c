// The terrain of the test games. Its tiles are noise, so that a snapshot which held them would be
// too large to overlook.
#include "maps.h"

#include <stdlib.h>
#include <string.h>

enum { SIDE = 128, MAP_BYTES = SIDE * SIDE, MANY_MAPS = (8 << 20) / MAP_BYTES, MAP_TICKS = 300 };

static uint8_t *tiles;
static size_t map_count;

void *maps_load(const volley_pack *pack, volley_error *error) {
    map_count = 1;
    for (size_t i = 0; i < pack->file_count; i++)
        if (strcmp(pack->files[i].name, "maps") == 0) map_count = MANY_MAPS;
    tiles = malloc(map_count * MAP_BYTES);
    if (!tiles) {
        volley_fail(error, "there is no memory for the maps");
        return NULL;
    }

    uint64_t random = 1;
    for (size_t i = 0; i < map_count * MAP_BYTES; i++) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        tiles[i] = (uint8_t)(random >> 56);
    }
    return tiles;
}

static uint8_t *tile_at(uint32_t tick, int x, int y) {
    size_t map = tick / MAP_TICKS * 37 % map_count;
    return &tiles[map * MAP_BYTES + (unsigned)y % SIDE * SIDE + (unsigned)x % SIDE];
}

uint8_t maps_tile(uint32_t tick, int x, int y) {
    return *tile_at(tick, x, y);
}

void maps_dig(uint32_t tick, int x, int y) {
    *tile_at(tick, x, y) /= 2;
}
