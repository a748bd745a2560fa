// Whether the server can take another match, or another spectator, without slowing those it has.
#include "server/matches/capacity.h"

#include "server/sandbox/tasks.h"
#include "server/server.h"
#include "server/transport/connection.h"
#include "server/transport/enet_listener.h"

#include <math.h>

enum {
    // Processor time for trying packs, which the start waits for.
    TRIALS_US = 300000,
    TRIAL_MAX_US = 100000,
    TRIAL_MIN_US = 20000,

    // What a tick costs outside the game, mostly in the kernel: docs/performance.md.
    NETWORK_US = 30,
};

// A trial has the processor's caches to itself.
#define COLD_CACHE_FACTOR 1.25

static double share_of_tick(double tick_us) {
    return tick_us * VOLLEY_TICK_HZ / 1e6;
}

// Built-in packs that nobody asked for get only a short trial.
static void try_packs_of(struct served_game *game, struct sandbox *sandbox, uint32_t budget_us) {
    for (struct served_pack *pack = game->packs; pack < game->packs + game->pack_count; pack++) {
        bool is_likely = pack->folder || pack == game->default_pack;
        double tick_us =
            sandbox_measure_tick_us(sandbox, pack->pack, is_likely ? budget_us : TRIAL_MIN_US);
        pack->tried_share = share_of_tick(COLD_CACHE_FACTOR * tick_us);
    }
}

void capacity_try_packs(struct catalog *catalog, struct sandbox *sandbox) {
    size_t count = 0;
    for (size_t i = 0; i < catalog->game_count; i++) count += catalog->games[i].pack_count;
    double budget_us = fmax(TRIAL_MIN_US, fmin(TRIAL_MAX_US, TRIALS_US / (double)count));
    for (size_t i = 0; i < catalog->game_count; i++)
        try_packs_of(&catalog->games[i], sandbox, (uint32_t)budget_us);
}

static double expected_share(const struct served_pack *pack) {
    return pack ? fmax(pack->tried_share, pack->seen_share) : 0;
}

double capacity_expected_busy(const struct server *server) {
    double expected = server->metrics.busy;
    for (const struct room *room = server->rooms.first; room; room = room->next) {
        if (match_status(room->match)->phase >= MATCH_OVER) continue;
        expected += fmax(0, expected_share(room->pack) - room->share);
        if (!room_has_settled(room)) expected += share_of_tick(NETWORK_US);
    }
    return expected;
}

static bool has_live_match(const struct server *server) {
    for (const struct room *room = server->rooms.first; room; room = room->next)
        if (match_status(room->match)->phase < MATCH_OVER) return true;
    return false;
}

bool capacity_takes_match(const struct server *server, const struct served_pack *pack,
                          enum refusal *refusal) {
    const struct settings *settings = &server->settings;
    *refusal = server->draining ? REFUSAL_DRAINING : REFUSAL_BUSY;
    if (server->draining) return false;
    if (server->rooms.count + server->recovery.count >= settings->max_matches) return false;
    if (settings->busy_percent == 100) return true;

    // However heavy a pack is, one match of it has nobody to slow.
    double expected = capacity_expected_busy(server);
    if (!pack) pack = catalog_default_game(&server->catalog)->default_pack;
    if (has_live_match(server))
        expected +=
            (server->recovery.count + 1) * (expected_share(pack) + share_of_tick(NETWORK_US));
    return expected * 100 <= (double)settings->busy_percent;
}

uint32_t capacity_spare_matches(const struct server *server) {
    const struct settings *settings = &server->settings;
    enum refusal refusal;
    if (!capacity_takes_match(server, NULL, &refusal)) return 0;
    const uint32_t places =
        (uint32_t)settings->max_matches - server->rooms.count - server->recovery.count;
    if (settings->busy_percent == 100) return places;
    const double each = expected_share(catalog_default_game(&server->catalog)->default_pack) +
                        share_of_tick(NETWORK_US);
    const double idle = (double)settings->busy_percent / 100 - capacity_expected_busy(server);
    return (uint32_t)fmin(places, fmax(1, idle / each - server->recovery.count));
}

// ENet has only so many peers, and spectators may not take those that players will need.
bool capacity_takes_spectator(const struct server *server) {
    int64_t left = PEERS_MAX - UNJOINED_MAX - server->settings.max_matches * VOLLEY_SEATS;
    for (const struct room *room = server->rooms.first; room; room = room->next)
        left -= match_status(room->match)->spectators;
    return left > 0;
}
