// Plays the zoo over a simulated link until it desyncs, and saves the bundle that a server would.
//
//     zoo-match SERVER_MODULE CLIENT_MODULE SEED ROUND_TRIP_MS LOSS_PERCENT FOLDER
//
// The server and each client get a copy of their module, and so statics of their own. Whatever the
// bug, the story is the same: a process has had an earlier match, another begins on the server, a
// player drops and comes back, and the other restarts their program. The exit status is 1 if
// nothing desyncs.
#include "host/modules/library.h"
#include "host/modules/module.h"
#include "host/records/bundle.h"
#include "host/system/file.h"
#include "tests/net/simulator.h"
#include "volley/sandbox.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { STORY_S = 25, OTHER_MATCH_S = 2, DROP_S = 4, RETURN_S = 9, RESTART_S = 12 };

struct peer {
    const volley_rules *rules;
    void (*draw)(void *game);
};

static struct peer load_peer(const char *path) {
    struct library *library = library_open(path, NULL);
    if (!library) abort();
    const volley_rules *(*game)(void) =
        (const volley_rules *(*)(void))library_find(library, "volley_game");
    return (struct peer){game(), (void (*)(void *))library_find(library, "zoo_draw")};
}

static void draw(struct client *client, void *game, uint32_t tick) {
    (void)tick;
    const struct peer *peer = client->notes;
    if (!peer->rules->sandbox) {
        peer->draw(game);
        return;
    }
    const volley_value address = {volley_sandbox_address(peer->rules, game)};
    if (!volley_sandbox_call(peer->rules, game, "zoo_draw", &address, 1, NULL, NULL)) abort();
}

// A sandboxed zoo cannot read the environment, and learns its bug from the pack.
static struct pack *make_pack(const volley_rules *rules) {
    const char *bug = rules->sandbox ? getenv("ZOO_BUG") : NULL;
    const volley_file file = {"bug", (const uint8_t *)bug, bug ? strlen(bug) : 0};
    return pack_from_files(&(volley_pack){"zoo", &file, bug ? 1 : 0}, NULL);
}

static void play_earlier_match(const volley_rules *rules, uint64_t seed) {
    struct pack *pack = make_pack(rules);
    struct timeline timeline;
    timeline_open(&timeline, rules, pack, seed, NULL);
    while (timeline.tick < 45) timeline_step(&timeline, &(struct tick_inputs){0}, NULL, NULL);
    timeline_close(&timeline);
    pack_release(pack);
}

// As in a program that has been running for a while: free memory is full of leftovers, in no order.
static void use_heap(struct simulator *sim) {
    uint8_t *volatile blocks[64];
    for (int i = 0; i < 64; i++) {
        size_t size = 8 + 16 * sim_draw(sim, 4);
        blocks[i] = memset(malloc(size), (int)sim_draw(sim, 256), size);
    }
    for (int i = 0, start = (int)sim_draw(sim, 64); i < 64; i++)
        free(blocks[(start + 27 * i) % 64]);
}

static void start_client(struct client *client) {
    use_heap(client->sim);
    sim_restart_client(client);
}

static void play_story(struct simulator *sim) {
    struct timeline other_match = {0};
    for (uint32_t ms = 0; ms < STORY_S * SECOND_MS && sim->evidence.size == 0; ms += 10) {
        sim->clients[1].weather.cut = ms >= DROP_S * SECOND_MS && ms < RETURN_S * SECOND_MS;
        if (ms == RESTART_S * SECOND_MS) start_client(&sim->clients[0]);
        if (ms == OTHER_MATCH_S * SECOND_MS)
            timeline_open(&other_match, sim->rules, sim->pack, 0, NULL);
        use_heap(sim);
        sim_run(sim, 10);
    }
    timeline_close(&other_match);
}

// Empty if a second run does not give the replay's hash.
static struct buffer compute_state(const volley_rules *rules, const struct replay *replay,
                                   uint32_t tick) {
    struct timeline timeline;
    struct snapshot snapshot = {0};
    replay_start(replay, rules, &timeline, NULL);
    replay_seek(replay, &timeline, tick, NULL);
    timeline_save(&timeline, &snapshot, NULL);
    timeline_close(&timeline);
    if (tick == 0 || snapshot.hash != replay_hash(replay, tick)) buffer_free(&snapshot.state);
    return snapshot.state;
}

static bool save_bundle(const struct simulator *sim, const volley_rules *client, const char *folder,
                        volley_error *error) {
    struct evidence evidence = {0};
    struct wire wire = wire_reader(sim->evidence.bytes, sim->evidence.size);
    wire_evidence(&wire, sim_shape(sim), &evidence);
    struct replay replay;
    replay_open(&replay, sim->journal.bytes, sim->journal.size, NULL);
    struct bundle_states states = {compute_state(sim->rules, &replay, evidence.first_tick - 1),
                                   compute_state(sim->rules, &replay, evidence.state_tick)};
    const struct bundle_facts facts = {"keeper", 1, module_build(client), module_build(sim->rules)};

    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.vrp", folder);
    bool saved = file_write(path, sim->journal.bytes, sim->journal.size, FILE_SHARED, error) &&
                 bundle_save(folder, &facts, &sim->evidence, &states, path, error);
    buffer_free(&states.agreed);
    buffer_free(&states.server);
    replay_close(&replay);
    return saved;
}

int main(int argc, char **argv) {
    if (argc != 7) return 2;
    uint64_t seed = strtoull(argv[3], NULL, 10);
    struct weather weather = {.round_trip_ms = (uint32_t)strtoul(argv[4], NULL, 10),
                              .loss_percent = (uint32_t)strtoul(argv[5], NULL, 10)};
    weather.jitter_ms = weather.round_trip_ms / 10;
    struct peer server = load_peer(argv[1]), clients[2] = {load_peer(argv[2]), load_peer(argv[2])};
    if (seed % 3 != 0)
        play_earlier_match(seed % 3 == 1 ? server.rules : clients[1].rules, seed + 2);

    struct simulator *sim = sim_create(server.rules, make_pack(server.rules), seed);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        struct client *client = sim_add(sim, seat, weather);
        client->rules = clients[seat].rules;
        client->notes = &clients[seat];
        client->watch = draw;
        start_client(client);
    }
    play_story(sim);
    fprintf(stderr, "confirmed %u\n",
            volley_session_status(sim->clients[1].session)->confirmed_tick);

    volley_error error = {"no desync"};
    bool saved = sim->evidence.size > 0 && save_bundle(sim, clients[0].rules, argv[6], &error);
    if (!saved) puts(error.message);
    sim_destroy(sim);
    return !saved;
}
