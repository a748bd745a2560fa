// What a server needs of its system, simulated.
#include "tests/fleet/simulated_system.h"

#include "host/system/clock.h"
#include "proto/timeline/hash_chain.h"
#include "server/common/log.h"
#include "server/common/wall_clock.h"
#include "server/games/helper_tasks.h"

#include <sodium.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct simulated_system simulated;
static uint64_t random_state;

// ---- Clocks and random bytes ----

uint64_t clock_now_us(void) {
    return simulated.now_us;
}

uint64_t clock_cpu_us(void) {
    return simulated.now_us;
}

void clock_sleep_us(uint64_t duration_us) {
    simulated.now_us += duration_us;
}

// The day is far ahead of any test, so that no key's time of expiry passes in the real Redis.
uint64_t wall_clock_us(void) {
    return UINT64_C(3000000000) * SECOND_US + simulated.now_us + (uint64_t)simulated.wall_offset_us;
}

uint64_t simulated_random(uint64_t bound) {
    random_state = hash_chain_extend(random_state, 1);
    return random_state % bound;
}

static uint32_t random_word(void) {
    return (uint32_t)simulated_random(UINT64_C(1) << 32);
}

static void random_bytes(void *const bytes, const size_t size) {
    for (size_t i = 0; i < size; i++) ((uint8_t *)bytes)[i] = (uint8_t)simulated_random(256);
}

void simulated_system_reset(uint64_t seed) {
    static randombytes_implementation seeded = {.random = random_word, .buf = random_bytes};
    randombytes_set_implementation(&seeded);
    if (sodium_init() < 0) abort();
    simulated = (struct simulated_system){.now_us = 100 * (uint64_t)SECOND_US};
    random_state = seed;
}

// ---- Threads ----

void work_nothing(struct work *work) {
    (void)work;
}

bool work_queue_start(struct work_queue *queue, size_t bytes_max, enum work_priority priority) {
    (void)priority;
    *queue = (struct work_queue){.started = true, .bytes_max = bytes_max};
    return true;
}

bool work_queue_submit(struct work_queue *queue, struct work *work) {
    if (!queue->stopping) work_list_push(&queue->waiting, work);
    return !queue->stopping;
}

void simulated_thread_run(struct work_queue *queue) {
    for (struct work *work; (work = work_list_pop(&queue->waiting));) {
        const bool has_done = work->done != NULL;
        work->run(work);
        if (has_done) work_list_push(&queue->finished, work);
    }
}

void work_queue_collect(struct work_queue *queue) {
    struct work_list finished = queue->finished;
    queue->finished = (struct work_list){0};
    for (struct work *work; (work = work_list_pop(&finished));) work->done(work);
}

bool work_queue_wait(struct work_queue *queue, uint64_t timeout_us) {
    (void)timeout_us;
    simulated_thread_run(queue);
    return true;
}

void work_queue_stop(struct work_queue *queue) {
    queue->stopping = true;
    simulated_thread_run(queue);
    work_queue_collect(queue);
}

// ---- The helper process ----

enum helper_outcome helper_rerun(struct helper *helper, const struct served_game *game,
                                 const struct buffer *replay, uint32_t tick,
                                 enum rerun_purpose purpose, struct snapshot *snapshot,
                                 volley_error *error) {
    (void)helper, (void)purpose;
    struct replay opened;
    struct timeline timeline = {0};
    *snapshot = (struct snapshot){0};
    const bool agrees = replay_open(&opened, replay->bytes, replay->size, error) &&
                        replay_start(&opened, game->rules, &timeline, error) &&
                        replay_seek(&opened, &timeline, tick, error) &&
                        timeline_save(&timeline, snapshot, error) &&
                        snapshot->hash == replay_hash(&opened, tick);
    timeline_close(&timeline);
    replay_close(&opened);
    return agrees ? HELPER_DONE : HELPER_FAILED;
}

double helper_measure_tick_us(struct helper *helper, struct pack *pack, uint32_t budget_us) {
    (void)helper, (void)pack, (void)budget_us;
    return 0;
}

// ---- The log and webhooks ----

void trace(const char *format, ...) {
    if (!getenv("FLEET_TRACE")) return;
    va_list arguments;
    va_start(arguments, format);
    printf("%8.3f ", (double)simulated.now_us / SECOND_US);
    vprintf(format, arguments);
    puts("");
    fflush(stdout);
    va_end(arguments);
}

void log_add_time(cJSON *object, const char *key) {
    cJSON_AddNumberToObject(object, key, (double)simulated.now_us);
}

cJSON *log_begin(const char *event) {
    cJSON *line = cJSON_CreateObject();
    cJSON_AddStringToObject(line, "event", event);
    log_add_time(line, "time");
    return line;
}

void log_end(cJSON *line) {
    char *text = simulated.is_muted ? NULL : cJSON_PrintUnformatted(line);
    if (text) trace("server %d: %.300s", simulated.server, text);
    if (text && simulated.logged) simulated.logged(line);
    cJSON_free(text);
    cJSON_Delete(line);
}

void log_message(const char *event, const char *format, ...) {
    char text[2 * sizeof(volley_error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    cJSON *line = log_begin(event);
    cJSON_AddStringToObject(line, "message", text);
    log_end(line);
}

void log_flush(uint64_t timeout_us) {
    (void)timeout_us;
}

bool webhooks_send(struct webhooks *webhooks, struct webhook event) {
    if (!simulated.is_muted && simulated.posted) simulated.posted(webhooks, event);
    return true;
}
