// Makes the files of an unfinished match fit to be written on.
#include "server/store/salvage.h"

#include "host/system/file.h"
#include "server/common/log.h"

#include <errno.h>
#include <unistd.h>

// Records of ticks can still be told by their checksums, wherever they lie after the damage.
static uint32_t last_tick_written(const uint8_t *bytes, const struct replay *replay) {
    enum { TICKS_RECORD_BYTES_MAX = 2 * sizeof(struct tick_batch) };
    for (size_t at = replay->size; at-- > replay->whole_size;) {
        if (bytes[at] != RECORD_TICKS) continue;
        size_t left = replay->size - at, size = 0;
        struct wire wire =
            wire_reader(bytes + at, left < TICKS_RECORD_BYTES_MAX ? left : TICKS_RECORD_BYTES_MAX);
        uint8_t type = 0;
        const uint8_t *payload = NULL;
        wire_record(&wire, &type, &payload, &size);
        if (wire.failed) continue;
        struct tick_batch batch = {0};
        wire = wire_reader(payload, size);
        wire_tick_batch(&wire, replay_shape(replay), &batch);
        if (wire_done(&wire) && batch.first_tick > replay->tick_count)
            return batch.first_tick + batch.count - 1;
    }
    return replay->tick_count;
}

void salvage_keep_damaged(const struct data_folder *folder, const char *name, const uint8_t *bytes,
                          const struct replay *replay) {
    if (replay->whole_size == replay->size) return;
    char suffix[64], path[PATH_MAX], message[256];
    snprintf(suffix, sizeof suffix, REPLAY_SUFFIX ".damaged-%zu", replay->size);
    folder_path(folder, name, suffix, path);
    const bool is_kept = file_write(path, bytes, replay->size, FILE_SHARED, NULL);

    uint32_t lost_ticks = last_tick_written(bytes, replay) - replay->tick_count;
    snprintf(message, sizeof message,
             "the replay is damaged or cut at byte %zu of %zu; %u ticks after tick %u are lost",
             replay->whole_size, replay->size, lost_ticks, replay->tick_count);
    cJSON *line = log_begin("replay_damaged");
    cJSON_AddStringToObject(line, "match", replay->header.match);
    cJSON_AddNumberToObject(line, "tick", replay->tick_count);
    cJSON_AddNumberToObject(line, "lost_ticks", lost_ticks);
    cJSON_AddNumberToObject(line, "lost_bytes", (double)(replay->size - replay->whole_size));
    json_add_text(line, "kept", is_kept ? file_base_name(path) : "");
    cJSON_AddStringToObject(line, "message", message);
    log_end(line);
}

// Half a line would spoil the next.
static bool trim_hash_log(struct disk_job *job, volley_error *error) {
    FILE *file = fopen(job->path, "r+e");
    if (!file) return errno == ENOENT || file_fail(error, job->path);
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : 0;
    while (size > 0 && fseek(file, size - 1, SEEK_SET) == 0 && fgetc(file) != '\n') size--;
    const bool is_trimmed = ftruncate(fileno(file), size) == 0 || file_fail(error, job->path);
    fclose(file);
    return is_trimmed;
}

static bool cut_replay(struct disk_job *job, volley_error *error) {
    return truncate(job->path, (off_t) * (const size_t *)job->details) == 0 || errno == ENOENT ||
           file_fail(error, job->path);
}

void salvage_cut(struct data_folder *folder, const char *name, size_t size) {
    char path[PATH_MAX];
    folder_path(folder, name, HASH_LOG_SUFFIX, path);
    disk_submit(&folder->disk, (struct disk_job){trim_hash_log, path});
    folder_path(folder, name, REPLAY_SUFFIX, path);
    disk_submit(&folder->disk, (struct disk_job){cut_replay, path, .details = &size, sizeof size});
}
