// Delivers events to a studio's backend, as Standard Webhooks advises.
#include "server/outbound/webhooks.h"

#include "host/system/clock.h"
#include "proto/timeline/hash_chain.h"
#include "server/common/log.h"

#include <assert.h>
#include <inttypes.h>
#include <search.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum {
    TIMEOUT_MS = 30000,
    YOUNG_S = 600, // An event is tried often until it is this old.
    FIRST_BACK_OFF_US = 500000,
    YOUNG_BACK_OFF_MAX_US = 8000000,
    OLD_BACK_OFF_MAX_S = 300,
    PAUSE_MAX_S = 3600, // After a 410, and the most that Retry-After can ask for.
    GIVE_UP_S = 3 * 86400,

    SCAN_INTERVAL_MS = 20,
    RETRIES_PER_SCAN = 1024,
    LOG_INTERVAL_US = 10000000,
    LOG_BURST = 5,
};

struct owed_webhook {
    char id[WEBHOOK_ID_BYTES]; // First, so that the tree can compare an event with a bare id.
    TAILQ_ENTRY(owed_webhook) link;
    uint64_t created_unix_us, attempted_us, due_us;
    uint32_t failures;
    size_t size; // Of this struct with the body.
    char body[];
};

static int compare_ids(const void *one, const void *other) {
    return strcmp(one, other);
}

static uint64_t age_s(const struct owed_webhook *event) {
    const uint64_t now_s = (uint64_t)time(NULL), created_s = event->created_unix_us / 1000000;
    return now_s > created_s ? now_s - created_s : 0;
}

uint64_t webhook_back_off_us(uint32_t failures, uint64_t event_age_s) {
    if (event_age_s >= YOUNG_S) return MIN(event_age_s / 20, OLD_BACK_OFF_MAX_S) * 1000000;
    uint64_t wait_us = FIRST_BACK_OFF_US;
    while (--failures > 0 && wait_us < YOUNG_BACK_OFF_MAX_US) wait_us *= 2;
    return wait_us;
}

static void log_event(cJSON *line, const char *id, const char *message) {
    json_add_text(line, "id", id);
    json_add_text(line, "message", message);
    log_end(line);
}

// Unlike a failed attempt, every event that is dropped has its line in the log.
static void note_dropped(struct webhooks *webhooks, const char *id, const char *why) {
    webhooks->dropped++;
    log_event(log_begin("webhook_dropped"), id, why);
}

// ---- Posting ----

static void take_answer(struct fetch *fetch);

static void post(struct webhooks *webhooks, struct webhook_lane *lane) {
    struct owed_webhook *event = TAILQ_FIRST(&lane->queue);
    char now[24], signatures[WEBHOOK_SIGNATURES_BYTES];
    char headers[FETCH_HEADERS_MAX][32 + WEBHOOK_SIGNATURES_BYTES];
    snprintf(now, sizeof now, "%" PRId64, (int64_t)time(NULL));
    webhook_sign(webhooks->options.keys, event->id, now, event->body, signatures);
    snprintf(headers[0], sizeof *headers, "webhook-id: %s", event->id);
    snprintf(headers[1], sizeof *headers, "webhook-timestamp: %s", now);
    snprintf(headers[2], sizeof *headers, "webhook-signature: %s", signatures);
    const struct fetch_request request = {
        "POST",     webhooks->options.url, event->body,
        TIMEOUT_MS, .may_use_proxy = true, .headers = {headers[0], headers[1], headers[2]},
    };
    event->attempted_us = clock_now_us();
    lane->is_busy = true;
    webhooks->busy_count++;
    fetcher_send(&webhooks->fetcher, &lane->fetch, &request, take_answer);
}

// The lanes take turns, so that none starves while only one may post.
static void post_what_may_go(struct webhooks *webhooks) {
    if (clock_now_us() < webhooks->paused_until_us) return;
    const size_t busy_max = webhooks->overloads > 0 ? 1 : WEBHOOK_LANES;
    for (size_t i = 0; i < WEBHOOK_LANES && webhooks->busy_count < busy_max; i++) {
        struct webhook_lane *lane = &webhooks->lanes[webhooks->next_lane++ % WEBHOOK_LANES];
        if (!lane->is_busy && !TAILQ_EMPTY(&lane->queue)) post(webhooks, lane);
    }
}

// An id is "msg_", the match's instance, "_" and a suffix.
static void add_to_lane(struct webhooks *webhooks, struct owed_webhook *event) {
    const char *instance = event->id + strcspn(event->id, "_");
    instance += *instance != '\0';
    const uint64_t hash = hash_bytes(instance, strcspn(instance, "_"));
    TAILQ_INSERT_TAIL(&webhooks->lanes[hash % WEBHOOK_LANES].queue, event, link);
}

static void scan_retries(struct webhooks *webhooks, size_t count, uint64_t now_us) {
    for (; count > 0; count--) {
        struct owed_webhook *event = TAILQ_FIRST(&webhooks->retries);
        TAILQ_REMOVE(&webhooks->retries, event, link);
        if (event->due_us > now_us) {
            TAILQ_INSERT_TAIL(&webhooks->retries, event, link);
        } else {
            webhooks->retry_count--;
            add_to_lane(webhooks, event);
        }
    }
    post_what_may_go(webhooks);
}

// The retries are scanned a part at a time, so that a long outage costs no tick its time.
static void on_timer(uv_timer_t *timer) {
    struct webhooks *webhooks = timer->data;
    scan_retries(webhooks, MIN(webhooks->retry_count, RETRIES_PER_SCAN), clock_now_us());
    if (webhooks->owed_count == 0) uv_timer_stop(timer);
}

// ---- Answers ----

static void settle(struct webhooks *webhooks, struct owed_webhook *event) {
    assert(webhooks->owed_count > 0 && webhooks->owed_bytes >= event->size);
    tdelete(event, &webhooks->by_id, compare_ids);
    webhooks->owed_count--;
    webhooks->owed_bytes -= event->size;
    webhooks->options.settled(webhooks->options.context,
                              (struct webhook){event->id, event->body, event->created_unix_us});
    free(event);
}

// A pause grows with the overloads since the last delivery, and not with one event's failures, so
// an event that the receiver can never take does not hold the others back.
static void pause_lanes(struct webhooks *webhooks, uint64_t asked_us) {
    const uint64_t now_us = clock_now_us();
    webhooks->refused_until_us = MAX(webhooks->refused_until_us, now_us + asked_us);
    if (now_us >= webhooks->paused_until_us)
        webhooks->paused_until_us = now_us + webhook_back_off_us(++webhooks->overloads, 0);
    webhooks->paused_until_us = MAX(webhooks->paused_until_us, webhooks->refused_until_us);
}

static void take_failure(struct webhooks *webhooks, struct owed_webhook *event,
                         const struct fetch *fetch) {
    const long status = fetch->status;
    const bool is_gone = status == 410;
    const uint64_t asked_us =
        (is_gone ? PAUSE_MAX_S : MIN(fetch->retry_after_s, PAUSE_MAX_S)) * 1000000;
    webhooks->failures++;
    if (is_gone || status == 429 || status == 502 || status == 504 || (status == 503 && asked_us))
        pause_lanes(webhooks, asked_us);
    if (age_s(event) > GIVE_UP_S) {
        note_dropped(webhooks, event->id, fetch->error.message);
        settle(webhooks, event);
        return;
    }
    if (is_gone)
        log_event(log_begin("webhook_error"), event->id,
                  "status 410: the receiver is gone, so nothing is posted for an hour");
    else if (rate_limit_take(&webhooks->errors_logged, clock_now_us(), LOG_INTERVAL_US, LOG_BURST))
        log_event(log_begin("webhook_error"), event->id, fetch->error.message);

    // A retry comes up to a quarter sooner, so that a fleet's servers do not all return at once.
    const uint64_t wait_us = webhook_back_off_us(++event->failures, age_s(event));
    event->due_us = event->attempted_us + wait_us - randombytes_uniform((uint32_t)(wait_us / 4));
    event->due_us = MAX(event->due_us, clock_now_us() + asked_us);
    TAILQ_INSERT_TAIL(&webhooks->retries, event, link);
    webhooks->retry_count++;
}

static void take_answer(struct fetch *fetch) {
    struct webhook_lane *lane = (struct webhook_lane *)fetch;
    struct webhooks *webhooks = lane->webhooks;
    struct owed_webhook *event = TAILQ_FIRST(&lane->queue);
    TAILQ_REMOVE(&lane->queue, event, link);
    if (fetch->succeeded) {
        webhooks->delivered++;
        webhooks->overloads = 0;
        settle(webhooks, event);
    } else {
        take_failure(webhooks, event, fetch);
    }
    lane->is_busy = false;
    webhooks->busy_count--;
    post_what_may_go(webhooks);
}

// ---- For the server ----

bool webhooks_start(struct webhooks *webhooks, uv_loop_t *loop, struct webhook_options options,
                    volley_error *error) {
    if (!fetcher_start(&webhooks->fetcher, loop, error)) return false;
    webhooks->options = options;
    TAILQ_INIT(&webhooks->retries);
    for (size_t i = 0; i < WEBHOOK_LANES; i++) {
        webhooks->lanes[i].webhooks = webhooks;
        TAILQ_INIT(&webhooks->lanes[i].queue);
    }
    uv_timer_init(loop, &webhooks->timer);
    webhooks->timer.data = webhooks;
    return true;
}

bool webhooks_send(struct webhooks *webhooks, struct webhook given) {
    assert(webhooks->options.url);
    if (tfind(given.id, &webhooks->by_id, compare_ids)) return true;
    const size_t size = sizeof(struct owed_webhook) + strlen(given.body) + 1;
    const bool is_valid = webhook_id_is_valid(given.id);
    struct owed_webhook *event =
        is_valid && size <= WEBHOOK_OWED_BYTES_MAX - webhooks->owed_bytes ? malloc(size) : NULL;
    if (event) {
        *event = (struct owed_webhook){.created_unix_us = given.created_unix_us, .size = size};
        strcpy(event->id, given.id);
        strcpy(event->body, given.body);
    }
    if (!event || !tsearch(event, &webhooks->by_id, compare_ids)) {
        note_dropped(webhooks, given.id, is_valid ? "too many events are owed" : "a damaged id");
        free(event);
        return false;
    }
    if (webhooks->owed_count++ == 0)
        uv_timer_start(&webhooks->timer, on_timer, SCAN_INTERVAL_MS, SCAN_INTERVAL_MS);
    webhooks->owed_bytes += size;
    add_to_lane(webhooks, event);
    post_what_may_go(webhooks);
    return true;
}

void webhooks_hurry(struct webhooks *webhooks) {
    webhooks->paused_until_us = webhooks->refused_until_us;
    scan_retries(webhooks, webhooks->retry_count, UINT64_MAX);
}

bool webhooks_are_idle(const struct webhooks *webhooks) {
    return webhooks->busy_count == 0;
}

size_t webhooks_stop(struct webhooks *webhooks) {
    if (!webhooks->options.url) return 0;
    fetcher_stop(&webhooks->fetcher);
    uv_close((uv_handle_t *)&webhooks->timer, NULL);
    tdestroy(webhooks->by_id, free);
    webhooks->options.url = NULL;
    return webhooks->owed_count;
}
