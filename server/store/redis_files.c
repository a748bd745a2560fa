// Sees to it that Redis has the shared files of this server's matches: those of large packs, and
// saves.
//
// Matches of one pack need the same files, so a write names only their *list*, by a hash. For each
// list in use, the server asks now and then what Redis lacks, and sends that a piece at a time.
#include "server/store/redis_internal.h"

#include "host/system/clock.h"
#include "proto/timeline/hash_chain.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIECE_BYTES = 256 << 10, // Servers share an upload, so this is part of the stored format.

    // Redis keeps a list that no match has for 15 s after a check: see fleet.lua.
    CHECK_INTERVAL_US = 4000000,
    CHECK_TRUSTED_US = 10000000,

    RETRY_US = 500000,
    UNUSED_KEPT_US = 2000000,
    UNUSED_UPLOAD_KEPT_US = 60000000, // The replay of a match that has ended needs its files too.
};

struct file_list {
    TAILQ_ENTRY(file_list) link;
    uint64_t id;
    struct blob_list files;
    uint64_t used_us, checked_us, checked_epoch, due_us;

    // As of the last check, Redis lacks this piece of this file, which is `files.count` for none.
    size_t file, piece;
    bool must_check;
};

static size_t count_pieces(const struct blob *blob) {
    return (blob->size + PIECE_BYTES - 1) / PIECE_BYTES;
}

static struct file_list *find_list(struct file_copy *copy, uint64_t id) {
    struct file_list *list;
    TAILQ_FOREACH(list, &copy->lists, link) {
        if (list->id == id) break;
    }
    return list;
}

static void remove_list(struct file_copy *copy, struct file_list *list) {
    TAILQ_REMOVE(&copy->lists, list, link);
    blob_list_free(&list->files);
    free(list);
}

static bool is_whole(const struct redis_store *fleet, const struct file_list *list) {
    return list->file == list->files.count && list->checked_epoch == fleet->epoch &&
           clock_now_us() < list->checked_us + CHECK_TRUSTED_US;
}

// ---- For writes ----

uint64_t file_copy_use(struct redis_store *fleet, const struct blob_list *files) {
    if (!files || files->count == 0) return 0;
    uint64_t id = 0;
    for (size_t i = 0; i < files->count; i++)
        id = hash_chain_extend(id, hash_bytes(files->items[i]->digest, DIGEST_BYTES));
    struct file_list *list = find_list(&fleet->files, id);
    if (!list && (list = malloc(sizeof *list))) {
        *list = (struct file_list){.id = id, .must_check = true};
        TAILQ_INSERT_HEAD(&fleet->files.lists, list, link);
        for (size_t i = 0; list && i < files->count; i++) {
            if (blob_list_add(&list->files, files->items[i])) continue;
            remove_list(&fleet->files, list);
            list = NULL;
        }
    }
    if (list) list->used_us = clock_now_us();
    return id;
}

bool file_copy_has(struct redis_store *fleet, uint64_t id) {
    const struct file_list *list = find_list(&fleet->files, id);
    return id == 0 || (list && is_whole(fleet, list));
}

bool file_copy_is_idle(const struct redis_store *fleet) {
    const struct file_list *list;
    TAILQ_FOREACH(list, &fleet->files.lists, link) {
        if (list->file < list->files.count && !fleet->is_full) return false;
    }
    return true;
}

// ---- Checking and sending ----

// Returns NULL, and has the list checked again in a while, unless Redis has accepted the command.
static struct file_list *end_command(struct redis_store *fleet, const redisReply *reply) {
    struct file_list *list = fleet->files.busy_list;
    fleet->files.busy_list = NULL;
    if (fleet_verdict(fleet, reply) == STORE_ACCEPTED) return list;
    if (reply_error(reply)) fleet->files.refused_list = list->id;
    list->must_check = true;
    list->due_us = clock_now_us() + RETRY_US;
    return NULL;
}

static void take_check(void *context, const redisReply *reply) {
    enum { WHOLE_FILES = 1, PIECES };
    struct redis_store *fleet = context;
    struct file_list *list = end_command(fleet, reply);
    if (!list) return;
    list->file = (size_t)reply_number(reply, WHOLE_FILES);
    list->piece = (size_t)reply_number(reply, PIECES);
    list->checked_us = fleet->files.sent_us;
    list->checked_epoch = fleet->epoch;
    list->must_check = list->file >= list->files.count;
    list->due_us = list->must_check ? list->checked_us + CHECK_INTERVAL_US : 0;
}

static void take_piece_answer(void *context, const redisReply *reply) {
    struct file_list *list = end_command(context, reply);
    if (!list) return;
    list->piece = (size_t)reply_number(reply, 1);
    list->must_check = list->piece >= count_pieces(list->files.items[list->file]);
}

static void add_hash(struct redis_store *fleet, struct redis_command *command,
                     const struct blob *blob) {
    char hash[DIGEST_TEXT_BYTES];
    digest_to_text(blob->digest, hash);
    fleet_declare_key(fleet, command, "file", hash);
    command_add_text(command, hash);
}

static bool send_check(struct redis_store *fleet, const struct file_list *list) {
    struct redis_command command = fleet_command(fleet, "check_files");
    command_add_instance(&command, list->id);
    for (size_t i = 0; i < list->files.count; i++) {
        add_hash(fleet, &command, list->files.items[i]);
        command_add_number(&command, count_pieces(list->files.items[i]));
    }
    return fleet_ask(fleet, &command, take_check, fleet);
}

static bool send_piece(struct redis_store *fleet, const struct file_list *list) {
    const struct blob *blob = list->files.items[list->file];
    const size_t offset = list->piece * PIECE_BYTES, left = blob->size - offset;
    struct redis_command command = fleet_command(fleet, "add_piece");
    command_add_instance(&command, list->id);
    add_hash(fleet, &command, blob);
    command_add_number(&command, list->piece);
    command_add_bytes(&command, blob->bytes + offset, left < PIECE_BYTES ? left : PIECE_BYTES);
    return fleet_ask(fleet, &command, take_piece_answer, fleet);
}

// One command is on its way at a time, and lists take turns, so that no pack holds up a journal, a
// lease or a save.
void file_copy_update(struct redis_store *fleet) {
    struct file_copy *copy = &fleet->files;
    const uint64_t now_us = clock_now_us();
    if (copy->busy_list) return;
    for (struct file_list *list = TAILQ_FIRST(&copy->lists), *next; list; list = next) {
        next = TAILQ_NEXT(list, link);
        const bool was_whole = list->file == list->files.count;
        if (now_us > list->used_us + (was_whole ? UNUSED_KEPT_US : UNUSED_UPLOAD_KEPT_US)) {
            remove_list(copy, list);
            continue;
        }
        const bool has_new_epoch = was_whole && list->checked_epoch != fleet->epoch;
        if (now_us < list->due_us && !has_new_epoch) continue;
        if (!fleet->knows_epoch || !redis_has_room(&fleet->redis) || fleet->is_releasing_lease ||
            !(list->must_check ? send_check : send_piece)(fleet, list))
            continue;
        copy->busy_list = list;
        copy->sent_us = now_us;
        TAILQ_REMOVE(&copy->lists, list, link);
        TAILQ_INSERT_TAIL(&copy->lists, list, link);
        return;
    }
}

void file_copy_close(struct redis_store *fleet) {
    for (struct file_list *list = TAILQ_FIRST(&fleet->files.lists), *next; list; list = next) {
        next = TAILQ_NEXT(list, link);
        remove_list(&fleet->files, list);
    }
}
