// Finds the files of a server's pack on a client's own disk, and keeps those that are downloaded.
#include "clients/net/file_finder.h"

#include "host/records/pack_file.h"
#include "host/system/clock.h"
#include "host/system/file.h"
#include "proto/session/observer.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { CACHE_BYTES_MAX = 512 << 20, ANSWER_US = 10000 };

bool file_finder_open(struct file_finder *finder, const volley_session_options *options,
                      volley_error *error) {
    *finder = (struct file_finder){0};
    if (options->pack_folder && !file_join(finder->pack_folder, "", options->pack_folder, error))
        return false;
    if (options->cache_folder)
        return file_join(finder->cache_folder, "", options->cache_folder, error);
    char caches[PATH_MAX];
    return !file_find_user_caches(caches) ||
           file_join(finder->cache_folder, caches, "volley", error);
}

// ---- Finding ----

// Returns whether the folder has the file that is wanted.
static bool try_file(volley_session *session, const char *folder, const char *name) {
    char path[PATH_MAX];
    size_t size = 0;
    uint8_t *bytes = folder[0] && file_join(path, folder, name, NULL)
                         ? file_read(path, volley_session_wanted_file(session)->size, &size, NULL)
                         : NULL;
    const bool is_taken = bytes && session_offer_file(session, bytes, size);
    free(bytes);
    return is_taken;
}

void file_finder_answer(const struct file_finder *finder, volley_session *session) {
    const volley_file_id *file = volley_session_wanted_file(session);
    for (const uint64_t end_us = file ? clock_now_us() + ANSWER_US : 0;
         file && clock_now_us() < end_us; file = volley_session_wanted_file(session)) {
        if (!pack_name_stays_inside(file->name) ||
            !try_file(session, finder->pack_folder, file->name))
            try_file(session, finder->cache_folder, file->hash);
        volley_session_provide_file(session, NULL, 0);
    }
}

// ---- Keeping ----

// Returns the size of the cache, and the path of its oldest file. The folder may hold other files.
static uint64_t survey(const char *folder, char oldest[PATH_MAX]) {
    DIR *listing = opendir(folder);
    uint64_t bytes = 0;
    time_t oldest_time = 0;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char path[PATH_MAX];
        struct stat status;
        if (!digest_is_text(entry->d_name) || !file_join(path, folder, entry->d_name, NULL) ||
            stat(path, &status) != 0)
            continue;
        if (bytes == 0 || status.st_mtime < oldest_time) {
            oldest_time = status.st_mtime;
            strcpy(oldest, path);
        }
        bytes += (uint64_t)status.st_size;
    }
    if (listing) closedir(listing);
    return bytes;
}

void file_finder_keep(void *context, const volley_file_id *file, const uint8_t *bytes) {
    const char *folder = ((const struct file_finder *)context)->cache_folder;
    char path[PATH_MAX];
    if (!folder[0] || !file_make_folder(folder, NULL)) return;
    while (survey(folder, path) + file->size > CACHE_BYTES_MAX)
        if (!file_remove_tree(path, NULL)) return;
    if (file_join(path, folder, file->hash, NULL))
        file_write(path, bytes, file->size, FILE_SHARED, NULL);
}
