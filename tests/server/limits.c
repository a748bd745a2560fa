// The limits of a server's tables and queues, each passed under a cap on memory and time.
#include "server/server.h"

#include "proto/timeline/hash_chain.h"
#include "server/log.h"
#include "server/matches/capacity.h"
#include "tests/support/vm.h"

#include <time.h>
#include <unistd.h>

enum { MIB = 1 << 20, PATIENCE_US = 60000000 };

static struct buffer mebibyte(void) {
    return (struct buffer){.bytes = calloc(1, MIB), .size = MIB, .capacity = MIB};
}

static void make_token_id(uint64_t number, uint64_t id[2]) {
    id[0] = id[1] = hash_chain_extend(number, 0);
}

START_TEST(a_full_table_refuses_new_tokens_and_forgets_none_that_is_valid) {
    struct used_tokens used = {0};
    const uint8_t owner[VOLLEY_TICKET_SIZE] = {1}, other[VOLLEY_TICKET_SIZE] = {2};
    bool expired = _i;
    uint64_t id[2], count = 0;
    for (; count < 400000; count++) {
        make_token_id(count, id);
        if (used_tokens_check(&used, (uint8_t *)id, owner) != TOKEN_UNUSED) break;
        used_tokens_add(&used, (uint8_t *)id, owner, (uint32_t)time(NULL) + (expired ? -9 : 600));
    }
    ck_assert_msg(expired ? count == 400000 : count > 100000 && count < 200000, "%u",
                  (unsigned)count);
    while (!expired && count-- > 0) {
        make_token_id(count, id);
        if (used_tokens_check(&used, (uint8_t *)id, other) != TOKEN_SPENT) ck_abort();
    }
    used_tokens_free(&used);
}
END_TEST

START_TEST(one_long_pause_does_not_make_a_server_busy_but_lasting_work_does) {
    struct server server = {.settings = {.max_matches = 1, .busy_percent = 80}};
    const struct served_pack pack = {0};
    enum refusal refusal;
    share_update(&server.metrics.busy, 60000000, 60000000);
    ck_assert(capacity_takes_match(&server, &pack, &refusal));
    for (int i = 0; i < 600; i++) share_update(&server.metrics.busy, 3600, 4000);
    ck_assert(!capacity_takes_match(&server, &pack, &refusal) && refusal == REFUSAL_BUSY);
}
END_TEST

static uv_sem_t disk_turns;

static bool wait_for_a_turn(struct disk_job *job, volley_error *error) {
    (void)job;
    (void)error;
    uv_sem_wait(&disk_turns);
    return true;
}

START_TEST(jobs_past_the_queue_of_a_stalled_disk_are_dropped_and_counted) {
    ck_assert(log_start() && uv_sem_init(&disk_turns, 0) == 0);
    struct disk disk = {0};
    ck_assert(disk_start(&disk));
    int taken = 0;
    for (int i = 0; i < 64; i++)
        taken += disk_submit(&disk, (struct disk_job){wait_for_a_turn, "", mebibyte()});
    ck_assert(taken == 63 && disk.failures == 1);
    while (taken-- > 0) uv_sem_post(&disk_turns);
    disk_stop(&disk);
    log_stop();
}
END_TEST

START_TEST(what_a_full_disk_refuses_is_kept_up_to_a_limit) {
    struct disk disk = {0};
    ck_assert(log_start() && disk_start(&disk));
    for (int i = 0; i < 40; i++)
        ck_assert(disk_submit(&disk, (struct disk_job){disk_append, "/dev/full", mebibyte()}));
    ck_assert(work_queue_wait(&disk.queue, PATIENCE_US));
    ck_assert_uint_eq(disk.kept_bytes / MIB, 31);
    ck_assert_uint_eq(disk.dropped_jobs, 9);
    disk_stop(&disk);
    log_stop();
}
END_TEST

START_TEST(lines_past_the_queue_of_an_unread_log_are_dropped_and_counted) {
    enum { LINES = 30000 };
    int ends[2];
    ck_assert(pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0 && log_start());
    for (int i = 0; i < LINES; i++) log_message("filler", "%400d", i);

    FILE *log = fdopen(ends[0], "r");
    char line[1024];
    long written = 0, dropped = 0;
    while (written + dropped < LINES && fgets(line, sizeof line, log)) {
        written += strstr(line, "filler") != NULL;
        if (strstr(line, "were dropped")) dropped += strtol(strstr(line, "message") + 10, NULL, 10);
    }
    ck_assert(dropped > LINES / 4 && written + dropped == LINES);
    log_stop();
    fclose(log);
}
END_TEST

void test_suite(TCase *tests) {
    cap_memory_and_time(tests);
    tcase_add_loop_test(tests, a_full_table_refuses_new_tokens_and_forgets_none_that_is_valid, 0,
                        2);
    tcase_add_test(tests, one_long_pause_does_not_make_a_server_busy_but_lasting_work_does);
    tcase_add_test(tests, jobs_past_the_queue_of_a_stalled_disk_are_dropped_and_counted);
    tcase_add_test(tests, what_a_full_disk_refuses_is_kept_up_to_a_limit);
    tcase_add_test(tests, lines_past_the_queue_of_an_unread_log_are_dropped_and_counted);
}
