// The command-line options with which a program joins a match.
#include "clients/net/join_options.h"

#include "host/records/secret_file.h"
#include "host/system/file.h"
#include "proto/wire/token.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool keep_ticket(const char *path, uint8_t ticket[VOLLEY_TICKET_SIZE], volley_error *error) {
    char text[2 * VOLLEY_TICKET_SIZE + 1];
    if (access(path, F_OK) != 0) {
        randombytes_buf(ticket, VOLLEY_TICKET_SIZE);
        sodium_bin2hex(text, sizeof text, ticket, VOLLEY_TICKET_SIZE);
        return file_write(path, text, strlen(text), FILE_PRIVATE, error);
    }
    return secret_read(path, text, sizeof text, error) &&
           ((strlen(text) + 1 == sizeof text &&
             sodium_hex2bin(ticket, VOLLEY_TICKET_SIZE, text, strlen(text), NULL, NULL, NULL) ==
                 0) ||
            volley_fail(error, "%s: this is not a ticket", path));
}

volley_client *join_options_open(const struct join_options *j, const volley_rules *rules,
                                 volley_session_options callbacks, bool *wrong_call,
                                 volley_error *error) {
    volley_session_options o = callbacks;
    char *end;
    long delay = strtol(j->delay, &end, 10);
    bool automatic = strcmp(j->delay, "auto") == 0;
    o.match = j->match;
    o.player = j->player;
    o.token = j->token;
    o.seat = j->spectate ? VOLLEY_SPECTATOR : j->seat_given ? (int)j->seat : VOLLEY_ANY_SEAT;
    o.window_ticks = (uint32_t)j->window_ticks;
    o.input_delay_ticks = automatic ? VOLLEY_DELAY_AUTO : (int)delay;

    *wrong_call = true;
    if (!j->match) {
        volley_fail(error, "--match is required");
        return NULL;
    }
    if (!automatic && (*end || end == j->delay || delay < 0 || delay > INT8_MAX)) {
        volley_fail(error, "--delay takes a number of ticks, or 'auto'");
        return NULL;
    }
    *wrong_call = false;
    if (j->ticket_file && !keep_ticket(j->ticket_file, o.ticket, error)) return NULL;
    volley_client *client = volley_client_open(rules, j->address, &o, error);
    *wrong_call = !client;
    if (!client || !j->hash_log || volley_client_log_hashes(client, j->hash_log, error))
        return client;
    volley_client_close(client);
    return NULL;
}
