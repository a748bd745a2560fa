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

static uint8_t take_input(struct game_client *client, int player) {
    uint32_t held = 0, tapped = client->tapped[player];
    for (int source = 0; source < SOURCE_COUNT; source++)
        if (client->humans < 2 || source % 2 == player) held |= client->held[source];
    client->tapped[player] = 0;
    return (uint8_t)((held & ~(uint32_t)VOLLEY_SHOOTER_BOMB) | tapped);
}

static void seek(struct game_client *client, int64_t ticks) {
    int64_t tick = client->timeline.tick + ticks, last = client->replay->tick_count;
    replay_seek(client->replay, &client->timeline,
                (uint32_t)(tick < 0      ? 0
                           : tick > last ? last
                                         : tick),
                &client->error);
}

static void control_replay(struct game_client *client, uint32_t pressed) {
    int64_t stride = client->paused ? 1 : SEEK_TICKS;
    if (pressed & VOLLEY_SHOOTER_FIRE) client->paused = !client->paused;
    if (pressed & VOLLEY_SHOOTER_LEFT) seek(client, -stride);
    if (pressed & VOLLEY_SHOOTER_RIGHT) seek(client, stride);
    if (pressed & VOLLEY_SHOOTER_UP && client->speed_doublings < SPEED_DOUBLINGS_MAX)
        client->speed_doublings++;
    if (pressed & VOLLEY_SHOOTER_DOWN && client->speed_doublings > -SPEED_DOUBLINGS_MAX)
        client->speed_doublings--;
    if (pressed & BUTTON_START) seek(client, -(int64_t)client->timeline.tick);
}

static bool is_under_way(const struct game_client *client) {
    if (client->session) return volley_session_status(client->session)->phase < VOLLEY_OVER;
    return client->timeline.game &&
           (client->replay || timeline_result(&client->timeline).outcome == VOLLEY_RUNNING);
}

void game_client_hold(struct game_client *client, int source, uint32_t buttons) {
    uint32_t pressed = buttons & ~client->held[source];
    client->held[source] = buttons;
    client->shows_figures ^= (pressed & BUTTON_FIGURES) != 0;
    client->wants_start |= pressed & BUTTON_START && !is_under_way(client);
    if (!is_under_way(client)) return;
    client->tapped[client->humans < 2 ? 0 : source % 2] |= pressed & UINT8_MAX;
    if (client->replay) control_replay(client, pressed);
    if (!(pressed & BUTTON_PAUSE)) return;
    if (client->session)
        volley_session_pause(client->session, !volley_session_status(client->session)->paused);
    if (!client->session) client->paused = !client->paused;
}

// ---- Ticks ----

static void show_event(void *context, const volley_event *event) {
    struct game_client *client = context;
    view_event(&client->view, event);
    if (event->type < SOUND_COUNT) client->sounds |= 1U << event->type;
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

void game_client_fill_options(struct game_client *client, volley_session_options *options) {
    options->user = client;
    options->input = on_input;
    options->event = on_event;
}

static void run_offline(struct game_client *client, float elapsed_s) {
    const struct listener listener = {show_event, client};
    if (client->paused || client->error.message[0]) return;
    client->behind_ticks +=
        ldexpf(fminf(elapsed_s, BACKLOG_MAX_S) * VOLLEY_TICK_HZ, client->speed_doublings);
    while (client->behind_ticks >= 1) {
        client->behind_ticks--;
        if (client->replay && client->timeline.tick < client->replay->tick_count)
            replay_step(client->replay, &client->timeline, &listener, &client->error);
        if (client->replay) continue;
        bots_fill_inputs(&client->timeline, client->timeline.seed, &client->inputs);
        for (int seat = 0; seat < client->humans; seat++)
            client->inputs.input[seat][0] = take_input(client, seat);
        timeline_step(&client->timeline, &client->inputs, &listener, &client->error);
    }
}

// ---- Screens ----

static void choose_screen(const struct game_client *client, struct scene *scene,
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
    if (client->error.message[0]) {
        scene->headline = "error";
        scene->hint = client->error.message;
    } else if (!scene->headline && outcome != VOLLEY_RUNNING) {
        scene->headline = ENDINGS[outcome];
        scene->hint = "press enter to play again";
    } else if (!scene->headline && !client->replay &&
               (scene->status ? scene->status->paused : client->paused)) {
        scene->headline = "paused";
        scene->hint = "press p to go on";
    }
}

static void hum(struct game_client *client, const struct scene *scene) {
    const volley_shooter_picture *picture = scene->game && !scene->headline && !client->paused
                                                ? volley_shooter_look(scene->game)
                                                : NULL;
    client->engine_s -= scene->elapsed_s;
    if (client->engine_s > 0 || !picture ||
        !(picture->ships[0].thrusting || picture->ships[1].thrusting))
        return;
    client->engine_s = ENGINE_EVERY_S;
    client->sounds |= 1U << SOUND_ENGINE;
}

const struct canvas *game_client_frame(struct game_client *client, float elapsed_s,
                                       float fraction) {
    struct scene scene = {.fraction = fraction,
                          .elapsed_s = fminf(elapsed_s, BACKLOG_MAX_S),
                          .own_seat = -1,
                          .shows_figures = client->shows_figures};
    volley_result result = {0};
    char footer[48];
    if (client->session) {
        scene.status = volley_session_status(client->session);
        scene.game = volley_session_game(client->session);
        scene.own_seat = scene.status->seat;
        result = scene.status->result;
    } else if (client->timeline.game) {
        run_offline(client, elapsed_s);
        result = timeline_result(&client->timeline);
        scene.game = client->timeline.game;
        scene.own_seat = client->humans == 1 ? 0 : -1;
        bool still = client->paused || result.outcome != VOLLEY_RUNNING ||
                     (client->replay && client->timeline.tick == client->replay->tick_count);
        scene.fraction = still ? 1 : client->behind_ticks;
    }
    if (client->replay) {
        snprintf(footer, sizeof footer, "%u/%u x%g", client->timeline.tick,
                 client->replay->tick_count,
                 client->paused ? 0 : ldexp(1, client->speed_doublings));
        scene.footer = footer;
    }
    bool plays = client->session ? scene.own_seat >= 0 : !client->replay;
    if (plays && client->best_score < result.team_score) client->best_score = result.team_score;
    scene.best_score = client->best_score;
    choose_screen(client, &scene, result.outcome);
    hum(client, &scene);
    view_draw(&client->view, &scene);
    return &client->view.canvas;
}

void game_client_close(struct game_client *client) {
    timeline_close(&client->timeline);
    canvas_free(&client->view.canvas);
}
