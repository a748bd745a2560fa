// Deletes the oldest finished replays and bundles, until the rest is within a limit.
#include "server/storage/pruner.h"

#include "host/system/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DISK_WAIT_US = 1000000 };

struct stored {
    char name[STORE_NAME_BYTES];
    uint64_t bytes;
    int64_t changed_ns;
};

struct survey {
    struct buffer entries; // Of `struct stored`.
    uint64_t bytes;
};

// A bundle has no folders within it.
static uint64_t measure_bundle(const struct store *store, const char *name) {
    char folder[PATH_MAX], path[PATH_MAX];
    uint64_t bytes = 0;
    store_path(store, name, "", folder);
    struct listing parts = store_list(store, name, "[!.]*");
    for (size_t i = 0; i < parts.count; i++) {
        struct stat status;
        if (file_join(path, folder, parts.names[i], NULL) && lstat(path, &status) == 0)
            bytes += (uint64_t)status.st_size;
    }
    free(parts.names);
    return bytes;
}

static void add_to_survey(struct survey *survey, const struct store *store, const char *pattern) {
    struct listing found = store_list(store, "", pattern);
    for (size_t i = 0; i < found.count; i++) {
        char path[PATH_MAX];
        struct stat status;
        store_path(store, found.names[i], "", path);
        if (lstat(path, &status) != 0) continue;
        struct stored entry = {.bytes = (uint64_t)status.st_size,
                               .changed_ns = (int64_t)status.st_mtim.tv_sec * 1000000000 +
                                             status.st_mtim.tv_nsec};
        strcpy(entry.name, found.names[i]);
        if (S_ISDIR(status.st_mode)) entry.bytes = measure_bundle(store, entry.name);
        survey->bytes += entry.bytes;
        buffer_append(&survey->entries, &entry, sizeof entry);
    }
    free(found.names);
}

static int oldest_first(const void *left, const void *right) {
    const struct stored *a = left, *b = right;
    return (a->changed_ns > b->changed_ns) - (a->changed_ns < b->changed_ns);
}

static bool is_unfinished(const struct store *store, const char *name) {
    char stem[STORE_NAME_BYTES], path[PATH_MAX];
    snprintf(stem, sizeof stem, "%.*s", (int)strcspn(name, "."), name);
    store_path(store, stem, SEATS_SUFFIX, path);
    return access(path, F_OK) == 0;
}

static void prune(struct work *work) {
    const struct pruner *pruner = (struct pruner *)work;
    struct survey survey = {0};
    add_to_survey(&survey, pruner->store, "match-*");
    add_to_survey(&survey, pruner->store, "desync-*");
    struct stored *entries = (void *)survey.entries.bytes;
    size_t count = survey.entries.size / sizeof *entries;
    if (count > 0) qsort(entries, count, sizeof *entries, oldest_first);

    // A match's first ticks are written just before its seats, so the disk may yet bring those.
    work_queue_wait(&pruner->store->disk.queue, DISK_WAIT_US);
    for (size_t i = 0; i < count && survey.bytes > pruner->limit_bytes; i++) {
        if (is_unfinished(pruner->store, entries[i].name)) continue;
        char path[PATH_MAX];
        volley_error error;
        store_path(pruner->store, entries[i].name, "", path);
        if (!file_remove_tree(path, &error) && access(path, F_OK) == 0)
            disk_note_failure(&pruner->store->disk, error.message);
        survey.bytes -= entries[i].bytes;
    }
    buffer_free(&survey.entries);
}

static void end_round(struct work *work) {
    ((struct pruner *)work)->busy = false;
}

void pruner_start_round(struct pruner *pruner, struct store *store, uint64_t limit_bytes) {
    if (!store->folder || pruner->busy) return;
    *pruner = (struct pruner){{prune, end_round}, store, limit_bytes};
    pruner->busy = work_queue_submit(&store->scans, &pruner->work);
}
