// Mixes the sounds that are playing. A sound that is played again starts over.
#include "clients/desktop/desktop.h"
#include "clients/view/sound.h"

#include <SDL.h>

enum { BUFFER_SAMPLES = 256 };

struct speaker {
    SDL_AudioDeviceID device;
    uint32_t length[SOUND_COUNT], at[SOUND_COUNT];
    float samples[SOUND_COUNT][SOUND_SAMPLES_MAX];
};

static void mix(void *context, Uint8 *stream, int size) {
    struct speaker *s = context;
    float *out = (float *)(void *)stream;
    for (size_t i = 0; i < (size_t)size / sizeof *out; i++) {
        float sum = 0;
        for (int sound = 0; sound < SOUND_COUNT; sound++)
            if (s->at[sound] < s->length[sound]) sum += s->samples[sound][s->at[sound]++];
        out[i] = SDL_clamp(sum, -1, 1);
    }
}

struct speaker *speaker_open(void) {
    struct speaker *s = SDL_InitSubSystem(SDL_INIT_AUDIO) == 0 ? calloc(1, sizeof *s) : NULL;
    if (!s) return NULL;
    for (int sound = 0; sound < SOUND_COUNT; sound++)
        s->at[sound] = s->length[sound] = sound_synthesise(sound, s->samples[sound]);
    const SDL_AudioSpec wanted = {SOUND_HZ,        AUDIO_F32SYS, 1, .samples = BUFFER_SAMPLES,
                                  .callback = mix, .userdata = s};
    s->device = SDL_OpenAudioDevice(NULL, 0, &wanted, NULL, 0);
    SDL_PauseAudioDevice(s->device, 0);
    if (s->device) return s;
    free(s);
    return NULL;
}

void speaker_play(struct speaker *s, uint32_t sounds) {
    if (!s || !sounds) return;
    SDL_LockAudioDevice(s->device);
    for (int sound = 0; sound < SOUND_COUNT; sound++)
        if (sounds >> sound & 1) s->at[sound] = 0;
    SDL_UnlockAudioDevice(s->device);
}

void speaker_close(struct speaker *s) {
    if (s) SDL_CloseAudioDevice(s->device);
    free(s);
}
