// A replay that is read from a file.
#include "host/records/replay_file.h"

#include "host/system/file.h"

#include <limits.h>
#include <stdlib.h>

struct buffer shared_file_read(const char *data_folder, const uint8_t *digest) {
    char hash[DIGEST_TEXT_BYTES], place[PATH_MAX], path[PATH_MAX];
    struct buffer file = {0};
    digest_to_text(digest, hash);
    if (file_join(place, data_folder, SHARED_FILES_FOLDER, NULL) &&
        file_join(path, place, hash, NULL))
        file.bytes = file_read(path, VOLLEY_PACK_BYTES_MAX, &file.size, NULL);
    return file;
}

void replay_supply_from_data_folder(struct replay *replay, const char *data_folder) {
    for (uint32_t index = 0; index < replay->pack_count; index++) {
        const struct pack *pack = replay->packs[index];
        for (size_t i = 0; pack->missing_count > 0 && i < pack->files.file_count; i++) {
            if (pack->entries[i].blob) continue;
            struct buffer file = shared_file_read(data_folder, pack->entries[i].digest);
            if (file.bytes) replay_supply_bytes(replay, &file);
            buffer_free(&file);
        }
    }
}

void replay_supply_from_beside(struct replay *replay, const void *path) {
    char folder[PATH_MAX], parent[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s", (int)(file_base_name(path) - (const char *)path),
             (const char *)path);
    replay_supply_from_data_folder(replay, folder);
    if (file_join(parent, folder, "..", NULL)) replay_supply_from_data_folder(replay, parent);
}

bool replay_file_open(struct replay_file *file, const char *path, volley_error *error) {
    size_t size = 0;
    volley_error why;
    *file = (struct replay_file){.bytes = file_read(path, REPLAY_BYTES_MAX, &size, error)};
    if (!file->bytes) return false;
    if (!replay_open(&file->replay, file->bytes, size, &why))
        return volley_fail(error, "%s: %s", path, why.message);
    replay_supply_from_beside(&file->replay, path);
    return true;
}

void replay_file_close(struct replay_file *file) {
    replay_close(&file->replay);
    free(file->bytes);
    file->bytes = NULL;
}
