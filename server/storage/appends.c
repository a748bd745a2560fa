// Appends to files, and keeps what a full disk refuses until it is taken.
#include "server/storage/appends.h"

#include "host/system/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// What one file is still owed.
struct arrears {
    struct arrears *next;
    struct buffer bytes;
    char path[];
};

static bool write_whole(const char *path, const struct buffer *bytes, volley_error *error) {
    int file = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, FILE_SHARED);
    if (file < 0) return file_fail(error, path);
    size_t done = 0;
    for (ssize_t written = 1; done < bytes->size && written > 0;
         done += written > 0 ? (size_t)written : 0)
        written = write(file, bytes->bytes + done, bytes->size - done);
    bool whole = done == bytes->size || file_fail(error, path);
    if (!whole && done > 0 && ftruncate(file, lseek(file, 0, SEEK_END) - (off_t)done) != 0)
        file_fail(error, path);
    close(file);
    return whole;
}

static void forget(struct appends *appends, struct arrears **place) {
    struct arrears *owed = *place;
    *place = owed->next;
    appends->kept_bytes -= owed->bytes.size;
    buffer_free(&owed->bytes);
    free(owed);
}

static bool pay(struct appends *appends, struct arrears **place, volley_error *error) {
    bool paid = write_whole((*place)->path, &(*place)->bytes, error);
    if (paid) forget(appends, place);
    return paid;
}

bool appends_add(struct appends *appends, const char *path, const struct buffer *bytes,
                 volley_error *error) {
    struct arrears **place = &appends->first;
    while (*place && strcmp((*place)->path, path) != 0) place = &(*place)->next;
    bool owes = *place && !pay(appends, place, error);
    if (!owes && write_whole(path, bytes, error)) return true;
    if (appends->kept_bytes + bytes->size > APPENDS_KEPT_BYTES_MAX) return false;

    if (!owes) {
        struct arrears *owed = calloc(1, sizeof *owed + strlen(path) + 1);
        if (!owed) return false;
        strcpy(owed->path, path);
        owed->next = *place;
        *place = owed;
    }
    if (buffer_append(&(*place)->bytes, bytes->bytes, bytes->size))
        appends->kept_bytes += bytes->size;
    return false;
}

bool appends_retry(struct appends *appends, volley_error *error) {
    for (struct arrears **place = &appends->first; *place;)
        if (!pay(appends, place, error)) place = &(*place)->next;
    return !appends->first;
}

void appends_close(struct appends *appends) {
    appends_retry(appends, NULL);
    while (appends->first) forget(appends, &appends->first);
}
