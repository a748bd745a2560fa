// Plants a thousand faults in clients, and requires that each is named exactly, and healed.
#include "tests/net/simulator.h"
#include "tests/support/suite.h"

#include <string.h>

static const char *const SECTIONS[] = {"game",    "director", "ships",  "trail",   "shots",
                                       "items",   "enemies",  "wounds", "world",   "random",
                                       "targets", "inputs",   "tags",   "globals", "bullets",
                                       "lasers",  "ghosts",   "tasks",  "heap"};
enum { SECTION_COUNT = sizeof SECTIONS / sizeof *SECTIONS, BATCH = 100 };

// What the verdict `outside` rests on.
static bool second_run_was_right(const struct simulator *sim) {
    struct evidence evidence = {0};
    struct wire wire = wire_reader(sim->evidence.bytes, sim->evidence.size);
    wire_evidence(&wire, sim_shape(sim), &evidence);
    const uint64_t *servers = (const void *)sim->hashes.bytes;
    return evidence.has_rerun && evidence.rerun_hash == servers[evidence.first_tick - 1];
}

// Targets are set anew on each tick, so a fault in them heals by itself.
START_TEST(each_fault_is_named_and_healed) {
    bool hit[SECTION_COUNT] = {0};
    int self_healed = 0;
    for (unsigned seed = (unsigned)_i * BATCH; seed < ((unsigned)_i + 1) * BATCH; seed++) {
        struct simulator *sim = sim_create(NULL, NULL, seed);
        struct client *client = sim_add(sim, 0, (struct weather){40 + sim_draw(sim, 120), 15, 10});
        sim_add(sim, 1, client->weather);
        client->fault_tick = 2 + sim_draw(sim, 200);
        client->fault_section = SECTIONS[seed % SECTION_COUNT];
        client->fault_bit = seed % 3 ? 0 : sim_draw(sim, 64);
        for (int ms = 0;
             ms < 15 * SECOND_MS &&
             !(sim->evidence.size > 0 && client->status->resyncs > 0 && sim_in_step(client));
             ms += 100)
            sim_run(sim, 100);
        sim_run(sim, 300);

        struct finding *finding = sim_investigate(sim);
        ck_assert_msg(finding && finding->total == 1 && finding->tick == client->fault_tick &&
                          strcmp(finding->differences[0].name, client->fault) == 0,
                      "seed %u: planted %s at %u, found %s at %u", seed, client->fault,
                      client->fault_tick, finding ? finding->differences[0].name : "nothing",
                      finding ? finding->tick : 0);
        ck_assert_msg(second_run_was_right(sim) && sim_in_step(client) &&
                          client->status->resyncs == 1 && sim->shared.desyncs == 1,
                      "seed %u", seed);
        if (strncmp(client->fault, "tasks", 5) == 0)
            ck_assert_ptr_nonnull(strstr(finding->differences[0].origin, "stands at main.bs:1:"));
        hit[seed % SECTION_COUNT] |=
            strcmp(finding->differences[0].section, client->fault_section) == 0;
        self_healed += client->wrong_hashes == 1;
        finding_free(finding);
        sim_destroy(sim);
    }
    int sections = 0;
    for (int i = 0; i < SECTION_COUNT; i++) sections += hit[i];
    ck_assert_int_ge(sections, SECTION_COUNT - 3);
    ck_assert_int_gt(self_healed, 0);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, each_fault_is_named_and_healed, 0, seed_share(10));
}
