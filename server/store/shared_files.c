// The data folder's one copy of each file that matches share.
#include "server/store/shared_files.h"

#include "host/records/replay_file.h"
#include "host/system/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LIST_BYTES_MAX = 64 << 20 };

// ---- Lists in memory ----

bool blob_list_add(struct blob_list *list, struct blob *blob) {
    for (size_t i = list->count; i-- > 0;)
        if (digests_are_equal(list->items[i]->digest, blob->digest)) return true;
    struct blob **items = realloc(list->items, (list->count + 1) * sizeof(struct blob *));
    if (!items) return false;
    list->items = items;
    items[list->count++] = blob_retain(blob);
    return true;
}

bool blob_list_add_pack(struct blob_list *list, const struct pack *pack) {
    for (size_t i = 0; pack_is_large(pack) && i < pack->files.file_count; i++) {
        struct blob *blob = pack->entries[i].blob;
        if (blob && blob->size > 0 && !blob_list_add(list, blob)) return false;
    }
    return true;
}

void blob_list_free(struct blob_list *list) {
    while (list->count > 0) blob_release(list->items[--list->count]);
    free(list->items);
    list->items = NULL;
}

// ---- On the disk ----

// A file whose date is later than the server's start has been written or compared since then.
static bool is_stored(const struct data_folder *folder, const char *path, const struct blob *blob) {
    struct stat status;
    if (stat(path, &status) != 0 || (size_t)status.st_size != blob->size) return false;
    return status.st_mtime > folder->opened_s || file_has_bytes(path, blob->bytes, blob->size);
}

// A file that is there gets a new date, which keeps it from a round of pruning that has begun.
static bool write_file(const struct data_folder *folder, const char *place, const struct blob *blob,
                       volley_error *error) {
    char hash[DIGEST_TEXT_BYTES], path[PATH_MAX];
    digest_to_text(blob->digest, hash);
    if (!file_join(path, place, hash, error)) return false;
    if (is_stored(folder, path, blob) && utimensat(AT_FDCWD, path, NULL, 0) == 0) return true;
    return file_write(path, blob->bytes, blob->size, FILE_SHARED, error);
}

bool shared_files_write(const struct data_folder *folder, const char *name,
                        const struct blob_list *files, volley_error *error) {
    char list_path[PATH_MAX], place[PATH_MAX];
    struct buffer lines = {0};
    if (files->count == 0) return true;
    if (!buffer_reserve(&lines, files->count * DIGEST_TEXT_BYTES))
        return volley_fail(error, "out of memory");
    for (size_t i = 0; i < files->count; i++, lines.size += DIGEST_TEXT_BYTES) {
        digest_to_text(files->items[i]->digest, (char *)lines.bytes + lines.size);
        lines.bytes[lines.size + DIGEST_TEXT_BYTES - 1] = '\n';
    }
    folder_path(folder, name, FILE_LIST_SUFFIX, list_path);
    folder_path(folder, SHARED_FILES_FOLDER, "", place);
    bool good = disk_append_whole(list_path, &lines, error) && file_make_folder(place, error);
    buffer_free(&lines);
    for (size_t i = 0; good && i < files->count; i++)
        good = write_file(folder, place, files->items[i], error);
    return good;
}

bool shared_files_read_list(const struct data_folder *folder, const char *name,
                            struct buffer *hashes) {
    char path[PATH_MAX];
    size_t size = 0;
    folder_path(folder, name, FILE_LIST_SUFFIX, path);
    char *text = file_read(path, LIST_BYTES_MAX, &size, NULL), *rest = text;
    bool good = text || errno == ENOENT;
    for (char *line; good && (line = strsep(&rest, "\n"));)
        good = !digest_is_text(line) || buffer_append(hashes, line, DIGEST_TEXT_BYTES);
    free(text);
    return good;
}
