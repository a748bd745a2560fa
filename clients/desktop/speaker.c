// Mixes the sounds that are playing. A sound that is played again starts over.
#include "clients/desktop/desktop.h"
#include "clients/view/sound.h"

#include <SDL.h>

enum { BUFFER_SAMPLES = 256 };

struct speaker {
    SDL_AudioDeviceID device;
    uint32_t length[SOUND_COUNT], played[SOUND_COUNT];
    float samples[SOUND_COUNT][SOUND_SAMPLES_MAX];
};

static void mix(void *context, Uint8 *stream, int size) {
    struct speaker *speaker = context;
    float *out = (float *)(void *)stream;
    for (size_t i = 0; i < (size_t)size / sizeof *out; i++) {
        float sum = 0;
        for (int sound = 0; sound < SOUND_COUNT; sound++)
            if (speaker->played[sound] < speaker->length[sound])
                sum += speaker->samples[sound][speaker->played[sound]++];
        out[i] = SDL_clamp(sum, -1, 1);
    }
}

struct speaker *speaker_open(void) {
    if (SDL_InitSubSystem(SDL_INIT_AUDIO) != 0) return NULL;
    struct speaker *speaker = calloc(1, sizeof *speaker);
    if (!speaker) return NULL;
    for (int sound = 0; sound < SOUND_COUNT; sound++)
        speaker->played[sound] = speaker->length[sound] =
            sound_synthesise(sound, speaker->samples[sound]);
    const SDL_AudioSpec wanted = {SOUND_HZ,        AUDIO_F32SYS,       1, .samples = BUFFER_SAMPLES,
                                  .callback = mix, .userdata = speaker};
    speaker->device = SDL_OpenAudioDevice(NULL, 0, &wanted, NULL, 0);
    if (!speaker->device) {
        free(speaker);
        return NULL;
    }
    SDL_PauseAudioDevice(speaker->device, 0);
    return speaker;
}

void speaker_play(struct speaker *speaker, uint32_t sounds) {
    if (!speaker || !sounds) return;
    SDL_LockAudioDevice(speaker->device);
    for (int sound = 0; sound < SOUND_COUNT; sound++)
        if (sounds >> sound & 1) speaker->played[sound] = 0;
    SDL_UnlockAudioDevice(speaker->device);
}

void speaker_close(struct speaker *speaker) {
    if (speaker) SDL_CloseAudioDevice(speaker->device);
    free(speaker);
}
