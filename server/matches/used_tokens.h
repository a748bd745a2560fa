// Remembers who used each token, and for which match, at least until the token has expired.
//
// With a data folder that outlasts a restart: each use is appended to a file, from which the disk's
// thread now and then drops those that expired hours ago.
#ifndef SERVER_MATCHES_USED_TOKENS_H
#define SERVER_MATCHES_USED_TOKENS_H

#include "proto/match/admission.h"
#include "server/storage/store.h"

struct used_token {
    uint8_t id[TOKEN_ID_SIZE];
    struct token_history history;
    uint32_t expires_unix_s;
};

// All zero has seen no token, and keeps no file.
struct used_tokens {
    struct token_table *table;
    struct store *store;
    uint32_t appended; // Since the file was last compacted.
};

bool used_tokens_open(struct used_tokens *used, struct store *store, volley_error *error);
void used_tokens_free(struct used_tokens *used);

// A token for which there is no room counts as used by nobody's ticket, so it is refused.
struct token_history used_tokens_find(struct used_tokens *used, const uint8_t *token_id);

// This and the next return the use, valid until the next call; or NULL if it is nothing new.
const struct used_token *used_tokens_add(struct used_tokens *used, const struct claims *claims,
                                         const struct token_history *history);

// The match that the token was last used for has begun.
const struct used_token *used_tokens_note_start(struct used_tokens *used, const uint8_t *token_id);

// A use that another server has seen. A token that is known here to be spent stays so.
void used_tokens_learn(struct used_tokens *used, const struct used_token *token);

#endif
