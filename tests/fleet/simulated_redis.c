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

// This goes before the script. It answers TIME with the command's last argument, and fails the test
// if a key has not been declared.
#define PRELUDE                                                                                   \
    "local real, clock, is_declared = redis, tonumber(table.remove(ARGV)), {}\n"                  \
    "for _, key in ipairs(KEYS) do is_declared[key] = true end\n"                                 \
    "local redis = { sha1hex = real.sha1hex, pcall = real.pcall, call = function(command, ...)\n" \
    "  if command == 'TIME' then return { math.floor(clock / 1e6), clock % 1e6 } end\n"           \
    "  for _, word in ipairs({ ... }) do\n"                                                       \
    "    local is_key = type(word) == 'string' and string.sub(word, 1, 7) == 'volley:'\n"         \
    "    if is_key and not is_declared[word] then error(word .. ' is not declared') end\n"        \
    "  end\n"                                                                                     \
    "  return real.call(command, ...)\n"                                                          \
    "end }\n"

enum { LINKS_MAX = 8, SILENCE_US = 2000000, REDIAL_US = 250000, START_TRIES = 6000 };

struct script_command {
    struct script_command *next;
    uint64_t arrives_us;
    redis_answer *answer;
    void *context;
    bool is_awaited; // Its connection has not been given up.
    redisReply *reply;
    struct redis_command words;
};

static struct link {
    bool is_cut, is_broken;
    uint64_t heard_us;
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
    if (process != 0) {
        // An assertion writes to a file of Check's, which two processes must not do at once.
        ck_assert_int_gt(process, 0);
        return;
    }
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
    if (reply_error(reply)) ck_abort_msg("redis-server: %s", reply_error(reply));
    for (size_t i = 0; i < reply_count(reply); i++) checked(reply->element[i]);
    return reply;
}

static void connect_once(void) {
    for (int tries = 0; (connection = redisConnectUnix(socket_path))->err; tries++) {
        ck_assert_msg(tries < START_TRIES, "redis-server has not started; is it installed?");
        redisFree(connection);
        usleep(10000);
    }
    redisReply *reply = checked(redisCommand(connection, "SCRIPT LOAD %s%s", PRELUDE, fleet_lua));
    snprintf(script_hash, sizeof script_hash, "%s", reply->str);
    freeReplyObject(reply);
}

// A script that begins with a deletion runs in a full Redis too.
static void run_lua(const char *script, const char *argument) {
    freeReplyObject(checked(
        redisCommand(connection, "EVAL %s%s 0 %s", "redis.call('DEL', '') ", script, argument)));
}

// The saved data is in database 1.
#define COPY_ALL(from, to)                                                                    \
    "redis.call('SELECT', " to ") redis.call('FLUSHDB') redis.call('SELECT', " from ") "      \
    "for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', key, key, 'DB', " to \
    ") end"

void simulated_redis_fill(bool is_full) {
    freeReplyObject(checked(redisCommand(connection, "CONFIG SET maxmemory %d", is_full)));
}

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
    command_free(&command->words);
    freeReplyObject(command->reply);
    free(command);
}

void simulated_redis_reset(void) {
    if (!connection) connect_once();
    freeReplyObject(checked(redisCommand(connection, "FLUSHALL")));
    simulated_redis_fill(false);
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

static void carry_out(struct script_command *command) {
    struct buffer bytes = {0};
    void *reply = NULL;
    if (command->words.keys.count > 0) command_add_number(&command->words, wall_clock_us());
    if (!command_encode(&command->words, script_hash, &bytes)) abort();
    redisAppendFormattedCommand(connection, (const char *)bytes.bytes, bytes.size);
    redisGetReply(connection, &reply);
    command->reply = checked(reply);
    buffer_free(&bytes);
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

static struct redis_words copy_words(const struct redis_words *words) {
    struct redis_words copy = {.count = words->count};
    if (!buffer_assign(&copy.bytes, words->bytes.bytes, words->bytes.size)) abort();
    return copy;
}

bool redis_ask(struct redis *redis, const struct redis_command *given, redis_answer *answer,
               void *context) {
    if (!redis->is_ready) return false;
    struct script_command *command = malloc(sizeof *command),
                          **end = &links[simulated.server].commands;
    if (!command) abort();
    *command = (struct script_command){NULL, simulated.now_us + simulated_random(8000), answer,
                                       context, true};
    if (simulated.is_muted) command->arrives_us = UINT64_MAX;
    command->words = (struct redis_command){given->script, copy_words(&given->keys),
                                            copy_words(&given->arguments)};
    while (*end) end = &(*end)->next;
    *end = command;
    if (redis->unanswered++ == 0) links[simulated.server].heard_us = simulated.now_us;
    return true;
}

static void answer(struct redis *redis, struct script_command *command, const redisReply *reply) {
    command->is_awaited = false;
    redis->unanswered--;
    links[simulated.server].heard_us = simulated.now_us;
    command->answer(command->context, reply);
}

// Of the commands that have not arrived, the first few still may.
void redis_close(struct redis *redis) {
    struct link *link = &links[simulated.server];
    bool is_lost = link->is_broken;
    redis->is_ready = false;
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
    if (link->is_broken ||
        (redis->unanswered > 0 && now_us > links[simulated.server].heard_us + SILENCE_US)) {
        const bool was_ready = redis->is_ready;
        redis_close(redis);
        if (was_ready) redis->failed(redis->context, "the connection is lost");
    }
    if (redis->is_ready || now_us < redis->dialled_us + REDIAL_US) return;
    redis->dialled_us = now_us;
    if (link->is_cut)
        redis->failed(redis->context, "it does not answer");
    else
        redis->is_ready = true;
}
