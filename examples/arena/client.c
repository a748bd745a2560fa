// A client of Arena with no window: the game's bot holds the pad, and a line of text is the
// picture.
//
// Usage: arena-client                          plays offline
//        arena-client HOST:PORT MATCH [TOKEN]  plays on a server
#include "arena.h"

#include <inttypes.h>
#include <stdio.h>
#include <volley/client.h>
#include <volley/module.h>
#include <volley/sandbox.h>

// meson.build gives the path. A game that ships names the module's place among its own files.
#ifndef ARENA_MODULE
#define ARENA_MODULE "./arena.so"
#endif

typedef struct app {
    const volley_rules *rules;
    const volley_status *status;
    uint32_t bugs_shot, drawn_second;
} app;

// Read your pad here. Volley asks once a tick, and the input acts at once.
static void read_input(void *user, void *game, uint32_t tick, uint8_t *input) {
    const app *self = user;
    self->rules->bot(game, self->status->seat, 1, tick, input);
}

// Play a sound when its event is VOLLEY_PREDICTED. Count on it when it is VOLLEY_CONFIRMED.
static void on_event(void *user, const volley_event *event, uint32_t tick,
                     volley_certainty certainty) {
    (void)tick;
    app *self = user;
    if (certainty == VOLLEY_CONFIRMED && event->type == ARENA_BUG_SHOT) self->bugs_shot++;
}

// The game's memory is its own. Call a function there, and copy what its result points to.
static bool look(const volley_rules *rules, void *game, arena_picture *picture) {
    volley_value address;
    return volley_sandbox_call(rules, game, "arena_look", NULL, 0, &address, NULL) &&
           volley_sandbox_read(rules, game, address.integer, picture, sizeof *picture, NULL);
}

static void draw(app *self, void *game) {
    const volley_status *status = self->status;
    if (status->tick / VOLLEY_TICK_HZ == self->drawn_second) return;
    self->drawn_second = status->tick / VOLLEY_TICK_HZ;
    arena_picture picture;
    if (!look(self->rules, game, &picture)) return;
    printf("%" PRIu32 " s: health %" PRIu32 ", %" PRIu32 " bugs about, %" PRIu32
           " shot, partner '%s'\n",
           self->drawn_second, picture.health[status->seat], picture.bug_count, self->bugs_shot,
           status->players[1 - status->seat]);
}

int main(int argc, char **argv) {
    volley_error error;
    volley_module *module = volley_module_open(ARENA_MODULE, &error);
    if (!module) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    app self = {.rules = volley_module_rules(module)};
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.user = &self;
    options.input = read_input;
    options.event = on_event;
    options.match = argc > 2 ? argv[2] : NULL;
    options.token = argc > 3 ? argv[3] : NULL;

    // A server that has a key takes these from your backend instead.
    options.player = "Ana";
    options.player_data = "{\"hero\": \"knight\"}";
    options.settings = "{\"seconds\": 5}";

    volley_client *client = argc > 1 ? volley_client_open(self.rules, argv[1], &options, &error)
                                     : volley_client_open_offline(self.rules, &options, &error);
    if (!client) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    volley_session *session = volley_client_session(client);
    const volley_status *status = self.status = volley_session_status(session);
    while (status->phase < VOLLEY_OVER) {
        volley_client_wait(client, 100); // A game with a window waits for its display instead.
        volley_client_update(client);
        if (volley_session_game(session)) draw(&self, volley_session_game(session));
    }

    // If the rules have trapped, the match is abandoned and the message names the function.
    bool finished = status->phase == VOLLEY_OVER && status->result.outcome != VOLLEY_ABANDONED;
    if (finished) {
        printf("score %" PRIu64 ", hash %016" PRIx64 "\n", status->result.team_score,
               status->confirmed_hash);
    } else {
        fprintf(stderr, "%s\n", status->message);
    }
    volley_client_close(client);
    volley_module_close(module);
    return finished ? 0 : 1;
}
