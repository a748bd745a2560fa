// All of a client but its window, speaker and socket.
#include "clients/view/game_client.h"

#include "clients/view/sound.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define FRAME_MAX_S 0.25F // After a longer gap, effects and replays go on from where they were.
#define ENGINE_EVERY_S 0.08F

void game_client_show(struct game_client *client, volley_session *session, volley_replay *replay) {
    assert(!session || !replay);
    const struct canvas canvas = client->view.canvas;
    client->view = (struct view){.canvas = canvas};
    client->session = session;
    client->playback = (struct playback){replay};
    client->wants_start = false;
    client->sounds = 0;
    controls_forget_taps(&client->controls);
}

void game_client_close(struct game_client *client) {
    canvas_free(&client->view.canvas);
}

// ---- Buttons ----

static void press_in_session(struct game_client *client, uint32_t pressed) {
    const volley_status *status = volley_session_status(client->session);
    bool has_ended = status->phase >= VOLLEY_OVER;
    if (has_ended && pressed & BUTTON_START) client->wants_start = true;
    if (!has_ended && pressed & BUTTON_PAUSE)
        volley_session_pause(client->session, !status->paused);

    // A bomb that is pressed while nothing moves must not go off when the game goes on.
    if (status->phase != VOLLEY_PLAYING || status->paused) controls_forget_taps(&client->controls);
}

void game_client_hold(struct game_client *client, int source, uint32_t buttons) {
    uint32_t pressed = controls_hold(&client->controls, source, buttons);
    if (pressed & BUTTON_FIGURES) client->shows_figures = !client->shows_figures;
    if (client->session) {
        press_in_session(client, pressed);
    } else if (client->playback.replay) {
        playback_press(&client->playback, pressed);
    } else if (pressed & BUTTON_START) {
        client->wants_start = true;
    }
}

// ---- A session's callbacks ----

void game_client_take_event(void *client, const volley_event *event) {
    struct game_client *shown_by = client;
    view_event(&shown_by->view, event);
    if (event->type < SOUND_COUNT) shown_by->sounds |= 1U << event->type;
}

static void on_event(void *user, const volley_event *event, uint32_t tick,
                     volley_certainty certainty) {
    (void)tick;
    if (certainty == VOLLEY_PREDICTED) game_client_take_event(user, event);
}

static void on_input(void *user, void *game, uint32_t tick, uint8_t *input) {
    struct game_client *client = user;
    (void)tick;
    *input =
        controls_take_input(&client->controls, game, volley_session_status(client->session)->seat);
}

static void on_other_input(void *user, void *game, int seat, uint32_t tick, uint8_t *input) {
    struct game_client *client = user;
    if (client->controls.two_players) {
        *input = controls_take_input(&client->controls, game, seat);
        return;
    }
    volley_shooter_rules()->bot(game, seat, volley_session_status(client->session)->seed, tick,
                                input);
}

void game_client_fill_options(struct game_client *client, volley_session_options *options) {
    options->user = client;
    options->input = on_input;
    options->other_input = on_other_input;
    options->event = on_event;
}

// ---- Frames ----

// The server has answered a spectator that nobody has created the match yet.
static bool awaits_creation(const volley_status *status) {
    return status->phase == VOLLEY_CONNECTING && strcmp(status->refusal, "no_match_yet") == 0;
}

struct caption caption_of(const volley_status *status) {
    static const char *const ENDINGS[] = {[VOLLEY_RUNNING] = "match ended",
                                          [VOLLEY_VICTORY] = "victory",
                                          [VOLLEY_DEFEAT] = "defeat",
                                          [VOLLEY_ABANDONED] = "match ended"};
    bool watches = status->seat == VOLLEY_SPECTATOR;
    switch (status->phase) {
    case VOLLEY_CONNECTING:
        if (awaits_creation(status)) return (struct caption){"waiting", "for the players"};
        return (struct caption){"connecting"};
    case VOLLEY_WAITING:
        return (struct caption){"waiting", watches ? "for the players" : "for a partner"};
    case VOLLEY_RECONNECTING:
        return (struct caption){"reconnecting", watches ? NULL : "your seat is held"};
    case VOLLEY_OVER:
        return (struct caption){ENDINGS[status->result.outcome], "press enter to play again"};
    case VOLLEY_LEFT:
    case VOLLEY_FAILED: return (struct caption){"no match", "press enter to try again"};
    case VOLLEY_PLAYING: break;
    }
    if (status->paused) return (struct caption){"paused", watches ? NULL : "press p to go on"};
    return (struct caption){0};
}

// Returns whether the game is moving.
static bool describe_session(struct game_client *client, struct scene *scene) {
    const volley_status *status = volley_session_status(client->session);
    scene->status = status;
    scene->game = volley_session_game(client->session);
    scene->own_seat = client->controls.two_players ? -1 : status->seat;
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) scene->names[seat] = status->players[seat];

    struct caption caption = caption_of(status);
    if (status->phase < VOLLEY_OVER && caption.headline &&
        status->downloaded_bytes < status->download_bytes) {
        snprintf(client->download_hint, sizeof client->download_hint, "%.0f%% of the pack",
                 floor(100.0 * status->downloaded_bytes / status->download_bytes));
        caption = (struct caption){"downloading", client->download_hint};
    }
    bool is_told =
        client->has_own_words ? status->phase != VOLLEY_PLAYING : awaits_creation(status);
    if (status->message[0] && !is_told) scene->problem = status->message;
    if (!client->has_own_words) {
        scene->headline = caption.headline;
        scene->hint = caption.hint;
        scene->footer = status->seat == VOLLEY_SPECTATOR ? "watching" : "F3: figures";
    }
    return caption.headline == NULL;
}

static void hum(struct game_client *client, const struct scene *scene) {
    client->engine_s -= scene->elapsed_s;
    if (client->engine_s > 0 || !scene->game) return;
    const volley_shooter_picture *picture = volley_shooter_look(scene->game);
    if (!picture || !(picture->ships[0].thrusting || picture->ships[1].thrusting)) return;
    client->engine_s = ENGINE_EVERY_S;
    client->sounds |= 1U << SOUND_ENGINE;
}

const struct canvas *game_client_frame(struct game_client *client, float elapsed_s,
                                       float fraction) {
    struct scene scene = {.fraction = fraction,
                          .elapsed_s = fminf(elapsed_s, FRAME_MAX_S),
                          .own_seat = -1,
                          .best_score = client->best_score,
                          .shows_figures = client->shows_figures,
                          .has_name_strips = client->has_name_strips,
                          .upright = client->upright};
    bool is_moving = false;
    if (client->session) {
        is_moving = describe_session(client, &scene);
    } else if (client->playback.replay) {
        is_moving =
            playback_advance(&client->playback, scene.elapsed_s, game_client_take_event, client);
        playback_describe(&client->playback, &scene);
        if (client->has_own_words) scene.headline = NULL;
    } else {
        scene.headline = "volley";
        scene.hint = "press enter to start";
    }
    if (is_moving) hum(client, &scene);
    view_draw(&client->view, &scene);
    return &client->view.canvas;
}
