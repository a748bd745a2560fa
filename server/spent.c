// Remembers which ticket used each token, at least until the token has expired.
#include "server/server.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A token's id is a keyed hash, so nobody without the key can crowd one bucket.
enum { BUCKETS = 8192, WAYS = 32 };

struct spent_tokens {
    struct spent {
        uint8_t id[TOKEN_ID_BYTES], ticket[VOLLEY_TICKET_SIZE];
        uint32_t expires_unix_s;
    } buckets[BUCKETS][WAYS];
};

// Its own entry, else one that it could take, else NULL.
static struct spent *find(struct server *server, const uint8_t *token_id) {
    if (!server->spent) server->spent = calloc(1, sizeof *server->spent);
    if (!server->spent) return NULL;
    struct spent *bucket = server->spent->buckets[(token_id[0] << 8 | token_id[1]) % BUCKETS],
                 *oldest = bucket;
    for (struct spent *entry = bucket; entry < bucket + WAYS; entry++) {
        if (memcmp(entry->id, token_id, TOKEN_ID_BYTES) == 0) return entry;
        if (entry->expires_unix_s < oldest->expires_unix_s) oldest = entry;
    }
    return oldest->expires_unix_s < time(NULL) ? oldest : NULL;
}

enum token_use spent_check(struct server *server, const uint8_t *token_id, const uint8_t *ticket) {
    const struct spent *entry = find(server, token_id);
    if (!entry) return TOKEN_SPENT;
    if (memcmp(entry->id, token_id, TOKEN_ID_BYTES) != 0) return TOKEN_UNUSED;
    return sodium_memcmp(entry->ticket, ticket, VOLLEY_TICKET_SIZE) == 0 ? TOKEN_HELD : TOKEN_SPENT;
}

void spent_note(struct server *server, const uint8_t *token_id, const uint8_t *ticket,
                uint32_t expires_unix_s) {
    struct spent *entry = find(server, token_id);
    if (!entry) return;
    memcpy(entry->id, token_id, TOKEN_ID_BYTES);
    memcpy(entry->ticket, ticket, VOLLEY_TICKET_SIZE);
    entry->expires_unix_s = expires_unix_s;
}

void spent_free(struct server *server) {
    free(server->spent);
}
