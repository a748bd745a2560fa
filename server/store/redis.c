// The connection to the fleet's Redis, by hiredis on the server's loop.
#include "server/store/redis.h"

#include "host/net/address.h"
#include "host/system/clock.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <hiredis/async.h>
#include <stdlib.h>
#include <string.h>

enum {
    // Together these are well under a lease, in which every server must be back after an outage.
    REDIAL_US = 250000,
    DIAL_US = 1500000,

    SILENCE_US = 2000000,
    SILENCE_US_PER_BYTE = 1, // A large request gets time to travel at 1 MB/s.

    WINDOW_BYTES = 1 << 20,
};

// ---- hiredis on libuv ----

// The adapter that comes with hiredis 0.14 ignores a socket's errors, a refused dial among them.
struct watcher {
    uv_poll_t poll; // First, so that the handle leads back here.
    redisAsyncContext *connection;
    int events;
};

static void on_socket(uv_poll_t *poll, int status, int events);

static void watch(struct watcher *watcher, int events) {
    if (events == watcher->events) return;
    watcher->events = events;
    uv_poll_start(&watcher->poll, events, on_socket);
}

static void on_socket(uv_poll_t *poll, int status, int events) {
    struct watcher *watcher = (struct watcher *)poll;
    if (status < 0 || events & UV_READABLE) redisAsyncHandleRead(watcher->connection);
    if (watcher->connection && events & UV_WRITABLE) redisAsyncHandleWrite(watcher->connection);
}

static void want_read(void *watcher) {
    watch(watcher, ((struct watcher *)watcher)->events | UV_READABLE);
}

static void want_write(void *watcher) {
    watch(watcher, ((struct watcher *)watcher)->events | UV_WRITABLE);
}

static void want_no_write(void *watcher) {
    watch(watcher, ((struct watcher *)watcher)->events & ~UV_WRITABLE);
}

static void free_watcher(uv_handle_t *handle) {
    free(handle);
}

static void note_failure(struct redis *redis, const char *why) {
    if (!redis->failure.message[0]) volley_fail(&redis->failure, "%s", why);
    redis->script_hash[0] = '\0';
}

// hiredis calls this whenever it frees a connection, whoever has ended it.
static void stop_watching(void *context) {
    struct watcher *watcher = context;
    struct redis *redis = watcher->connection->data;
    note_failure(redis, watcher->connection->err ? watcher->connection->errstr : "it was closed");
    redis->connection = watcher->connection = NULL;
    uv_close((uv_handle_t *)&watcher->poll, free_watcher);
}

static bool attach(uv_loop_t *loop, redisAsyncContext *connection) {
    struct watcher *watcher = calloc(1, sizeof *watcher);
    if (!watcher || uv_poll_init(loop, &watcher->poll, connection->c.fd) != 0) {
        free(watcher);
        return false;
    }
    watcher->connection = connection;
    connection->ev.data = watcher;
    connection->ev.addRead = want_read;
    connection->ev.addWrite = want_write;
    connection->ev.delWrite = want_no_write;
    connection->ev.cleanup = stop_watching;
    return true;
}

// ---- Requests ----

struct pending_command {
    redis_answer *answer;
    void *context;
    size_t bytes;
};

static void take_reply(redisAsyncContext *connection, void *given, void *context) {
    struct redis *redis = connection->data;
    const struct pending_command pending = *(struct pending_command *)context;
    const redisReply *reply = given;
    free(context);
    redis->unanswered--;
    redis->unanswered_bytes -= pending.bytes;
    redis->heard_us = clock_now_us();
    if (!reply) redis->script_hash[0] = '\0';
    if (reply && reply->type == REDIS_REPLY_ERROR) {
        note_failure(redis, reply->str);
        reply = NULL;
    }
    if (pending.answer) pending.answer(pending.context, reply);
}

static bool send_command(struct redis *redis, struct redis_command *command, redis_answer *answer,
                         void *context) {
    struct pending_command *pending = malloc(sizeof *pending);
    if (!pending) return false;
    *pending = (struct pending_command){answer, context};
    for (int i = 0; i < command->count; i++) pending->bytes += command->sizes[i];
    if (redisAsyncCommandArgv(redis->connection, take_reply, pending, command->count,
                              command->arguments, command->sizes) != REDIS_OK) {
        free(pending);
        return false;
    }
    if (redis->unanswered++ == 0) redis->heard_us = clock_now_us();
    redis->unanswered_bytes += pending->bytes;
    return true;
}

bool redis_is_ready(const struct redis *redis) {
    return redis->script_hash[0] != '\0';
}

bool redis_has_room(const struct redis *redis) {
    return redis_is_ready(redis) && redis->unanswered_bytes < WINDOW_BYTES;
}

bool redis_ask(struct redis *redis, struct redis_command *command, redis_answer *answer,
               void *context) {
    if (!redis_is_ready(redis)) return false;
    const int count = command->count;
    command->count = 0;
    command_add_text(command, "EVALSHA");
    command_add_text(command, redis->script_hash);
    command_add_text(command, "0");
    command->count = count;
    return send_command(redis, command, answer, context);
}

// ---- Dialling ----

static void take_script_hash(void *context, const redisReply *reply) {
    struct redis *redis = context;
    if (!reply || reply->type != REDIS_REPLY_STRING || redis->failure.message[0]) return;
    snprintf(redis->script_hash, sizeof redis->script_hash, "%s", reply->str);
}

// Words that are empty are left out.
static void send_words(struct redis *redis, const char *const words[3], redis_answer *answer) {
    struct redis_command command = {0};
    for (size_t i = 0; i < 3; i++)
        if (words[i][0]) command_add_text(&command, words[i]);
    if (!send_command(redis, &command, answer, redis)) note_failure(redis, "out of memory");
}

static void dial(struct redis *redis, const char *address, uint64_t now_us) {
    const struct redis_url *url = redis->url;
    redis->dialled_us = now_us;
    redisAsyncContext *connection = redisAsyncConnect(address, url->port);
    if (!connection || connection->err || !attach(redis->loop, connection)) {
        note_failure(redis, connection && connection->err ? connection->errstr : "out of memory");
        if (connection) redisAsyncFree(connection);
        return;
    }
    fcntl(connection->c.fd, F_SETFD, FD_CLOEXEC);
    connection->data = redis;
    redis->connection = connection;
    if (url->password[0])
        send_words(redis, (const char *[]){"AUTH", url->user, url->password}, NULL);
    if (url->database[0]) send_words(redis, (const char *[]){"SELECT", url->database, ""}, NULL);
    send_words(redis, (const char *[]){"SCRIPT", "LOAD", redis->script}, take_script_hash);
}

// A name with several addresses has each tried in turn.
static void find_host_and_dial(struct redis *redis, uint64_t now_us) {
    if (!redis->lookup) redis->lookup = lookup_start(redis->url->host);
    if (!redis->lookup) {
        dial(redis, redis->url->host, now_us);
        return;
    }
    const struct host_list *found = lookup_result(redis->lookup);
    if (!found) return;
    if (found->count > 0) {
        char dotted[HOST_DOTTED_BYTES];
        inet_ntop(AF_INET, &found->hosts[redis->dials++ % found->count], dotted, sizeof dotted);
        dial(redis, dotted, now_us);
    } else {
        redis->dialled_us = now_us;
        note_failure(redis, "its name has no IPv4 address");
    }
    lookup_release(redis->lookup);
    redis->lookup = NULL;
}

static bool is_silent(const struct redis *redis, uint64_t now_us) {
    uint64_t patience_us = DIAL_US;
    if (redis_is_ready(redis))
        patience_us = SILENCE_US + (uint64_t)redis->unanswered_bytes * SILENCE_US_PER_BYTE;
    return redis->unanswered > 0 && now_us > redis->heard_us + patience_us;
}

void redis_update(struct redis *redis, uint64_t now_us) {
    // After a stall of this process, the answers may be waiting unread.
    if (is_silent(redis, now_us)) redisAsyncHandleRead(redis->connection);
    if (is_silent(redis, now_us)) note_failure(redis, "it does not answer");
    if (redis->failure.message[0]) {
        if (redis->connection) redisAsyncFree(redis->connection);
        redis->failed(redis->context, redis->failure.message);
        redis->failure.message[0] = '\0';
    }
    if (!redis->connection && now_us >= redis->dialled_us + REDIAL_US)
        find_host_and_dial(redis, now_us);
}

void redis_close(struct redis *redis) {
    redis->script_hash[0] = '\0';
    if (redis->connection) redisAsyncFree(redis->connection);
    lookup_release(redis->lookup);
    redis->lookup = NULL;
}
