// The netcode's figures, from the simulator. Bots change their input about six times a second.
#include "tests/net/jumps.h"
#include "tests/net/shop.h"
#include "tests/net/sticks.h"

#include <inttypes.h>
#include <stdio.h>

enum { SEEDS = 10, SECONDS = 60 };

static struct simulator *start(struct pack *pack, uint64_t seed, struct weather weather) {
    struct simulator *sim = sim_create(NULL, pack, seed);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) sim_add(sim, seat, weather);
    sim_run(sim, 3 * SECOND_MS);
    return sim;
}

static void measure_link(const char *title, struct weather weather) {
    double ticks = 0, stalled = 0, replaced = 0;
    uint64_t desyncs = 0;
    int in_step = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct simulator *sim = start(NULL, seed, weather);
        sim_run(sim, SECONDS * SECOND_MS);
        ticks += 2.0 * sim_tick(sim);
        stalled += sim->clients[0].status->stalled_ticks + sim->clients[1].status->stalled_ticks;
        replaced += (double)sim->shared.replaced_inputs;
        desyncs += sim->shared.desyncs;
        in_step += sim->clients[0].wrong_hashes + sim->clients[1].wrong_hashes == 0 &&
                   sim->clients[0].status->confirmed_tick > SECONDS * 59;
        sim_destroy(sim);
    }
    printf("| %s | %" PRIu64 " desyncs; %d of %d matches on one hash; ", title, desyncs, in_step,
           SEEDS);
    printf("%.2f%% of ticks stalled; %.2f%% of inputs replaced |\n", 100 * stalled / ticks,
           100 * replaced / ticks);
}

static void measure_sticks(const char *title, struct weather weather) {
    volley_rules rules = *sticks_rules();
    rules.join = NULL;
    double ticks = 0, bytes = 0, replaced = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct simulator *sim = sim_create(&rules, NULL, seed);
        for (int seat = 0; seat < VOLLEY_SEATS; seat++)
            sim_add(sim, seat, weather)->uses_bot = true;
        sim_run(sim, SECONDS * SECOND_MS);
        ticks += 2.0 * sim_tick(sim);
        bytes += (double)(sim->clients[0].bytes_up + sim->clients[1].bytes_up);
        replaced += (double)sim->shared.replaced_inputs;
        sim_destroy(sim);
    }
    printf("| two sticks, %s | %.1f kB/s up and %.2f%% of inputs replaced |\n", title,
           bytes / ticks * VOLLEY_TICK_HZ / 1000, 100 * replaced / ticks);
}

static void measure_traffic_and_outage(void) {
    struct simulator *sim = start(NULL, 1, (struct weather){100, 5});
    struct client *c = &sim->clients[0];
    c->bytes_up = c->bytes_down = 0;
    sim_run(sim, SECONDS * SECOND_MS);
    printf("| 100 ms, every tick checked | %.2f kB/s up and %.2f down, with headers |\n",
           (double)c->bytes_up / SECONDS / 1000, (double)c->bytes_down / SECONDS / 1000);
    sim->clients[1].weather.cut = true;
    sim_run(sim, 30 * SECOND_MS);
    sim->clients[1].weather.cut = false;
    sim_run(sim, 3 * SECOND_MS);
    printf("| partner cut off for 30 s | %u stalled ticks for the other player |\n",
           c->status->stalled_ticks);
    sim_destroy(sim);
}

// Each input has 32 bytes, of which one changes six times a second.
static void measure_seats(uint32_t seats) {
    struct simulator *sim = sim_create(shop_rules(), NULL, 1);
    sim->setup.seats = seats;
    for (int seat = 0; seat < (int)seats; seat++)
        sim_add(sim, seat, (struct weather){100, 5})->uses_bot = true;
    sim_run(sim, 3 * SECOND_MS);
    struct client *c = &sim->clients[0];
    c->bytes_up = c->bytes_down = 0;
    sim_run(sim, SECONDS * SECOND_MS);
    printf("| %u seats, inputs of 32 bytes, 100 ms | %.2f kB/s up and %.2f down, for each |\n",
           seats, (double)c->bytes_up / SECONDS / 1000, (double)c->bytes_down / SECONDS / 1000);
    sim_destroy(sim);
}

static void measure_resync(void) {
    struct simulator *sim = start(sim_pack("(defn main [] (forever (repeat 17 (fire :dir (rand "
                                           "360) :speed (rand 0.5 1) :life 120)) (wait 1)))",
                                           NULL),
                                  1, (struct weather){100, 5});
    struct client *c = &sim->clients[0];
    c->fault_tick = c->status->tick + 1;
    int ms = 0;
    for (; c->status->resyncs == 0 && ms < 10 * SECOND_MS; ms++) sim_run(sim, 1);
    printf("| 100 ms, a fault among 2,000 bullets | back in step %d ms after the fault |\n", ms);
    sim_destroy(sim);
}

int main(void) {
    printf("| link | measured |\n| --- | --- |\n");
    measure_link("150 ms, ±15 ms each way, 10% loss", (struct weather){150, 15, 10});
    measure_link("300 ms, 25% loss in bursts of 5", (struct weather){300, 15, 25, 5});
    measure_sticks("100 ms, 1% loss", (struct weather){100, 5, 1});
    measure_sticks("100 ms, 1% loss in bursts of 5", (struct weather){100, 5, 1, 5});
    measure_sticks("300 ms, 25% loss in bursts of 5", (struct weather){300, 15, 25, 5});
    measure_traffic_and_outage();
    measure_seats(2);
    measure_seats(4);
    measure_resync();
    uint32_t depth;
    uint64_t without = jumps_count(0, 240, &depth), with = jumps_count(12, 240, &depth);
    printf("| 100 ms, four minutes of the default pack | %" PRIu64
           " shots displaced by rollbacks (%u deep at most); %" PRIu64
           " with `aim_delay_ticks` at 0 |\n",
           with, depth, without);
    return 0;
}
