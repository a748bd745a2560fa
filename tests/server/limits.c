// The limits of a server's tables and queues, each passed under a cap on memory and time.
#include "host/system/file.h"
#include "server/common/log.h"
#include "server/matches/capacity.h"
#include "server/store/database.h"
#include "tests/support/vm.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum { MIB = 1 << 20, PATIENCE_US = 60000000 };

static struct buffer mebibyte(void) {
    return (struct buffer){.bytes = calloc(1, MIB), .size = MIB, .capacity = MIB};
}

START_TEST(one_long_pause_does_not_make_a_server_busy_but_lasting_work_does) {
    struct metrics metrics = {0};
    const struct match_table table = {.policy = {.max_matches = 1, .busy_percent = 80},
                                      .server_state = &(enum server_state){SERVER_SERVING},
                                      .metrics = &metrics};
    const struct served_pack pack = {0};
    enum refusal refusal;
    share_update(&metrics.busy, 60000000, 60000000);
    ck_assert(capacity_takes_match(&table, &pack, &refusal));
    for (int i = 0; i < 600; i++) share_update(&metrics.busy, 3600, 4000);
    ck_assert(!capacity_takes_match(&table, &pack, &refusal) && refusal == REFUSAL_BUSY);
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

static void ignore_signal(int number) {
    (void)number;
}

// The pipe is full before a line is read, so the writer meets EAGAIN, or with a signal EINTR.
START_TEST(a_log_that_would_block_or_is_interrupted_loses_no_line) {
    enum { LINES = 2000 };
    bool interrupts = _i;
    int ends[2];
    ck_assert(pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0 && log_start());
    if (!interrupts) ck_assert(fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK) == 0);
    sigset_t only_the_writer;
    sigemptyset(&only_the_writer);
    sigaddset(&only_the_writer, SIGUSR1);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore_signal}, NULL);
    pthread_sigmask(SIG_BLOCK, &only_the_writer, NULL);
    for (int i = 0; i < LINES; i++) log_message("filler", "%400d", i);
    while (poll(&(struct pollfd){STDOUT_FILENO, POLLOUT}, 1, 0) > 0) sched_yield();

    FILE *log = fdopen(ends[0], "r");
    char line[1024];
    for (int i = 0; i < LINES; i++) {
        if (interrupts) kill(getpid(), SIGUSR1);
        ck_assert(fgets(line, sizeof line, log));
        ck_assert_int_eq(strtol(strstr(line, "message") + 10, NULL, 10), i);
    }
    log_stop();
    fclose(log);
}
END_TEST

START_TEST(a_webhook_is_tried_often_at_first_and_then_every_few_minutes) {
    uint64_t age_us = 0, last_wait_us = 0;
    for (uint32_t failures = 1; age_us < UINT64_C(86400) * 1000000; failures++) {
        uint64_t wait_us = webhook_back_off_us(failures, age_us / 1000000);
        uint64_t most_us = age_us < 600000000 ? 10000000 : 300000000;
        if (wait_us < last_wait_us || wait_us > most_us) ck_abort_msg("at attempt %u", failures);
        if (failures == 1) ck_assert_uint_eq(wait_us, 500000);
        age_us += wait_us;
        last_wait_us = wait_us;
    }
    ck_assert_uint_eq(last_wait_us, 300000000);
}
END_TEST

START_TEST(results_past_the_limit_push_out_the_oldest) {
    enum { EXTRA = 7 };
    char path[] = "/tmp/volley-results-XXXXXX";
    struct data_folder folder = {0};
    struct database database = {0};
    ck_assert(log_start() && mkdtemp(path) && folder_open(&folder, path, NULL));
    ck_assert(database_open(&database, &folder, NULL));
    for (int cursor = 1; cursor <= RESULTS_KEPT + EXTRA; cursor++) {
        char instance[17];
        snprintf(instance, sizeof instance, "%016x", cursor);
        database_put(&database, ROW_RESULT, instance, (uint64_t)cursor, "p{}");
    }
    database_maintain(&database, false);

    struct row *oldest;
    const struct row_filter first = {ROWS_AFTER_NUMBER, ROW_RESULT, .limit = 1};
    ck_assert(database_select(&database, first, &oldest) && oldest);
    ck_assert_uint_eq(oldest->number, EXTRA + 1);
    rows_free(oldest);
    database_close(&database);
    folder_close(&folder);
    log_stop();
    file_remove_tree(path, NULL);
}
END_TEST

void test_suite(TCase *tests) {
    cap_memory_and_time(tests);
    tcase_add_test(tests, one_long_pause_does_not_make_a_server_busy_but_lasting_work_does);
    tcase_add_test(tests, jobs_past_the_queue_of_a_stalled_disk_are_dropped_and_counted);
    tcase_add_test(tests, what_a_full_disk_refuses_is_kept_up_to_a_limit);
    tcase_add_test(tests, lines_past_the_queue_of_an_unread_log_are_dropped_and_counted);
    tcase_add_loop_test(tests, a_log_that_would_block_or_is_interrupted_loses_no_line, 0, 2);
    tcase_add_test(tests, a_webhook_is_tried_often_at_first_and_then_every_few_minutes);
    tcase_add_test(tests, results_past_the_limit_push_out_the_oldest);
}
