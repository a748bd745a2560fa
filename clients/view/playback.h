// Plays a replay in real time, under the viewer's buttons: pause, speed, seek and step.
#ifndef CLIENTS_VIEW_PLAYBACK_H
#define CLIENTS_VIEW_PLAYBACK_H

#include "clients/view/view.h"
#include "volley/replay.h"

// All zero but `replay` plays it at its own speed.
struct playback {
    volley_replay *replay;
    bool paused;
    int speed_doublings;
    float behind_ticks; // Time that has passed and has not been played: less than a tick.
    volley_error error; // What is wrong with the replay, or "". Playing goes on all the same.
    char footer[48];
};

void playback_press(struct playback *playback, uint32_t pressed);

// As a multiple of the match's own speed; 0 while the viewer has paused it.
double playback_speed(const struct playback *playback);

// Runs the ticks that are due, and gives their events to `emit`. Returns whether it is moving.
bool playback_advance(struct playback *playback, float elapsed_s,
                      void (*emit)(void *listener, const volley_event *event), void *listener);

// Fills in the game and its captions, which last until the next call.
void playback_describe(struct playback *playback, struct scene *scene);

#endif
