// The servers' connections to Redis, simulated. This takes the place of server/store/redis.c.
#include "tests/fleet/simulated_redis.h"

#include "server/common/wall_clock.h"
#include "server/store/redis.h"
#include "tests/fleet/simulated_system.h"

#include <check.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

extern const unsigned char fleet_lua[];

// This goes before the script, and answers its TIME with the command's last argument.
#define CLOCK_PRELUDE                                                                   \
    "local real, clock = redis, tonumber(table.remove(ARGV))\n"                         \
    "local redis = { sha1hex = real.sha1hex, call = function(command, ...)\n"           \
    "  if command == 'TIME' then return { math.floor(clock / 1e6), clock % 1e6 } end\n" \
    "  return real.call(command, ...)\n"                                                \
    "end }\n"

enum { LINKS_MAX = 8, SILENCE_US = 2000000, REDIAL_US = 250000, START_TRIES = 6000 };

struct script_command {
    struct script_command *next;
    uint64_t arrives_us;
    redis_answer *answer;
    void *context;
    bool is_awaited; // Its connection has not been given up.
    redisReply *reply;
    int count;
    char *arguments[COMMAND_ARGUMENTS_MAX + 1];
    size_t sizes[COMMAND_ARGUMENTS_MAX + 1];
};

static struct link {
    bool is_cut, is_broken;
    struct script_command *commands;
} links[LINKS_MAX];

static char folder[] = "/tmp/volley-redis-XXXXXX", socket_path[sizeof folder + 16];
static char script_hash[41];
static pid_t process;
static redisContext *connection;

// ---- The real Redis ----

void simulated_redis_start(void) {
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(socket_path, sizeof socket_path, "%s/socket", folder);
    process = fork();
    ck_assert_int_ge(process, 0);
    if (process > 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execlp("redis-server", "redis-server", "--port", "0", "--unixsocket", socket_path, "--save", "",
           "--dir", folder, "--logfile", "/dev/null", (char *)NULL);
    perror("redis-server");
    _exit(1);
}

void simulated_redis_stop(void) {
    kill(process, SIGKILL);
    waitpid(process, NULL, 0);
    unlink(socket_path);
    rmdir(folder);
}

static redisReply *checked(redisReply *reply) {
    if (!reply) ck_abort_msg("redis-server: %s", connection->errstr);
    if (reply && reply->type == REDIS_REPLY_ERROR) ck_abort_msg("redis-server: %s", reply->str);
    return reply;
}

static void connect_once(void) {
    for (int tries = 0; (connection = redisConnectUnix(socket_path))->err; tries++) {
        ck_assert_msg(tries < START_TRIES, "redis-server has not started; is it installed?");
        redisFree(connection);
        usleep(10000);
    }
    redisReply *reply =
        checked(redisCommand(connection, "SCRIPT LOAD %s%s", CLOCK_PRELUDE, fleet_lua));
    snprintf(script_hash, sizeof script_hash, "%s", reply->str);
    freeReplyObject(reply);
}

static void run_lua(const char *script, const char *argument) {
    freeReplyObject(checked(redisCommand(connection, "EVAL %s 0 %s", script, argument)));
}

// The saved data is in database 1.
#define COPY_ALL(from, to)                                                                    \
    "redis.call('SELECT', " to ") redis.call('FLUSHDB') redis.call('SELECT', " from ") "      \
    "for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', key, key, 'DB', " to \
    ") end"

void simulated_redis_save(void) {
    run_lua(COPY_ALL("0", "1"), "");
}

void simulated_redis_rewind(void) {
    run_lua(COPY_ALL("1", "0"), "");
}

void simulated_redis_delete(const char *pattern) {
    run_lua("for _, key in ipairs(redis.call('KEYS', ARGV[1])) do redis.call('DEL', key) end",
            pattern);
}

// ---- Links ----

static void remove_command(struct script_command **place) {
    struct script_command *command = *place;
    *place = command->next;
    while (command->count > 0) free(command->arguments[--command->count]);
    freeReplyObject(command->reply);
    free(command);
}

void simulated_redis_reset(void) {
    if (!connection) connect_once();
    freeReplyObject(checked(redisCommand(connection, "FLUSHALL")));
    for (struct link *link = links; link < links + LINKS_MAX; link++) {
        while (link->commands) remove_command(&link->commands);
        *link = (struct link){0};
    }
}

void simulated_redis_cut(int server, bool is_cut) {
    links[server].is_cut = is_cut;
}

void simulated_redis_break_connections(void) {
    for (struct link *link = links; link < links + LINKS_MAX; link++) link->is_broken = true;
}

static void add_argument(struct script_command *command, const char *bytes, size_t size) {
    char *copy = malloc(size + 1);
    if (!copy) abort();
    command->arguments[command->count] = memcpy(copy, bytes, size);
    command->sizes[command->count++] = size;
}

static void carry_out(struct script_command *command) {
    char clock[COMMAND_NUMBER_BYTES];
    add_argument(
        command, clock,
        (size_t)snprintf(clock, sizeof clock, "%llu", (unsigned long long)wall_clock_us()));
    command->reply = checked(redisCommandArgv(connection, command->count,
                                              (const char **)command->arguments, command->sizes));
}

void simulated_redis_step(void) {
    for (struct link *link = links; link < links + LINKS_MAX; link++) {
        for (struct script_command **place = &link->commands;
             *place && !link->is_cut && !link->is_broken;) {
            if ((*place)->arrives_us > simulated.now_us) break;
            if (!(*place)->reply) carry_out(*place);
            if ((*place)->is_awaited)
                place = &(*place)->next;
            else
                remove_command(place);
        }
    }
}

// ---- server/store/redis.h ----

bool redis_is_ready(const struct redis *redis) {
    return redis->script_hash[0] != '\0';
}

bool redis_has_room(const struct redis *redis) {
    return redis_is_ready(redis);
}

bool redis_ask(struct redis *redis, struct redis_command *given, redis_answer *answer,
               void *context) {
    if (!redis_is_ready(redis)) return false;
    struct script_command *command = malloc(sizeof *command),
                          **end = &links[simulated.server].commands;
    if (!command) abort();
    *command = (struct script_command){NULL, simulated.now_us + simulated_random(8000), answer,
                                       context, true};
    if (simulated.is_muted) command->arrives_us = UINT64_MAX;
    const char *const start[] = {"EVALSHA", script_hash, "0"};
    for (int i = 0; i < given->count; i++)
        add_argument(command, i < 3 ? start[i] : given->arguments[i],
                     i < 3 ? strlen(start[i]) : given->sizes[i]);
    while (*end) end = &(*end)->next;
    *end = command;
    if (redis->unanswered++ == 0) redis->heard_us = simulated.now_us;
    return true;
}

static void answer(struct redis *redis, struct script_command *command, const redisReply *reply) {
    command->is_awaited = false;
    redis->unanswered--;
    redis->heard_us = simulated.now_us;
    if (command->answer) command->answer(command->context, reply);
}

// Of the commands that have not arrived, the first few still may.
void redis_close(struct redis *redis) {
    struct link *link = &links[simulated.server];
    bool is_lost = link->is_broken;
    redis->script_hash[0] = '\0';
    for (struct script_command **place = &link->commands; *place;) {
        struct script_command *command = *place;
        if (command->is_awaited) answer(redis, command, NULL);
        is_lost |= simulated_random(4) == 0 || command->arrives_us == UINT64_MAX;
        if (is_lost || command->reply)
            remove_command(place);
        else
            place = &command->next;
    }
    link->is_broken = false;
}

void redis_update(struct redis *redis, uint64_t now_us) {
    struct link *link = &links[simulated.server];
    for (struct script_command **place = &link->commands;
         *place && !link->is_cut && !link->is_broken;) {
        if ((*place)->is_awaited && !(*place)->reply) break;
        if (!(*place)->is_awaited) {
            place = &(*place)->next;
            continue;
        }
        answer(redis, *place, (*place)->reply);
        remove_command(place);
    }
    if (link->is_broken || (redis->unanswered > 0 && now_us > redis->heard_us + SILENCE_US)) {
        const bool was_ready = redis_is_ready(redis);
        redis_close(redis);
        if (was_ready) redis->failed(redis->context, "the connection is lost");
    }
    if (redis_is_ready(redis) || now_us < redis->dialled_us + REDIAL_US) return;
    redis->dialled_us = now_us;
    if (link->is_cut)
        redis->failed(redis->context, "it does not answer");
    else
        strcpy(redis->script_hash, script_hash);
}
