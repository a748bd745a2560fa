// A connection from its hello to its end, whichever transport it came by: who gets in, and where.
#include "server/server.h"

#include <sodium.h>
#include <string.h>
#include <time.h>

enum { LOG_INTERVAL_US = 100000, LOG_BURST = 50 };

void link_close(struct link *link) {
    link->peer = NULL;
    link->closed = true;
    link->opened_us = link->server->now_us;
    link->methods->close(link);
}

void link_lost(struct link *link) {
    if (link->peer) match_drop(link->peer, link->server->now_us);
    link->peer = NULL;
    link->closed = true;
}

// Every refusal is counted, but strangers cannot fill the log with them.
void link_refuse(struct link *link, enum refusal refusal, const char *text) {
    struct server *server = link->server;
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    server->metrics.refusals[refusal]++;
    link->methods->send(link, VOLLEY_RELIABLE, bytes, refusal_write(bytes, refusal, text));
    link_close(link);
    if (!rate_take(&server->refusals_logged, server->now_us, LOG_INTERVAL_US, LOG_BURST)) return;
    cJSON *line = log_begin("refused");
    cJSON_AddStringToObject(line, "reason", refusal_label(refusal));
    log_end(line);
}

bool link_open_token(struct link *link, const char *public_part, size_t size,
                     uint8_t secret[TOKEN_SECRET_BYTES]) {
    if (!link->server->keyed ||
        !token_open(link->server->key, public_part, size, &link->claims, secret))
        return false;
    crypto_generichash(link->token_id, TOKEN_ID_BYTES, secret, TOKEN_SECRET_BYTES, NULL, 0);
    return true;
}

static bool is_true_token(struct link *link, const char *token) {
    uint8_t given[TOKEN_SECRET_BYTES], real[TOKEN_SECRET_BYTES];
    size_t size;
    return token_split(token, &size, given) && link_open_token(link, token, size, real) &&
           sodium_memcmp(given, real, sizeof real) == 0;
}

// The token decides the seat and the player's name. Whoever has been let in comes back by their
// ticket, so that a match can outlast its tokens.
static bool check_token(struct link *link, const struct room *room, struct hello *hello,
                        enum refusal *refusal) {
    const struct claims *claims = &link->claims;
    *refusal = hello->token[0] ? REFUSAL_TOKEN_INVALID : REFUSAL_TOKEN_MISSING;
    if (!link->verified && !is_true_token(link, hello->token)) return false;
    *refusal = REFUSAL_TOKEN_MATCH;
    if (strcmp(claims->match, hello->match) != 0) return false;
    hello->seat = claims->seat;
    memcpy(hello->player, claims->player, sizeof hello->player);

    bool seated = room && claims->seat >= 0 && match_status(room->match)->seats[claims->seat].held;
    if (seated && match_seat_of(room->match, hello->ticket) == claims->seat) return true;
    enum token_use use = spent_check(link->server, link->token_id, hello->ticket);
    if (use == TOKEN_HELD && room && match_status(room->match)->phase < MATCH_OVER) return true;
    *refusal = REFUSAL_TOKEN_EXPIRED;
    if (claims->expires_unix_s < time(NULL)) return false;
    *refusal = REFUSAL_TOKEN_REUSED;
    if (seated && memcmp(room->token_ids[claims->seat], link->token_id, TOKEN_ID_BYTES) == 0)
        return false;
    return use != TOKEN_SPENT;
}

static bool admit(struct link *link, struct hello *hello, enum refusal *refusal) {
    struct server *server = link->server;
    struct room *room = room_find(server, hello->match);
    if (server->keyed && !check_token(link, room, hello, refusal)) return false;

    *refusal = REFUSAL_SPECTATORS;
    if (hello->seat == VOLLEY_SPECTATOR && !rooms_take_spectator(server)) return false;

    bool over = room && match_status(room->match)->phase >= MATCH_OVER;
    if (over && !hello->rejoin && match_seat_of(room->match, hello->ticket) == VOLLEY_ANY_SEAT)
        room = NULL;
    *refusal = REFUSAL_NO_MATCH;
    if (!room && !hello->rejoin)
        room = room_open(server, hello->match, ((struct match_options)MATCH_DEFAULTS).empty_ms,
                         refusal);
    if (!room) return false;

    bool keyed_seat = server->keyed && hello->seat >= 0;
    bool vouches = keyed_seat &&
                   strcmp(match_status(room->match)->seats[hello->seat].player, hello->player) == 0;
    link->peer = match_join(room->match, link, hello, vouches, server->now_us, refusal);
    if (!link->peer) return false;
    if (server->keyed)
        spent_note(server, link->token_id, hello->ticket, link->claims.expires_unix_s);
    if (keyed_seat) memcpy(room->token_ids[hello->seat], link->token_id, TOKEN_ID_BYTES);
    return true;
}

void link_receive(struct link *link, volley_channel channel, const uint8_t *bytes, size_t size) {
    struct server *server = link->server;
    server->metrics.bytes_in += size;
    if (link->peer) {
        match_receive(link->peer, server->now_us, channel, bytes, size);
        return;
    }
    if (link->closed || channel != VOLLEY_RELIABLE) return;

    struct hello hello;
    enum refusal refusal;
    volley_error error;
    if (!hello_read(bytes, size, server->rules, &hello, &refusal, &error)) {
        link_refuse(link, refusal, error.message);
    } else if (!admit(link, &hello, &refusal)) {
        link_refuse(link, refusal, NULL);
    }
}
