// Makes the files of an unfinished match fit to be written on.
#include "server/matches/salvage.h"

#include "host/system/file.h"
#include "server/log.h"

#include <string.h>
#include <unistd.h>

// Records of ticks can still be told by their checksums, wherever they lie after the damage.
static uint32_t last_tick_written(const struct replay_file *file) {
    enum { TICKS_RECORD_BYTES_MAX = 2 * sizeof(struct tick_batch) };
    const struct replay *replay = &file->replay;
    for (size_t at = replay->size; at-- > replay->whole_size;) {
        if (file->bytes[at] != RECORD_TICKS) continue;
        size_t left = replay->size - at, size = 0;
        struct wire wire = wire_reader(
            file->bytes + at, left < TICKS_RECORD_BYTES_MAX ? left : TICKS_RECORD_BYTES_MAX);
        uint8_t type = 0;
        const uint8_t *payload = NULL;
        wire_record(&wire, &type, &payload, &size);
        if (wire.failed) continue;
        struct tick_batch batch = {0};
        wire = wire_reader(payload, size);
        wire_tick_batch(&wire, replay->header.input_size, &batch);
        if (wire_done(&wire) && batch.first_tick > replay->tick_count)
            return batch.first_tick + batch.count - 1;
    }
    return replay->tick_count;
}

bool salvage_keep_damaged(const struct store *store, const char *name,
                          const struct replay_file *file, volley_error *error) {
    const struct replay *replay = &file->replay;
    if (replay->whole_size == replay->size) return true;
    char suffix[64], path[PATH_MAX], message[256];
    snprintf(suffix, sizeof suffix, REPLAY_SUFFIX ".damaged-%zu", replay->size);
    store_path(store, name, suffix, path);
    if (!file_write(path, file->bytes, replay->size, FILE_SHARED, error)) return false;

    uint32_t lost_ticks = last_tick_written(file) - replay->tick_count;
    snprintf(message, sizeof message,
             "the replay is damaged or cut at byte %zu of %zu; %u ticks after tick %u are lost",
             replay->whole_size, replay->size, lost_ticks, replay->tick_count);
    cJSON *line = log_begin("replay_damaged");
    cJSON_AddStringToObject(line, "match", replay->header.match);
    cJSON_AddNumberToObject(line, "tick", replay->tick_count);
    cJSON_AddNumberToObject(line, "lost_ticks", lost_ticks);
    cJSON_AddNumberToObject(line, "lost_bytes", (double)(replay->size - replay->whole_size));
    json_add_text(line, "kept", strrchr(path, '/') + 1);
    cJSON_AddStringToObject(line, "message", message);
    log_end(line);
    return true;
}

// Half a line would spoil the next.
static void trim_hash_log(const char *path) {
    FILE *file = fopen(path, "r+e");
    if (!file) return;
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    while (size > 0 && fseek(file, size - 1, SEEK_SET) == 0 && fgetc(file) != '\n') size--;
    if (ftruncate(fileno(file), size) != 0) log_message("disk_error", "%s: cannot trim it", path);
    fclose(file);
}

bool salvage_cut(const struct store *store, const char *name, size_t size, volley_error *error) {
    char path[PATH_MAX];
    store_path(store, name, HASH_LOG_SUFFIX, path);
    trim_hash_log(path);
    store_path(store, name, REPLAY_SUFFIX, path);
    return truncate(path, (off_t)size) == 0 || file_fail(error, path);
}
