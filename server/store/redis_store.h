// A fleet's store: Redis, as fleet.lua keeps it, beside this server's database.
#ifndef SERVER_STORE_REDIS_STORE_H
#define SERVER_STORE_REDIS_STORE_H

#include "server/store/redis_url.h"
#include "server/store/store.h"

enum { FLEET_NAME_MAX = 64 };

// The fleet of 0.1.0 had no name, and has this one now.
#define DEFAULT_FLEET_NAME "default"

// What the options point to must outlive the store.
struct fleet_options {
    const struct redis_url *url;
    uint32_t keep_s;   // How long Redis keeps a finished replay or a bundle.
    uint32_t orphan_s; // After this long, a dead server's match is taken though no player came.
    bool sends_webhooks;
    const char *name;    // It has passed `fleet_check_name`.
    const char *ca_file; // NULL trusts the system's certificates.
};

bool fleet_check_name(const char *name, volley_error *error);

// Makes an open store a fleet's. The server joins once `store->peers.own` has its address.
bool store_join_fleet(struct store *store, uv_loop_t *loop, struct fleet_options options,
                      volley_error *error);

#endif
