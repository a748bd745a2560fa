// The games that the server plays, and the packs that it has for each.
//
// Without --game there is one game: the rules that the program was linked with. Each --pack goes to
// every game that loads it, and a game that is left with none has its built-in packs.
#ifndef SERVER_GAMES_CATALOG_H
#define SERVER_GAMES_CATALOG_H

#include "host/modules/module.h"
#include "proto/timeline/timeline.h"
#include "proto/wire/hello.h"
#include "server/secrets.h"

struct served_pack {
    struct pack *pack;  // Loaded. With --watch, a newer one takes its place.
    const char *folder; // NULL if it is built in.

    // What a match of it takes of the loop's time: as tried at the start, and as seen since.
    double tried_share, seen_share;

    // With --watch: the folder's content at the last look, and as it was last acted on.
    uint64_t seen_hash, taken_hash;
};

struct served_game {
    const volley_rules *rules;
    struct build build;
    struct served_pack packs[REPEATS_MAX], *default_pack;
    size_t pack_count;
};

// Once open, games and packs stay where they are.
struct catalog {
    const struct secrets *secrets;
    struct module_list modules;
    struct served_game *games;
    size_t game_count;
};

// Close it on failure too.
bool catalog_open(struct catalog *catalog, const volley_rules *linked_rules,
                  const struct settings *settings, const struct secrets *secrets,
                  volley_error *error);
void catalog_close(struct catalog *catalog);

// Reads a pack as the server would send it: without the server's own files and secrets.
struct pack *catalog_read_pack(const struct catalog *catalog, const volley_rules *rules,
                               const char *name, volley_error *error);

// Each returns NULL if there is none.
struct served_game *catalog_find_game(const struct catalog *catalog, const char *name,
                                      uint32_t version);
struct served_game *catalog_newest_game(const struct catalog *catalog, const char *name);

// The newest version of the game that was given last.
struct served_game *catalog_default_game(const struct catalog *catalog);

// "" is the default. An error lists the packs that there are.
struct served_pack *catalog_find_pack(struct served_game *game, const char *name,
                                      volley_error *error);

// Tells a client whose game or version is not played here what is, and which side must upgrade.
void catalog_explain_mismatch(const struct catalog *catalog, const struct hello *hello,
                              volley_error *error);

#endif
