// Deletes the oldest finished replays and bundles, until the rest is within a limit.
#include "server/store/pruner.h"

#include "host/system/file.h"
#include "server/common/log.h"
#include "server/common/wall_clock.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILE_TIME_LAG_NS = 50000000 }; // The kernel dates files by a coarse clock.

struct stored {
    char name[FILE_NAME_BYTES];
    uint64_t bytes;
    int64_t changed_ns;
};

struct survey {
    struct buffer entries; // Of `struct stored`.
    uint64_t bytes;
};

// A bundle has no folders within it.
static uint64_t measure_bundle(const struct data_folder *folder, const char *name) {
    char place[PATH_MAX], path[PATH_MAX];
    uint64_t bytes = 0;
    folder_path(folder, name, "", place);
    struct listing parts = folder_list(folder, name, "[!.]*");
    for (size_t i = 0; i < parts.count; i++) {
        struct stat status;
        if (file_join(path, place, parts.names[i], NULL) && lstat(path, &status) == 0)
            bytes += (uint64_t)status.st_size;
    }
    free(parts.names);
    return bytes;
}

static void add_to_survey(struct survey *survey, const struct data_folder *folder,
                          const char *pattern) {
    struct listing found = folder_list(folder, "", pattern);
    for (size_t i = 0; i < found.count; i++) {
        char path[PATH_MAX];
        struct stat status;
        folder_path(folder, found.names[i], "", path);
        if (lstat(path, &status) != 0) continue;
        struct stored entry = {.bytes = (uint64_t)status.st_size,
                               .changed_ns = (int64_t)status.st_mtim.tv_sec * 1000000000 +
                                             status.st_mtim.tv_nsec};
        strcpy(entry.name, found.names[i]);
        if (S_ISDIR(status.st_mode)) entry.bytes = measure_bundle(folder, entry.name);
        survey->bytes += entry.bytes;
        buffer_append(&survey->entries, &entry, sizeof entry);
    }
    free(found.names);
}

static int oldest_first(const void *left, const void *right) {
    const struct stored *a = left, *b = right;
    return (a->changed_ns > b->changed_ns) - (a->changed_ns < b->changed_ns);
}

// A match that has come since the round began has files that are newer than that.
static bool is_in_use(const struct pruner *pruner, const struct stored *entry) {
    const struct buffer *names = &pruner->names_in_use;
    for (size_t at = 0; at < names->size; at += FILE_NAME_BYTES) {
        const char *name = (const char *)names->bytes + at;
        if (strncmp(entry->name, name, strlen(name)) == 0) return true;
    }
    return entry->changed_ns + FILE_TIME_LAG_NS > pruner->began_unix_ns;
}

static void prune(struct work *work) {
    const struct pruner *pruner = (struct pruner *)work;
    struct survey survey = {0};
    add_to_survey(&survey, pruner->folder, MATCH_PREFIX "*");
    add_to_survey(&survey, pruner->folder, BUNDLE_PREFIX "*");
    struct stored *entries = (void *)survey.entries.bytes;
    size_t count = survey.entries.size / sizeof *entries;
    if (count > 0) qsort(entries, count, sizeof *entries, oldest_first);
    for (size_t i = 0; i < count && survey.bytes > pruner->limit_bytes; i++) {
        if (is_in_use(pruner, &entries[i])) continue;
        char path[PATH_MAX];
        volley_error error;
        folder_path(pruner->folder, entries[i].name, "", path);
        if (!file_remove_tree(path, &error) && access(path, F_OK) == 0)
            log_message("disk_error", "%s", error.message);
        survey.bytes -= entries[i].bytes;
    }
    buffer_free(&survey.entries);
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
