// `volley-play`: the shooter in a window.
#include "clients/desktop/desktop.h"
#include "clients/net/join_options.h"
#include "host/records/pack_file.h"
#include "host/records/replay_file.h"
#include "host/system/clock.h"
#include "host/system/file.h"
#include "host/system/terminal.h"

#include <SDL.h>
#include <inttypes.h>
#include <limits.h>

#define PROGRAM "volley-play"

enum { FRAME_US_MIN = 4000 }; // For a screen that does not wait for its refresh.

struct play {
    struct game_client game_client;
    struct join_options joining;
    const char *pack, *replay_path;
    bool two_players;
    volley_client *client;
    struct replay_file file;
    char score_path[PATH_MAX];
};

static bool start(struct play *p, volley_error *error) {
    const volley_rules *rules = volley_shooter_rules();
    struct game_client *c = &p->game_client;
    c->wants_start = c->paused = false;
    timeline_close(&c->timeline);
    if (p->replay_path) {
        c->replay = &p->file.replay;
        return replay_file_open(&p->file, p->replay_path, error) &&
               replay_start(c->replay, rules, &c->timeline, error);
    }
    if (!p->joining.match) {
        c->humans = p->two_players ? 2 : 1;
        return pack_start(rules, p->pack, clock_now_us(), &c->timeline, error);
    }
    volley_session_options callbacks = VOLLEY_SESSION_DEFAULTS;
    game_client_fill_options(c, &callbacks);
    volley_client_close(p->client);
    p->client = join_options_open(&p->joining, rules, callbacks, &(bool){false}, error);
    c->session = p->client ? volley_client_session(p->client) : NULL;
    return p->client != NULL;
}

static void load_best_score(struct play *p) {
    char *folder = SDL_GetPrefPath("", "volley");
    if (folder) snprintf(p->score_path, sizeof p->score_path, "%sbest-score", folder);
    char *text = file_read(p->score_path, 64, &(size_t){0}, NULL);
    p->game_client.best_score = text ? strtoull(text, NULL, 10) : 0;
    free(text);
    SDL_free(folder);
}

static void save_best_score(const struct play *p) {
    char text[32];
    int size = snprintf(text, sizeof text, "%" PRIu64 "\n", p->game_client.best_score);
    if (p->game_client.best_score > 0)
        file_write(p->score_path, text, (size_t)size, FILE_SHARED, NULL);
}

static bool run(struct play *p, struct screen *screen, volley_error *error) {
    struct game_client *c = &p->game_client;
    struct speaker *speaker = speaker_open();
    bool good = true;
    for (uint64_t last_us = clock_now_us(); good && buttons_poll(c);) {
        if (c->wants_start) good = start(p, error);
        if (p->client) {
            volley_client_update(p->client);
            view_note_update(&c->view, volley_session_status(c->session));
        }
        uint64_t now_us = clock_now_us();
        screen_show(screen, game_client_frame(c, (float)(now_us - last_us) / 1e6F,
                                              p->client ? volley_client_fraction(p->client) : 1));
        speaker_play(speaker, c->sounds);
        c->sounds = 0;
        last_us = now_us;
        uint64_t spent_us = clock_now_us() - now_us;
        if (spent_us < FRAME_US_MIN) clock_sleep_us(FRAME_US_MIN - spent_us);
    }
    speaker_close(speaker);
    return good;
}

int main(int argc, char **argv) {
    static struct play p = {.joining = JOIN_DEFAULTS};
    const option table[] = {
        JOIN_OPTIONS(p.joining),
        {"pack", "NAME|DIR", "Offline: the pack to play", .text = &p.pack},
        {"two-players", NULL, "Offline: a second player at this machine, and no bot",
         .flag = &p.two_players},
        {"replay", "FILE", "Watch a replay", .text = &p.replay_path},
        {0},
    };
    options spec = {
        PROGRAM, "Play the shooter: with --match on a server, else offline",
        "Arrows or WASD move, Space fires, Shift focuses, X bombs, P pauses, F3 shows figures.\n"
        "In a replay, Space pauses, up and down change speed, and left and right seek or step.",
        table};
    int status = options_parse(&spec, argc, argv);
    if (status != OPTIONS_PARSED) return status;
    if ((p.joining.spectate || p.joining.address_given || p.joining.token) && !p.joining.match)
        return options_usage_error(PROGRAM, "--connect, --spectate and --token need --match");

    volley_error error;
    bool watches = p.replay_path || p.joining.spectate;
    struct screen *screen = !watches || start(&p, &error) ? screen_open(&error) : NULL;
    load_best_score(&p);
    bool good = screen && run(&p, screen, &error);
    save_best_score(&p);
    volley_client_close(p.client);
    game_client_close(&p.game_client);
    replay_file_close(&p.file);
    screen_close(screen);
    if (!good) terminal_error(PROGRAM, error.message);
    return good ? EXIT_OK : EXIT_FAILED;
}
