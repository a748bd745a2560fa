// The command-line options with which a program joins a match.
#ifndef CLIENTS_NET_JOIN_OPTIONS_H
#define CLIENTS_NET_JOIN_OPTIONS_H

#include "host/options/options.h"
#include "volley/client.h"

struct join_options {
    const char *address, *match, *player, *token, *delay, *ticket_file, *hash_log;
    int64_t window_ticks, seat;
    bool spectate, seat_given, address_given;
};

#define JOIN_DEFAULTS \
    { .address = "127.0.0.1:7777", .delay = "0", .window_ticks = 40 }

// Rows for a table of options.
// clang-format off
#define JOIN_OPTIONS(j)                                                                         \
    {"connect", "HOST:PORT", "The server", .text = &(j).address, .given = &(j).address_given},     \
    {"match", "NAME", "The match to join or create", .text = &(j).match},                          \
    {"player", "NAME", "A name for the server's log", .text = &(j).player},                        \
    {"seat", "N", "Ask for this seat", .integer = &(j).seat, .max = 1, .given = &(j).seat_given},  \
    {"spectate", NULL, "Watch, and take no seat", .flag = &(j).spectate},                          \
    {"token", "T", "For a server that has a key", .text = &(j).token, .secret = true},             \
    {"ticket-file", "FILE", "Keep the seat's ticket here, to take it back after a restart",        \
     .text = &(j).ticket_file},                                                                    \
    {"delay", "TICKS|auto", "Input delay", .text = &(j).delay},                                    \
    {"window", "TICKS", "How far to predict", .integer = &(j).window_ticks, .min = 1, .max = 120}, \
    {"hash-log", "FILE", "Log each confirmed tick here", .text = &(j).hash_log}
// clang-format on

// `session` has the defaults and the caller's callbacks. A bad option sets `*wrong_call`.
volley_client *join_options_open(const struct join_options *join, const volley_rules *rules,
                                 volley_session_options session, bool *wrong_call,
                                 volley_error *error);

#endif
