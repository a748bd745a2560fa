// All of a client but its window, speaker and socket.
#include "clients/view/game_client.h"

#include "clients/view/sound.h"
#include "proto/timeline/bot.h"

#include <math.h>
#include <stdio.h>

enum { SEEK_TICKS = 300, SPEED_DOUBLINGS_MAX = 4 };

#define BACKLOG_MAX_S 0.25F
#define ENGINE_EVERY_S 0.08F

// ---- Buttons ----

static uint8_t take_input(struct game_client *c, int player) {
    uint32_t held = 0, tapped = c->tapped[player];
    for (int source = 0; source < SOURCE_COUNT; source++)
        if (c->humans < 2 || source % 2 == player) held |= c->held[source];
    c->tapped[player] = 0;
    return (uint8_t)((held & ~(uint32_t)VOLLEY_SHOOTER_BOMB) | tapped);
}

static void seek(struct game_client *c, int64_t ticks) {
    int64_t tick = c->timeline.tick + ticks, last = c->replay->tick_count;
    replay_seek(c->replay, &c->timeline,
                (uint32_t)(tick < 0      ? 0
                           : tick > last ? last
                                         : tick),
                &c->error);
}

static void control_replay(struct game_client *c, uint32_t pressed) {
    int64_t stride = c->paused ? 1 : SEEK_TICKS;
    if (pressed & VOLLEY_SHOOTER_FIRE) c->paused = !c->paused;
    if (pressed & VOLLEY_SHOOTER_LEFT) seek(c, -stride);
    if (pressed & VOLLEY_SHOOTER_RIGHT) seek(c, stride);
    if (pressed & VOLLEY_SHOOTER_UP && c->speed_doublings < SPEED_DOUBLINGS_MAX)
        c->speed_doublings++;
    if (pressed & VOLLEY_SHOOTER_DOWN && c->speed_doublings > -SPEED_DOUBLINGS_MAX)
        c->speed_doublings--;
    if (pressed & BUTTON_START) seek(c, -(int64_t)c->timeline.tick);
}

static bool is_under_way(const struct game_client *c) {
    if (c->session) return volley_session_status(c->session)->phase < VOLLEY_OVER;
    return c->timeline.game &&
           (c->replay || timeline_result(&c->timeline).outcome == VOLLEY_RUNNING);
}

void game_client_hold(struct game_client *c, int source, uint32_t buttons) {
    uint32_t pressed = buttons & ~c->held[source];
    c->held[source] = buttons;
    c->shows_figures ^= (pressed & BUTTON_FIGURES) != 0;
    c->wants_start |= pressed & BUTTON_START && !is_under_way(c);
    if (!is_under_way(c)) return;
    c->tapped[c->humans < 2 ? 0 : source % 2] |= pressed & UINT8_MAX;
    if (c->replay) control_replay(c, pressed);
    if (!(pressed & BUTTON_PAUSE)) return;
    if (c->session) volley_session_pause(c->session, !volley_session_status(c->session)->paused);
    if (!c->session) c->paused = !c->paused;
}

// ---- Ticks ----

static void show_event(void *context, const volley_event *event) {
    struct game_client *c = context;
    view_event(&c->view, event);
    if (event->type < SOUND_COUNT) c->sounds |= 1U << event->type;
}

static void on_event(void *user, const volley_event *event, uint32_t tick,
                     volley_certainty certainty) {
    (void)tick;
    if (certainty == VOLLEY_PREDICTED) show_event(user, event);
}

static void on_input(void *user, void *game, uint32_t tick, uint8_t *input) {
    (void)game, (void)tick;
    *input = take_input(user, 0);
}

void game_client_fill_options(struct game_client *c, volley_session_options *options) {
    options->user = c;
    options->input = on_input;
    options->event = on_event;
}

static void run_offline(struct game_client *c, float elapsed_s) {
    const struct listener listener = {show_event, c};
    if (c->paused || c->error.message[0]) return;
    c->behind_ticks += ldexpf(fminf(elapsed_s, BACKLOG_MAX_S) * VOLLEY_TICK_HZ, c->speed_doublings);
    while (c->behind_ticks >= 1) {
        c->behind_ticks--;
        if (c->replay && c->timeline.tick < c->replay->tick_count)
            replay_step(c->replay, &c->timeline, &listener, &c->error);
        if (c->replay) continue;
        bots_fill_inputs(&c->timeline, c->timeline.seed, &c->inputs);
        for (int seat = 0; seat < c->humans; seat++) c->inputs.input[seat][0] = take_input(c, seat);
        timeline_step(&c->timeline, &c->inputs, &listener, &c->error);
    }
}

// ---- Screens ----

static void choose_screen(const struct game_client *c, struct scene *scene,
                          volley_outcome outcome) {
    static const char *const ENDINGS[] = {NULL, "victory", "defeat", "match ended"};
    volley_phase phase = scene->status ? scene->status->phase
                         : scene->game ? VOLLEY_PLAYING
                                       : VOLLEY_LEFT;
    const char *const screens[][2] = {
        [VOLLEY_CONNECTING] = {"connecting"},
        [VOLLEY_WAITING] = {"waiting", "for a partner"},
        [VOLLEY_RECONNECTING] = {"reconnecting", "your seat is held"},
        [VOLLEY_LEFT] = {"volley", "press enter to start"},
        [VOLLEY_FAILED] = {"no match", "press enter to try again"},
    };
    scene->headline = screens[phase][0];
    scene->hint = screens[phase][1];
    if (c->error.message[0]) {
        scene->headline = "error";
        scene->hint = c->error.message;
    } else if (!scene->headline && outcome != VOLLEY_RUNNING) {
        scene->headline = ENDINGS[outcome];
        scene->hint = "press enter to play again";
    } else if (!scene->headline && !c->replay &&
               (scene->status ? scene->status->paused : c->paused)) {
        scene->headline = "paused";
        scene->hint = "press p to go on";
    }
}

static void hum(struct game_client *c, const struct scene *scene) {
    const volley_shooter_picture *picture =
        scene->game && !scene->headline && !c->paused ? volley_shooter_look(scene->game) : NULL;
    c->engine_s -= scene->elapsed_s;
    if (c->engine_s > 0 || !picture ||
        !(picture->ships[0].thrusting || picture->ships[1].thrusting))
        return;
    c->engine_s = ENGINE_EVERY_S;
    c->sounds |= 1U << SOUND_ENGINE;
}

const struct canvas *game_client_frame(struct game_client *c, float elapsed_s, float fraction) {
    struct scene scene = {.fraction = fraction,
                          .elapsed_s = fminf(elapsed_s, BACKLOG_MAX_S),
                          .own_seat = -1,
                          .shows_figures = c->shows_figures};
    volley_result result = {0};
    char footer[48];
    if (c->session) {
        scene.status = volley_session_status(c->session);
        scene.game = volley_session_game(c->session);
        scene.own_seat = scene.status->seat;
        result = scene.status->result;
    } else if (c->timeline.game) {
        run_offline(c, elapsed_s);
        result = timeline_result(&c->timeline);
        scene.game = c->timeline.game;
        scene.own_seat = c->humans == 1 ? 0 : -1;
        bool still = c->paused || result.outcome != VOLLEY_RUNNING ||
                     (c->replay && c->timeline.tick == c->replay->tick_count);
        scene.fraction = still ? 1 : c->behind_ticks;
    }
    if (c->replay) {
        snprintf(footer, sizeof footer, "%u/%u x%g", c->timeline.tick, c->replay->tick_count,
                 c->paused ? 0 : ldexp(1, c->speed_doublings));
        scene.footer = footer;
    }
    bool plays = c->session ? scene.own_seat >= 0 : !c->replay;
    if (plays && c->best_score < result.team_score) c->best_score = result.team_score;
    scene.best_score = c->best_score;
    choose_screen(c, &scene, result.outcome);
    hum(c, &scene);
    view_draw(&c->view, &scene);
    return &c->view.canvas;
}

void game_client_close(struct game_client *c) {
    timeline_close(&c->timeline);
    canvas_free(&c->view.canvas);
}
