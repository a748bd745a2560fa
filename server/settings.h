// What an operator can set, from flags, variables and a file.
#ifndef SERVER_SETTINGS_H
#define SERVER_SETTINGS_H

#include "host/options/options.h"
#include "server/http/web_options.h"
#include "server/matches/table.h"

enum { REPEATS_MAX = 64 };

// The values of a flag that may be repeated, in the order given.
struct repeated {
    const char *items[REPEATS_MAX];
    size_t count;
};

struct settings {
    struct repeated games, packs;
    const char *bind, *data, *config;
    struct repeated key_files, admin_secret_files, webhook_secret_files;
    const char *webhook;
    const char *fleet, *fleet_file, *fleet_name, *fleet_ca_file, *advertise, *advertise_url;
    int64_t fleet_keep_s, fleet_orphan_s;
    int64_t port;
    struct web_options web;
    int64_t seats, min_players, deadline_ticks, grace_s, max_pause_s, max_wait_s;
    int64_t max_spectators, max_matches, drain_s, data_limit_mb, busy_percent;
    uint64_t seed;
    bool seeded, has_min_players, no_data, hash_logs, watch, health_check;

    options parsed; // Holds the strings that came from the file.
};

// As `options_parse`.
int settings_parse(struct settings *settings, int argc, char **argv);

struct match_policy settings_match_policy(const struct settings *settings);

static inline bool settings_join_fleet(const struct settings *settings) {
    return settings->fleet || settings->fleet_file;
}

#endif
