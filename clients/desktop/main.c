// `volley-play`: the shooter in a window, or with --game lua a game of scripts.
#include "clients/desktop/best_score.h"
#include "clients/desktop/desktop.h"
#include "clients/desktop/script_play.h"
#include "host/modules/module.h"
#include "host/system/terminal.h"
#include "volley/script.h"

#include <stdio.h>
#include <string.h>

#define PROGRAM "volley-play"

enum { LIVES_MAX = 99, SETTINGS_BYTES = 64, TITLE_BYTES = 2 * VOLLEY_NAME_MAX + 32 };

// What the command line asks for.
struct request {
    struct join_options join;
    const char *game, *replay_path, *difficulty;
    int64_t lives;
    bool lives_given, two_players;
    char settings[SETTINGS_BYTES]; // `difficulty` and `lives`, as JSON.
};

struct play {
    struct request request;
    struct game_client client;

    // At most one of these two is set.
    volley_client *match; // Online or offline.
    volley_replay *replay;

    char scored_pack[VOLLEY_PACK_NAME_MAX + 1]; // Whose best score the client shows.
    bool has_unsaved_score;
};

// ---- The best score ----

static void save_score(struct play *play) {
    if (play->has_unsaved_score)
        play->client.best_score = best_score_raise(play->scored_pack, play->client.best_score);
    play->has_unsaved_score = false;
}

// Writing waits for the disk, so a score is saved only when nothing moves.
static void follow_score(struct play *play, const volley_status *status) {
    if (status->pack[0] && strcmp(play->scored_pack, status->pack) != 0) {
        snprintf(play->scored_pack, sizeof play->scored_pack, "%s", status->pack);
        play->client.best_score = best_score_raise(status->pack, 0);
    }
    if (status->seat >= 0 && status->confirmed_result.team_score > play->client.best_score) {
        play->client.best_score = status->confirmed_result.team_score;
        play->has_unsaved_score = true;
    }
    if (status->phase != VOLLEY_PLAYING || status->paused) save_score(play);
}

// ---- Starting and stopping ----

static bool open_replay(struct play *play, volley_error *error) {
    const char *path = play->request.replay_path;
    play->replay = volley_replay_open_file(volley_shooter_rules(), path, error);
    if (!play->replay) return false;
    game_client_show(&play->client, NULL, play->replay);

    const volley_replay_status *status = volley_replay_get_status(play->replay);
    if (status->damaged || status->cut_short) {
        volley_error *warning = &play->client.playback.error;
        volley_fail(warning, "%s: this replay is %s after tick %u", path,
                    status->damaged ? "damaged" : "cut short", status->tick_count);
        terminal_error(PROGRAM, warning->message);
    }
    return true;
}

static void stop_session(struct play *play) {
    save_score(play);
    game_client_show(&play->client, NULL, NULL);
    volley_client_close(play->match);
    play->match = NULL;
}

static bool start_session(struct play *play, volley_error *error) {
    const volley_rules *rules = volley_shooter_rules();
    const struct join_options *join = &play->request.join;
    volley_session_options wanted = VOLLEY_SESSION_DEFAULTS;
    game_client_fill_options(&play->client, &wanted);
    stop_session(play);
    if (join->match) {
        play->match = join_options_open(join, rules, wanted, &(bool){false}, error);
    } else {
        wanted.player = join->player;
        wanted.pack = join->pack;
        wanted.settings = join->settings;
        play->client.controls.two_players = play->request.two_players;
        play->match = volley_client_open_offline(rules, &wanted, error);
    }
    if (!play->match) return false;
    game_client_show(&play->client, volley_client_session(play->match), NULL);
    return true;
}

// A replay or a pack is tried before the window opens, so that a wrong one is told of at once.
static bool check_files(struct play *play, volley_error *error) {
    if (play->request.replay_path) return open_replay(play, error);
    if (play->request.join.match) return true;
    bool starts = start_session(play, error);
    stop_session(play);
    return starts;
}

// ---- Frames ----

// The title has the names in full, where the field's font has only capitals, and not of every
// script.
static void show_title(struct screen *screen, const char *match, const volley_status *status) {
    const char *partner = "";
    if (status->seat >= 0 && status->presence[1 - status->seat] != VOLLEY_SEAT_EMPTY)
        partner = status->players[1 - status->seat];
    char title[TITLE_BYTES];
    snprintf(title, sizeof title, "Volley: %s%s%s", match, partner[0] ? ", with " : "", partner);
    screen_set_title(screen, title);
}

// Returns how far it is from the newest tick towards the next.
static float update_session(struct play *play, struct screen *screen) {
    if (!play->match) return 1;
    volley_client_update(play->match);
    const volley_status *status = volley_session_status(play->client.session);
    view_note_update(&play->client.view, status);
    follow_score(play, status);

    // A rematch is created by whichever player asks for it first.
    if (status->phase == VOLLEY_OVER)
        play->request.join.must_create = play->request.join.must_join = false;
    if (play->request.join.match) show_title(screen, play->request.join.match, status);
    return volley_client_fraction(play->match);
}

static bool run_frames(struct play *play, struct screen *screen, struct speaker *speaker,
                       volley_error *error) {
    struct game_client *client = &play->client;
    client->wants_start = play->request.join.spectate && !play->replay;
    while (buttons_poll(client)) {
        const float elapsed_s = screen_pace(screen);
        if (client->wants_start && !start_session(play, error)) return false;
        float fraction = update_session(play, screen);
        client->upright = screen_is_upright(screen);
        screen_show(screen, game_client_frame(client, elapsed_s, fraction));
        speaker_play(speaker, client->sounds);
        client->sounds = 0;
    }
    return true;
}

static bool play_in_window(struct play *play, volley_error *error) {
    if (!check_files(play, error)) return false;
    struct screen *screen = screen_open(error);
    if (!screen) return false;
    struct speaker *speaker = speaker_open();
    bool good = run_frames(play, screen, speaker, error);
    stop_session(play);
    speaker_close(speaker);
    screen_close(screen);
    return good;
}

static bool play_scripts(const struct request *request, volley_error *error) {
    static struct module module;
    if (!module_open(&module, request->game, error)) return false;
    if (strcmp(module.rules->name, VOLLEY_SCRIPT_GAME) != 0 || !module.rules->sandbox)
        return volley_fail(error,
                           "%s: only the lua game draws itself; '%s' needs a client of its own",
                           request->game, module.rules->name);
    return script_play(module.rules, &request->join, request->replay_path, error);
}

// ---- The command line ----

// Returns NULL if nothing is set, which is how any server takes a match.
static const char *write_settings(struct request *request) {
    char *text = request->settings;
    const char *difficulty = request->difficulty;
    int lives = (int)request->lives;
    if (difficulty && request->lives_given) {
        snprintf(text, SETTINGS_BYTES, "{\"difficulty\":\"%s\",\"lives\":%d}", difficulty, lives);
    } else if (difficulty) {
        snprintf(text, SETTINGS_BYTES, "{\"difficulty\":\"%s\"}", difficulty);
    } else if (request->lives_given) {
        snprintf(text, SETTINGS_BYTES, "{\"lives\":%d}", lives);
    } else {
        return NULL;
    }
    return text;
}

static int parse_request(struct request *request, int argc, char **argv) {
    static const char *const DIFFICULTIES[] = {"easy", "normal", "hard", NULL};
    const option table[] = {
        JOIN_OPTIONS(request->join),
        {"game", "lua|FILE", "Play a game of Lua scripts, and not the shooter",
         .text = &request->game},
        {"settings", "JSON", "With --game: the settings of a new match",
         .text = &request->join.settings},
        {"seats", "N", "With --game: the seats of a new match", .integer = &request->join.seats,
         .min = 1, .max = VOLLEY_SEATS_MAX, .given = &request->join.seats_given},
        {"pack", "NAME|DIR", "The pack: offline, or one of the server's for a new match",
         .text = &request->join.pack},
        {"difficulty", "LEVEL", "For a new match: easy, normal or hard",
         .text = &request->difficulty, .choices = DIFFICULTIES},
        {"lives", "N", "For a new match: each ship's lives, in place of the pack's",
         .integer = &request->lives, .min = 1, .max = LIVES_MAX, .given = &request->lives_given},
        {"two-players", NULL, "Offline: a second player at this machine, and no bot",
         .flag = &request->two_players},
        {"replay", "FILE", "Watch a replay", .text = &request->replay_path},
        {0},
    };
    options spec = {
        PROGRAM, "Play the shooter, or a game in Lua: with --match on a server, else offline",
        "Arrows or WASD move, Space fires, Shift focuses, X bombs, P pauses, F3 shows figures.\n"
        "In a replay, Space pauses, up and down change speed, and left and right seek or step.",
        table};
    int status = options_parse(&spec, argc, argv);
    if (status != OPTIONS_PARSED) return status;

    const struct join_options *join = &request->join;
    if ((join->spectate || join->address_given || join->token) && !join->match)
        return options_usage_error(PROGRAM, "--connect, --spectate and --token need --match");
    if ((join->must_create || join->must_join) && !join->match)
        return options_usage_error(PROGRAM, "--create and --join need --match");
    if (request->replay_path && (request->difficulty || request->lives_given))
        return options_usage_error(PROGRAM, "--replay has its own --difficulty and --lives");
    if (request->game && (request->difficulty || request->lives_given || request->two_players))
        return options_usage_error(PROGRAM,
                                   "--difficulty, --lives and --two-players are the shooter's");
    if (request->game && !join->match && !join->pack && !request->replay_path)
        return options_usage_error(PROGRAM, "--game needs a --pack, a --match or a --replay");
    if (!request->game && (join->settings || join->seats_given))
        return options_usage_error(PROGRAM, "--settings and --seats need --game");
    if (!request->game) request->join.settings = write_settings(request);
    return OPTIONS_PARSED;
}

int main(int argc, char **argv) {
    static struct play play = {.request.join = JOIN_DEFAULTS};
    int status = parse_request(&play.request, argc, argv);
    if (status != OPTIONS_PARSED) return status;

    volley_error error;
    bool good =
        play.request.game ? play_scripts(&play.request, &error) : play_in_window(&play, &error);
    volley_replay_close(play.replay);
    game_client_close(&play.client);
    if (!good) terminal_error(PROGRAM, error.message);
    return good ? EXIT_OK : EXIT_FAILED;
}
