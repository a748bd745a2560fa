// Remembers who used each token, and for which match.
#include "server/matches/used_tokens.h"

#include "host/system/file.h"
#include "proto/wire/wire.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// A token's id is a keyed hash, so nobody without the key can crowd one bucket.
enum { BUCKETS = 8192, WAYS = 32 };

// The file is records of one size, each of which begins with the format's number.
enum { RECORD_FORMAT = 1, COMPACT_EVERY = 20000, FILE_BYTES_MAX = 256 << 20 };

// Within its match a token outlasts its time of expiry, so its record does too.
enum { KEPT_AFTER_EXPIRY_S = 6 * 3600 };

struct token_table {
    struct used_token buckets[BUCKETS][WAYS];
};

// ---- The table ----

// The token's own entry, else one that it could take, else NULL.
static struct used_token *find_entry(struct used_tokens *used, const uint8_t *token_id) {
    if (!used->table) used->table = calloc(1, sizeof *used->table);
    if (!used->table) return NULL;
    struct used_token *bucket = used->table->buckets[(token_id[0] << 8 | token_id[1]) % BUCKETS];
    struct used_token *oldest = bucket;
    for (struct used_token *entry = bucket; entry < bucket + WAYS; entry++) {
        if (memcmp(entry->id, token_id, TOKEN_ID_SIZE) == 0) return entry;
        if (entry->expires_unix_s < oldest->expires_unix_s) oldest = entry;
    }
    return oldest->expires_unix_s < time(NULL) ? oldest : NULL;
}

struct token_history used_tokens_find(struct used_tokens *used, const uint8_t *token_id) {
    const struct used_token *entry = find_entry(used, token_id);
    if (!entry) return (struct token_history){.used = true};
    if (memcmp(entry->id, token_id, TOKEN_ID_SIZE) != 0) return (struct token_history){0};
    return entry->history;
}

// ---- The file ----

static void wire_used_token(struct wire *wire, struct used_token *token) {
    uint8_t format = RECORD_FORMAT;
    wire_u8(wire, &format);
    wire_require(wire, format == RECORD_FORMAT);
    wire_bytes(wire, token->id, sizeof token->id);
    wire_bytes(wire, token->history.ticket, sizeof token->history.ticket);
    wire_u64(wire, &token->history.instance);
    wire_bool(wire, &token->history.match_began);
    wire_u32(wire, &token->expires_unix_s);
    token->history.used = true;
}

// Gives the records that are whole and not too old, and puts them into `used` unless that is
// NULL. A later record of a token replaces an earlier one.
static bool read_live_records(const char *path, struct used_tokens *used, struct buffer *live,
                              volley_error *error) {
    size_t size;
    if (access(path, F_OK) != 0) return true;
    uint8_t *bytes = file_read(path, FILE_BYTES_MAX, &size, error);
    if (!bytes) return false;
    struct wire wire = wire_reader(bytes, size), out = wire_appender(live);
    while (wire_has_more(&wire)) {
        struct used_token token = {0};
        wire_used_token(&wire, &token);
        if (wire.failed) break;
        if (token.expires_unix_s < time(NULL) - KEPT_AFTER_EXPIRY_S) continue;
        wire_used_token(&out, &token);
        struct used_token *entry = used ? find_entry(used, token.id) : NULL;
        if (entry) *entry = token;
    }
    free(bytes);
    return !out.failed || volley_fail(error, "out of memory");
}

static bool compact(struct disk_job *job, volley_error *error) {
    struct buffer live = {0};
    bool good = read_live_records(job->path, NULL, &live, error) &&
                file_write(job->path, live.bytes, live.size, FILE_PRIVATE, error);
    buffer_free(&live);
    return good;
}

static void compact_later(struct used_tokens *used, const char *path) {
    used->appended = 0;
    disk_submit(&used->store->disk, (struct disk_job){compact, path});
}

static void save(struct used_tokens *used, struct used_token token) {
    if (!used->store) return;
    char path[PATH_MAX];
    struct disk_job job = {disk_append_privately, path};
    struct wire wire = wire_appender(&job.bytes);
    store_path(used->store, USED_TOKENS_FILE, "", path);
    wire_used_token(&wire, &token);
    if (wire.failed) buffer_free(&job.bytes);
    disk_submit(&used->store->disk, job);
    if (++used->appended == COMPACT_EVERY) compact_later(used, path);
}

bool used_tokens_open(struct used_tokens *used, struct store *store, volley_error *error) {
    if (!store->folder) return true;
    char path[PATH_MAX];
    struct buffer live = {0};
    used->store = store;
    store_path(store, USED_TOKENS_FILE, "", path);
    bool good = read_live_records(path, used, &live, error);
    buffer_free(&live);
    if (good && access(path, F_OK) == 0) compact_later(used, path);
    return good;
}

// ---- Using a token ----

static bool is_same_use(const struct token_history *one, const struct token_history *other) {
    return one->instance == other->instance && one->match_began == other->match_began &&
           memcmp(one->ticket, other->ticket, sizeof one->ticket) == 0;
}

const struct used_token *used_tokens_add(struct used_tokens *used, const struct claims *claims,
                                         const struct token_history *history) {
    struct used_token *entry = find_entry(used, claims->id);
    if (!entry) return NULL;
    if (memcmp(entry->id, claims->id, TOKEN_ID_SIZE) == 0 && is_same_use(&entry->history, history))
        return NULL;
    *entry = (struct used_token){.history = *history, .expires_unix_s = claims->expires_unix_s};
    memcpy(entry->id, claims->id, TOKEN_ID_SIZE);
    save(used, *entry);
    return entry;
}

const struct used_token *used_tokens_note_start(struct used_tokens *used, const uint8_t *token_id) {
    struct used_token *entry = find_entry(used, token_id);
    if (!entry || memcmp(entry->id, token_id, TOKEN_ID_SIZE) != 0) return NULL;
    entry->history.match_began = true;
    save(used, *entry);
    return entry;
}

void used_tokens_learn(struct used_tokens *used, const struct used_token *token) {
    struct used_token *entry = find_entry(used, token->id);
    if (!entry) return;
    if (memcmp(entry->id, token->id, TOKEN_ID_SIZE) == 0 && entry->history.match_began) return;
    *entry = *token;
}

void used_tokens_free(struct used_tokens *used) {
    free(used->table);
}
