// The game's sounds, which are computed. A sound's number is the event type that plays it.
#ifndef CLIENTS_VIEW_SOUND_H
#define CLIENTS_VIEW_SOUND_H

#include "volley/shooter.h"

enum {
    SOUND_ENGINE = 0, // No event has this type.
    SOUND_COUNT = VOLLEY_SHOOTER_WARNING + 1,
    SOUND_HZ = 22050,
    SOUND_SAMPLES_MAX = 2 * SOUND_HZ,
};

// Writes mono samples from -1 to 1, and returns how many: 0 for an event that is silent.
uint32_t sound_synthesise(int sound, float samples[SOUND_SAMPLES_MAX]);

#endif
