// All of a client but its window, speaker and socket: buttons go in, and a draw list and sounds
// come out. It plays online through a session, offline, or from a replay.
#ifndef CLIENTS_VIEW_GAME_CLIENT_H
#define CLIENTS_VIEW_GAME_CLIENT_H

#include "clients/view/view.h"
#include "proto/replay/replay.h"

// The low bits are the shooter's input.
enum { BUTTON_START = 1 << 8, BUTTON_PAUSE = 1 << 9, BUTTON_FIGURES = 1 << 10 };

// Two sets of keys, then two pads. With two players at one machine, the even ones are the first's.
enum { SOURCE_COUNT = 4 };

// All zero shows the title, until one of the three ways to play is set.
struct game_client {
    struct view view;
    uint32_t held[SOURCE_COUNT];
    uint32_t tapped[VOLLEY_SEATS]; // Since the last tick, so that no tap between two is lost.
    bool shows_figures, wants_start;
    uint64_t best_score;
    uint32_t sounds; // A bit for each to play; the host clears them.
    float engine_s;

    volley_session *session;

    struct timeline timeline; // Offline, or of the replay.
    const struct replay *replay;
    int humans; // Offline, a bot takes a seat that no human has.
    struct tick_inputs inputs;
    bool paused;
    int speed_doublings;
    float behind_ticks;
    volley_error error;
};

// Sets the callbacks of the session that will be the cabinet's.
void game_client_fill_options(struct game_client *client, volley_session_options *options);

// Says all that one source now holds.
void game_client_hold(struct game_client *client, int source, uint32_t buttons);

// Runs the offline ticks that are due, and draws. `fraction` is the session's, if there is one.
const struct canvas *game_client_frame(struct game_client *client, float elapsed_s, float fraction);

void game_client_close(struct game_client *client);

#endif
