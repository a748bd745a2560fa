// Our page's own part of game.wasm: the shooter as the game, and its view for clients/web/game.
// Like any studio's game, this file knows only Volley's installed headers.
#include "clients/view/game_client.h"
#include "clients/view/sound.h"

#include <stdlib.h>
#include <string.h>

// Opens the definition of a function that the page calls.
#define PAGE_CALLS(result, name, parameters) \
    VOLLEY_EXPORT result name parameters;    \
    result name parameters

static struct game_client client = {.has_name_strips = true, .has_own_words = true};
static float samples[SOUND_SAMPLES_MAX];

const volley_rules *volley_game(void) {
    return volley_shooter_rules();
}

// Each address is one that volley-web gave, or 0.
PAGE_CALLS(void, shooter_show, (volley_session * session, volley_replay *replay)) {
    game_client_show(&client, session, replay);
}

// ---- Input ----

// Returns whether the player asks for a new game.
PAGE_CALLS(bool, shooter_hold, (int source, uint32_t buttons)) {
    client.wants_start = false;
    game_client_hold(&client, source, buttons);
    return client.wants_start;
}

PAGE_CALLS(void, shooter_drag, (bool down, float moved_x, float moved_y)) {
    controls_drag(&client.controls, down, moved_x, moved_y);
}

PAGE_CALLS(uint8_t, shooter_input, (void *game, int seat)) {
    return controls_take_input(&client.controls, game, seat);
}

// ---- Output ----

PAGE_CALLS(void, shooter_event, (uint32_t type, int seat, float x, float y, float value)) {
    game_client_take_event(&client, &(volley_event){type, 0, seat, x, y, value});
}

PAGE_CALLS(void, shooter_note_update, (void)) {
    view_note_update(&client.view, volley_session_status(client.session));
}

PAGE_CALLS(const struct canvas *, shooter_frame,
           (float elapsed_s, float fraction, uint64_t best_score, bool upright)) {
    client.best_score = best_score;
    client.upright = upright;
    return game_client_frame(&client, elapsed_s, fraction);
}

// The field is at the top left of the last frame, and the panel of scores has the rest.
PAGE_CALLS(float, shooter_field_width, (void)) {
    return client.view.field_width;
}

PAGE_CALLS(float, shooter_field_height, (void)) {
    return client.view.field_height;
}

PAGE_CALLS(uint32_t, shooter_take_sounds, (void)) {
    uint32_t sounds = client.sounds;
    client.sounds = 0;
    return sounds;
}

PAGE_CALLS(const uint8_t *, shooter_atlas, (void)) {
    static uint8_t pixels[ATLAS_SIZE * ATLAS_SIZE * 4];
    atlas_paint(pixels);
    return pixels;
}

// Writes a sound to `shooter_samples`, and returns its length.
PAGE_CALLS(uint32_t, shooter_synthesise, (int sound)) {
    return sound_synthesise(sound, samples);
}

PAGE_CALLS(const float *, shooter_samples, (void)) {
    return samples;
}

// ---- What the page puts into words ----

PAGE_CALLS(bool, shooter_has_thrust, (void *game)) {
    const volley_shooter_picture *picture = volley_shooter_look(game);
    return picture && picture->thrust;
}

PAGE_CALLS(bool, shooter_has_bombs, (void *game)) {
    const volley_shooter_picture *picture = volley_shooter_look(game);
    return picture && picture->bombs;
}

// As a multiple of the match's own speed, or 0 while the viewer has paused the replay.
PAGE_CALLS(double, shooter_replay_speed, (void)) {
    return playback_speed(&client.playback);
}

// ---- A desync, to try the reports ----

static void find_score(void *offset, const volley_field *field) {
    if (strcmp(field->section, "ships") == 0 && strcmp(field->name, "score") == 0)
        *(size_t *)offset = field->offset;
}

// Changes the lowest bit of a ship's score.
PAGE_CALLS(void, shooter_plant_fault, (void *game)) {
    const volley_rules *rules = volley_game();
    size_t size = rules->save(game, NULL, 0), offset = 0;
    uint8_t *state = malloc(size);
    if (!state) return;
    rules->save(game, state, size);
    rules->describe(game, find_score, &offset);
    state[offset] ^= 1;
    rules->restore(game, state, size, NULL);
    free(state);
}
