// Gets a connection into a match, or refuses it.
#include "server/transport/join.h"

#include "server/matches/capacity.h"
#include "server/server.h"

#include <sodium.h>
#include <string.h>
#include <time.h>

static bool is_true_token(struct connection *connection, const char *token) {
    uint8_t given[TOKEN_SECRET_BYTES], real[TOKEN_SECRET_BYTES];
    size_t size;
    return token_split(token, &size, given) &&
           connection_open_token(connection, token, size, real) &&
           sodium_memcmp(given, real, sizeof real) == 0;
}

// The token decides the seat and the player's name. Whoever has been let in comes back by their
// ticket, so that a match can outlast its tokens.
static bool check_token(struct connection *connection, const struct room *room, struct hello *hello,
                        enum refusal *refusal) {
    const struct claims *claims = &connection->claims;
    *refusal = hello->token[0] ? REFUSAL_TOKEN_INVALID : REFUSAL_TOKEN_MISSING;
    if (!connection->verified && !is_true_token(connection, hello->token)) return false;
    *refusal = REFUSAL_TOKEN_MATCH;
    if (strcmp(claims->match, hello->match) != 0) return false;
    hello->seat = claims->seat;
    memcpy(hello->player, claims->player, sizeof hello->player);

    bool seated = room && claims->seat >= 0 && match_status(room->match)->seats[claims->seat].held;
    if (seated && match_seat_of(room->match, hello->ticket) == claims->seat) return true;
    enum token_use use =
        used_tokens_check(&connection->server->used_tokens, connection->token_id, hello->ticket);
    if (use == TOKEN_HELD && room && match_status(room->match)->phase < MATCH_OVER) return true;
    *refusal = REFUSAL_TOKEN_EXPIRED;
    if (claims->expires_unix_s < time(NULL)) return false;
    *refusal = REFUSAL_TOKEN_REUSED;
    if (seated && memcmp(room->token_ids[claims->seat], connection->token_id, TOKEN_ID_BYTES) == 0)
        return false;
    return use != TOKEN_SPENT;
}

static bool admit(struct connection *connection, struct served_game *game, struct hello *hello,
                  enum refusal *refusal) {
    struct server *server = connection->server;
    struct room *room = room_find(server, hello->match);
    if (server->keyed && !check_token(connection, room, hello, refusal)) return false;

    *refusal = REFUSAL_SPECTATORS;
    if (hello->seat == VOLLEY_SPECTATOR && !capacity_takes_spectator(server)) return false;

    bool over = room && match_status(room->match)->phase >= MATCH_OVER;
    if (over && !hello->rejoin && match_seat_of(room->match, hello->ticket) == VOLLEY_ANY_SEAT)
        room = NULL;
    *refusal = REFUSAL_NO_MATCH;
    if (!room && !hello->rejoin && capacity_takes_match(server, game->default_pack, refusal)) {
        const struct match_setup setup = room_default_setup(server);
        *refusal = REFUSAL_INTERNAL;
        room = room_open(server, &(struct room_plan){hello->match, game, game->default_pack},
                         &setup, NULL);
    }
    if (room && room->game != game) *refusal = REFUSAL_RULES;
    if (room && room->game != game) return false;
    if (!room) return false;

    bool keyed_seat = server->keyed && hello->seat >= 0;
    bool vouches = keyed_seat &&
                   strcmp(match_status(room->match)->seats[hello->seat].player, hello->player) == 0;
    connection->peer = match_join(room->match, connection, hello, vouches, server->now_us, refusal);
    if (!connection->peer) return false;
    if (server->keyed)
        used_tokens_add(&server->used_tokens, connection->token_id, hello->ticket,
                        connection->claims.expires_unix_s);
    if (keyed_seat) memcpy(room->token_ids[hello->seat], connection->token_id, TOKEN_ID_BYTES);
    return true;
}

void connection_receive(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                        size_t size) {
    struct server *server = connection->server;
    server->metrics.bytes_in += size;
    if (connection->peer) {
        match_receive(connection->peer, server->now_us, channel, bytes, size);
        return;
    }
    if (connection->closed || channel != VOLLEY_RELIABLE) return;

    struct hello hello;
    enum refusal refusal;
    volley_error error;
    struct served_game *game = NULL;
    for (size_t i = 0; !game && i < server->catalog.game_count; i++)
        if (hello_read(bytes, size, server->catalog.games[i].rules, &hello, &refusal, &error))
            game = &server->catalog.games[i];
    if (!game) {
        connection_refuse(connection, refusal, error.message);
    } else if (recovery_has_match(&server->recovery, hello.match)) {
        connection_close(connection);
    } else if (!admit(connection, game, &hello, &refusal)) {
        connection_refuse(connection, refusal, NULL);
    }
}
