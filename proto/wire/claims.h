// What a join token says.
#ifndef PROTO_WIRE_CLAIMS_H
#define PROTO_WIRE_CLAIMS_H

#include "volley/session.h"

enum { TOKEN_ID_SIZE = 16 };

struct claims {
    char match[VOLLEY_NAME_MAX + 1], player[VOLLEY_NAME_MAX + 1];
    int seat; // Or VOLLEY_SPECTATOR.
    uint32_t expires_unix_s;
    char data[VOLLEY_PLAYER_DATA_MAX + 1]; // As `json_object_compact` leaves it.
    uint8_t id[TOKEN_ID_SIZE];             // A hash of the token's secret, set by `token_open`.
};

#endif
