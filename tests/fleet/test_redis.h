// A redis-server of the test's own, which runs the fleet's script on a simulated clock.
#ifndef TESTS_FLEET_TEST_REDIS_H
#define TESTS_FLEET_TEST_REDIS_H

#include "server/fleet/registry.h"

// For `tcase_add_unchecked_fixture`. It listens on a socket file, and on no port.
void test_redis_start(void);
void test_redis_stop(void);

// For each test, which has a process of its own.
void test_redis_connect(void);

void test_redis_wipe(void);

// A request that has been copied, and can wait.
struct frozen_request {
    int count;
    char *arguments[REQUEST_ARGUMENTS_MAX];
    size_t sizes[REQUEST_ARGUMENTS_MAX];
};

struct frozen_request test_redis_freeze(struct registry_request *request, const char *server);
void test_redis_discard(struct frozen_request *request);

// Discards the request. The caller frees the reply with `freeReplyObject`.
redisReply *test_redis_run(struct frozen_request *request, uint64_t now_us);

#endif
