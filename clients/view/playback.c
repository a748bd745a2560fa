// Plays a replay in real time, under the viewer's buttons.
#include "clients/view/playback.h"

#include "clients/view/controls.h"

#include <math.h>
#include <stdio.h>

enum { SEEK_TICKS = 5 * VOLLEY_TICK_HZ, SPEED_DOUBLINGS_MAX = 4 };

static void seek_by(struct playback *playback, int64_t ticks) {
    const volley_replay_status *status = volley_replay_get_status(playback->replay);
    int64_t tick = status->tick + ticks;
    if (tick < 0) tick = 0;
    if (tick > status->tick_count) tick = status->tick_count;
    volley_replay_seek(playback->replay, (uint32_t)tick, &playback->error);
}

void playback_press(struct playback *playback, uint32_t pressed) {
    int64_t stride = playback->paused ? 1 : SEEK_TICKS;
    if (pressed & (VOLLEY_SHOOTER_FIRE | BUTTON_PAUSE)) playback->paused = !playback->paused;
    if (pressed & VOLLEY_SHOOTER_LEFT) seek_by(playback, -stride);
    if (pressed & VOLLEY_SHOOTER_RIGHT) seek_by(playback, stride);
    if (pressed & VOLLEY_SHOOTER_UP && playback->speed_doublings < SPEED_DOUBLINGS_MAX)
        playback->speed_doublings++;
    if (pressed & VOLLEY_SHOOTER_DOWN && playback->speed_doublings > -SPEED_DOUBLINGS_MAX)
        playback->speed_doublings--;

    // A pad's Start is both buttons. It pauses, and starts over only at the end.
    const volley_replay_status *status = volley_replay_get_status(playback->replay);
    bool may_start_over = !(pressed & BUTTON_PAUSE) || status->tick == status->tick_count;
    if (pressed & BUTTON_START && may_start_over) {
        seek_by(playback, -(int64_t)status->tick);
        playback->paused = false;
    }
}

double playback_speed(const struct playback *playback) {
    return playback->paused ? 0 : ldexp(1, playback->speed_doublings);
}

bool playback_advance(struct playback *playback, float elapsed_s,
                      void (*emit)(void *listener, const volley_event *event), void *listener) {
    const volley_replay_status *status = volley_replay_get_status(playback->replay);
    if (playback->paused) return false;
    playback->behind_ticks += ldexpf(elapsed_s * VOLLEY_TICK_HZ, playback->speed_doublings);
    int due_ticks = (int)playback->behind_ticks;
    playback->behind_ticks -= (float)due_ticks;
    for (; due_ticks > 0 && status->tick < status->tick_count; due_ticks--) {
        // The first tick that differs from the record is the one to tell of.
        volley_error *error = playback->error.message[0] ? NULL : &playback->error;
        volley_replay_step(playback->replay, emit, listener, error);
    }
    return status->tick < status->tick_count && !status->paused;
}

void playback_describe(struct playback *playback, struct scene *scene) {
    static const char *const ENDINGS[] = {[VOLLEY_RUNNING] = "the end",
                                          [VOLLEY_VICTORY] = "victory",
                                          [VOLLEY_DEFEAT] = "defeat",
                                          [VOLLEY_ABANDONED] = "match ended"};
    const volley_replay_status *status = volley_replay_get_status(playback->replay);
    bool is_at_end = status->tick == status->tick_count;
    bool is_still = playback->paused || status->paused || is_at_end;
    snprintf(playback->footer, sizeof playback->footer, "%u/%u x%g", status->tick,
             status->tick_count, playback_speed(playback));
    scene->footer = playback->footer;
    scene->game = volley_replay_game(playback->replay);
    scene->fraction = is_still ? 1 : playback->behind_ticks;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) scene->names[seat] = status->players[seat];
    if (playback->error.message[0]) scene->problem = playback->error.message;
    if (is_at_end && !playback->paused) {
        scene->headline = ENDINGS[status->result.outcome];
        scene->hint = "press enter to watch again";
    } else if (status->paused && !playback->paused) {
        scene->headline = "paused";
        scene->hint = "the players paused the match here";
    }
}
