// Whether the server can take another match, or another spectator, without slowing those it has.
#include "server/matches/capacity.h"

#include "server/games/helper_tasks.h"
#include "server/matches/connection.h"

#include <assert.h>
#include <math.h>

enum {
    // Processor time for trying packs, which the start waits for.
    TRIALS_US = 300000,
    TRIAL_MAX_US = 100000,
    TRIAL_MIN_US = 20000,

    // What a tick costs outside the game, mostly in the kernel: docs/performance.md.
    NETWORK_US = 20,

    // While the loop is this busy, no match gets more than one part in SHARES of its time.
    CROWDED_PERCENT = 80,
    SHARES = 20,
    REST_MAX_US = 400000,

    // Waking costs time, and a batch of datagrams saves some. So a phase that the loop does not
    // wake for yet gets a match only once the others each take nearly a whole phase.
    FULL_PHASE_US = 1000,

    OUTLIER_FACTOR = 4, // An outlier costs this many times what its pack did when it was tried.
    PACK_COST_SAMPLES = 256, // What a pack's matches cost is averaged over this many turns.
};

// Phases come into use in this order, which keeps those in use as far apart as they can be.
static const uint8_t PHASE_ORDER[] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
static_assert(sizeof PHASE_ORDER == PHASES_PER_TICK, "each phase is listed");

// A trial has the processor's caches to itself.
#define COLD_CACHE_FACTOR 1.25

static double share_of_tick(double tick_us) {
    return tick_us * VOLLEY_TICK_HZ / 1e6;
}

// Built-in packs that nobody asked for get only a short trial.
static void try_packs_of(struct served_game *game, struct helper *helper, uint32_t budget_us) {
    for (struct served_pack *pack = game->packs; pack < game->packs + game->pack_count; pack++) {
        bool is_likely = pack->folder || pack == game->default_pack;
        double tick_us =
            helper_measure_tick_us(helper, pack->pack, is_likely ? budget_us : TRIAL_MIN_US);
        pack->tried_share = share_of_tick(COLD_CACHE_FACTOR * tick_us);
    }
}

void capacity_try_packs(struct catalog *catalog, struct helper *helper) {
    size_t count = 0;
    for (size_t i = 0; i < catalog->game_count; i++) count += catalog->games[i].pack_count;
    double budget_us = fmax(TRIAL_MIN_US, fmin(TRIAL_MAX_US, TRIALS_US / (double)count));
    for (size_t i = 0; i < catalog->game_count; i++)
        try_packs_of(&catalog->games[i], helper, (uint32_t)budget_us);
}

static double expected_share(const struct served_pack *pack) {
    return pack ? fmax(pack->tried_share, pack->seen_share) : 0;
}

static double outlier_threshold(const struct match_entry *entry) {
    return fmax(1.0 / SHARES, entry->pack ? OUTLIER_FACTOR * entry->pack->tried_share : 0);
}

uint64_t capacity_note_turn(struct match_entry *entry, uint64_t began_us, uint64_t ended_us) {
    struct metrics *metrics = entry->table->metrics;
    const uint64_t turn_us = ended_us - began_us;
    histogram_add(&metrics->tick, turn_us);
    share_update(&entry->share, turn_us, ended_us - entry->last_turn_us);
    entry->last_turn_us = ended_us;

    // An outlier that is being held back has a small share, but its turns are as long as ever.
    entry->turn_share += (share_of_tick((double)turn_us) - entry->turn_share) / 16;
    if (entry->pack && entry_has_cost_estimate(entry) && entry->lifecycle.state == STATE_RUNNING &&
        entry->turn_share <= outlier_threshold(entry))
        entry->pack->seen_share += (entry->share - entry->pack->seen_share) / PACK_COST_SAMPLES;
    if (metrics->busy * 100 <= CROWDED_PERCENT) return 0;
    return turn_us * SHARES < REST_MAX_US ? turn_us * SHARES : REST_MAX_US;
}

uint32_t capacity_choose_phase(const struct match_table *table) {
    double shares[PHASES_PER_TICK] = {0};
    TABLE_EACH(table, entry) {
        if (!entry->match) continue;
        shares[entry->phase] +=
            fmax(entry->turn_share, expected_share(entry->pack)) + share_of_tick(NETWORK_US);
    }
    uint32_t lightest = 0;
    for (uint32_t i = 1; i < PHASES_PER_TICK; i++) {
        const uint32_t phase = PHASE_ORDER[i];
        if (shares[phase] == 0 && phase % PHASES_PER_PASS != 0)
            shares[phase] = share_of_tick(FULL_PHASE_US);
        if (shares[phase] < shares[lightest]) lightest = phase;
    }
    return lightest;
}

static bool is_playing_or_about_to(const struct match_entry *entry) {
    return entry->lifecycle.state < STATE_ENDING && !entry_is_stalled(entry);
}

// If more than a quarter of the matches are outliers, it is the pack that has a heavy stage.
double capacity_expected_busy(const struct match_table *table) {
    double expected = table->metrics->busy, excess = 0;
    uint32_t matches = 0, outliers = 0;
    TABLE_EACH(table, entry) {
        if (!is_playing_or_about_to(entry)) continue;
        const struct served_pack *pack =
            entry->match ? entry->pack : catalog_default_game(table->catalog)->default_pack;
        expected += fmax(0, expected_share(pack) - entry->share);
        if (!entry_has_cost_estimate(entry)) expected += share_of_tick(NETWORK_US);
        matches++;
        if (entry->turn_share <= outlier_threshold(entry)) continue;
        outliers++;
        excess += fmax(0, entry->share - 1.0 / SHARES);
    }
    return outliers == 1 || 4 * outliers <= matches ? fmax(0, expected - excess) : expected;
}

static double share_of_new_match(const struct match_table *table, const struct served_pack *pack) {
    if (!pack) pack = catalog_default_game(table->catalog)->default_pack;
    return expected_share(pack) + share_of_tick(NETWORK_US);
}

bool capacity_takes_match(const struct match_table *table, const struct served_pack *pack,
                          enum refusal *refusal) {
    const bool is_draining = *table->server_state > SERVER_SERVING;
    *refusal = is_draining ? REFUSAL_DRAINING : REFUSAL_BUSY;
    if (is_draining || matches_count(table) >= table->policy.max_matches) return false;
    if (table->policy.busy_percent == 100) return true;

    // However heavy a pack is, one match of it has nobody to slow.
    bool is_alone = true;
    TABLE_EACH(table, entry) {
        is_alone &= !is_playing_or_about_to(entry);
    }
    const double expected =
        capacity_expected_busy(table) + (is_alone ? 0 : share_of_new_match(table, pack));
    return expected * 100 <= table->policy.busy_percent;
}

const char *capacity_why_not_ready(const struct match_table *table,
                                   const struct served_pack *pack) {
    enum refusal refusal;
    if (table->store->why_no_match) return table->store->why_no_match;
    if (!capacity_takes_match(table, pack, &refusal)) return refusal_text(refusal);
    return store_disk_is_failing(table->store) ? DISK_REFUSES : NULL;
}

uint32_t capacity_spare_matches(const struct match_table *table) {
    enum refusal refusal;
    if (!capacity_takes_match(table, NULL, &refusal) || store_disk_is_failing(table->store))
        return 0;
    const uint32_t places = table->policy.max_matches - matches_count(table);
    if (table->policy.busy_percent == 100) return places;
    const double idle = table->policy.busy_percent / 100.0 - capacity_expected_busy(table);
    return (uint32_t)fmin(places, fmax(1, idle / share_of_new_match(table, NULL)));
}

// Spectators may not take the peers that players will need.
bool capacity_takes_spectator(const struct match_table *table) {
    int64_t left = PEERS_MAX - UNJOINED_MAX -
                   (int64_t)table->policy.max_matches * catalog_most_seats(table->catalog);
    TABLE_EACH(table, entry) {
        if (entry->match) left -= match_status(entry->match)->spectators;
    }
    return left > 0;
}
