// What an operator can set, from flags, variables and a file.
#ifndef SERVER_SETTINGS_H
#define SERVER_SETTINGS_H

#include "host/options/options.h"

struct settings {
    const char *bind, *pack, *data, *key_file, *admin_secret_file, *web_root, *config;
    int64_t port, http_port;
    int64_t min_players, deadline_ticks, grace_s, max_spectators, max_matches;
    int64_t drain_s, data_limit_mb, busy_percent;
    uint64_t seed;
    bool seeded, hash_logs, watch, health_check;

    options parsed; // Holds the strings that came from the file.
};

// As `options_parse`.
int settings_parse(struct settings *settings, int argc, char **argv);

#endif
