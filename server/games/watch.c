// With --watch, brings changes of the packs' folders to the server and to its matches.
//
// The watch compares content, and waits for two looks to agree. So it does not matter how an editor
// saves, and it works on mounts that send no events.
#include "server/games/watch.h"

#include "proto/timeline/hash_chain.h"
#include "server/log.h"
#include "server/server.h"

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

// `pack` is NULL if the folder cannot be read, and then `error` says why.
static void take(struct server *server, const struct served_game *game, struct served_pack *served,
                 struct pack *pack, volley_error *error) {
    bool is_same = pack && pack->hash == served->pack->hash;
    bool is_new = pack && !is_same && pack_load(pack, game->rules, error);
    if (is_same || is_new)
        log_change(game, &served->pack->files, &pack->files);
    else
        log_message("pack_error", "%s", error->message);
    if (is_new) {
        pack_release(served->pack);
        served->pack = pack_retain(pack);
    }
    for (struct room *room = server->rooms.first; room; room = room->next) {
        if (room->pack != served) continue;
        match_notice(room->match, is_same || is_new ? "" : error->message);
        if (is_new) match_reload(room->match, pack);
    }
}

static void look_at(struct server *server, const struct served_game *game,
                    struct served_pack *served) {
    volley_error error = {""};
    struct pack *pack = catalog_read_pack(&server->catalog, game->rules, served->folder, &error);
    uint64_t hash = pack ? pack->hash : hash_bytes(error.message, strlen(error.message));
    if (hash == served->seen_hash && hash != served->taken_hash) {
        served->taken_hash = hash;
        take(server, game, served, pack, &error);
    }
    served->seen_hash = hash;
    pack_release(pack);
}

void watch_look(struct server *server) {
    for (size_t i = 0; i < server->catalog.game_count; i++) {
        struct served_game *game = &server->catalog.games[i];
        for (size_t k = 0; k < game->pack_count; k++)
            if (game->packs[k].folder) look_at(server, game, &game->packs[k]);
    }
}
