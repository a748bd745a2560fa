// What a join token says.
#ifndef PROTO_WIRE_CLAIMS_H
#define PROTO_WIRE_CLAIMS_H

#include "proto/wire/setup.h"

enum { TOKEN_ID_SIZE = 16, TOKEN_PRIVATE_MAX = 1024 };

struct claims {
    char match[VOLLEY_NAME_MAX + 1], player[VOLLEY_NAME_MAX + 1];
    int seat; // Or VOLLEY_SPECTATOR.
    uint32_t expires_unix_s;
    uint64_t instance; // The one instance of the match that the token is for, or 0 for any.

    // Both are as `json_object_compact` leaves them. `data` is for the game, and so for every peer.
    // `private_data` is for results and webhooks, and must reach no peer, log or replay.
    char data[VOLLEY_PLAYER_DATA_MAX + 1];
    char private_data[TOKEN_PRIVATE_MAX + 1];

    // More players, who hold their seats through the same connection.
    uint32_t guest_count;
    struct guest guests[GUESTS_MAX];
    char guests_private_data[GUESTS_MAX][TOKEN_PRIVATE_MAX + 1];

    uint8_t id[TOKEN_ID_SIZE]; // A hash of the token's secret, set by `token_open`.
};

static inline const char *claims_private_data(const struct claims *claims, int seat) {
    for (uint32_t i = 0; i < claims->guest_count; i++)
        if (claims->guests[i].seat == seat) return claims->guests_private_data[i];
    return claims->private_data;
}

// Whether a token of `size` bytes can be sent. The error says which claims to look at.
static inline bool token_check_size(size_t size, volley_error *error) {
    return size <= VOLLEY_TOKEN_MAX ||
           volley_fail(error,
                       "the token must be at most %d bytes, in which \"data\" may have %d, "
                       "\"private\" %d, and \"match\" and \"player\" %d each; \"guests\" have "
                       "the room that is left",
                       VOLLEY_TOKEN_MAX, VOLLEY_PLAYER_DATA_MAX, TOKEN_PRIVATE_MAX,
                       VOLLEY_NAME_MAX);
}

#endif
