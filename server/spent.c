// Remembers which ticket used each token, until the token has expired.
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

bool spent_claim(struct server *server, const uint8_t *token_id, const uint8_t *ticket,
                 uint32_t expires_unix_s) {
    if (!server->spent) server->spent = calloc(1, sizeof *server->spent);
    if (!server->spent) return false;
    struct spent *bucket = server->spent->buckets[(token_id[0] << 8 | token_id[1]) % BUCKETS],
                 *vacant = NULL;
    time_t now = time(NULL);
    for (struct spent *entry = bucket; entry < bucket + WAYS; entry++) {
        if (memcmp(entry->id, token_id, TOKEN_ID_BYTES) == 0)
            return sodium_memcmp(entry->ticket, ticket, VOLLEY_TICKET_SIZE) == 0;
        if (!vacant && entry->expires_unix_s < now) vacant = entry;
    }
    if (!vacant) return false;
    memcpy(vacant->id, token_id, TOKEN_ID_BYTES);
    memcpy(vacant->ticket, ticket, VOLLEY_TICKET_SIZE);
    vacant->expires_unix_s = expires_unix_s;
    return true;
}

void spent_free(struct server *server) {
    free(server->spent);
}
