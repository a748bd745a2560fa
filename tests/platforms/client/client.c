// A studio's own client of Gems, built on an installed volley-client.
#include <inttypes.h>
#include <stdio.h>
#include <volley/client.h>

enum { LAST_TICK = 120, WAIT_MS = 100 };

static void note_confirmed(void *user, uint32_t tick, uint64_t hash) {
    if (tick >= LAST_TICK && *(uint64_t *)user == 0) *(uint64_t *)user = hash;
}

int main(int argc, char **argv) {
    uint64_t hash = 0;
    volley_error error = {"Usage: client HOST:PORT"};
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.match = "own";
    options.user = &hash;
    options.confirmed = note_confirmed;
    volley_client *client =
        argc == 2 ? volley_client_open(volley_game(), argv[1], &options, &error) : NULL;

    // This program has no manifest, so on Windows its own code page is not UTF-8.
    if (!client || !volley_client_log_hashes(client, "h\xC3\xA9 log.jsonl", &error)) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    const volley_status *status = volley_session_status(volley_client_session(client));
    while (hash == 0 && status->phase < VOLLEY_OVER) {
        volley_client_update(client);
        volley_client_wait(client, WAIT_MS);
    }
    printf("%016" PRIx64 " %" PRIu64 "\n", hash, volley_client_stray_datagrams(client));
    volley_client_close(client);
    return hash == 0;
}
