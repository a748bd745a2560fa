// A random mix of every fault, and then a good link.
#include "tests/net/simulator.h"

#include "tests/net/shop.h"
#include "tests/net/sticks.h"

#include <malloc.h>
#include <stdio.h>

enum { ROUNDS = 10, MEMORY_BYTES_MAX = 24 << 20 };

static struct weather draw_weather(struct simulator *sim) {
    struct weather weather = {sim_draw(sim, 320)};
    weather.jitter_ms = sim_draw(sim, 40);
    weather.loss_percent = sim_draw(sim, 30);
    weather.burst_packets = sim_draw(sim, 6);
    weather.duplicate_percent = sim_draw(sim, 10);
    if (sim_draw(sim, 4) == 0) {
        weather.rate_kbit_s = 48 + sim_draw(sim, 200);
        weather.queue_ms = 50 + sim_draw(sim, 500);
    }
    return weather;
}

static void reload(struct simulator *sim) {
    char script[100];
    snprintf(script, sizeof script, "(defn foe [] (ring %u :speed 6) (wait 30))", sim_draw(sim, 9));
    struct pack *pack = sim_pack(script, NULL);
    match_reload(sim->match, pack);
    pack_release(pack);
}

static void strike(struct simulator *sim) {
    struct client *c = &sim->clients[sim_draw(sim, (uint32_t)sim->client_count)];
    switch (sim_draw(sim, 10)) {
    case 0: c->weather.cut = !c->weather.cut; break;
    case 1: c->suspended = !c->suspended; break;
    case 2: c->connection->dead = true; break;
    case 3: sim_restart_client(c); break;
    case 4: volley_session_pause(c->session, sim_draw(sim, 2)); break;
    case 5: reload(sim); break;
    case 7:
        // A match ends when no seat is held.
        if (c != sim->clients && sim->clients->status->seat >= 0 &&
            match_status(sim->match)->seats[sim->clients->status->seat].held)
            volley_session_leave(c->session);
        sim_run(sim, sim_draw(sim, 500));
        sim_restart_client(c);
        break;
    case 6:
        if (sim_tick(sim) > 0) sim_crash(sim, sim_draw(sim, 40));
        break;
    default: c->weather = draw_weather(sim);
    }
}

static const char *describe(const struct client *c) {
    static char text[1200];
    const volley_status *s = c->status;
    snprintf(text, sizeof text,
             "seat %d is in phase %d, at tick %u, and has confirmed %u of %u. %s", s->seat,
             s->phase, s->tick, s->confirmed_tick, sim_tick(c->sim), s->message);
    return text;
}

// Fills the seats with players who are alone or share a couch, and adds a spectator.
static void add_clients(struct simulator *sim) {
    const bool is_shop = sim->rules == shop_rules();
    const uint32_t seats = sim->setup.seats =
        is_shop ? 1 + sim_draw(sim, VOLLEY_SEATS_MAX) : VOLLEY_SEATS;
    sim->setup.min_players = 1 + sim_draw(sim, seats);
    for (uint32_t seated = 0; seated < seats; seated++) {
        const uint32_t guests = is_shop && sim_draw(sim, 2) ? sim_draw(sim, seats - seated) : 0;
        struct client *c = sim_add_couch(sim, guests, draw_weather(sim));
        if (!is_shop) c->options.seat = (int)seated;
        c->command_ticks = is_shop ? 5 + sim_draw(sim, 60) : 0;
        seated += guests;
    }
    sim_add(sim, VOLLEY_SPECTATOR, draw_weather(sim));
    for (struct client *c = sim->clients; c < sim->clients + sim->client_count; c++) {
        c->uses_bot = sim->rules == sticks_rules() || (is_shop && sim_draw(sim, 2));
        c->clock_rate = 0.99 + sim_draw(sim, 21) / 1000.0;
        c->options.input_delay_ticks = (int)sim_draw(sim, 5) - 1;
    }
}

const char *sim_soak(uint64_t seed) {
    const volley_rules *const games[] = {sticks_rules(), NULL, shop_rules(), NULL, shop_rules()};
    size_t before = mallinfo2().uordblks;
    struct simulator *sim = sim_create(games[seed % 5], NULL, seed);
    sim->options.empty_ms = 60 * SECOND_MS;
    add_clients(sim);
    for (int round = 0; round < ROUNDS; round++) {
        sim_run(sim, 1 + sim_draw(sim, round == 5 ? 7000 : 1500));
        strike(sim);
    }
    for (struct client *c = sim->clients; c < sim->clients + sim->client_count; c++) {
        c->weather = (struct weather){.round_trip_ms = 40};
        c->suspended = false;
        c->command_ticks = 0;
    }
    sim_run(sim, 8 * SECOND_MS);

    const char *fault = sim->shared.desyncs > 0 ? "a false alarm" : sim_audit_events(sim);
    if (!fault) fault = sim_audit_commands(sim);
    for (struct client *c = sim->clients; c < sim->clients + sim->client_count; c++)
        if (!sim_in_step(c)) fault = describe(c);
    if (mallinfo2().uordblks > before + MEMORY_BYTES_MAX) fault = "memory is not bounded";
    sim_destroy(sim);
    return fault;
}
