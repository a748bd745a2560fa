// What the HTTP layer and the delivery of webhooks promise to the code that calls them.
#include "server/http/request_reader.h"
#include "server/outbound/webhooks.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct {
    const char *query, *message;
} QUERIES[] = {
    {"&after=%05d&limit&", ""},
    {"after=1&cursor=%d", "unknown parameter \"cursor\""},
    {"after=1&%%61fter=%d", "the parameter \"after\" appears twice"},
    {"after=%%z%d", "the query is badly encoded"},
    {"after=%0255d", ""},
    {"after=%0256d", "a parameter of the query is longer than 255 bytes"},
};

START_TEST(a_query_is_taken_whole_or_refused_with_its_fault) {
    static struct request_reader reader;
    char query[300], text[400];
    size_t used;
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
    snprintf(query, sizeof query, QUERIES[_i].query, 1);
    snprintf(text, sizeof text, "GET /?%s HTTP/1.1\r\nHost: h\r\n\r\n", query);
    request_reader_reset(&reader, NULL, NULL);
    ck_assert_int_eq(request_reader_feed(&reader, (uint8_t *)text, strlen(text), &used),
                     REQUEST_WHOLE);
    volley_error error = {0};
    const bool is_taken =
        request_check_query(&reader.request, (const char *const[]){"after", "limit", NULL}, &error);
    ck_assert_str_eq(error.message, QUERIES[_i].message);
    ck_assert_int_eq(is_taken, !QUERIES[_i].message[0]);
}
END_TEST

static void refuse_to_settle(void *context, struct webhook event) {
    (void)context;
    ck_abort_msg("%s was settled", event.id);
}

// The receiver listens and never answers, so each event stays owed.
START_TEST(an_event_is_owed_once_and_a_stop_settles_none) {
    struct sockaddr_in address;
    char url[32];
    const int receiver = socket(AF_INET, SOCK_STREAM, 0);
    uv_ip4_addr("127.0.0.1", 0, &address);
    ck_assert(receiver >= 0 && bind(receiver, (struct sockaddr *)&address, sizeof address) == 0);
    ck_assert(listen(receiver, WEBHOOK_LANES) == 0);
    getsockname(receiver, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    snprintf(url, sizeof url, "http://127.0.0.1:%d/", ntohs(address.sin_port));
    setenv("no_proxy", "*", true);

    static const struct webhook_keys KEYS = {.items = {{.size = 32}}, .count = 1};
    struct webhooks webhooks = {0};
    uv_loop_t loop;
    uv_loop_init(&loop);
    ck_assert(webhooks_start(&webhooks, &loop,
                             (struct webhook_options){url, &KEYS, refuse_to_settle}, NULL));
    const char *const ids[] = {"msg_1_started", "msg_1_ended", "msg_1_started", "msg_1_ended"};
    for (size_t i = 0; i < sizeof ids / sizeof *ids; i++)
        ck_assert(webhooks_send(&webhooks, (struct webhook){ids[i], "{}"}));
    ck_assert(!webhooks_are_idle(&webhooks));
    ck_assert_uint_eq(webhooks_stop(&webhooks), 2);
    uv_run(&loop, UV_RUN_DEFAULT);
    ck_assert_int_eq(uv_loop_close(&loop), 0);
    close(receiver);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_query_is_taken_whole_or_refused_with_its_fault, 0,
                        sizeof QUERIES / sizeof *QUERIES);
    tcase_add_test(tests, an_event_is_owed_once_and_a_stop_settles_none);
}
