// Join tokens: "v1.CLAIMS.SECRET", where the secret is HMAC-SHA256 of all that precedes its dot.
//
// Over ENet only the public part travels. Each side gets the secret by itself, the client from its
// token and the server from its key, and that is what the connection's keys come from.
#ifndef PROTO_WIRE_TOKEN_H
#define PROTO_WIRE_TOKEN_H

#include "proto/wire/claims.h"
#include "proto/wire/json.h"

enum { KEY_BYTES = 32, TOKEN_SECRET_BYTES = 32 };

// From {"match", "seat", "player", "expires"}, and optionally "instance", "data", "private" and
// "guests". The second function reads only that list, for claims that have their own seat.
bool claims_read(const cJSON *object, struct claims *claims, volley_error *error);
bool claims_read_guests(const cJSON *list, struct claims *claims, volley_error *error);

bool token_mint(const uint8_t key[KEY_BYTES], const struct claims *claims,
                char token[VOLLEY_TOKEN_MAX + 1], volley_error *error);

// Gives the size of the public part, and the secret.
bool token_split(const char *token, size_t *public_size, uint8_t secret[TOKEN_SECRET_BYTES],
                 volley_error *error);

// Gives what a public part claims, and the secret that a true token with it has. The error
// names the claim at fault and quotes no value, so it is fit for a refusal and for the log.
bool token_open(const uint8_t key[KEY_BYTES], const char *public_part, size_t size,
                struct claims *claims, uint8_t secret[TOKEN_SECRET_BYTES], volley_error *error);

#endif
