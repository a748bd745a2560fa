// Turns the frames that a script draws into batches of quads, sounds and commands, for any client.
#ifndef CLIENTS_VIEW_SCRIPT_VIEW_H
#define CLIENTS_VIEW_SCRIPT_VIEW_H

#include "clients/view/canvas.h"
#include "clients/view/script_controls.h"

enum { RECENT_SOUNDS_MAX = 512 };

// What a client does with a frame. All that these are given is valid during the call only.
struct script_output {
    void *context;
    void (*clear)(void *context, float width, float height, uint32_t rgb);

    // `image` is NULL for the atlas.
    void (*draw)(void *context, const struct vertex *vertices, uint32_t quads, bool is_additive,
                 const struct frame_file *image);

    void (*play)(void *context, const struct frame_file *sound, float volume);
    void (*send)(void *context, const uint8_t *command, size_t size);
};

struct recent_sound {
    uint32_t file_id, key;
    float age_s;
};

// All zero is ready.
struct script_view {
    struct script_controls controls;
    volley_error error; // What the last frame reported, or "".

    struct canvas canvas;
    float offset_x[VOLLEY_SEATS_MAX], offset_y[VOLLEY_SEATS_MAX]; // Hide rollbacks' corrections.
    struct recent_sound sounds[RECENT_SOUNDS_MAX];
    size_t sound_count;
    float since_frame_s;
    bool has_shown;
};

// Takes note of a rollback's correction, to smooth it over.
void script_view_correct(struct script_view *view, int seat, float x, float y);

// Lets time pass, and returns what the next `draw` is to be told.
struct frame_request script_view_request(struct script_view *view, int seat, float fraction,
                                         float elapsed_s);

// The frame comes from the sandbox, and so is untrusted.
void script_view_show(struct script_view *view, const uint8_t *frame, size_t size,
                      const struct script_output *output);

#endif
