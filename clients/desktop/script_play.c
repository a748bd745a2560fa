// `volley-play --game lua`: a game of scripts, as its `draw` shows it.
#include "clients/desktop/script_play.h"

#include "clients/desktop/script_files.h"
#include "clients/desktop/script_keys.h"
#include "clients/view/script_view.h"
#include "host/system/terminal.h"
#include "proto/sandbox/script_call.h"
#include "proto/wire/buffer.h"
#include "volley/sandbox.h"

#include <math.h>
#include <string.h>

enum { OVERLAY_WIDTH = 640, OVERLAY_HEIGHT = 480, ERROR_LINES_MAX = 24, TITLE_BYTES = 300 };

struct player {
    const volley_rules *rules;
    struct join_options join;
    struct screen *screen;
    struct script_files *files;
    struct script_view view;
    struct buffer frame;

    // One of these two is set.
    volley_client *client;
    struct playback playback;

    void *game;                // That of the frame being drawn.
    volley_error file_problem; // Lasts until a match starts.
    volley_error printed;      // The last problem that went to the terminal.
};

static volley_session *session_of(const struct player *player) {
    return volley_client_session(player->client);
}

// ---- A session ----

static void give_input(void *user, void *game, uint32_t tick, uint8_t *input) {
    struct player *player = user;
    (void)game, (void)tick;
    script_controls_take_input(&player->view.controls, input);
}

static void play_bot(void *user, void *game, int seat, uint32_t tick, uint8_t *input) {
    const struct player *player = user;
    const uint64_t seed = volley_session_status(session_of(player))->seed;
    uint8_t command[VOLLEY_COMMAND_MAX];
    player->rules->bot(game, seat, seed, tick, input);
    size_t size = player->rules->bot_command(game, seat, seed, tick, command);
    if (size > 0) volley_session_command(session_of(player), seat, command, size);
}

static void print_line(void *user, const char *line) {
    (void)user;
    terminal_write(stdout, line);
    putchar('\n');
    fflush(stdout);
}

static bool open_client(struct player *player, volley_error *error) {
    const struct join_options *join = &player->join;
    volley_session_options wanted = VOLLEY_SESSION_DEFAULTS;
    wanted.user = player;
    wanted.input = give_input;
    wanted.print = print_line;
    volley_client_close(player->client);
    if (join->match) {
        player->client = join_options_open(join, player->rules, wanted, &(bool){false}, error);
    } else {
        wanted.other_input = play_bot;
        wanted.player = join->player;
        wanted.pack = join->pack;
        wanted.seats = (uint32_t)join->seats;
        wanted.settings = join->settings;
        player->client = volley_client_open_offline(player->rules, &wanted, error);
    }
    return player->client;
}

// Another match may have other files under the same ids.
static bool reset_view(struct player *player, volley_error *error) {
    script_files_close(player->files);
    player->view = (struct script_view){player->view.controls, .canvas = player->view.canvas};
    player->file_problem.message[0] = '\0';
    player->files = script_files_open(player->rules, player->screen);
    return player->files || volley_fail(error, "out of memory");
}

static bool follow_session(struct player *player, uint32_t pressed, struct scene *scene,
                           volley_error *error) {
    const volley_status *status = volley_session_status(session_of(player));
    if (status->phase >= VOLLEY_OVER && pressed & KEY_START) {
        // A rematch is created by whichever player asks for it first.
        if (status->phase == VOLLEY_OVER) player->join.must_create = player->join.must_join = false;
        if (!open_client(player, error) || !reset_view(player, error)) return false;
        status = volley_session_status(session_of(player));
    } else if (pressed & KEY_PAUSE) {
        volley_session_pause(session_of(player), !status->paused);
    }
    volley_client_update(player->client);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        script_view_correct(&player->view, seat, status->correction_x[seat],
                            status->correction_y[seat]);

    const struct caption caption = caption_of(status);
    if (caption.headline) player->view.controls.pressed_for_tick = 0;
    scene->game = volley_session_game(session_of(player));
    scene->fraction = caption.headline ? 1 : volley_client_fraction(player->client);
    scene->own_seat = status->seat;
    scene->headline = caption.headline;
    scene->hint = caption.hint;
    scene->problem = status->message[0] ? status->message : status->command_error;

    char title[TITLE_BYTES];
    if (status->downloaded_bytes < status->download_bytes)
        snprintf(title, sizeof title, "Volley: downloading, %.0f%%",
                 floor(100.0 * status->downloaded_bytes / status->download_bytes));
    else
        snprintf(title, sizeof title, "Volley: %s", status->pack);
    screen_set_title(player->screen, title);
    return true;
}

// ---- A replay ----

static void follow_replay(struct player *player, uint32_t pressed, struct scene *scene) {
    static const uint32_t BUTTONS[][2] = {{VOLLEY_SCRIPT_A, VOLLEY_SHOOTER_FIRE},
                                          {VOLLEY_SCRIPT_LEFT, VOLLEY_SHOOTER_LEFT},
                                          {VOLLEY_SCRIPT_RIGHT, VOLLEY_SHOOTER_RIGHT},
                                          {VOLLEY_SCRIPT_UP, VOLLEY_SHOOTER_UP},
                                          {VOLLEY_SCRIPT_DOWN, VOLLEY_SHOOTER_DOWN},
                                          {KEY_START, BUTTON_START},
                                          {KEY_PAUSE, BUTTON_PAUSE}};
    uint32_t buttons = 0;
    for (size_t i = 0; i < sizeof BUTTONS / sizeof *BUTTONS; i++)
        if (pressed & BUTTONS[i][0]) buttons |= BUTTONS[i][1];
    playback_press(&player->playback, buttons);
    playback_advance(&player->playback, fminf(scene->elapsed_s, 1), NULL, NULL);
    playback_describe(&player->playback, scene);
    if (!scene->problem)
        scene->problem = volley_replay_get_status(player->playback.replay)->message;
    screen_set_title(player->screen, scene->footer);
}

// ---- A frame's output ----

static void clear(void *context, float width, float height, uint32_t rgb) {
    const struct player *player = context;
    screen_clear(player->screen, width, height, rgb);
}

static void draw(void *context, const struct vertex *vertices, uint32_t quads, bool is_additive,
                 const struct frame_file *image) {
    struct player *player = context;
    struct SDL_Texture *texture =
        image ? script_files_image(player->files, player->game, image, &player->file_problem)
              : NULL;
    if (texture || !image) screen_draw(player->screen, texture, is_additive, vertices, quads);
}

static void play_sound(void *context, const struct frame_file *sound, float volume) {
    struct player *player = context;
    script_files_play(player->files, player->game, sound, volume, &player->file_problem);
}

static void send_command(void *context, const uint8_t *command, size_t size) {
    const struct player *player = context;
    if (!player->client) return;
    volley_session *session = session_of(player);
    const volley_status *status = volley_session_status(session);
    if (status->phase == VOLLEY_PLAYING && status->seat >= 0)
        volley_session_command(session, status->seat, command, size);
}

static void draw_game(struct player *player, const struct scene *scene) {
    struct script_view *view = &player->view;
    const struct frame_request wanted =
        script_view_request(view, scene->own_seat, scene->fraction, scene->elapsed_s);
    const struct script_request request = {"volley_script_draw", "draw", &wanted, sizeof wanted};
    struct script_answer answer;
    player->game = scene->game;
    if (scene->game && script_ask(player->rules, scene->game, &request, &answer, &view->error) &&
        answer.size <= FRAME_BYTES_MAX && buffer_reserve(&player->frame, answer.size) &&
        volley_sandbox_read(player->rules, scene->game, answer.address, player->frame.bytes,
                            answer.size, &view->error)) {
        const struct script_output output = {player, clear, draw, play_sound, send_command};
        script_view_show(view, player->frame.bytes, answer.size, &output);
    } else {
        canvas_clear(&view->canvas, OVERLAY_WIDTH, OVERLAY_HEIGHT);
        screen_clear(player->screen, OVERLAY_WIDTH, OVERLAY_HEIGHT, 0);
    }
}

// ---- Over the picture ----

static void draw_problem(struct canvas *canvas, const char *text, float unit) {
    const float size = 9 * unit, line_height = 13 * unit;
    const int columns = (int)(canvas->width / (size * GLYPH_ADVANCE)) - 2;
    for (int line = 0; line < ERROR_LINES_MAX && *text; line++) {
        const float top = line_height * (float)line;
        int length = text_prefix_size(text, columns), line_length = (int)strcspn(text, "\n");
        if (length > line_length) length = line_length;
        canvas_box(canvas, ink_front(0x2A0710, 0.9F), 0, top, canvas->width, line_height);
        canvas_text(canvas, ink_front(0xFFB3C0, 1), size, top + line_height / 2, size, 0, "%.*s",
                    length, text);
        text += length + (text[length] == '\n');
    }
}

static void draw_overlay(struct player *player, const struct scene *scene) {
    struct canvas *canvas = &player->view.canvas;
    const float unit = canvas->width / OVERLAY_WIDTH, x = canvas->width / 2, y = canvas->height / 2;
    if (scene->headline) {
        canvas_box(canvas, ink_front(0x02040C, 0.62F), 0, 0, canvas->width, canvas->height);
        canvas_text(canvas, ink_front(BRIGHT, 1), x, y - 20 * unit, 28 * unit, 0.5F, "%s",
                    scene->headline);
        canvas_text(canvas, ink_front(DIM, 1), x, y + 12 * unit, 10 * unit, 0.5F, "%s",
                    scene->hint ? scene->hint : "");
    }
    const char *problem = scene->problem[0] ? scene->problem : player->view.error.message;
    if (!problem[0]) problem = player->file_problem.message;
    if (problem[0] && strcmp(problem, player->printed.message) != 0)
        terminal_error("volley-play", problem);
    volley_fail(&player->printed, "%s", problem);
    draw_problem(canvas, problem, unit);
    const struct batch *front = &canvas->batches[LAYER_FRONT];
    screen_draw(player->screen, NULL, false, front->vertices, front->quads);
}

// ---- Running ----

static bool run_frames(struct player *player, volley_error *error) {
    for (uint32_t pressed; !((pressed = script_keys_poll(&player->view.controls)) & KEY_QUIT);) {
        struct scene scene = {.elapsed_s = screen_pace(player->screen), .own_seat = -1};
        if (player->playback.replay)
            follow_replay(player, pressed, &scene);
        else if (!follow_session(player, pressed, &scene, error))
            return false;
        draw_game(player, &scene);
        draw_overlay(player, &scene);
        screen_present(player->screen);
    }
    return true;
}

// A wrong pack or replay is told of before the window opens. No client dials before it is updated.
bool script_play(const volley_rules *rules, const struct join_options *join,
                 const char *replay_path, volley_error *error) {
    static struct player player;
    player.rules = rules;
    player.join = *join;
    if (replay_path) player.playback.replay = volley_replay_open_file(rules, replay_path, error);
    bool good = replay_path ? player.playback.replay != NULL : open_client(&player, error);
    player.screen = good ? screen_open(error) : NULL;
    good = player.screen && reset_view(&player, error) && run_frames(&player, error);

    volley_client_close(player.client);
    volley_replay_close(player.playback.replay);
    script_files_close(player.files);
    screen_close(player.screen);
    canvas_free(&player.view.canvas);
    buffer_free(&player.frame);
    return good;
}
