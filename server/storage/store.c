// The data folder: its lock, its names, and its size.
#include "server/storage/store.h"

#include "host/system/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

enum { OPEN_FOLDERS_MAX = 4, PATH_ROOM = 2 * STORE_NAME_BYTES };

bool store_open(struct store *store, const char *folder, uint64_t limit_bytes,
                volley_error *error) {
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
    *store = (struct store){folder, limit_bytes, disk_start(), lock};
    return store->disk || volley_fail(error, "cannot start a thread");
}

void store_close(struct store *store) {
    if (!store->folder) return;
    disk_stop(store->disk);
    close(store->lock);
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

void store_list(const struct store *store, const char *prefix, const char *suffix,
                void (*visit)(void *context, const char *name), void *context) {
    struct dirent **entries = NULL;
    int count = store->folder ? scandir(store->folder, &entries, NULL, alphasort) : 0;
    for (int i = 0; i < count; i++) {
        char *name = entries[i]->d_name;
        size_t stem = strlen(name) - strlen(suffix);
        if (stem < STORE_NAME_BYTES && strncmp(name, prefix, strlen(prefix)) == 0 &&
            strcmp(name + stem, suffix) == 0) {
            name[stem] = '\0';
            visit(context, name);
        }
        free(entries[i]);
    }
    free(entries);
}

// ---- Pruning ----

struct stored {
    char name[STORE_NAME_BYTES];
    uint64_t bytes;
    struct timespec changed;
};

struct survey {
    const struct store *store;
    struct buffer finished;
    uint64_t bytes;
};

static _Thread_local uint64_t measured_bytes;

static int measure(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)path, (void)place;
    if (type == FTW_F) measured_bytes += (uint64_t)status->st_size;
    return 0;
}

static void survey_one(void *context, const char *name) {
    struct survey *survey = context;
    char path[PATH_MAX];
    struct stat status;
    store_path(survey->store, name, "", path);
    measured_bytes = 0;
    if (lstat(path, &status) != 0 || nftw(path, measure, OPEN_FOLDERS_MAX, FTW_PHYS) != 0) return;
    survey->bytes += measured_bytes;

    struct stored found = {.bytes = measured_bytes, .changed = status.st_mtim};
    snprintf(found.name, sizeof found.name, "%.*s", (int)strcspn(name, "."), name);
    store_path(survey->store, found.name, SEATS_SUFFIX, path);
    snprintf(found.name, sizeof found.name, "%s", name);
    if (access(path, F_OK) != 0) buffer_append(&survey->finished, &found, sizeof found);
}

static int oldest_first(const void *left, const void *right) {
    const struct timespec *a = &((const struct stored *)left)->changed,
                          *b = &((const struct stored *)right)->changed;
    return a->tv_sec != b->tv_sec ? (a->tv_sec > b->tv_sec) - (a->tv_sec < b->tv_sec)
                                  : (int)(a->tv_nsec - b->tv_nsec);
}

static bool prune(const struct disk_job *job, volley_error *error) {
    struct survey survey = {.store = job->details};
    store_list(survey.store, "match-", "", survey_one, &survey);
    store_list(survey.store, "desync-", "", survey_one, &survey);
    store_list(survey.store, "partial-desync-", "", survey_one, &survey);
    struct stored *all = (void *)survey.finished.bytes;
    size_t count = survey.finished.size / sizeof *all;
    if (count > 0) qsort(all, count, sizeof *all, oldest_first);

    bool good = true;
    for (size_t i = 0; i < count && survey.bytes > survey.store->limit_bytes; i++) {
        char path[PATH_MAX];
        store_path(survey.store, all[i].name, "", path);
        good &= file_remove_tree(path, error);
        survey.bytes -= all[i].bytes;
    }
    buffer_free(&survey.finished);
    return good;
}

void store_prune(struct store *store) {
    if (!store->folder) return;
    disk_submit(store->disk, (struct disk_job){prune, store->folder, .details = store,
                                               .details_size = sizeof *store});
    disk_submit(store->disk, (struct disk_job){disk_retry_appends, store->folder});
}
