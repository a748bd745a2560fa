// The command-line options with which a program joins a match.
#ifndef CLIENTS_NET_JOIN_OPTIONS_H
#define CLIENTS_NET_JOIN_OPTIONS_H

#include "host/options/options.h"
#include "volley/client.h"

struct join_options {
    const char *address, *match, *player, *token, *delay, *ticket_file, *hash_log;
    const char *pack, *settings, *player_data;
    int64_t window_ticks, seat;
    uint64_t seed;
    bool spectate, seat_given, address_given, seed_given;
};

#define JOIN_DEFAULTS \
    { .address = "127.0.0.1:7777", .delay = "0", .window_ticks = 40 }

// Rows for a table of options.
// clang-format off
#define JOIN_OPTIONS(join)                                                                         \
    {"connect", "HOST:PORT,...", "The server, or several of a fleet", .text = &(join).address,     \
     .given = &(join).address_given},                                                              \
    {"match", "NAME", "The match to join or create", .text = &(join).match},                       \
    {"player", "NAME", "A name for the partner and the server's log", .text = &(join).player},     \
    {"seat", "N", "Ask for this seat", .integer = &(join).seat, .max = 1,                          \
     .given = &(join).seat_given},                                                                 \
    {"spectate", NULL, "Watch, and take no seat", .flag = &(join).spectate},                       \
    {"token", "T", "For a server that has a key", .text = &(join).token, .secret = true},          \
    {"ticket-file", "FILE", "Keep the seat's ticket here, to take it back after a restart",        \
     .text = &(join).ticket_file},                                                                 \
    {"delay", "TICKS|auto", "Input delay", .text = &(join).delay},                                 \
    {"window", "TICKS", "How far to predict", .integer = &(join).window_ticks, .min = 1,           \
     .max = 120},                                                                                  \
    {"hash-log", "FILE", "Log each confirmed tick here", .text = &(join).hash_log}

// More rows: how the match is to be, if this client creates it on a server that has no key.
#define JOIN_SETUP_OPTIONS(join)                                                                   \
    {"pack", "NAME", "The pack of a new match", .text = &(join).pack},                             \
    {"settings", "JSON", "The settings of a new match", .text = &(join).settings},                 \
    {"match-seed", "N", "The seed of a new match", .u64 = &(join).seed,                            \
     .given = &(join).seed_given},                                                                 \
    {"player-data", "JSON", "What the game is told of this player", .text = &(join).player_data}
// clang-format on

// `session` has the defaults and the caller's callbacks. A bad option sets `*wrong_call`.
volley_client *join_options_open(const struct join_options *join, const volley_rules *rules,
                                 volley_session_options session, bool *wrong_call,
                                 volley_error *error);

#endif
