// Keeps each webhook that is owed as a file in webhooks/, so that the next server sends it.
#ifndef SERVER_BACKEND_WEBHOOK_FILES_H
#define SERVER_BACKEND_WEBHOOK_FILES_H

#include "server/outbound/webhooks.h"
#include "server/storage/store.h"

// Is told, on the loop, of each event as it comes to be owed and as it ceases to be.
struct webhook_ledger {
    void *context;
    void (*owe)(void *context, const char *id, uint64_t created_unix_us, const char *body);
    void (*settle)(void *context, const char *id);
};

// All zero posts nothing.
struct webhook_files {
    struct webhooks delivery;
    struct store *store;
    struct webhook_ledger ledger; // Optional.
    size_t unwritten;             // Events that wait for the disk.
};

// Takes up the events that an earlier server left.
bool webhook_files_start(struct webhook_files *files, uv_loop_t *loop, const char *url,
                         const struct webhook_keys *keys, struct store *store, volley_error *error);

// As `webhook_compose`.
void webhook_files_post(struct webhook_files *files, const char *type, const cJSON *data,
                        const char *suffix);

void webhook_files_adopt(struct webhook_files *files, struct webhook event);
bool webhook_files_are_idle(const struct webhook_files *files);

// Call it once the disk's thread has stopped.
void webhook_files_stop(struct webhook_files *files);

#endif
