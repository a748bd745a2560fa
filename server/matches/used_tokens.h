// Remembers which ticket used each token, at least until the token has expired.
#ifndef SERVER_MATCHES_USED_TOKENS_H
#define SERVER_MATCHES_USED_TOKENS_H

#include "server/transport/connection.h"

// All zero has seen no token.
struct used_tokens {
    struct token_table *table;
};

enum token_use {
    TOKEN_UNUSED,
    TOKEN_HELD,  // By this ticket.
    TOKEN_SPENT, // By another, or there is no room to remember it.
};

enum token_use used_tokens_check(struct used_tokens *used, const uint8_t *token_id,
                                 const uint8_t *ticket);
void used_tokens_add(struct used_tokens *used, const uint8_t *token_id, const uint8_t *ticket,
                     uint32_t expires_unix_s);
void used_tokens_free(struct used_tokens *used);

#endif
