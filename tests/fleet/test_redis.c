// A redis-server of the test's own, which runs the fleet's script on a simulated clock.
#include "tests/fleet/test_redis.h"

#include "host/system/clock.h"

#include <check.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// Goes before the script, and answers its TIME with the request's last argument. Its times of
// expiry are far ahead of any test, since the simulated clock starts in 2096.
#define CLOCK_PRELUDE                                                \
    "local real, clock = redis, table.remove(ARGV)\n"                \
    "local redis = { call = function(command, ...)\n"                \
    "  if command == 'TIME' then return { 4000000000, clock } end\n" \
    "  return real.call(command, ...)\n"                             \
    "end }\n"

enum { START_PATIENCE_US = 60000000, RETRY_US = 10000 };

static char folder[] = "/tmp/volley-redis-XXXXXX", socket_path[sizeof folder + 16];
static char script_hash[41];
static pid_t process;
static redisContext *connection;

void test_redis_start(void) {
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

void test_redis_stop(void) {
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

void test_redis_connect(void) {
    const uint64_t end_us = clock_now_us() + START_PATIENCE_US;
    while ((connection = redisConnectUnix(socket_path))->err) {
        ck_assert_msg(clock_now_us() < end_us, "redis-server has not started; is it installed?");
        redisFree(connection);
        clock_sleep_us(RETRY_US);
    }
    redisReply *reply =
        checked(redisCommand(connection, "SCRIPT LOAD %s%s", CLOCK_PRELUDE, registry_lua));
    snprintf(script_hash, sizeof script_hash, "%s", reply->str);
    freeReplyObject(reply);
}

void test_redis_wipe(void) {
    freeReplyObject(checked(redisCommand(connection, "FLUSHALL")));
}

static void add_copy(struct frozen_request *frozen, const char *bytes, size_t size) {
    char *copy = malloc(size + 1);
    if (!copy) abort();
    frozen->arguments[frozen->count] = memcpy(copy, bytes, size);
    frozen->sizes[frozen->count++] = size;
}

struct frozen_request test_redis_freeze(struct registry_request *request, const char *server) {
    struct frozen_request frozen = {0};
    registry_sign(request, script_hash, server);
    for (int i = 0; i < request->count; i++)
        add_copy(&frozen, request->arguments[i], request->sizes[i]);
    return frozen;
}

void test_redis_discard(struct frozen_request *request) {
    while (request->count > 0) free(request->arguments[--request->count]);
}

redisReply *test_redis_run(struct frozen_request *request, uint64_t now_us) {
    char clock[REQUEST_NUMBER_BYTES];
    add_copy(request, clock, (size_t)snprintf(clock, sizeof clock, "%" PRIu64, now_us));
    redisReply *reply = redisCommandArgv(connection, request->count,
                                         (const char **)request->arguments, request->sizes);
    test_redis_discard(request);
    return checked(reply);
}
