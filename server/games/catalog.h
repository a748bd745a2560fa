// The games that the server plays, and the packs that it has for each.
//
// Without --game there is one game: the rules that the program was linked with. Each --pack goes to
// every game that loads it, and a game that is left with none has its built-in packs.
// With `lua` come its earlier versions from the data folder, which may be left with no pack at all.
#ifndef SERVER_GAMES_CATALOG_H
#define SERVER_GAMES_CATALOG_H

#include "host/modules/module.h"
#include "host/records/pack_file.h"
#include "proto/replay/replay.h"
#include "proto/wire/hello.h"

enum { GAME_PACKS_MAX = 64 };

struct served_pack {
    struct pack *pack;       // Loaded. With --watch, a newer one takes its place.
    struct pack *first_pack; // The one that the server started with. Any thread may use this.
    const char *folder;      // NULL if it is built in.
    struct buffer withheld; // The names of the folder's files that are kept out, each with its NUL.

    // What a match of it takes of the loop's time: as tried at the start, and as seen since.
    double tried_share, seen_share;

    // With --watch: the folder's content at the last look, and as it was last acted on.
    uint64_t seen_hash, taken_hash;
};

struct served_game {
    const volley_rules *rules;
    struct build build;
    struct served_pack packs[GAME_PACKS_MAX], *default_pack;
    size_t pack_count;
    bool is_kept;       // It is from the data folder: see kept_modules.h.
    char kept_wasm[64]; // Its wasm's path in that folder, if so.
};

// Once open, games and packs stay where they are.
struct catalog {
    struct pack_filter filter;
    struct module_list modules;
    struct served_game *games;
    size_t game_count;
    struct buffer problems; // A `volley_error` for each that opening went past, for the log.
};

struct catalog_options {
    const volley_rules *linked_rules;
    const char *const *games, *const *packs;
    size_t game_count, pack_count;
    bool needs_folder;         // Fail if every pack is built in.
    struct pack_filter filter; // It keeps the server's own files and secrets out of packs.
    const char *data_folder;   // NULL if it ends with the server.
};

// Close it on failure too.
bool catalog_open(struct catalog *catalog, const struct catalog_options *options,
                  volley_error *error);
void catalog_close(struct catalog *catalog);

// Each returns NULL if there is none.
struct served_game *catalog_find_game(const struct catalog *catalog, const char *name,
                                      uint32_t version);
struct served_game *catalog_newest_game(const struct catalog *catalog, const char *name);

// The newest version of the game that was given last.
struct served_game *catalog_default_game(const struct catalog *catalog);

// "" is the default. An error lists the packs that there are.
struct served_pack *catalog_find_pack(struct served_game *game, const char *name,
                                      volley_error *error);

// From any thread: reads a pack without the server's own files and secrets, and appends the names
// of those to `withheld`.
struct pack *catalog_read_pack(const struct catalog *catalog, const volley_rules *rules,
                               const char *name, struct buffer *withheld, volley_error *error);
void served_pack_log_withheld(const struct served_pack *served);

// From any thread, and in the helper: gives a replay what the game's first packs have of its files.
// `game` may be NULL.
void served_game_supply(const struct served_game *game, struct replay *replay);

// The most seats that a match of any of the games can have.
uint32_t catalog_most_seats(const struct catalog *catalog);

// Tells a client whose game or version is not played here what is, and which side must upgrade.
void catalog_explain_mismatch(const struct catalog *catalog, const struct hello *hello,
                              volley_error *error);

#endif
