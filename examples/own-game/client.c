// A client with no window. Usage: starcatch-client HOST:PORT MATCH
#include "rules.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <volley/client.h>

static void sweep(void *user, void *game, uint32_t tick, uint8_t *bytes) {
    const starcatch_input input = {tick / 80 % 2 ? -100 : 100, tick % 50 == 0};
    (void)user, (void)game;
    memcpy(bytes, &input, sizeof input);
}

int main(int argc, char **argv) {
    volley_error error = {"usage: starcatch-client HOST:PORT MATCH"};
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.match = argv[argc - 1];
    options.input = sweep;
    volley_client *client =
        argc == 3 ? volley_client_open(&starcatch_rules, argv[1], &options, &error) : NULL;
    if (!client) return fprintf(stderr, "%s\n", error.message), 2;

    const volley_status *status = volley_session_status(volley_client_session(client));
    for (; status->phase < VOLLEY_OVER; volley_client_wait(client, 100))
        volley_client_update(client);
    printf("%016" PRIx64 " %" PRIu64 " stars %s\n", status->confirmed_hash,
           status->result.team_score, status->message);
    int failed = status->phase != VOLLEY_OVER;
    volley_client_close(client);
    return failed;
}
