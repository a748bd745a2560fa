// With --watch, brings changes of the packs' folders to the server and to its matches.
//
// The watch compares content, and waits for two looks to agree. So it does not matter how an editor
// saves, and it works on mounts that send no events.
#include "server/games/watch.h"

#include "proto/timeline/hash_chain.h"
#include "server/common/log.h"

#include <string.h>

// The shooter's reload takes scripts only, since its state is laid out by this file.
#define SHOOTER_NAME "shooter"
#define SHOOTER_CONFIG "game.json"

static bool has_same_file(const volley_pack *pack, const volley_file *file) {
    for (const volley_file *own = pack->files; own < pack->files + pack->file_count; own++)
        if (strcmp(own->name, file->name) == 0)
            return own->size == file->size && memcmp(own->bytes, file->bytes, file->size) == 0;
    return false;
}

static void log_change(const struct served_game *game, const volley_pack *before,
                       const volley_pack *after) {
    cJSON *line = log_begin("pack_changed");
    cJSON_AddStringToObject(line, "message", after->name);
    cJSON *changed = cJSON_AddArrayToObject(line, "files");
    bool is_config_changed = false;
    for (const volley_file *file = after->files; file < after->files + after->file_count; file++) {
        if (has_same_file(before, file)) continue;
        cJSON_AddItemToArray(changed, cJSON_CreateString(file->name));
        is_config_changed |= strcmp(file->name, SHOOTER_CONFIG) == 0;
    }
    log_end(line);
    if (is_config_changed && strcmp(game->rules->name, SHOOTER_NAME) == 0)
        log_message("warning",
                    "%s: " SHOOTER_CONFIG " has changed. New matches take it. A match that has "
                    "begun keeps its own and reloads only scripts, since its ships, enemies and "
                    "playlist were made from that file",
                    after->name);
}

// ---- A look ----

struct reading {
    const struct served_game *game;
    struct served_pack *served;
    struct pack *pack; // NULL if the folder cannot be read, and then `error` says why.
    volley_error error;
    struct buffer withheld;
};

static void free_reading(struct reading *reading) {
    pack_release(reading->pack);
    buffer_free(&reading->withheld);
}

static void take(const struct pack_watch *watch, struct reading *reading) {
    struct served_pack *served = reading->served;
    struct pack *pack = reading->pack;
    const bool is_same = pack && pack->hash == served->pack->hash;
    if (pack)
        pack_supply_from(pack, served->pack); // Revisions share the files that have not changed.
    const bool is_new = pack && !is_same && pack_load(pack, reading->game->rules, &reading->error);
    const bool is_logged = !reading->game->is_kept; // The installed version has the same to say.
    if (is_logged && (is_same || is_new))
        log_change(reading->game, &served->pack->files, &pack->files);
    else if (is_logged)
        log_message("pack_error", "%s", reading->error.message);
    if (is_new) {
        pack->game_calls = served->pack->game_calls;
        pack_release(served->pack);
        served->pack = pack_retain(pack);
    }
    watch->changed(watch->context, served, is_new, is_same || is_new ? "" : reading->error.message);
}

// On the queue's thread.
static void read_folders(struct work *work) {
    struct pack_watch *watch = (struct pack_watch *)work;
    const struct catalog *catalog = watch->catalog;
    for (struct served_game *game = catalog->games; game < catalog->games + catalog->game_count;
         game++)
        for (size_t i = 0; i < game->pack_count; i++) {
            struct reading reading = {game, &game->packs[i]};
            if (!reading.served->folder) continue;
            reading.pack = catalog_read_pack(catalog, game->rules, reading.served->folder,
                                             &reading.withheld, &reading.error);
            if (!buffer_append(&watch->readings, &reading, sizeof reading)) free_reading(&reading);
        }
}

// A new file that is withheld does not change the pack.
static void note_withheld(struct served_pack *served, const struct buffer *names) {
    struct buffer *known = &served->withheld;
    const bool is_same = known->size == names->size &&
                         (names->size == 0 || memcmp(known->bytes, names->bytes, names->size) == 0);
    if (!is_same && buffer_assign(known, names->bytes, names->size))
        served_pack_log_withheld(served);
}

static void compare_readings(struct work *work) {
    struct pack_watch *watch = (struct pack_watch *)work;
    for (size_t at = 0; at < watch->readings.size; at += sizeof(struct reading)) {
        struct reading *reading = (struct reading *)(watch->readings.bytes + at);
        const char *message = reading->error.message;
        const uint64_t hash =
            reading->pack ? reading->pack->hash : hash_bytes(message, strlen(message));
        if (hash == reading->served->seen_hash && hash != reading->served->taken_hash) {
            reading->served->taken_hash = hash;
            take(watch, reading);
        }
        reading->served->seen_hash = hash;
        if (reading->pack) note_withheld(reading->served, &reading->withheld);
        free_reading(reading);
    }
    buffer_free(&watch->readings);
    watch->is_looking = false;
}

void watch_look(struct pack_watch *watch, struct work_queue *queue) {
    if (watch->is_looking) return;
    watch->work = (struct work){read_folders, compare_readings};
    watch->is_looking = work_queue_submit(queue, &watch->work);
}
