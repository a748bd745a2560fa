// All of a client but its window, speaker and socket: buttons go in, and a draw list and sounds
// come out. The client shows a session, online or offline, or a replay. Its host owns those.
#ifndef CLIENTS_VIEW_GAME_CLIENT_H
#define CLIENTS_VIEW_GAME_CLIENT_H

#include "clients/view/controls.h"
#include "clients/view/playback.h"
#include "clients/view/view.h"

// All zero shows the title.
struct game_client {
    // The host sets these.
    uint64_t best_score;
    bool upright;         // As in `struct scene`.
    bool has_name_strips; // As in `struct scene`.
    bool has_own_words;   // The host says "waiting", "paused" and the like, so the view does not.

    // The host takes these, and clears them.
    bool wants_start;
    uint32_t sounds; // A bit for each to play.

    volley_session *session;
    struct playback playback;
    struct controls controls;
    struct view view;
    bool shows_figures;
    char download_hint[24];
    float engine_s; // Until the engine's sound is due again.
};

// Shows a session, a replay, or with neither the title. Nothing lingers of what was shown before.
void game_client_show(struct game_client *client, volley_session *session, volley_replay *replay);

// Sets the callbacks of a session that the client is to show. Offline, a bot or the second player
// takes the other seat.
void game_client_fill_options(struct game_client *client, volley_session_options *options);

// Starts the effect and the sound of an event. `client` is a struct game_client.
void game_client_take_event(void *client, const volley_event *event);

// Says all that one source now holds.
void game_client_hold(struct game_client *client, int source, uint32_t buttons);

// Moves a replay on, and draws. `fraction` is the session's, if there is one.
const struct canvas *game_client_frame(struct game_client *client, float elapsed_s, float fraction);

void game_client_close(struct game_client *client);

// What to write over a session's picture. There is no headline while the game moves.
struct caption {
    const char *headline, *hint;
};

struct caption caption_of(const volley_status *status);

#endif
