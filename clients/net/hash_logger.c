// Writes a session's hash log.
#include "clients/net/hash_logger.h"

#include "host/records/hash_log.h"
#include "host/system/file.h"
#include "proto/session/observer.h"

#include <stdlib.h>

struct hash_logger {
    FILE *file;
    const char *match;

    // The session's game is ahead of the confirmed tick, so sections are named by one of our own.
    struct timeline twin;
};

static bool follow(struct hash_logger *logger, const struct timeline *timeline) {
    struct timeline *twin = &logger->twin;
    if (!twin->game || twin->pack_count > timeline->pack_count ||
        timeline_identity(twin, twin->pack_count) !=
            timeline_identity(timeline, twin->pack_count)) {
        struct replay_header header = replay_header_for(timeline, logger->match, 0);
        json_print_line(logger->file, hash_log_header(&header, timeline->packs[0], "client"));
        timeline_close(twin);
        if (!timeline_open(twin, timeline->rules, timeline->packs[0], timeline->seed, NULL))
            return false;
    }
    while (twin->pack_count < timeline->pack_count)
        if (!timeline_add_revision(twin, timeline->packs[twin->pack_count], NULL)) return false;
    return true;
}

static void log_tick(void *context, const struct timeline *timeline, uint32_t epoch,
                     const struct tick_inputs *inputs, const struct snapshot *snapshot) {
    struct hash_logger *logger = context;
    struct section_hashes sections;
    bool named = follow(logger, timeline) && timeline_restore(&logger->twin, snapshot, NULL);
    if (named) sections_hash(&sections, timeline->rules, logger->twin.game, &snapshot->state);
    json_print_line(logger->file,
                    hash_log_line(snapshot->tick, epoch, inputs, timeline->rules->input_size,
                                  snapshot->hash, named ? &sections : NULL));
}

struct hash_logger *hash_logger_open(volley_session *session, const char *match, const char *path,
                                     volley_error *error) {
    struct hash_logger *logger = calloc(1, sizeof *logger);
    if (logger) logger->file = fopen(path, "we");
    if (!logger || !logger->file) {
        file_fail(error, path);
        free(logger);
        return NULL;
    }
    setlinebuf(logger->file);
    logger->match = match;
    session_observe(session, &(struct session_observer){logger, log_tick});
    return logger;
}

void hash_logger_close(struct hash_logger *logger) {
    if (!logger) return;
    fclose(logger->file);
    timeline_close(&logger->twin);
    free(logger);
}
