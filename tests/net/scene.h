// Two players in a simulated match, and the check that most tests of the netcode end on.
#ifndef TESTS_NET_SCENE_H
#define TESTS_NET_SCENE_H

#include "tests/net/simulator.h"
#include "tests/net/sticks.h"
#include "tests/support/vm.h"

#include <stdio.h>

static struct simulator *sim;
static struct client *a, *b;

static inline void set_up_game(const volley_rules *rules, uint64_t seed, struct pack *pack,
                               struct weather weather) {
    sim = sim_create(rules, pack, seed);
    a = sim_add(sim, 0, weather);
    b = sim_add(sim, 1, weather);
    a->uses_bot = b->uses_bot = rules == sticks_rules();
}

static inline void set_up(uint64_t seed, struct pack *pack, struct weather weather) {
    set_up_game(NULL, seed, pack, weather);
}

static inline void play(struct weather weather, uint32_t seconds) {
    set_up(1, NULL, weather);
    sim_run(sim, seconds * SECOND_MS);
}

#define RUN_UNTIL(condition)                                     \
    for (uint32_t ms_ = 0; !(condition); ms_++, sim_run(sim, 1)) \
        if (ms_ == 60 * SECOND_MS) ck_abort_msg("it never held that %s", #condition)

// Runs until the client plays, and returns how many milliseconds that took.
static inline uint32_t run_until_in_step(const struct client *client) {
    uint64_t start_us = sim->now_us;
    RUN_UNTIL(client->session && sim_in_step(client));
    return (uint32_t)((sim->now_us - start_us) / 1000);
}

// Requires that a client has come to this end. `assert_well_and_end` then passes over it.
static inline void assert_ended(struct client *client, volley_phase phase, const char *message) {
    ck_assert_msg(client->status->phase == phase, "phase %d: %s", client->status->phase,
                  client->status->message);
    if (message[0]) ASSERT_HAS(client->status->message, message);
    client->suspended = true;
}

// Every client that the test has not suspended must be playing, on the server's hashes.
static inline void assert_well_and_end(void) {
    for (struct client *c = sim->clients; c < sim->clients + sim->client_count; c++)
        ck_assert_msg(c->suspended || (sim_in_step(c) && c->wrong_hashes == 0),
                      "client %d: phase %d, tick %u of %u. %s", (int)(c - sim->clients),
                      c->status->phase, c->status->confirmed_tick, sim_tick(sim),
                      c->status->message);
    ck_assert_uint_eq(sim->shared.desyncs, 0);
    const char *fault = sim_audit_events(sim);
    ck_assert_msg(!fault, "%s", fault);
    sim_destroy(sim);
}

#endif
