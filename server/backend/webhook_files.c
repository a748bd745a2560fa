// Keeps each webhook that is owed as a file. An event is sent only once it has passed through the
// disk's thread, so that all that the server wrote before it is there first.
#include "server/backend/webhook_files.h"

#include "host/system/file.h"
#include "server/log.h"
#include "server/wall_clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// A file is named TIME-ID and this, and holds the body. The number is the format's version.
#define FILE_SUFFIX ".1.json"

enum { BODY_BYTES_MAX = 1 << 20 };

struct unwritten_event {
    struct work work;
    struct webhook_files *files;
    uint64_t created_unix_us;
    char id[WEBHOOK_ID_BYTES], body[];
};

static void event_path(const struct store *store, struct webhook event, char path[PATH_MAX]) {
    char name[2 * STORE_NAME_BYTES];
    snprintf(name, sizeof name, WEBHOOKS_FOLDER "/%016" PRIu64 "-%s", event.created_unix_us,
             event.id);
    store_path(store, name, FILE_SUFFIX, path);
}

static void settle(void *context, struct webhook event) {
    struct webhook_files *files = context;
    if (files->ledger.settle) files->ledger.settle(files->ledger.context, event.id);
    if (!files->store->folder) return;
    char path[PATH_MAX];
    event_path(files->store, event, path);
    disk_submit(&files->store->disk, (struct disk_job){disk_remove, path, .supersedes = true});
}

static void note_owed(const struct webhook_files *files, struct webhook event) {
    if (files->ledger.owe)
        files->ledger.owe(files->ledger.context, event.id, event.created_unix_us, event.body);
}

static void send_written(struct work *work) {
    struct unwritten_event *written = (struct unwritten_event *)work;
    const struct webhook event = {written->id, written->body, written->created_unix_us};
    written->files->unwritten--;
    if (!webhooks_send(&written->files->delivery, event)) settle(written->files, event);
    free(written);
}

void webhook_files_adopt(struct webhook_files *files, struct webhook event) {
    if (!webhook_id_is_valid(event.id)) return;
    struct unwritten_event *copy = malloc(sizeof *copy + strlen(event.body) + 1);
    if (!copy) return;
    *copy = (struct unwritten_event){{work_nothing, send_written}, files, event.created_unix_us};
    strcpy(copy->id, event.id);
    strcpy(copy->body, event.body);
    files->unwritten++;
    note_owed(files, event);

    char path[PATH_MAX];
    struct disk_job job = {disk_append, path};
    if (files->store->folder && buffer_assign(&job.bytes, event.body, strlen(event.body))) {
        event_path(files->store, event, path);
        disk_submit(&files->store->disk, job);
    }
    if (!work_queue_submit(&files->store->disk.queue, &copy->work)) send_written(&copy->work);
}

void webhook_files_post(struct webhook_files *files, const char *type, const cJSON *data,
                        const char *suffix) {
    if (!files->store) return;
    char id[WEBHOOK_ID_BYTES];
    char *body = webhook_compose(type, data, suffix, id);
    if (body) webhook_files_adopt(files, (struct webhook){id, body, wall_clock_us()});
    cJSON_free(body);
}

bool webhook_files_are_idle(const struct webhook_files *files) {
    return files->unwritten == 0 && webhooks_are_idle(&files->delivery);
}

// A file that is not whole JSON was being written at a crash, and its event was never sent.
static void take_up(struct webhook_files *files, const char *folder, char *name) {
    char path[PATH_MAX], *id;
    size_t size;
    if (!file_join(path, folder, name, NULL)) return;
    const uint64_t created_unix_us = strtoull(name, &id, 10);
    id[strcspn(id, ".")] = '\0';
    char *body = file_read(path, BODY_BYTES_MAX, &size, NULL);
    cJSON *tree = body ? json_parse(body, size, NULL) : NULL;
    const struct webhook event = {id + 1, body, created_unix_us};
    if (body && !tree) remove(path);
    if (tree && webhooks_send(&files->delivery, event)) note_owed(files, event);
    cJSON_Delete(tree);
    free(body);
}

bool webhook_files_start(struct webhook_files *files, uv_loop_t *loop, const char *url,
                         const struct webhook_keys *keys, struct store *store,
                         volley_error *error) {
    const struct webhook_options options = {url, keys, settle, files};
    if (!webhooks_start(&files->delivery, loop, options, error)) return false;
    files->store = store;
    if (!store->folder) return true;

    char folder[PATH_MAX];
    store_path(store, WEBHOOKS_FOLDER, "", folder);
    if (!file_make_folder(folder, error)) return false;
    struct listing owed = store_list(store, WEBHOOKS_FOLDER, "[0-9]*-msg_*" FILE_SUFFIX);
    for (size_t i = 0; i < owed.count; i++) take_up(files, folder, owed.names[i]);
    free(owed.names);
    return true;
}

void webhook_files_stop(struct webhook_files *files) {
    const size_t owed = webhooks_stop(&files->delivery);
    if (owed > 0 && !files->store->folder)
        log_message("webhook_dropped", "%zu events were still owed, and there is no --data", owed);
}
