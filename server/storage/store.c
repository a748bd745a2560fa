// The data folder: its lock and its names.
#include "server/storage/store.h"

#include "host/system/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

// As `file_write` names the file that it will rename.
#define TEMPORARY_PATTERN ".[0-9]*-[0-9]*.tmp"

enum { PATH_ROOM = 3 * STORE_NAME_BYTES };

static bool lock_folder(struct store *store, const char *folder, volley_error *error) {
    char path[PATH_MAX];
    if (strlen(folder) > PATH_MAX - PATH_ROOM)
        return volley_fail(error, "--data: the path is too long");
    if (!file_make_folder(folder, error) || !file_join(path, folder, "lock", error)) return false;
    int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, FILE_PRIVATE);
    if (lock < 0) return file_fail(error, path);
    if (flock(lock, LOCK_EX | LOCK_NB) != 0) {
        close(lock);
        return volley_fail(error, "%s: another server is using this data folder", folder);
    }
    store->folder = folder;
    store->lock = lock;
    return true;
}

static void remove_all(const struct store *store, const char *pattern) {
    struct listing found = store_list(store, "", pattern);
    for (size_t i = 0; i < found.count; i++) {
        char path[PATH_MAX];
        store_path(store, found.names[i], "", path);
        file_remove_tree(path, NULL);
    }
    free(found.names);
}

bool store_open(struct store *store, const char *folder, volley_error *error) {
    if (folder && !lock_folder(store, folder, error)) return false;
    remove_all(store, TEMPORARY_PATTERN);
    remove_all(store, "partial-desync-*");
    if (disk_start(&store->disk) && work_queue_start(&store->scans, SIZE_MAX)) return true;
    return volley_fail(error, "cannot start a thread");
}

void store_close(struct store *store) {
    work_queue_stop(&store->scans);
    disk_stop(&store->disk);
    if (store->folder) close(store->lock);
}

void store_new_name(const char *prefix, char name[STORE_NAME_BYTES]) {
    char stamp[24];
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&now, &(struct tm){0}));
    snprintf(name, STORE_NAME_BYTES, "%s-%s-%08x", prefix, stamp, randombytes_random());
}

void store_path(const struct store *store, const char *name, const char *suffix,
                char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s%s", store->folder, name, suffix);
}

bool store_owns_name(const char *name) {
    static const char *const PATTERNS[] = {"match-*",      "desync-*",       "partial-desync-*",
                                           RESULTS_FOLDER, WEBHOOKS_FOLDER,  USED_TOKENS_FILE,
                                           "lock",         TEMPORARY_PATTERN};
    for (size_t i = 0; i < sizeof PATTERNS / sizeof *PATTERNS; i++)
        if (fnmatch(PATTERNS[i], name, 0) == 0) return true;
    return false;
}

static int by_name(const void *left, const void *right) {
    return strcmp(left, right);
}

struct listing store_list(const struct store *store, const char *subfolder, const char *pattern) {
    if (!store->folder) return (struct listing){0};
    char path[PATH_MAX];
    store_path(store, subfolder, "", path);
    DIR *folder = opendir(path);
    if (!folder) return (struct listing){0};

    struct buffer names = {0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char name[STORE_NAME_BYTES] = "";
        if (strlen(entry->d_name) >= sizeof name || fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        buffer_append(&names, strcpy(name, entry->d_name), sizeof name);
    }
    closedir(folder);
    struct listing found = {(void *)names.bytes, names.size / STORE_NAME_BYTES};
    if (found.count > 0) qsort(found.names, found.count, sizeof *found.names, by_name);
    return found;
}
