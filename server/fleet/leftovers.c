// What must not die with a server.
#include "server/fleet/leftovers.h"

#include "host/system/file.h"
#include "server/fleet/takeover.h"
#include "server/server.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    SWEEP_INTERVAL_US = 1000000,

    // After an outage every lease looks long lapsed, and a server may be slow to come back.
    ORPHAN_CAUTION_S = 60,

    BUNDLE_BYTES_MAX = 16 << 20,
};

// ---- This server's webhooks ----

char *owed_event_write(uint64_t created_unix_us, const char *body) {
    char *event;
    return asprintf(&event, "%016" PRIu64 " %s", created_unix_us, body) < 0 ? NULL : event;
}

static void note_owed(void *context, const char *id, uint64_t created_unix_us, const char *body) {
    struct fleet *fleet = context;
    char *event = owed_event_write(created_unix_us, body);
    if (event) outbox_add(&fleet->outbox, "owe", id, (struct span){event, strlen(event)}, 0);
    free(event);
}

static void note_settled(void *context, const char *id) {
    struct fleet *fleet = context;
    outbox_add(&fleet->outbox, "settle", id, (struct span){"", 0}, 0);
}

// ---- This server's bundles ----

enum { BUNDLE_FILES_MAX = 16 };

struct bundle_copy {
    struct work work;
    struct server *server;
    char name[STORE_NAME_BYTES];
    struct bundle_file {
        char path[2 * STORE_NAME_BYTES]; // Within the data folder.
        struct span content;
    } files[BUNDLE_FILES_MAX];
    size_t count;
    bool is_whole;
};

static void read_bundle(struct work *work) {
    struct bundle_copy *copy = (struct bundle_copy *)work;
    const struct store *store = &copy->server->store;
    struct listing found = store_list(store, copy->name, "[!.]*");
    size_t bytes_left = BUNDLE_BYTES_MAX;
    for (; copy->count < found.count && copy->count < BUNDLE_FILES_MAX; copy->count++) {
        struct bundle_file *file = &copy->files[copy->count];
        char path[PATH_MAX];
        strcpy(stpcpy(stpcpy(file->path, copy->name), "/"), found.names[copy->count]);
        store_path(store, file->path, "", path);
        file->content.bytes = file_read(path, bytes_left, &file->content.size, NULL);
        if (!file->content.bytes) break;
        bytes_left -= file->content.size;
    }
    copy->is_whole = copy->count > 0 && copy->count == found.count;
    free(found.names);
}

// A bundle is listed only once all of its files are there.
static void send_bundle(struct work *work) {
    struct bundle_copy *copy = (struct bundle_copy *)work;
    struct outbox *outbox = &copy->server->fleet.outbox;
    const uint64_t keep_s = (uint64_t)copy->server->settings.fleet_keep_s;
    outbox->dropped += !copy->is_whole;
    for (struct bundle_file *file = copy->files; file < copy->files + copy->count; file++) {
        if (copy->is_whole)
            copy->is_whole =
                outbox_add(outbox, "add_bundle_file", file->path, file->content, keep_s);
        free((void *)file->content.bytes);
    }
    if (copy->is_whole) outbox_add(outbox, "list_bundle", copy->name, (struct span){"", 0}, 0);
    free(copy);
}

static void note_bundle(void *context, const char *name) {
    struct server *server = context;
    struct bundle_copy *copy = malloc(sizeof *copy);
    if (!copy) return;
    *copy = (struct bundle_copy){{read_bundle, send_bundle}, server};
    snprintf(copy->name, sizeof copy->name, "%s", name);
    if (!work_queue_submit(&server->store.scans, &copy->work)) free(copy);
}

void leftovers_start(struct server *server) {
    server->webhooks.ledger = (struct webhook_ledger){&server->fleet, note_owed, note_settled};
    server->bundler.saved = note_bundle;
    server->bundler.context = server;
}

// ---- Those of dead servers ----

static void take_leftovers(void *context, const redisReply *reply) {
    struct server *server = context;
    server->fleet.sweeping = false;
    if (server->fleet.has_left) return;

    const redisReply *events = reply_element(reply, 0), *orphans = reply_element(reply, 1);
    for (size_t i = 0; i < reply_count(events); i++) {
        const redisReply *event = reply_element(events, i);
        char *body;
        const uint64_t created_unix_us = strtoull(reply_text(event, 1), &body, 10);
        webhook_files_adopt(
            &server->webhooks,
            (struct webhook){reply_text(event, 0), body + strspn(body, " "), created_unix_us});
    }
    struct match_key key;
    for (size_t i = 0; i < reply_count(orphans); i++)
        if (registry_read_key(orphans, i, &key)) takeover_consider(server, &key);
}

// An inherited event is offered again until Redis has heard that it is owed here. So no sweep goes
// out while the outbox may still hold that news.
void leftovers_update(struct server *server) {
    struct fleet *fleet = &server->fleet;
    if (fleet->sweeping || server->now_us < fleet->swept_us + SWEEP_INTERVAL_US) return;
    if (server->draining || fleet->outbox.unsent.first) return;
    if (!lease_trusts_lapses(&fleet->lease, server->now_us)) return;

    const uint64_t orphan_s = (uint64_t)server->settings.fleet_orphan_s;
    const uint64_t caution_s = orphan_s < ORPHAN_CAUTION_S ? orphan_s : ORPHAN_CAUTION_S;
    const bool takes_orphans =
        lease_unbroken_us(&fleet->lease, server->now_us) >= caution_s * 1000000;
    struct registry_request request;
    registry_begin(&request, "sweep");
    registry_add_number(&request, server->settings.webhook != NULL);
    registry_add_number(&request, takes_orphans ? orphan_s * 1000 : 0);
    fleet->swept_us = server->now_us;
    fleet->sweeping = redis_ask(&fleet->redis, &request, take_leftovers, server);
}
