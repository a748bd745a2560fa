// The connection to the fleet's Redis, by hiredis on the server's loop. Nothing here blocks.
//
// It dials again for as long as it takes. Any failure, an error from Redis among them, ends the
// connection, so that the next begins from a known state: with a fresh lookup of the host's name,
// which is how a failover is followed, and with the script loaded.
#ifndef SERVER_STORE_REDIS_H
#define SERVER_STORE_REDIS_H

#include "server/store/redis_command.h"
#include "server/store/redis_url.h"

#include <uv.h>

// `reply` is NULL if the connection failed first. The request may have taken effect all the same.
typedef void redis_answer(void *context, const redisReply *reply);

struct redis {
    // Set these, and leave the rest zero.
    uv_loop_t *loop;
    const struct redis_url *url;
    const char *script;
    void (*failed)(void *context, const char *why);
    void *context;

    struct lookup *lookup;
    struct redisAsyncContext *connection;
    char script_hash[41]; // "" until the connection is ready.
    volley_error failure; // Noted in a callback, for `redis_update` to act on.
    uint32_t dials;
    uint64_t dialled_us, heard_us;
    size_t unanswered, unanswered_bytes;
};

// Dials, and gives up on a connection that has failed or fallen silent.
void redis_update(struct redis *redis, uint64_t now_us);

bool redis_is_ready(const struct redis *redis);

// Whether it is ready, and so little is on its way that a renewal would not be held up by more.
bool redis_has_room(const struct redis *redis);

// Sends a command whose first three arguments are left for EVALSHA, the script's hash and its
// number of keys. Returns false, and will not call `answer`, unless the connection is ready.
// `answer` may be NULL.
bool redis_ask(struct redis *redis, struct redis_command *command, redis_answer *answer,
               void *context);

// Answers what is outstanding with NULL. The loop must run once more afterwards.
void redis_close(struct redis *redis);

#endif
