// Decodes a pack's PNG and WAV files, keeps them by id, and mixes the sounds that are playing.
#include "clients/desktop/script_files.h"

#include "volley/sandbox.h"

#include <SDL.h>
#include <spng.h>

enum {
    MIX_HZ = 44100,
    MIX_CHANNELS = 2,
    BUFFER_FRAMES = 512,
    VOICES = 16,
    IDLE_MS = 5000, // When there is no room, a file that has been unused this long gives way.
    FILES_MAX = VOLLEY_PACK_FILES_MAX,
    DECODED_BYTES_MAX = 512 << 20, // Of all files together.
};

// One that could not be decoded has neither a texture nor samples.
struct decoded_file {
    uint32_t id, used_ms;
    size_t size;
    SDL_Texture *texture;
    float *samples;
};

struct voice {
    const float *samples;
    size_t left;
    float volume;
};

struct script_files {
    const volley_rules *rules;
    struct screen *screen;
    struct decoded_file decoded[FILES_MAX];
    size_t count, decoded_bytes;

    SDL_AudioDeviceID device;
    struct voice voices[VOICES]; // The device's lock guards these.
};

// ---- Mixing ----

static void mix(void *context, Uint8 *stream, int size) {
    struct script_files *files = context;
    float *out = (float *)(void *)stream;
    for (size_t i = 0; i < (size_t)size / sizeof *out; i++) {
        float sum = 0;
        for (struct voice *voice = files->voices; voice < files->voices + VOICES; voice++) {
            if (voice->left == 0) continue;
            sum += voice->volume * *voice->samples++;
            voice->left--;
        }
        out[i] = SDL_clamp(sum, -1, 1);
    }
}

// The new sound takes the voice that is nearest to its end.
static void start_voice(struct script_files *files, struct voice started) {
    if (!files->device) return;
    SDL_LockAudioDevice(files->device);
    struct voice *taken = files->voices;
    for (struct voice *voice = files->voices; voice < files->voices + VOICES; voice++)
        if (voice->left < taken->left) taken = voice;
    *taken = started;
    SDL_UnlockAudioDevice(files->device);
}

// ---- Decoding ----

static void decode_png(struct script_files *files, const void *bytes, size_t size,
                       struct decoded_file *decoded) {
    spng_ctx *png = spng_ctx_new(0);
    struct spng_ihdr header;
    size_t pixel_bytes = 0;
    bool good =
        png && !spng_set_image_limits(png, FRAME_IMAGE_PIXELS_MAX, FRAME_IMAGE_PIXELS_MAX) &&
        !spng_set_chunk_limits(png, size, size) && !spng_set_png_buffer(png, bytes, size) &&
        !spng_get_ihdr(png, &header) && !spng_decoded_image_size(png, SPNG_FMT_RGBA8, &pixel_bytes);
    uint8_t *pixels = good ? malloc(pixel_bytes) : NULL;
    if (pixels && !spng_decode_image(png, pixels, pixel_bytes, SPNG_FMT_RGBA8, SPNG_DECODE_TRNS)) {
        decoded->texture =
            screen_make_texture(files->screen, pixels, (int)header.width, (int)header.height);
        decoded->size = pixel_bytes;
    }
    free(pixels);
    spng_ctx_free(png);
}

static void decode_wav(struct script_files *files, const void *bytes, size_t size,
                       struct decoded_file *decoded) {
    (void)files;
    SDL_AudioSpec format;
    Uint8 *wave;
    Uint32 wave_size;
    if (!SDL_LoadWAV_RW(SDL_RWFromConstMem(bytes, (int)size), true, &format, &wave, &wave_size))
        return;
    SDL_AudioCVT conversion;
    if (SDL_BuildAudioCVT(&conversion, format.format, format.channels, format.freq, AUDIO_F32SYS,
                          MIX_CHANNELS, MIX_HZ) >= 0 &&
        (uint64_t)wave_size * (uint64_t)conversion.len_mult < DECODED_BYTES_MAX) {
        conversion.len = (int)wave_size;
        conversion.buf = malloc((size_t)wave_size * (size_t)conversion.len_mult + 1);
        if (conversion.buf) memcpy(conversion.buf, wave, wave_size);
        if (conversion.buf && SDL_ConvertAudio(&conversion) == 0)
            decoded->size = (size_t)conversion.len_cvt;
        decoded->samples = (float *)(void *)conversion.buf;
    }
    SDL_FreeWAV(wave);
}

static void forget_idle(struct script_files *files, uint32_t idle_ms) {
    if (files->device) SDL_LockAudioDevice(files->device);
    memset(files->voices, 0, sizeof files->voices);
    if (files->device) SDL_UnlockAudioDevice(files->device);
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        const struct decoded_file file = files->decoded[i];
        if (SDL_GetTicks() - file.used_ms < idle_ms) {
            files->decoded[kept++] = file;
            continue;
        }
        if (file.texture) SDL_DestroyTexture(file.texture);
        free(file.samples);
        files->decoded_bytes -= file.size;
    }
    files->count = kept;
}

static bool is_full(const struct script_files *files) {
    return files->count == FILES_MAX || files->decoded_bytes > DECODED_BYTES_MAX;
}

typedef void decoder(struct script_files *, const void *, size_t, struct decoded_file *);

// Returns NULL, and says why, if the files that are in use leave no room.
static const struct decoded_file *find_or_decode(struct script_files *files, void *game,
                                                 const struct frame_file *file, decoder *decode,
                                                 volley_error *error) {
    for (size_t i = 0; i < files->count; i++) {
        if (files->decoded[i].id != file->id) continue;
        files->decoded[i].used_ms = SDL_GetTicks();
        return &files->decoded[i];
    }
    if (is_full(files)) forget_idle(files, IDLE_MS);
    if (is_full(files)) {
        volley_fail(error, "the images and sounds in use take over %d MiB",
                    DECODED_BYTES_MAX >> 20);
        return NULL;
    }
    struct decoded_file *decoded = &files->decoded[files->count++];
    *decoded = (struct decoded_file){file->id, SDL_GetTicks()};
    void *bytes = file->size <= VOLLEY_PACK_BYTES_MAX ? malloc(file->size + 1) : NULL;
    if (bytes && volley_sandbox_read(files->rules, game, file->address, bytes, file->size, NULL))
        decode(files, bytes, file->size, decoded);
    free(bytes);
    files->decoded_bytes += decoded->size;
    return decoded;
}

SDL_Texture *script_files_image(struct script_files *files, void *game,
                                const struct frame_file *file, volley_error *error) {
    const struct decoded_file *image = find_or_decode(files, game, file, decode_png, error);
    if (image && !image->texture)
        volley_fail(error, "the pack's PNG of %u bytes is damaged", file->size);
    return image ? image->texture : NULL;
}

bool script_files_play(struct script_files *files, void *game, const struct frame_file *file,
                       float volume, volley_error *error) {
    const struct decoded_file *sound = find_or_decode(files, game, file, decode_wav, error);
    if (!sound) return false;
    if (!sound->samples)
        return volley_fail(error, "the pack's WAV file of %u bytes is damaged", file->size);
    start_voice(files, (struct voice){sound->samples, sound->size / sizeof(float),
                                      SDL_max(0, SDL_min(volume, 1))});
    return true;
}

// ---- Opening ----

struct script_files *script_files_open(const volley_rules *rules, struct screen *screen) {
    struct script_files *files = calloc(1, sizeof *files);
    if (!files) return NULL;
    files->rules = rules;
    files->screen = screen;
    const SDL_AudioSpec wanted = {MIX_HZ,          AUDIO_F32SYS,
                                  MIX_CHANNELS,    .samples = BUFFER_FRAMES,
                                  .callback = mix, .userdata = files};
    if (SDL_InitSubSystem(SDL_INIT_AUDIO) == 0)
        files->device = SDL_OpenAudioDevice(NULL, 0, &wanted, NULL, 0);
    if (files->device) SDL_PauseAudioDevice(files->device, 0);
    return files;
}

void script_files_close(struct script_files *files) {
    if (!files) return;
    forget_idle(files, 0);
    if (files->device) SDL_CloseAudioDevice(files->device);
    free(files);
}
