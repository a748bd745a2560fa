// `volley-play --game lua`: a game of scripts, as its `draw` shows it.
#ifndef CLIENTS_DESKTOP_SCRIPT_PLAY_H
#define CLIENTS_DESKTOP_SCRIPT_PLAY_H

#include "clients/net/join_options.h"

// Plays the replay if there is a path, else the options' match, else offline beside the game's bot.
// Returns when the player quits.
bool script_play(const volley_rules *rules, const struct join_options *join,
                 const char *replay_path, volley_error *error);

#endif
