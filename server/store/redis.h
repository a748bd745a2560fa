// The connection to the fleet's Redis, on the server's loop. Nothing here blocks.
//
// A fleet's keys are in one slot, so one connection does for a cluster too: it moves to the node
// that a redirect names. A command that Redis puts off, as while it loads or the slot moves, is
// sent again. Any other error is that command's answer alone.
//
// A connection fails if it breaks, falls silent, leads to a replica, or has put a command off for
// too long. It is dialled again for as long as it takes: by a fresh lookup of the host's name,
// which is how a failover is followed, and in turn at each other node that the cluster has named.
#ifndef SERVER_STORE_REDIS_H
#define SERVER_STORE_REDIS_H

#include "host/net/address.h"
#include "server/store/redis_command.h"
#include "server/store/redis_tls.h"
#include "server/store/redis_url.h"

#include <sys/queue.h>
#include <uv.h>

// `reply` is NULL if the connection failed first. The request may have taken effect all the same.
typedef void redis_answer(void *context, const redisReply *reply);

struct redis {
    // Set these, and leave the rest zero.
    uv_loop_t *loop;
    const struct redis_url *url;
    SSL_CTX *tls; // NULL for plain text.
    const char *script;
    void (*failed)(void *context, const char *why);
    void *context;

    bool is_ready;        // The script has been loaded, and nothing has failed since.
    char script_hash[41]; // "" unless this connection has loaded it.
    volley_error failure; // Noted in a callback, for `redis_update` to act on.

    struct named_address node; // Where it is connected, or is to dial.
    struct address_list cluster;
    struct redis_tls_names names;
    bool must_dial;
    uint32_t dials, failures;
    struct lookup *lookup;
    struct tcp_stream *stream;
    redisReader *reader;
    uint64_t updated_us, dialled_us, asked_for_nodes_us;
    uint64_t silent_us; // For how long an answer has been due, while this process ran.

    // Each is in the order in which its requests are to be answered.
    TAILQ_HEAD(redis_requests, redis_request) sent, held;
    uint64_t resend_us;
    size_t unanswered, unanswered_bytes; // Of the user's commands.
};

// Dials, sends again what was put off, and gives up on a connection that has failed.
void redis_update(struct redis *redis, uint64_t now_us);

// Whether it is ready, and so little is on its way that a renewal would not be held up by more.
static inline bool redis_has_room(const struct redis *redis) {
    enum { WINDOW_BYTES = 1 << 20 };
    return redis->is_ready && redis->unanswered_bytes < WINDOW_BYTES;
}

// The command must stay as it is until `answer`. Returns false, and will not call that, unless the
// connection is ready. Only a command that has keys follows a redirect.
bool redis_ask(struct redis *redis, const struct redis_command *command, redis_answer *answer,
               void *context);

// Answers what is outstanding with NULL. The loop must run once more afterwards.
void redis_close(struct redis *redis);

#endif
