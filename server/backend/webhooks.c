// Posts events to a studio's backend.
//
// An event goes from the loop to the disk's thread, so that all that the server wrote before it is
// there first; back to the loop; and then between its sender and the loop until it is delivered.
#include "server/backend/webhooks.h"

#include "host/system/clock.h"
#include "host/system/file.h"
#include "proto/timeline/hash_chain.h"
#include "server/log.h"
#include "server/wall_clock.h"

#include <assert.h>
#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// A file is named TIME-ID and this, and holds the body. The number is the format's version.
#define FILE_SUFFIX ".1.json"
#define KEY_PREFIX "whsec_"

enum {
    KEY_BYTES_MIN = 24,
    BODY_BYTES_MAX = 1 << 20,

    // A young event is tried often, so no one attempt may take long.
    YOUNG_S = 600,
    YOUNG_TIMEOUT_MS = 8000,
    OLD_TIMEOUT_MS = 30000,
    FIRST_BACK_OFF_US = 500000,
    YOUNG_BACK_OFF_MAX_US = 8000000,
    OLD_BACK_OFF_MAX_S = 300,
    GIVE_UP_S = 3 * 86400,

    LOOKED_AT_PER_UPDATE = 256,
    LOG_INTERVAL_US = 10000000,
    LOG_BURST = 5,
};

struct event {
    struct work work;
    struct webhooks *webhooks;
    struct webhook_sender *sender;
    char id[WEBHOOK_ID_BYTES];
    uint64_t created_unix_us, attempted_us, due_us;
    uint32_t failures;
    bool delivered;
    char failure[160];
    size_t size; // Of all of this, with the body.
    char body[];
};

static uint64_t age_s(const struct event *event) {
    uint64_t now_s = (uint64_t)time(NULL), created_s = event->created_unix_us / 1000000;
    return now_s > created_s ? now_s - created_s : 0;
}

bool webhook_key_parse(const char *text, struct webhook_key *key) {
    if (strncmp(text, KEY_PREFIX, strlen(KEY_PREFIX)) != 0) return false;
    text += strlen(KEY_PREFIX);
    if (sodium_base642bin(key->bytes, sizeof key->bytes, text, strlen(text), "=", &key->size, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0)
        return false;
    return key->size >= KEY_BYTES_MIN;
}

uint64_t webhook_back_off_us(uint32_t failures, uint64_t event_age_s) {
    if (event_age_s >= YOUNG_S) {
        uint64_t wait_s = event_age_s / 20;
        return (wait_s < OLD_BACK_OFF_MAX_S ? wait_s : OLD_BACK_OFF_MAX_S) * 1000000;
    }
    uint64_t wait_us = FIRST_BACK_OFF_US;
    while (--failures > 0 && wait_us < YOUNG_BACK_OFF_MAX_US) wait_us *= 2;
    return wait_us;
}

// ---- On a sender's thread ----

enum {
    SIGNATURE_BYTES =
        3 + sodium_base64_ENCODED_LEN(crypto_auth_hmacsha256_BYTES, sodium_base64_VARIANT_ORIGINAL)
};

static void sign(const struct event *event, const char *timestamp,
                 char signature[SIGNATURE_BYTES]) {
    const struct webhook_key *key = &event->webhooks->key;
    const char *const parts[] = {event->id, ".", timestamp, ".", event->body};
    crypto_auth_hmacsha256_state state;
    uint8_t mac[crypto_auth_hmacsha256_BYTES];
    crypto_auth_hmacsha256_init(&state, key->bytes, key->size);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        crypto_auth_hmacsha256_update(&state, (const uint8_t *)parts[i], strlen(parts[i]));
    crypto_auth_hmacsha256_final(&state, mac);
    char *encoded = stpcpy(signature, "v1,");
    sodium_bin2base64(encoded, SIGNATURE_BYTES - (size_t)(encoded - signature), mac, sizeof mac,
                      sodium_base64_VARIANT_ORIGINAL);
}

static void attempt(struct work *work) {
    struct event *event = (struct event *)work;
    char timestamp[24], signature[SIGNATURE_BYTES];
    snprintf(timestamp, sizeof timestamp, "%" PRId64, (int64_t)time(NULL));
    sign(event, timestamp, signature);
    const struct fetch_request request = {
        "POST",
        &event->webhooks->url,
        event->body,
        age_s(event) < YOUNG_S ? YOUNG_TIMEOUT_MS : OLD_TIMEOUT_MS,
        {{"webhook-id:", event->id},
         {"webhook-timestamp:", timestamp},
         {"webhook-signature:", signature}},
    };
    volley_error error;
    event->attempted_us = clock_now_us();
    event->delivered = fetch(&event->sender->client, &request, &error);
    if (!event->delivered) snprintf(event->failure, sizeof event->failure, "%.150s", error.message);
}

// ---- On the loop ----

static void event_path(const struct event *event, char path[PATH_MAX]) {
    char name[2 * STORE_NAME_BYTES];
    snprintf(name, sizeof name, WEBHOOKS_FOLDER "/%016" PRIu64 "-%s", event->created_unix_us,
             event->id);
    store_path(event->webhooks->store, name, FILE_SUFFIX, path);
}

static void free_event(struct event *event) {
    struct webhooks *webhooks = event->webhooks;
    assert(webhooks->owed_count > 0 && webhooks->owed_bytes >= event->size);
    webhooks->owed_count--;
    webhooks->owed_bytes -= event->size;
    free(event);
}

static void settle(struct event *event) {
    struct store *store = event->webhooks->store;
    if (store->folder) {
        char path[PATH_MAX];
        event_path(event, path);
        disk_submit(&store->disk, (struct disk_job){disk_remove, path, .supersedes = true});
    }
    const struct webhook_ledger *ledger = &event->webhooks->ledger;
    if (ledger->settle) ledger->settle(ledger->context, event->id);
    free_event(event);
}

static void rest(struct event *event) {
    work_list_push(&event->webhooks->resting, &event->work);
    event->webhooks->resting_count++;
}

static void log_trouble(struct webhooks *webhooks, const char *id, const char *message,
                        bool dropped) {
    if (!rate_limit_take(&webhooks->logged, clock_now_us(), LOG_INTERVAL_US, LOG_BURST)) return;
    cJSON *line = dropped ? log_begin("webhook_dropped") : log_begin("webhook_error");
    cJSON_AddStringToObject(line, "id", id);
    json_add_text(line, "message", message);
    log_end(line);
}

static void take_answer(struct work *work) {
    struct event *event = (struct event *)work;
    struct webhooks *webhooks = event->webhooks;
    if (event->delivered) {
        webhooks->delivered++;
        settle(event);
        return;
    }
    if (event->sender->client.cancelled) {
        rest(event);
        return;
    }
    bool hopeless = age_s(event) > GIVE_UP_S;
    webhooks->failures++;
    log_trouble(webhooks, event->id, event->failure, hopeless);
    if (hopeless) {
        webhooks->dropped++;
        settle(event);
        return;
    }
    // Up to a quarter sooner, so that the servers of a fleet do not all come back at once.
    uint64_t wait_us = webhook_back_off_us(++event->failures, age_s(event));
    event->due_us = event->attempted_us + wait_us - randombytes_uniform((uint32_t)(wait_us / 4));
    rest(event);
}

static void send_event(struct work *work) {
    struct event *event = (struct event *)work;
    event->work = (struct work){attempt, take_answer};
    if (!work_queue_submit(&event->sender->queue, &event->work)) rest(event);
}

// An id is "msg_", the match's instance, "_" and the rest.
static struct event *create_event(struct webhooks *webhooks, const char *id, const char *body,
                                  uint64_t created_unix_us) {
    size_t size = sizeof(struct event) + strlen(body) + 1;
    bool fits = size <= WEBHOOK_OWED_BYTES_MAX - webhooks->owed_bytes;
    struct event *event = fits ? calloc(1, size) : NULL;
    if (!event) {
        webhooks->dropped++;
        log_trouble(webhooks, id, "too many events are owed", true);
        return NULL;
    }
    const char *match_end = strrchr(id, '_');
    uint64_t match_hash = hash_bytes(id, match_end ? (size_t)(match_end - id) : 0);
    event->webhooks = webhooks;
    event->sender = &webhooks->senders[match_hash % WEBHOOK_SENDERS];
    event->created_unix_us = created_unix_us;
    event->size = size;
    snprintf(event->id, sizeof event->id, "%s", id);
    strcpy(event->body, body);
    webhooks->owed_count++;
    webhooks->owed_bytes += size;
    if (webhooks->ledger.owe)
        webhooks->ledger.owe(webhooks->ledger.context, event->id, created_unix_us, body);
    return event;
}

static void save_and_send(struct event *event) {
    struct store *store = event->webhooks->store;
    char path[PATH_MAX];
    struct disk_job job = {disk_append, path};
    if (store->folder && buffer_assign(&job.bytes, event->body, strlen(event->body))) {
        event_path(event, path);
        disk_submit(&store->disk, job);
    }
    event->work = (struct work){work_nothing, send_event};
    if (!work_queue_submit(&store->disk.queue, &event->work)) send_event(&event->work);
}

char *webhook_compose(const char *type, const cJSON *data, bool once, char id[WEBHOOK_ID_BYTES]) {
    char unique[24];
    if (once)
        snprintf(unique, sizeof unique, "%s", strchr(type, '.') + 1);
    else
        snprintf(unique, sizeof unique, "%08x%08x", randombytes_random(), randombytes_random());
    snprintf(id, WEBHOOK_ID_BYTES, "msg_%s_%s", json_get_text(data, "instance"), unique);

    cJSON *payload = cJSON_CreateObject();
    cJSON_AddStringToObject(payload, "type", type);
    log_add_time(payload, "timestamp");
    cJSON_AddItemReferenceToObject(payload, "data", (cJSON *)data);
    char *body = cJSON_PrintUnformatted(payload);
    cJSON_Delete(payload);
    return body;
}

// An id becomes part of a path and of a header, so one from elsewhere is looked at.
void webhooks_adopt(struct webhooks *webhooks, const char *id, const char *body,
                    uint64_t created_unix_us) {
    if (id[strspn(id, "0123456789_abcdefghijklmnopqrstuvwxyz")]) return;
    struct event *event = create_event(webhooks, id, body, created_unix_us);
    if (event) save_and_send(event);
}

void webhooks_post(struct webhooks *webhooks, const char *type, const cJSON *data, bool once) {
    if (!webhooks->store) return;
    char id[WEBHOOK_ID_BYTES];
    char *body = webhook_compose(type, data, once, id);
    if (body) webhooks_adopt(webhooks, id, body, wall_clock_us());
    cJSON_free(body);
}

static struct event *wake_next(struct webhooks *webhooks) {
    assert(webhooks->resting_count > 0);
    webhooks->resting_count--;
    return (struct event *)work_list_pop(&webhooks->resting);
}

// The list is gone round a little at a time, so that a long outage costs no tick its time.
void webhooks_update(struct webhooks *webhooks, uint64_t now_us) {
    if (webhooks->owed_count == 0) return;
    for (size_t i = 0; i < WEBHOOK_SENDERS; i++) work_queue_collect(&webhooks->senders[i].queue);
    size_t count = webhooks->resting_count;
    for (size_t i = 0; i < count && i < LOOKED_AT_PER_UPDATE; i++) {
        struct event *event = wake_next(webhooks);
        if (event->due_us <= now_us)
            send_event(&event->work);
        else
            rest(event);
    }
}

void webhooks_hurry(struct webhooks *webhooks) {
    for (size_t count = webhooks->resting_count; count > 0; count--)
        send_event(&wake_next(webhooks)->work);
}

bool webhooks_are_idle(const struct webhooks *webhooks) {
    return webhooks->owed_count == webhooks->resting_count;
}

// ---- Starting and stopping ----

// A file that is not whole JSON was being written at a crash, and its event was never sent.
static void take_up(struct webhooks *webhooks, const char *folder, char *name) {
    char path[PATH_MAX], *id;
    size_t size;
    if (!file_join(path, folder, name, NULL)) return;
    uint64_t created_unix_us = strtoull(name, &id, 10);
    id[strcspn(id, ".")] = '\0';
    char *body = file_read(path, BODY_BYTES_MAX, &size, NULL);
    cJSON *tree = body ? json_parse(body, size, NULL) : NULL;
    if (body && !tree) remove(path);
    struct event *event = tree ? create_event(webhooks, id + 1, body, created_unix_us) : NULL;
    if (event) send_event(&event->work);
    cJSON_Delete(tree);
    free(body);
}

bool webhooks_start(struct webhooks *webhooks, const struct url *url, const struct webhook_key *key,
                    struct store *store, volley_error *error) {
    webhooks->store = store;
    webhooks->url = *url;
    webhooks->key = *key;
    for (size_t i = 0; i < WEBHOOK_SENDERS; i++)
        if (!work_queue_start(&webhooks->senders[i].queue, 0))
            return volley_fail(error, "cannot start a thread");
    if (!store->folder) return true;

    char folder[PATH_MAX];
    store_path(store, WEBHOOKS_FOLDER, "", folder);
    if (!file_make_folder(folder, error)) return false;
    struct listing owed = store_list(store, WEBHOOKS_FOLDER, "[0-9]*-msg_*" FILE_SUFFIX);
    for (size_t i = 0; i < owed.count; i++) take_up(webhooks, folder, owed.names[i]);
    free(owed.names);
    return true;
}

void webhooks_stop(struct webhooks *webhooks) {
    for (size_t i = 0; i < WEBHOOK_SENDERS; i++) webhooks->senders[i].client.cancelled = true;
    for (size_t i = 0; i < WEBHOOK_SENDERS; i++) {
        work_queue_stop(&webhooks->senders[i].queue);
        fetch_client_close(&webhooks->senders[i].client);
    }
}

void webhooks_free(struct webhooks *webhooks) {
    if (webhooks->resting_count > 0 && !webhooks->store->folder)
        log_message("webhook_dropped", "%zu events were still owed, and there is no --data",
                    webhooks->resting_count);
    while (webhooks->resting_count > 0) free_event(wake_next(webhooks));
    sodium_memzero(&webhooks->key, sizeof webhooks->key);
}
