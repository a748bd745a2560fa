// The game's sounds: each a tone that glides or steps, mixed with noise, and fading out.
#include "clients/view/sound.h"

#include <assert.h>
#include <math.h>

static const struct voice {
    float from_hz, to_hz, seconds, volume, noise;
    int steps; // Of an arpeggio; 0 for a glide.
} VOICES[SOUND_COUNT] = {
    [SOUND_ENGINE] = {70, 60, 0.14F, 0.2F, 0.9F},
    [VOLLEY_SHOOTER_JOINED] = {440, 880, 0.25F, 0.15F, 0, 3},
    [VOLLEY_SHOOTER_FIRED] = {900, 500, 0.05F, 0.035F, 0.1F},
    [VOLLEY_SHOOTER_GRAZED] = {2400, 3200, 0.04F, 0.07F, 0.5F},
    [VOLLEY_SHOOTER_COLLECTED] = {1300, 1750, 0.07F, 0.06F, 0, 2},
    [VOLLEY_SHOOTER_BOMBED] = {260, 30, 1.1F, 0.45F, 0.7F},
    [VOLLEY_SHOOTER_JUMPED] = {200, 1800, 0.25F, 0.15F, 0.1F},
    [VOLLEY_SHOOTER_SHIP_HIT] = {700, 50, 0.6F, 0.4F, 0.5F},
    [VOLLEY_SHOOTER_REVIVED] = {523, 1047, 0.5F, 0.2F, 0, 4},
    [VOLLEY_SHOOTER_ENEMY_HIT] = {240, 180, 0.03F, 0.04F, 0.6F},
    [VOLLEY_SHOOTER_ENEMY_KILLED] = {320, 60, 0.25F, 0.22F, 0.8F},
    [VOLLEY_SHOOTER_BOSS_KILLED] = {180, 25, 1.8F, 0.5F, 0.85F},
    [VOLLEY_SHOOTER_WON] = {392, 1568, 1.4F, 0.25F, 0, 7},
    [VOLLEY_SHOOTER_LOST] = {392, 98, 1.4F, 0.25F, 0, 5},
    [VOLLEY_SHOOTER_FLASH] = {120, 600, 0.3F, 0.15F, 0.4F},
    [VOLLEY_SHOOTER_WARNING] = {440, 330, 1.2F, 0.2F, 0, 2},
};

uint32_t sound_synthesise(int sound, float samples[SOUND_SAMPLES_MAX]) {
    assert(sound >= 0 && sound < SOUND_COUNT);
    const struct voice *voice = &VOICES[sound];
    uint32_t count = (uint32_t)(voice->seconds * SOUND_HZ), random = 1;
    assert(count <= SOUND_SAMPLES_MAX);
    float phase = 0, rumble = 0;
    for (uint32_t i = 0; i < count; i++) {
        float elapsed = (float)i / (float)count,
              glide = voice->steps
                          ? floorf(elapsed * (float)voice->steps) / (float)(voice->steps - 1)
                          : elapsed;
        float hz = voice->from_hz * powf(voice->to_hz / voice->from_hz, glide);
        phase = fmodf(phase + hz / SOUND_HZ, 1);
        random = random * 1664525U + 1013904223U;
        rumble += ((float)(random >> 8) * 0x1p-23F - 1 - rumble) * fminf(1, 12 * hz / SOUND_HZ);
        float triangle = 4 * fabsf(phase - 0.5F) - 1,
              envelope = fminf(1, (float)i / 60) * (1 - elapsed);
        samples[i] =
            voice->volume * envelope * (triangle * (1 - voice->noise) + 2 * rumble * voice->noise);
    }
    return count;
}
