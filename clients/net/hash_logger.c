// Writes a session's hash log.
#include "clients/net/hash_logger.h"

#include "host/records/hash_log.h"
#include "host/system/file.h"
#include "proto/session/observer.h"

#include <stdlib.h>
#include <string.h>

// Some minutes of play. Ticks beyond that are left out, which a reader takes for a jump.
enum { UNWRITTEN_BYTES_MAX = 8 << 20 };

struct hash_logger {
    volley_session *session;
    bool has_failed; // The session has been told of a write that failed.
    FILE *file;
    struct buffer
        unwritten; // What a full disk has not taken, from the middle of a line if need be.
    const char *match;
    struct build build;

    // The session's game is ahead of the confirmed tick, so sections are named by one of our own.
    struct timeline twin;
};

static void write_unwritten(struct hash_logger *logger) {
    struct buffer *unwritten = &logger->unwritten;
    if (unwritten->size == 0) return;
    clearerr(logger->file);
    size_t written = fwrite(unwritten->bytes, 1, unwritten->size, logger->file);
    unwritten->size -= written;
    if (written > 0) memmove(unwritten->bytes, unwritten->bytes + written, unwritten->size);
}

// Deletes the tree.
static void add_line(struct hash_logger *logger, cJSON *tree) {
    char *text = cJSON_PrintUnformatted(tree);
    cJSON_Delete(tree);
    if (!text) return;
    size_t length = strlen(text);
    text[length] = '\n';
    buffer_append(&logger->unwritten, text, length + 1);
    cJSON_free(text);
}

static bool is_same_match(const struct timeline *twin, const struct timeline *timeline) {
    if (!twin->game || twin->pack_count > timeline->pack_count) return false;
    return timeline_identity(twin, twin->pack_count) ==
           timeline_identity(timeline, twin->pack_count);
}

// Keeps the twin on the session's packs. Another match starts with a header of its own.
static bool follow(struct hash_logger *logger, const struct timeline *timeline) {
    struct timeline *twin = &logger->twin;
    if (!is_same_match(twin, timeline)) {
        struct replay_header header = replay_header_for(timeline, logger->match, 0);
        header.build = logger->build;
        add_line(logger, hash_log_header(&header, timeline->packs[0], "client"));
        timeline_close(twin);
        if (!timeline_open_like(twin, timeline, NULL)) return false;
    }
    while (twin->pack_count < timeline->pack_count)
        if (!timeline_add_revision(twin, timeline->packs[twin->pack_count], NULL)) return false;
    return true;
}

static void log_tick(void *context, const struct timeline *timeline, uint32_t epoch,
                     const struct tick_inputs *inputs, const struct snapshot *snapshot) {
    struct hash_logger *logger = context;
    write_unwritten(logger);
    if (logger->unwritten.size >= UNWRITTEN_BYTES_MAX) return;

    struct section_hashes sections;
    bool named = follow(logger, timeline) && timeline_restore(&logger->twin, snapshot, NULL);
    if (named) sections_hash(&sections, timeline->rules, logger->twin.game, &snapshot->state);
    add_line(logger, hash_log_line(logged_tick_of_timeline(timeline, inputs, snapshot), epoch,
                                   named ? &sections : NULL));
    write_unwritten(logger);
    if (logger->unwritten.size == 0 || logger->has_failed) return;

    volley_error error;
    file_fail(&error, "the hash log may lack ticks");
    session_notify(logger->session, error.message);
    logger->has_failed = true;
}

struct hash_logger *hash_logger_open(volley_session *session, const char *match, const char *path,
                                     volley_error *error) {
    struct hash_logger *logger = calloc(1, sizeof *logger);
    if (logger) logger->file = file_open(path, "w");
    if (!logger || !logger->file) {
        file_fail(error, path);
        free(logger);
        return NULL;
    }
    // Unbuffered, so that a short write says exactly how much reached the file.
    setvbuf(logger->file, NULL, _IONBF, 0);
    logger->session = session;
    logger->match = match;
    logger->build = *session_build(session);
    session_observe(session, &(struct session_observer){logger, log_tick});
    return logger;
}

void hash_logger_close(struct hash_logger *logger) {
    if (!logger) return;
    write_unwritten(logger);
    fclose(logger->file);
    buffer_free(&logger->unwritten);
    timeline_close(&logger->twin);
    free(logger);
}
