// With --watch, brings changes of the server's pack to the matches.
//
// It compares content, and waits for two looks to agree. So it does not matter how an editor saves,
// and it works on mounts that send no events.
#include "server/matches/watch.h"

#include "host/records/pack_file.h"
#include "proto/timeline/hash_chain.h"

#include <string.h>

enum { LOOK_US = 250000 };

static void take(struct server *server, struct pack *pack, volley_error *error) {
    bool same = pack && pack->hash == server->pack->hash;
    bool good = same || (pack && pack_load(pack, server->rules, error));
    log_message(good ? "pack_changed" : "pack_error", "%s",
                good ? pack->files.name : error->message);
    if (good && !same) {
        pack_release(server->pack);
        server->pack = pack_retain(pack);
    }
    for (struct room *room = server->rooms; room; room = room->next) {
        match_notice(room->match, good ? "" : error->message);
        if (good && !same) match_reload(room->match, pack);
    }
}

void watch_update(struct watch *watch, struct server *server) {
    if (!server->settings.watch || server->now_us - watch->looked_us < LOOK_US) return;
    if (watch->looked_us == 0) watch->taken_hash = server->pack->hash;
    watch->looked_us = server->now_us;

    volley_error error;
    struct pack *pack = pack_read(server->rules, server->settings.pack, &error);
    uint64_t hash = pack ? pack->hash : hash_bytes(error.message, strlen(error.message));
    if (hash == watch->seen_hash && hash != watch->taken_hash) {
        watch->taken_hash = hash;
        take(server, pack, &error);
    }
    watch->seen_hash = hash;
    pack_release(pack);
}
