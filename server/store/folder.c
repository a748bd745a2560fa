// The data folder: its lock, its names and its threads.
#include "server/store/folder.h"

#include "host/records/replay_file.h"
#include "host/system/file.h"
#include "server/common/wall_clock.h"
#include "server/games/kept_modules.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

// This is how `file_write` names the file that it will rename.
#define TEMPORARY_PATTERN ".[0-9]*-[0-9]*.tmp"
#define PARTIAL_BUNDLE_PATTERN "partial-" BUNDLE_PREFIX "*"

enum { PATH_ROOM = 3 * FILE_NAME_BYTES, PROBE_BYTES = 4096 };

// Makes the folder if need be, and returns the descriptor that holds its lock, or -1.
static int lock_folder(const char *folder, volley_error *error) {
    char path[PATH_MAX];
    if (!file_make_folder(folder, error) || !file_join(path, folder, "lock", error)) return -1;
    const int lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, FILE_PRIVATE);
    if (lock < 0) file_fail(error, path);
    if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0) return lock;
    close(lock);
    volley_fail(error, "%s: another server is using this data folder", folder);
    return -1;
}

// `subfolder` is "", or ends in a slash.
static void remove_all(const struct data_folder *folder, const char *subfolder,
                       const char *pattern) {
    struct listing found = folder_list(folder, subfolder, pattern);
    for (size_t i = 0; i < found.count; i++) {
        char path[PATH_MAX];
        folder_path(folder, subfolder, found.names[i], path);
        file_remove_tree(path, NULL);
    }
    free(found.names);
}

bool folder_open(struct data_folder *folder, const char *path, volley_error *error) {
    if (strlen(path) > PATH_MAX - PATH_ROOM)
        return volley_fail(error, "--data: the path is too long");
    folder->lock = lock_folder(path, error);
    if (folder->lock < 0) return false;
    folder->path = path;
    folder->opened_s = time(NULL);
    remove_all(folder, "", TEMPORARY_PATTERN);
    remove_all(folder, SHARED_FILES_FOLDER "/", TEMPORARY_PATTERN);
    remove_all(folder, "", PARTIAL_BUNDLE_PATTERN);
    if (disk_start(&folder->disk) &&
        work_queue_start(&folder->scans, SIZE_MAX, WORK_NORMAL_PRIORITY))
        return true;
    return volley_fail(error, "cannot start a thread");
}

void folder_close(struct data_folder *folder) {
    work_queue_stop(&folder->scans);
    disk_stop(&folder->disk);
    if (folder->path) close(folder->lock);
}

bool folder_probe(struct data_folder *folder, volley_error *error) {
    static const char PAGE[PROBE_BYTES];
    if (!file_is_folder(folder->path)) {
        const int lock = lock_folder(folder->path, error);
        if (lock < 0) return false;
        close(folder->lock);
        folder->lock = lock;
    }
    // On a file system without unnamed files, only the real writes show a fault.
    const int file = open(folder->path, O_TMPFILE | O_WRONLY | O_CLOEXEC, FILE_PRIVATE);
    if (file < 0) return errno == EOPNOTSUPP || file_fail(error, folder->path);
    errno = ENOSPC;
    const bool is_written = write(file, PAGE, sizeof PAGE) == sizeof PAGE;
    if (!is_written) file_fail(error, folder->path);
    close(file);
    return is_written;
}

void folder_new_name(const char *prefix, char name[FILE_NAME_BYTES]) {
    char stamp[24];
    const time_t now = wall_clock_s();
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime_r(&now, &(struct tm){0}));
    snprintf(name, FILE_NAME_BYTES, "%s%s-%08x", prefix, stamp, randombytes_random());
}

void folder_path(const struct data_folder *folder, const char *name, const char *suffix,
                 char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s%s", folder->path, name, suffix);
}

bool folder_owns_name(const char *name) {
    static const char *const PATTERNS[] = {
        MATCH_PREFIX "*", BUNDLE_PREFIX "*",   PARTIAL_BUNDLE_PATTERN, DATABASE_NAME "*",
        "lock",           SHARED_FILES_FOLDER, TEMPORARY_PATTERN,      KEPT_MODULES_FOLDER,
    };
    for (size_t i = 0; i < sizeof PATTERNS / sizeof *PATTERNS; i++)
        if (fnmatch(PATTERNS[i], name, 0) == 0) return true;
    return false;
}

int folder_compare_names(const void *left, const void *right) {
    return strcmp(left, right);
}

struct listing folder_list(const struct data_folder *folder, const char *subfolder,
                           const char *pattern) {
    char path[PATH_MAX];
    folder_path(folder, subfolder, "", path);
    DIR *directory = opendir(path);
    if (!directory) return (struct listing){0};

    struct buffer names = {0};
    bool is_complete = true;
    for (const struct dirent *entry; errno = 0, (entry = readdir(directory));) {
        char name[FILE_NAME_BYTES] = "";
        if (strlen(entry->d_name) >= sizeof name || fnmatch(pattern, entry->d_name, 0) != 0)
            continue;
        is_complete &= buffer_append(&names, strcpy(name, entry->d_name), sizeof name);
    }
    is_complete &= errno == 0;
    closedir(directory);
    struct listing found = {(void *)names.bytes, names.size / FILE_NAME_BYTES, is_complete};
    if (found.count > 0) qsort(found.names, found.count, sizeof *found.names, folder_compare_names);
    return found;
}

void folder_remove_replay(struct data_folder *folder, const char *name) {
    static const char *const SUFFIXES[] = {REPLAY_SUFFIX, HASH_LOG_SUFFIX};
    for (size_t i = 0; i < sizeof SUFFIXES / sizeof *SUFFIXES; i++) {
        char path[PATH_MAX];
        folder_path(folder, name, SUFFIXES[i], path);
        disk_submit(&folder->disk, (struct disk_job){disk_remove, path, .supersedes = true});
    }
}
