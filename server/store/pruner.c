// Deletes the oldest finished replays and bundles, until the rest is within a limit, and with them
// the shared files that nothing else needs.
#include "server/store/pruner.h"

#include "host/records/replay_file.h"
#include "host/system/file.h"
#include "server/common/log.h"
#include "server/common/wall_clock.h"
#include "server/store/shared_files.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_TIME_LAG_NS = 50000000 }; // The kernel dates files by a coarse clock.

struct stored {
    char name[FILE_NAME_BYTES];
    uint64_t bytes;
    int64_t changed_ns;
    uint32_t users; // Of a shared file: how many times the lists name it,
    bool is_played; // and whether one of them is of a match that is still here.
};

struct survey {
    const struct pruner *pruner;
    struct buffer entries, shared_files; // Of `struct stored`; the latter by name.
    uint64_t bytes;
};

// ---- Looking ----

static bool measure(const struct data_folder *folder, const char *subfolder, struct stored *entry) {
    char place[PATH_MAX], path[PATH_MAX];
    struct stat status;
    folder_path(folder, subfolder, "", place);
    if (!file_join(path, place, entry->name, NULL) || lstat(path, &status) != 0) return false;
    entry->changed_ns = (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
    entry->bytes = (uint64_t)status.st_size;
    return true;
}

// Returns the bytes of all that it has added. A bundle has no folders within it.
static uint64_t add_all(const struct data_folder *folder, const char *subfolder,
                        const char *pattern, struct buffer *entries) {
    struct listing found = folder_list(folder, subfolder, pattern);
    uint64_t bytes = 0;
    for (size_t i = 0; i < found.count; i++) {
        struct stored entry = {0};
        strcpy(entry.name, found.names[i]);
        if (strstr(entry.name, FILE_LIST_SUFFIX) || !measure(folder, subfolder, &entry)) continue;
        if (strncmp(entry.name, BUNDLE_PREFIX, strlen(BUNDLE_PREFIX)) == 0 && !subfolder[0])
            entry.bytes = add_all(folder, entry.name, "[!.]*", NULL);
        bytes += entry.bytes;
        if (entries) buffer_append(entries, &entry, sizeof entry);
    }
    free(found.names);
    return bytes;
}

static bool is_of_match_in_use(const struct pruner *pruner, const char *name) {
    const struct buffer *names = &pruner->names_in_use;
    for (size_t at = 0; at < names->size; at += FILE_NAME_BYTES) {
        const char *in_use = (const char *)names->bytes + at;
        if (strncmp(name, in_use, strlen(in_use)) == 0) return true;
    }
    return false;
}

// A match that has come since the round began has files that are newer than that.
static bool is_in_use(const struct pruner *pruner, const struct stored *entry) {
    return is_of_match_in_use(pruner, entry->name) ||
           entry->changed_ns + FILE_TIME_LAG_NS > pruner->began_unix_ns;
}

// ---- Deleting ----

static void remove_named(const struct data_folder *folder, const char *name, const char *suffix) {
    char path[PATH_MAX];
    volley_error error;
    folder_path(folder, name, suffix, path);
    if (!file_remove_tree(path, &error) && access(path, F_OK) == 0)
        log_message("disk_error", "%s", error.message);
}

static void remove_if_unused(struct survey *survey, struct stored *file) {
    const struct data_folder *folder = survey->pruner->folder;
    if (file->users > 0 || !measure(folder, SHARED_FILES_FOLDER, file) ||
        is_in_use(survey->pruner, file))
        return;
    remove_named(folder, SHARED_FILES_FOLDER "/", file->name);
    survey->bytes -= file->bytes;
}

// Counts the files of one list in, or out again. Returns false if the list cannot be read.
static bool count_users(struct survey *survey, const char *owner, bool is_removed) {
    struct buffer hashes = {0};
    const struct buffer *files = &survey->shared_files;
    const bool is_played = is_of_match_in_use(survey->pruner, owner);
    const bool is_read = shared_files_read_list(survey->pruner->folder, owner, &hashes);
    for (size_t at = 0; at < hashes.size && files->size > 0; at += DIGEST_TEXT_BYTES) {
        struct stored *file = bsearch(hashes.bytes + at, files->bytes, files->size / sizeof *file,
                                      sizeof *file, folder_compare_names);
        if (!file) continue;
        file->users += is_removed ? -1 : 1;
        file->is_played |= is_played;
        if (is_removed) remove_if_unused(survey, file);
    }
    buffer_free(&hashes);
    return is_read;
}

// A file that cannot be looked at may well be there.
static bool exists(const struct data_folder *folder, const char *name, const char *suffix) {
    char path[PATH_MAX];
    folder_path(folder, name, suffix, path);
    return access(path, F_OK) == 0 || errno != ENOENT;
}

// A list goes with its replay or bundle, however that went. After any error, no shared file is
// deleted. A file that is being played cannot go, so it is not held against the finished replays.
static void sweep_shared_files(struct survey *survey) {
    const struct data_folder *folder = survey->pruner->folder;
    struct listing lists = folder_list(folder, "", "*" FILE_LIST_SUFFIX);
    bool knows_users = lists.is_complete;
    for (size_t i = 0; i < lists.count; i++) {
        struct stored list = {0};
        char *owner = lists.names[i];
        strcpy(list.name, owner);
        owner[strlen(owner) - strlen(FILE_LIST_SUFFIX)] = '\0';
        if (!folder_owns_name(owner)) continue;
        if (!measure(folder, "", &list) || is_in_use(survey->pruner, &list) ||
            exists(folder, owner, REPLAY_SUFFIX) || exists(folder, owner, ""))
            knows_users &= count_users(survey, owner, false);
        else
            remove_named(folder, list.name, "");
    }
    free(lists.names);
    if (!knows_users) buffer_free(&survey->shared_files);
    for (size_t at = 0; at < survey->shared_files.size; at += sizeof(struct stored)) {
        struct stored *file = (struct stored *)(survey->shared_files.bytes + at);
        if (file->is_played) survey->bytes -= file->bytes;
        remove_if_unused(survey, file);
    }
}

static void remove_entry(struct survey *survey, struct stored *entry) {
    const struct data_folder *folder = survey->pruner->folder;
    remove_named(folder, entry->name, "");
    survey->bytes -= entry->bytes;
    if (strstr(entry->name, HASH_LOG_SUFFIX) || exists(folder, entry->name, "")) return;
    entry->name[strcspn(entry->name, ".")] = '\0';
    if (exists(folder, entry->name, REPLAY_SUFFIX)) return;
    count_users(survey, entry->name, true);
    remove_named(folder, entry->name, FILE_LIST_SUFFIX);
}

static int oldest_first(const void *left, const void *right) {
    const struct stored *a = left, *b = right;
    return (a->changed_ns > b->changed_ns) - (a->changed_ns < b->changed_ns);
}

static void prune(struct work *work) {
    const struct pruner *pruner = (struct pruner *)work;
    const struct data_folder *folder = pruner->folder;
    struct survey survey = {pruner};
    survey.bytes = add_all(folder, "", MATCH_PREFIX "*", &survey.entries) +
                   add_all(folder, "", BUNDLE_PREFIX "*", &survey.entries);
    survey.bytes += add_all(folder, SHARED_FILES_FOLDER, "[0-9a-f]*", &survey.shared_files);
    sweep_shared_files(&survey);

    struct stored *entries = (void *)survey.entries.bytes;
    size_t count = survey.entries.size / sizeof *entries;
    if (count > 0) qsort(entries, count, sizeof *entries, oldest_first);
    for (size_t i = 0; i < count && survey.bytes > pruner->limit_bytes; i++)
        if (!is_in_use(pruner, &entries[i])) remove_entry(&survey, &entries[i]);
    buffer_free(&survey.entries);
    buffer_free(&survey.shared_files);
}

static void end_round(struct work *work) {
    struct pruner *pruner = (struct pruner *)work;
    buffer_free(&pruner->names_in_use);
    pruner->busy = false;
}

void pruner_start_round(struct pruner *pruner, struct data_folder *folder, uint64_t limit_bytes,
                        struct buffer names_in_use) {
    assert(!pruner->busy);
    *pruner = (struct pruner){
        {prune, end_round}, folder, limit_bytes, names_in_use, (int64_t)wall_clock_us() * 1000,
        .busy = true};
    if (!work_queue_submit(&folder->scans, &pruner->work)) end_round(&pruner->work);
}
