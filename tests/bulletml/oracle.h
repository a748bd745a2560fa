// A small game on libbulletml, which knows nothing of bs. Its y points down, and its angles go
// clockwise from up.
#ifndef TESTS_BULLETML_ORACLE_H
#define TESTS_BULLETML_ORACLE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct oracle_body {
    uint32_t id; // From 1, in order of firing. The emitter is 1.
    double x, y, direction, speed;
};

// The next random number of this body.
typedef double oracle_random(uint32_t id);

struct oracle *oracle_open(const char *path, double rank, double x, double y, oracle_random *draw);
void oracle_close(struct oracle *game);

// Runs every body's actions, and then moves every body.
void oracle_tick(struct oracle *game, double target_x, double target_y);

// The living shots, oldest first; NULL past the last.
const struct oracle_body *oracle_shot(const struct oracle *game, size_t index);

#ifdef __cplusplus
}
#endif

#endif
