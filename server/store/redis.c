// The connection to the fleet's Redis. hiredis only reads the replies.
#include "server/store/redis.h"

#include "server/common/tcp.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

enum {
    // Together these are well under a lease, in which every server must be back after an outage.
    REDIAL_US = 250000,
    DIAL_US = 1500000,

    SILENCE_US = 2000000,
    SILENCE_US_PER_BYTE = 1, // A large request gets time to travel at 1 MB/s.

    // After a stall of this process the answers may be waiting unread, so no more of it counts.
    STALL_COUNTED_US = 100000,

    RESEND_US = 20000,
    NODES_INTERVAL_US = 10000000,
    MAJOR_VERSION_MIN = 6,
};

struct redis_request {
    TAILQ_ENTRY(redis_request) link;
    const struct redis_command *command; // NULL for one of the connection's own.
    redis_answer *answer;
    void *context;
    uint64_t put_off_us; // When Redis first did so, or 0.
};

static void note_failure(struct redis *redis, const char *why) {
    if (!redis->failure.message[0]) volley_fail(&redis->failure, "%s", why);
    redis->is_ready = false;
}

static bool begins_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// ---- Requests ----

static void transmit(struct redis *redis, struct redis_request *request,
                     const struct redis_command *command) {
    struct buffer bytes = {0};
    TAILQ_INSERT_TAIL(&redis->sent, request, link);
    if (command_encode(command, redis->script_hash, &bytes)) {
        tcp_queue(redis->stream, bytes.bytes, bytes.size);
        tcp_flush(redis->stream);
    } else {
        note_failure(redis, "out of memory");
    }
    buffer_free(&bytes);
}

// The request is in no list.
static void complete(struct redis *redis, struct redis_request *request, const redisReply *reply) {
    if (request->command) {
        redis->unanswered--;
        redis->unanswered_bytes -= command_size(request->command);
    }
    if (request->command || reply) request->answer(request->context, reply);
    free(request);
}

static bool can_transmit(const struct redis *redis) {
    return redis->is_ready && redis->script_hash[0] && !redis->must_dial;
}

bool redis_ask(struct redis *redis, const struct redis_command *command, redis_answer *answer,
               void *context) {
    struct redis_request *request =
        redis->is_ready && !command->is_incomplete ? malloc(sizeof *request) : NULL;
    if (!request) return false;
    *request = (struct redis_request){.command = command, answer, context};
    redis->unanswered++;
    redis->unanswered_bytes += command_size(command);
    if (can_transmit(redis) && TAILQ_EMPTY(&redis->held))
        transmit(redis, request, command);
    else
        TAILQ_INSERT_TAIL(&redis->held, request, link);
    return true;
}

// ---- The connection's own commands ----

// Words that are empty are left out.
static void send_words(struct redis *redis, const char *const words[3], redis_answer *answer) {
    struct redis_request *request = malloc(sizeof *request);
    if (!request) {
        note_failure(redis, "out of memory");
        return;
    }
    *request = (struct redis_request){.answer = answer, .context = redis};
    struct redis_command command = {0};
    for (size_t i = 0; i < 3; i++)
        if (words[i][0]) command_add_text(&command, words[i]);
    transmit(redis, request, &command);
    command_free(&command);
}

static void require_success(void *redis, const redisReply *reply) {
    if (reply_error(reply)) note_failure(redis, reply_error(reply));
}

// An error of the kind ERR may repeat the command's arguments, and so the password.
static void require_login(void *redis, const redisReply *reply) {
    if (reply_error(reply) && begins_with(reply_error(reply), "ERR"))
        note_failure(redis,
                     "it takes no such login: it may have no password, or be older than 6.0");
    require_success(redis, reply);
}

// Only 6.0 and later have the ACLs that could forbid INFO.
static void check_version(void *redis, const redisReply *reply) {
    if (reply_error(reply) && !begins_with(reply_error(reply), "NOPERM"))
        note_failure(redis, reply_error(reply));
    const char *version =
        reply->type == REDIS_REPLY_STRING ? strstr(reply->str, "redis_version:") : NULL;
    if (!version) return;
    version += strlen("redis_version:");
    if (strtol(version, NULL, 10) >= MAJOR_VERSION_MIN) return;
    volley_error error;
    volley_fail(&error, "it is version %.*s, and a fleet needs %d.0 or later",
                (int)strcspn(version, "\r\n"), version, MAJOR_VERSION_MIN);
    note_failure(redis, error.message);
}

// Such a policy can evict a used token whose only other copy was on a server that is gone.
static void check_eviction(void *redis, const redisReply *reply) {
    if (reply->type == REDIS_REPLY_STRING && strstr(reply->str, "maxmemory_policy:allkeys") &&
        !strstr(reply->str, "\nmaxmemory:0\r"))
        note_failure(redis, "it may evict any key, and so results and used tokens: set its "
                            "maxmemory-policy to noeviction or volatile-lru");
}

// A node that does not know its own address leaves the host out.
static struct named_address name_node(const struct redis *redis, const char *host, size_t host_size,
                                      long port) {
    struct named_address node = {.port = (uint16_t)port};
    if (host_size == 0 || host[0] == '?')
        strcpy(node.name, redis->node.name);
    else
        snprintf(node.name, sizeof node.name, "%.*s", (int)host_size, host);
    return node;
}

static void add_node(struct address_list *nodes, const struct named_address *node) {
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i].port == node->port && strcmp(nodes->items[i].name, node->name) == 0)
            return;
    if (nodes->count < ADDRESSES_MAX) nodes->items[nodes->count++] = *node;
}

// Each range of slots is its first, its last, and its nodes. Any other Redis answers with an error.
static void take_nodes(void *context, const redisReply *ranges) {
    struct redis *redis = context;
    if (reply_count(ranges) > 0) redis->cluster.count = 0;
    for (size_t range = 0; range < reply_count(ranges); range++) {
        const redisReply *members = reply_element(ranges, range);
        for (size_t i = 2; i < reply_count(members); i++) {
            const redisReply *member = reply_element(members, i);
            const struct named_address node = name_node(
                redis, reply_text(member, 0), reply_size(member, 0), (long)reply_number(member, 1));
            add_node(&redis->cluster, &node);
        }
    }
}

static void ask_for_nodes(struct redis *redis) {
    redis->asked_for_nodes_us = redis->updated_us;
    send_words(redis, (const char *[]){"CLUSTER", "SLOTS", ""}, take_nodes);
}

static void take_script_hash(void *context, const redisReply *reply) {
    struct redis *redis = context;
    if (reply->type != REDIS_REPLY_STRING)
        note_failure(redis, reply_error(reply) ? reply_error(reply) : "it is no Redis");
    if (redis->failure.message[0]) return;
    snprintf(redis->script_hash, sizeof redis->script_hash, "%s", reply->str);
    redis->is_ready = true;
}

static void load_script(struct redis *redis) {
    redis->script_hash[0] = '\0';
    send_words(redis, (const char *[]){"SCRIPT", "LOAD", redis->script}, take_script_hash);
}

// Before a login, Redis hangs up on a command as large as the script, and the reason for refusing
// the login could be lost with the connection. So the script waits for the answers before it.
static void end_greeting(void *context, const redisReply *reply) {
    struct redis *redis = context;
    check_eviction(redis, reply);
    if (!redis->failure.message[0]) load_script(redis);
}

static void greet(struct redis *redis) {
    const struct redis_url *url = redis->url;
    if (url->password[0])
        send_words(redis, (const char *[]){"AUTH", url->user, url->password}, require_login);
    if (url->database[0])
        send_words(redis, (const char *[]){"SELECT", url->database, ""}, require_success);
    send_words(redis, (const char *[]){"INFO", "server", ""}, check_version);
    ask_for_nodes(redis);
    send_words(redis, (const char *[]){"INFO", "memory", ""}, end_greeting);
}

// ---- Replies ----

// The error is "MOVED SLOT HOST:PORT".
static void follow_redirect(struct redis *redis, const char *error) {
    const char *host = strrchr(error, ' ') + 1, *colon = strrchr(host, ':');
    if (!colon) return;
    redis->node = name_node(redis, host, (size_t)(colon - host), strtol(colon + 1, NULL, 10));
    redis->must_dial = true;
}

// ASK is not followed. While a slot moves, neither node runs a script unless all its keys are
// there, and a fleet's scripts declare keys that may not exist. The move's end brings a MOVED.
static bool is_put_off(struct redis *redis, const struct redis_command *command,
                       const char *error) {
    static const char *const PASSING[] = {"LOADING ", "BUSY ", "TRYAGAIN ", "CLUSTERDOWN ",
                                          "NOSCRIPT "};
    const bool is_moved = begins_with(error, "MOVED ");
    if (is_moved || begins_with(error, "ASK ")) {
        if (is_moved && command->keys.count > 0) follow_redirect(redis, error);
        return command->keys.count > 0;
    }
    if (begins_with(error, "NOSCRIPT ") && can_transmit(redis)) load_script(redis);
    for (size_t i = 0; i < sizeof PASSING / sizeof *PASSING; i++)
        if (begins_with(error, PASSING[i])) return true;
    return false;
}

// It goes before those that have been held without being sent, since it was asked first.
static void hold(struct redis *redis, struct redis_request *request, const char *error) {
    struct redis_request *later = TAILQ_FIRST(&redis->held);
    while (later && later->put_off_us) later = TAILQ_NEXT(later, link);
    if (later)
        TAILQ_INSERT_BEFORE(later, request, link);
    else
        TAILQ_INSERT_TAIL(&redis->held, request, link);
    if (!request->put_off_us) request->put_off_us = redis->updated_us;
    const bool is_slot_moving = begins_with(error, "ASK ") || begins_with(error, "TRYAGAIN ");
    if (redis->updated_us > request->put_off_us + SILENCE_US)
        note_failure(redis, is_slot_moving ? "the fleet's slot is being moved" : error);
    redis->resend_us = redis->updated_us + RESEND_US;
}

static void take_reply(struct redis *redis, const redisReply *reply) {
    struct redis_request *request = TAILQ_FIRST(&redis->sent);
    const char *error = reply_error(reply);
    if (!request) {
        note_failure(redis, error ? error : "it has sent what nobody asked for");
    } else if (error && (strstr(error, "READONLY") || begins_with(error, "MASTERDOWN ") ||
                         begins_with(error, "NOAUTH "))) {
        note_failure(redis, error);
    } else {
        TAILQ_REMOVE(&redis->sent, request, link);
        if (error && request->command && is_put_off(redis, request->command, error))
            hold(redis, request, error);
        else
            complete(redis, request, reply);
    }
}

static void receive(void *owner, const uint8_t *bytes, size_t size) {
    struct redis *redis = owner;
    void *reply = NULL;
    redis->silent_us = 0;
    redisReaderFeed(redis->reader, (const char *)bytes, size);
    while (!redis->failure.message[0]) {
        if (redisReaderGetReply(redis->reader, &reply) != REDIS_OK)
            note_failure(redis, redis->reader->errstr);
        if (!reply) break;
        take_reply(redis, reply);
        freeReplyObject(reply);
        reply = NULL;
    }
}

// ---- Dialling ----

static const char *suggest_remedy(const struct redis *redis, const char *why) {
    if (redis->script_hash[0]) return "";
    if (!redis->tls && (strstr(why, "reset") || strstr(why, "closed")))
        return "; if it needs TLS, use rediss://";
    if (strstr(why, "certificate required")) return "; set its tls-auth-clients to no";
    if (strstr(why, "self-signed") || strstr(why, "local issuer"))
        return "; if a private CA has signed it, give that as --fleet-ca-file";
    return "";
}

static void take_close(void *owner) {
    struct redis *redis = owner;
    const char *why = tcp_failure(redis->stream);
    volley_error error;
    volley_fail(&error, "%s%s", why, suggest_remedy(redis, why));
    note_failure(redis, error.message);
    redis->stream = NULL;
}

static void hang_up(struct redis *redis) {
    if (redis->stream) tcp_abandon(redis->stream);
    if (redis->reader) redisReaderFree(redis->reader);
    lookup_release(redis->lookup);
    redis->stream = NULL;
    redis->reader = NULL;
    redis->lookup = NULL;
    redis->script_hash[0] = '\0';
    redis->silent_us = 0;
}

// A name with several addresses has each tried in turn.
static void dial(struct redis *redis, const struct host_list *found) {
    static const struct tcp_handlers HANDLERS = {receive, .closed = take_close};
    redis->must_dial = false;
    redis->dialled_us = redis->updated_us;
    if (found->count == 0) {
        note_failure(redis, "its name has no IPv4 address");
        return;
    }
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons(redis->node.port),
                                        .sin_addr = {found->hosts[redis->dials++ % found->count]}};
    redis->names = (struct redis_tls_names){redis->url->host, redis->node.name};
    redis->reader = redisReaderCreate();
    SSL *tls = redis->reader && redis->tls ? redis_tls_begin(redis->tls, &redis->names) : NULL;
    if (redis->reader && (tls || !redis->tls)) redis->stream = tcp_dial(redis->loop, &address, tls);
    if (!redis->stream) {
        note_failure(redis, "no socket can be opened");
        return;
    }
    tcp_assign(redis->stream, NULL, &HANDLERS, redis);
    greet(redis);
}

static void find_node_and_dial(struct redis *redis) {
    if (!redis->lookup) {
        hang_up(redis);
        redis->lookup = lookup_start(redis->node.name);
    }
    const struct host_list dotted = address_parse_dotted(redis->node.name);
    const struct host_list *found = redis->lookup ? lookup_result(redis->lookup) : &dotted;
    if (!found) return;
    dial(redis, found);
    lookup_release(redis->lookup);
    redis->lookup = NULL;
}

// The configured host comes first, and then each node of a cluster in turn.
static void choose_node(struct redis *redis) {
    const size_t turn = redis->failures % (redis->cluster.count + 1);
    redis->node =
        turn > 0 ? redis->cluster.items[turn - 1]
                 : name_node(redis, redis->url->host, strlen(redis->url->host), redis->url->port);
    redis->must_dial = true;
}

static bool is_silent(struct redis *redis, uint64_t elapsed_us) {
    if (TAILQ_EMPTY(&redis->sent) && !(redis->lookup && redis->is_ready)) return false;
    redis->silent_us += elapsed_us < STALL_COUNTED_US ? elapsed_us : STALL_COUNTED_US;
    if (!redis->script_hash[0]) return redis->silent_us > DIAL_US;
    return redis->silent_us > SILENCE_US + (uint64_t)redis->unanswered_bytes * SILENCE_US_PER_BYTE;
}

static void send_held(struct redis *redis) {
    for (struct redis_request *request; (request = TAILQ_FIRST(&redis->held));) {
        TAILQ_REMOVE(&redis->held, request, link);
        transmit(redis, request, request->command);
    }
}

void redis_update(struct redis *redis, uint64_t now_us) {
    if (!redis->updated_us) {
        TAILQ_INIT(&redis->sent);
        TAILQ_INIT(&redis->held);
        choose_node(redis);
    }
    if (is_silent(redis, now_us - redis->updated_us)) note_failure(redis, "it does not answer");
    redis->updated_us = now_us;
    if (redis->failure.message[0]) {
        redis_close(redis);
        redis->failed(redis->context, redis->failure.message);
        redis->failure.message[0] = '\0';
        redis->failures++;
        choose_node(redis);
    }

    // What is on its way is answered first, so that nothing is lost or overtaken.
    if (!TAILQ_EMPTY(&redis->sent)) return;
    if (redis->must_dial) {
        if (now_us >= redis->dialled_us + (redis->is_ready ? RESEND_US : REDIAL_US))
            find_node_and_dial(redis);
    } else if (can_transmit(redis) && now_us >= redis->resend_us) {
        send_held(redis);
        if (redis->cluster.count > 0 && now_us >= redis->asked_for_nodes_us + NODES_INTERVAL_US)
            ask_for_nodes(redis);
    }
}

void redis_close(struct redis *redis) {
    redis->is_ready = false;
    hang_up(redis);
    struct redis_requests *const lists[] = {&redis->sent, &redis->held};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        for (struct redis_request *request; (request = TAILQ_FIRST(lists[i]));) {
            TAILQ_REMOVE(lists[i], request, link);
            complete(redis, request, NULL);
        }
    }
}
