// Remembers which ticket used each token, at least until the token has expired.
#include "server/matches/used_tokens.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A token's id is a keyed hash, so nobody without the key can crowd one bucket.
enum { BUCKETS = 8192, WAYS = 32 };

struct token_table {
    struct used_token {
        uint8_t id[TOKEN_ID_BYTES], ticket[VOLLEY_TICKET_SIZE];
        uint32_t expires_unix_s;
    } buckets[BUCKETS][WAYS];
};

// Its own entry, else one that it could take, else NULL.
static struct used_token *find(struct used_tokens *used, const uint8_t *token_id) {
    if (!used->table) used->table = calloc(1, sizeof *used->table);
    if (!used->table) return NULL;
    struct used_token *bucket = used->table->buckets[(token_id[0] << 8 | token_id[1]) % BUCKETS],
                      *oldest = bucket;
    for (struct used_token *entry = bucket; entry < bucket + WAYS; entry++) {
        if (memcmp(entry->id, token_id, TOKEN_ID_BYTES) == 0) return entry;
        if (entry->expires_unix_s < oldest->expires_unix_s) oldest = entry;
    }
    return oldest->expires_unix_s < time(NULL) ? oldest : NULL;
}

enum token_use used_tokens_check(struct used_tokens *used, const uint8_t *token_id,
                                 const uint8_t *ticket) {
    const struct used_token *entry = find(used, token_id);
    if (!entry) return TOKEN_SPENT;
    if (memcmp(entry->id, token_id, TOKEN_ID_BYTES) != 0) return TOKEN_UNUSED;
    return sodium_memcmp(entry->ticket, ticket, VOLLEY_TICKET_SIZE) == 0 ? TOKEN_HELD : TOKEN_SPENT;
}

void used_tokens_add(struct used_tokens *used, const uint8_t *token_id, const uint8_t *ticket,
                     uint32_t expires_unix_s) {
    struct used_token *entry = find(used, token_id);
    if (!entry) return;
    memcpy(entry->id, token_id, TOKEN_ID_BYTES);
    memcpy(entry->ticket, ticket, VOLLEY_TICKET_SIZE);
    entry->expires_unix_s = expires_unix_s;
}

void used_tokens_free(struct used_tokens *used) {
    free(used->table);
}
