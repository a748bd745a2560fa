// The desktop's window, speaker and buttons, by SDL.
#ifndef CLIENTS_DESKTOP_DESKTOP_H
#define CLIENTS_DESKTOP_DESKTOP_H

#include "clients/view/game_client.h"

struct screen;
struct SDL_Texture;
struct speaker;

// Opens the window. Returns NULL, and says why, if there is no display to show it on.
struct screen *screen_open(volley_error *error);
void screen_show(struct screen *screen, const struct canvas *canvas);
void screen_set_title(struct screen *screen, const char *title);
bool screen_is_upright(const struct screen *screen);
void screen_close(struct screen *screen);

// Returns the seconds since the last call. It sleeps if the screen has not waited for its refresh.
float screen_pace(struct screen *screen);

// The steps of `screen_show`. A NULL `texture` is the atlas.
void screen_clear(struct screen *screen, float width, float height, uint32_t rgb);
void screen_draw(struct screen *screen, struct SDL_Texture *texture, bool is_additive,
                 const struct vertex *vertices, uint32_t quads);
void screen_present(struct screen *screen);

// Takes pixels of RGBA. Returns NULL on failure.
struct SDL_Texture *screen_make_texture(struct screen *screen, const uint8_t *pixels, int width,
                                        int height);

// NULL, which is silent, if there is no device.
struct speaker *speaker_open(void);
void speaker_play(struct speaker *speaker, uint32_t sounds);
void speaker_close(struct speaker *speaker);

// Hands the client what has been pressed. Returns false when the player wants to quit.
bool buttons_poll(struct game_client *client);

#endif
