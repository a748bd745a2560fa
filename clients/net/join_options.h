// The command-line options with which a program joins a match.
#ifndef CLIENTS_NET_JOIN_OPTIONS_H
#define CLIENTS_NET_JOIN_OPTIONS_H

#include "host/options/options.h"
#include "volley/client.h"

struct join_options {
    const char *address, *match, *player, *token, *delay, *ticket_file, *hash_log;
    const char *pack, *settings, *player_data;
    const char *pack_folder, *cache_folder;
    int64_t window_ticks, seat, seats, min_players;
    uint64_t seed;
    bool must_create, must_join;
    bool spectate, no_cache, seat_given, address_given, seed_given, seats_given, min_players_given;
};

#define JOIN_DEFAULTS \
    { .address = "127.0.0.1:7777", .delay = "0", .window_ticks = 40 }

// Rows for a table of options.
// clang-format off
#define JOIN_OPTIONS(join)                                                                         \
    {"connect", "HOST:PORT,...", "The server, or several of a fleet", .text = &(join).address,     \
     .given = &(join).address_given},                                                              \
    {"match", "NAME", "The match to join or create", .text = &(join).match},                       \
    {"create", NULL, "Only create the match: fail if its name is taken",                           \
     .flag = &(join).must_create},                                                                 \
    {"join", NULL, "Only join the match: fail if there is none", .flag = &(join).must_join},       \
    {"player", "NAME", "A name for the partner and the server's log", .text = &(join).player},     \
    {"seat", "N", "Ask for this seat", .integer = &(join).seat, .max = VOLLEY_SEATS_MAX - 1,       \
     .given = &(join).seat_given},                                                                 \
    {"spectate", NULL, "Watch, and take no seat", .flag = &(join).spectate},                       \
    {"token", "T", "For a server that has a key", .text = &(join).token, .secret = true},          \
    {"ticket-file", "FILE", "Keep the seat's ticket here, to take it back after a restart",        \
     .text = &(join).ticket_file},                                                                 \
    {"delay", "TICKS|auto", "Input delay", .text = &(join).delay},                                 \
    {"window", "TICKS", "How far to predict", .integer = &(join).window_ticks, .min = 1,           \
     .max = 120},                                                                                  \
    {"pack-folder", "DIR", "Take the pack's files from here, where they are the server's",         \
     .text = &(join).pack_folder},                                                                 \
    {"cache", "DIR", "Keep large packs' files here, not in the user's cache",                      \
     .text = &(join).cache_folder},                                                                \
    {"no-cache", NULL, "Keep them nowhere", .flag = &(join).no_cache},                             \
    {"hash-log", "FILE", "Log each confirmed tick here", .text = &(join).hash_log}

// More rows: how the match is to be, if this client creates it on a server that has no key.
#define JOIN_SETUP_OPTIONS(join)                                                                   \
    {"pack", "NAME", "The pack of a new match", .text = &(join).pack},                             \
    {"settings", "JSON", "The settings of a new match", .text = &(join).settings},                 \
    {"match-seed", "N", "The seed of a new match", .u64 = &(join).seed,                            \
     .given = &(join).seed_given},                                                                 \
    {"seats", "N", "The seats of a new match", .integer = &(join).seats, .min = 1,                 \
     .max = VOLLEY_SEATS_MAX, .given = &(join).seats_given},                                       \
    {"min-players", "N", "How many a new match waits for", .integer = &(join).min_players,         \
     .min = 1, .max = VOLLEY_SEATS_MAX, .given = &(join).min_players_given},                       \
    {"player-data", "JSON", "What the game is told of this player", .text = &(join).player_data}
// clang-format on

// `session` has the defaults and the caller's callbacks. A bad option sets `*wrong_call`.
volley_client *join_options_open(const struct join_options *join, const volley_rules *rules,
                                 volley_session_options session, bool *wrong_call,
                                 volley_error *error);

#endif
