// The command-line options with which a program joins a match.
#include "clients/net/join_options.h"

#include "host/records/secret_file.h"
#include "host/system/file.h"
#include "proto/wire/token.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Reads the ticket that the file holds, or makes the file with a new one.
static bool keep_ticket(const char *path, uint8_t ticket[VOLLEY_TICKET_SIZE], volley_error *error) {
    enum { DIGITS = 2 * VOLLEY_TICKET_SIZE };
    char text[DIGITS + 1];
    if (access(path, F_OK) != 0) {
        randombytes_buf(ticket, VOLLEY_TICKET_SIZE);
        sodium_bin2hex(text, sizeof text, ticket, VOLLEY_TICKET_SIZE);
        return file_write(path, text, DIGITS, FILE_PRIVATE, error);
    }
    if (!secret_read(path, text, sizeof text, error)) return false;
    if (strlen(text) != DIGITS ||
        sodium_hex2bin(ticket, VOLLEY_TICKET_SIZE, text, DIGITS, NULL, NULL, NULL) != 0)
        return volley_fail(error, "%s: this is not a ticket", path);
    return true;
}

static bool read_delay(const char *text, int *delay_ticks, volley_error *error) {
    if (strcmp(text, "auto") == 0) {
        *delay_ticks = VOLLEY_DELAY_AUTO;
        return true;
    }
    char *end;
    long ticks = strtol(text, &end, 10);
    if (*end || end == text || ticks < 0 || ticks > INT8_MAX)
        return volley_fail(error, "--delay takes a number of ticks, or 'auto'");
    *delay_ticks = (int)ticks;
    return true;
}

static bool fill_options(const struct join_options *join, volley_session_options *session,
                         volley_error *error) {
    if (!join->match) return volley_fail(error, "--match is required");
    if (join->spectate && join->seat_given)
        return volley_fail(error, "--spectate takes no seat, so it cannot go with --seat");
    if (join->must_create && (join->must_join || join->spectate))
        return volley_fail(error, "--create cannot go with --join or --spectate");
    if (join->must_create) session->intent = VOLLEY_CREATE;
    if (join->must_join) session->intent = VOLLEY_JOIN;
    session->match = join->match;
    session->player = join->player;
    session->token = join->token;
    session->pack = join->pack;
    session->settings = join->settings;
    session->player_data = join->player_data;
    session->pack_folder = join->pack_folder;
    session->cache_folder = join->no_cache ? "" : join->cache_folder;
    session->seats = (uint32_t)join->seats;
    session->min_players = (uint32_t)join->min_players;
    session->seed = join->seed;
    session->has_seed = join->seed_given;
    session->window_ticks = (uint32_t)join->window_ticks;
    session->seat = join->seat_given ? (int)join->seat : VOLLEY_ANY_SEAT;
    if (join->spectate) session->seat = VOLLEY_SPECTATOR;
    return read_delay(join->delay, &session->input_delay_ticks, error);
}

volley_client *join_options_open(const struct join_options *join, const volley_rules *rules,
                                 volley_session_options session, bool *wrong_call,
                                 volley_error *error) {
    *wrong_call = !fill_options(join, &session, error);
    if (*wrong_call) return NULL;
    if (join->ticket_file && !keep_ticket(join->ticket_file, session.ticket, error)) return NULL;

    volley_client *client = volley_client_open(rules, join->address, &session, error);
    *wrong_call = !client;
    if (!client) return NULL;
    if (join->hash_log && !volley_client_log_hashes(client, join->hash_log, error)) {
        volley_client_close(client);
        return NULL;
    }
    return client;
}
