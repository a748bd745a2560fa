// Two simulated hours of load, rollouts and outages, under a model of Agones with our manifests.
//
// Each server is the real plan of what to tell Agones, and the real rule for retiring, around a
// list of matches. Its pod takes 20 s to start. One allocation in twenty is never used.
#include "proto/timeline/hash_chain.h"
#include "server/store/peers.h"
#include "tests/fleet/simulated_agones.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <string.h>

#define SECONDS(count) ((uint64_t)(count)*1000000)
#define MINUTES(count) SECONDS((count)*60)

enum { STEP_US = 50000, MATCHES_MAX = 512, SET_UPS_MAX = 256, POD_START_S = 20 };

struct process {
    int serial; // Of its GameServer.
    bool is_up, is_retiring;
    struct agones_plan plan;
    uint64_t ends_us[MATCHES_MAX], handed_over_us;
    uint32_t matches, opened;
    struct peer advert; // What its peers know of it, which is up to half a second old.
};

static struct world {
    struct simulated_agones agones;
    struct process processes[GAME_SERVERS_MAX];
    struct peers view;
    struct set_up {
        uint64_t due_us; // 0 for none.
        int server, serial;
    } set_ups[SET_UPS_MAX];
    uint64_t now_us, random, redis_back_us, failing_since_us, longest_failure_us, rollout_us,
        longest_rollout_us;
    bool is_redis_down;
    int64_t size_before_outage, largest;
    uint32_t allocations, failures, refusals, hand_overs;
} world;

static uint64_t random_below(uint64_t bound) {
    world.random = hash_chain_extend(world.random, 1);
    return world.random % bound;
}

// ---- Servers ----

static bool is_draining(int index) {
    return world.processes[index].is_retiring || world.agones.servers[index].state == GS_SHUTDOWN;
}

static uint32_t room_of(int index) {
    const struct process *process = &world.processes[index];
    const int64_t room = world.agones.manifests.capacity - process->matches;
    return process->is_up && !is_draining(index) && room > 0 ? (uint32_t)room : 0;
}

static void add_match(struct process *process, uint64_t ends_us) {
    if (process->matches == MATCHES_MAX) ck_abort_msg("a server is given far too many matches");
    process->ends_us[process->matches++] = ends_us;
}

// Returns the peer with the most room, and fills in the view of the first few.
static struct process *view_peers(void) {
    struct peers *view = &world.view;
    struct process *best = NULL;
    view->count = 0;
    for (struct process *peer = world.processes; peer < world.processes + GAME_SERVERS_MAX;
         peer++) {
        if (!peer->is_up || peer->advert.room == 0 || view->count == PEERS_IN_VIEW_MAX) continue;
        view->items[view->count++] = peer->advert;
        if (!best || peer->advert.room > best->advert.room) best = peer;
    }
    return best;
}

static void hand_over(int index) {
    struct process *process = &world.processes[index];
    const bool is_terminated = world.agones.servers[index].state == GS_SHUTDOWN;
    if (!is_terminated && world.now_us < process->handed_over_us + RETIREMENT_HAND_OVER_US) return;
    struct process *peer = view_peers();
    if (!peer || (!is_terminated && !peers_have_room_to_spare(
                                        &world.view, (uint32_t)world.agones.manifests.capacity)))
        return;
    add_match(peer, process->ends_us[--process->matches]);
    process->handed_over_us = world.now_us;
    world.hand_overs++;
}

static void step_server(int index) {
    struct game_server *server = &world.agones.servers[index];
    struct process *process = &world.processes[index];
    if (server->state == GS_SHUTDOWN && process->matches == 0) {
        server->state = GS_NONE;
        process->is_up = false;
    }
    if (server->state == GS_NONE || world.now_us < server->created_us + SECONDS(POD_START_S))
        return;
    if (!process->is_up) *process = (struct process){server->serial, .is_up = true};

    if (world.now_us % (SECONDS(1) / 2) == 0) {
        for (uint32_t i = process->matches; i-- > 0;)
            if (world.now_us >= process->ends_us[i])
                process->ends_us[i] = process->ends_us[--process->matches];
        process->advert.room =
            world.is_redis_down || process->plan.unwanted_us ? 0 : room_of(index);
        process->advert.matches = process->matches;
    }
    process->is_retiring |= agones_plan_may_retire(&process->plan, world.now_us);
    if (is_draining(index) && process->matches > 0) hand_over(index);

    const struct agones_news news = {.matches = process->matches,
                                     .max_matches = world.agones.manifests.capacity,
                                     .opened = process->opened,
                                     .has_room = room_of(index) > 0,
                                     .has_store = !world.is_redis_down,
                                     .are_peers_full = process->plan.unwanted_us && !view_peers(),
                                     .leaving = is_draining(index) && process->matches == 0};
    const enum agones_call call = agones_plan_next(&process->plan, news, world.now_us);
    if (call != AGONES_NO_CALL) agones_model_call(&world.agones, server, &process->plan, call);
}

// ---- The backend ----

static bool is_outage_felt(void) {
    return world.is_redis_down || world.now_us < world.redis_back_us + SECONDS(3);
}

static void allocate(void) {
    const int index = agones_model_allocate(&world.agones);
    if (!is_outage_felt()) {
        world.allocations++;
        world.failures += index < 0;
    }
    if (index >= 0 || is_outage_felt() || !world.failing_since_us)
        world.failing_since_us = index >= 0 || is_outage_felt() ? 0 : world.now_us;
    if (world.failing_since_us && world.now_us - world.failing_since_us > world.longest_failure_us)
        world.longest_failure_us = world.now_us - world.failing_since_us;
    if (index < 0 || random_below(20) == 0) return;
    struct set_up *set_up = world.set_ups;
    while (set_up->due_us) set_up++;
    *set_up = (struct set_up){world.now_us + random_below(SECONDS(2)) + 1, index,
                              world.agones.servers[index].serial};
}

// A server that has no room places the match on a peer. A match lasts from 2 to 18 minutes.
static void set_match_up(const struct set_up *set_up) {
    const struct game_server *server = &world.agones.servers[set_up->server];
    struct process *process = &world.processes[set_up->server];
    if (world.is_redis_down) return;
    if (server->serial != set_up->serial || server->state < GS_RESERVED ||
        server->state == GS_SHUTDOWN)
        ck_abort_msg("at %d s an allocation has been undone", (int)(world.now_us / SECONDS(1)));
    process->opened++;
    if (room_of(set_up->server) == 0) process = view_peers();
    if (process) add_match(process, world.now_us + MINUTES(2) + random_below(MINUTES(16)));
    world.refusals += !process;
}

// New matches a second: a rise, a peak with a surge in it, a fall, and a night.
static double arrival_rate(double minute) {
    if (minute < 1) return 0;
    if (minute < 30) return 5 * minute / 30;
    if (minute < 70) return minute >= 50 && minute < 53 ? 10 : 5;
    return minute < 90 ? 5 - 4.7 * (minute - 70) / 20 : 0.3;
}

// ---- A run ----

static void cause_events(void) {
    const uint64_t minute = world.now_us / MINUTES(1);
    const bool is_redis_down = minute == 20 || (minute >= 60 && minute < 65) || minute == 110;
    const int64_t size = agones_model_count(&world.agones, -1);

    // The autoscaler may yet answer to what came before the outage.
    if (is_redis_down && !world.is_redis_down) world.size_before_outage = size + 1;
    if (is_redis_down && size > world.size_before_outage) ck_abort_msg("an outage grows the fleet");
    if (is_redis_down) world.redis_back_us = world.now_us;
    world.is_redis_down = is_redis_down;
    if (size > world.largest) world.largest = size;

    if (world.now_us == MINUTES(35) || world.now_us == MINUTES(82) ||
        world.now_us == MINUTES(105)) {
        ck_assert_msg(world.rollout_us == 0, "a rollout has not ended");
        world.agones.version++;
        world.rollout_us = world.now_us;
    }
    if (!world.rollout_us || agones_model_count(&world.agones, world.agones.version - 1) > 0)
        return;
    if (world.now_us - world.rollout_us > world.longest_rollout_us)
        world.longest_rollout_us = world.now_us - world.rollout_us;
    world.rollout_us = 0;
}

static void step(void) {
    cause_events();
    agones_model_step(&world.agones, world.now_us);
    for (int index = 0; index < GAME_SERVERS_MAX; index++) step_server(index);
    const double rate = arrival_rate((double)world.now_us / (double)MINUTES(1));
    if ((double)random_below(SECONDS(1)) < rate * STEP_US) allocate();
    for (struct set_up *set_up = world.set_ups; set_up < world.set_ups + SET_UPS_MAX; set_up++) {
        if (!set_up->due_us || world.now_us < set_up->due_us) continue;
        set_match_up(set_up);
        set_up->due_us = 0;
    }
}

START_TEST(a_fleet_has_room_through_load_rollouts_and_outages) {
    memset(&world, 0, sizeof world);
    world.random = (uint64_t)_i;
    agones_model_begin(&world.agones);
    for (world.now_us = SECONDS(10); world.now_us < MINUTES(120); world.now_us += STEP_US) step();

    const struct manifests *manifests = &world.agones.manifests;
    const int64_t size = agones_model_count(&world.agones, -1);
    printf(
        "seed %d: %u of %u allocations failed, for %.0f s at most; %u matches refused, %u handed "
        "over; %d servers at most, %d at the end, %d made; the longest rollout took %.0f s\n",
        _i, world.failures, world.allocations, (double)world.longest_failure_us / 1e6,
        world.refusals, world.hand_overs, (int)world.largest, (int)size, world.agones.created,
        (double)world.longest_rollout_us / 1e6);
    fflush(stdout);
    ck_assert_uint_eq(world.failures, 0);
    ck_assert_uint_eq(world.refusals, 0);
    ck_assert(world.rollout_us == 0 && world.longest_rollout_us < MINUTES(10));
    ck_assert_int_le(size * manifests->capacity, manifests->min_capacity + manifests->buffer);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, a_fleet_has_room_through_load_rollouts_and_outages, 1, 11);
}
