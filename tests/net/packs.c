// Large packs: what a client downloads, and what a replay holds.
#include "tests/net/scene.h"
#include "tests/net/shop.h"

#include "volley/replay.h"

#include <sodium.h>

enum { MAP_BYTES = 3 << 20, MUSIC_BYTES = 200000 };

static uint8_t map[MAP_BYTES], music[MUSIC_BYTES];
static volley_file files[] = {{"empty", NULL, 0},
                              {"map", map, sizeof map},
                              {"music", music, sizeof music},
                              {"music again", music, sizeof music}};
static const volley_pack FILES = {"world", files, 4};

static void create(const volley_rules *rules) {
    randombytes_buf_deterministic(map, sizeof map, (uint8_t[randombytes_SEEDBYTES]){1});
    randombytes_buf_deterministic(music, sizeof music, (uint8_t[randombytes_SEEDBYTES]){2});
    sim = sim_create(rules, pack_from_files(&FILES, NULL), 1);
    sim->setup.min_players = 1;
    a = sim_add(sim, 0, (struct weather){40, 2, 1});
}

START_TEST(a_files_name_is_its_blake2b) {
    randombytes_buf_deterministic(map, sizeof map, (uint8_t[randombytes_SEEDBYTES]){1});
    for (size_t size = 0; size < 1000; size += size < 300 ? 1 : 97) {
        uint8_t ours[DIGEST_BYTES], libsodiums[DIGEST_BYTES];
        blake2b(map, size, ours);
        crypto_generichash(libsodiums, sizeof libsodiums, map, size, NULL, 0);
        ck_assert_mem_eq(ours, libsodiums, DIGEST_BYTES);
    }
}
END_TEST

static void count_download(void *user, const volley_file_id *file, const uint8_t *bytes) {
    ck_assert_mem_eq(bytes, file->size == MAP_BYTES ? map : music, file->size);
    ++*(int *)((struct client *)user)->notes;
}

START_TEST(a_download_reports_its_progress_and_fetches_each_file_once) {
    int downloads = 0;
    create(shop_rules());
    a->notes = &downloads;
    a->options.downloaded = count_download;
    RUN_UNTIL(a->session && a->status->downloaded_bytes > 0);
    ck_assert_uint_eq(a->status->download_bytes, MAP_BYTES + MUSIC_BYTES);
    ck_assert_uint_lt(a->status->downloaded_bytes, MUSIC_BYTES);
    run_until_in_step(a);
    ck_assert_uint_eq(a->status->downloaded_bytes, MAP_BYTES + MUSIC_BYTES);
    ck_assert_int_eq(downloads, 2);
    ck_assert_uint_lt(a->status->bytes_down, (MAP_BYTES + MUSIC_BYTES) * 11 / 10);
    assert_well_and_end();
}
END_TEST

START_TEST(a_download_leaves_the_budget_of_snapshots_alone) {
    create(shop_rules());
    RUN_UNTIL(a->session && a->status->downloaded_bytes > 0);
    for (int period = 1; period < 10; period++) {
        sim->shared.bulk_bytes = SNAPSHOT_RESERVE_BYTES;
        match_update(sim->match, sim->now_us + (uint64_t)tick_to_us(period));
        ck_assert_int_eq(sim->shared.bulk_bytes, SNAPSHOT_RESERVE_BYTES);
    }
    sim_destroy(sim);
}
END_TEST

START_TEST(a_download_goes_on_after_a_new_connection) {
    create(shop_rules());
    const uint32_t before_loss_bytes = _i == 0 ? MAP_BYTES / 2 : MAP_BYTES;
    RUN_UNTIL(a->session && a->status->downloaded_bytes > before_loss_bytes);
    a->connection->dead = true;
    run_until_in_step(a);
    ck_assert_uint_eq(a->status->download_bytes, MAP_BYTES + MUSIC_BYTES);
    ck_assert_uint_lt(a->status->bytes_down, (MAP_BYTES + MUSIC_BYTES) * 12 / 10);
    assert_well_and_end();
}
END_TEST

START_TEST(a_lone_download_has_its_full_pace_on_a_servers_budget) {
    create(shop_rules());
    sim->has_servers_budget = true;
    a->weather = (struct weather){2};
    RUN_UNTIL(a->session && a->status->downloaded_bytes > 0);
    sim_run(sim, SECOND_MS);
    ck_assert_uint_gt(a->status->downloaded_bytes, 1800000);
    sim_destroy(sim);
}
END_TEST

START_TEST(a_built_in_file_is_not_downloaded) {
    volley_rules rules = *shop_rules();
    rules.packs = (const volley_pack *const[]){&FILES, NULL};
    create(&rules);
    run_until_in_step(a);
    ck_assert_uint_lt(a->status->bytes_down, 10000);
    assert_well_and_end();
}
END_TEST

// The host takes its time, has the map, and has music of the right size with one wrong byte.
START_TEST(only_what_the_host_lacks_is_downloaded) {
    create(shop_rules());
    a->options.has_files = true;
    music[5] ^= 1;
    for (int i = 0; i < 2; i++) {
        RUN_UNTIL(a->session && volley_session_wanted_file(a->session));
        sim_run(sim, 300);
        const volley_file_id *wanted = volley_session_wanted_file(a->session);
        ck_assert_str_eq(wanted->name, files[1 + i].name);
        volley_session_provide_file(a->session, files[1 + i].bytes, wanted->size);
    }
    run_until_in_step(a);
    ck_assert_uint_eq(a->status->download_bytes, MUSIC_BYTES);
    assert_well_and_end();
}
END_TEST

START_TEST(a_reload_sends_and_records_only_what_has_changed) {
    create(shop_rules());
    run_until_in_step(a);
    const uint64_t sent = a->status->bytes_down, recorded = sim->journal.size;
    files[3] = (volley_file){"tuning", (const uint8_t *)"speed 5", 7};
    struct pack *changed = pack_from_files(&FILES, NULL);
    match_reload(sim->match, changed);
    pack_release(changed);
    sim_run(sim, SECOND_MS);
    ck_assert_uint_eq(sim->reports[MATCH_RELOADED], 1);
    ck_assert(a->status->bytes_down - sent < 10000 && sim->journal.size - recorded < 10000);

    volley_error error;
    volley_replay *replay =
        volley_replay_open(shop_rules(), sim->journal.bytes, sim->journal.size, &error);
    ck_assert_msg(replay && volley_replay_seek(replay, sim_tick(sim), &error), "%s", error.message);
    volley_replay_close(replay);
    assert_well_and_end();
}
END_TEST

// The newcomer answers more manifests in a second than a peer may send other messages.
START_TEST(the_large_files_of_reloads_are_looked_for_at_the_host) {
    enum { RELOADS = 60 };
    create(shop_rules());
    files[1].size = 0;
    files[3].size = 0;
    run_until_in_step(a);
    for (int revision = 1; revision <= RELOADS; revision++) {
        music[0] += 1;
        struct pack *changed = pack_from_files(&FILES, NULL);
        match_reload(sim->match, changed);
        pack_release(changed);
        RUN_UNTIL(sim->reports[MATCH_RELOADED] == (uint32_t)revision);
        sim_run(sim, SECOND_MS);
    }
    music[0] -= RELOADS;

    b = sim_add(sim, 1, (struct weather){2});
    b->options.has_files = true;
    for (int question = 0; question < 2 + RELOADS; question++) {
        RUN_UNTIL(b->session && volley_session_wanted_file(b->session));
        const size_t size = volley_session_wanted_file(b->session)->size;
        volley_session_provide_file(b->session, size == MAP_BYTES ? map : music, size);
        music[0] += size == MUSIC_BYTES;
    }
    run_until_in_step(b);
    ck_assert_uint_lt(b->status->bytes_down, MUSIC_BYTES);
    ck_assert_uint_eq(sim->reports[MATCH_EXPELLED], 0);
    assert_well_and_end();
}
END_TEST

START_TEST(a_replay_cannot_change_its_seats_after_its_header) {
    create(shop_rules());
    sim_run(sim, 1);
    const struct timeline *timeline = match_timeline(sim->match);
    const struct replay_header header = replay_header_for(timeline, "twice", 0);
    struct buffer honest = {0}, forged = {0};
    ck_assert(record_start(&honest, &header, timeline, LARGE_PACKS_APART));
    struct wire wire = wire_reader(honest.bytes, honest.size);
    wire_signature(&wire, &(uint32_t){0});
    wire_record(&wire, &(uint8_t){0}, &(const uint8_t *){NULL}, &(size_t){0});
    const size_t setup_at = wire.at;
    wire_record(&wire, &(uint8_t){0}, &(const uint8_t *){NULL}, &(size_t){0});
    ck_assert(buffer_append(&forged, honest.bytes, wire.at) &&
              record_file(&forged, sim->pack->entries[0].blob) &&
              buffer_append(&forged, honest.bytes + setup_at, honest.size - setup_at));

    struct replay replay;
    ck_assert(replay_open(&replay, forged.bytes, forged.size, NULL) && replay.damaged);
    replay_close(&replay);
    buffer_free(&honest);
    buffer_free(&forged);
    sim_destroy(sim);
}
END_TEST

START_TEST(a_replay_with_files_apart_names_them_and_can_be_made_whole) {
    create(shop_rules());
    sim_run(sim, 1);
    const struct timeline *timeline = match_timeline(sim->match);
    const struct replay_header header = replay_header_for(timeline, "apart", 0);
    struct buffer apart = {0}, whole = {0};
    ck_assert(record_start(&apart, &header, timeline, LARGE_PACKS_APART));
    ck_assert_uint_lt(apart.size, 1000);
    volley_error error;
    ck_assert(!volley_replay_open(shop_rules(), apart.bytes, apart.size, &error));
    ASSERT_HAS(error.message, "lacks its pack's file 'map'");

    struct replay replay;
    ck_assert(replay_open(&replay, apart.bytes, apart.size, NULL));
    replay_supply_from(&replay, sim->pack);
    ck_assert(replay_write_whole(&replay, apart.bytes, &whole));
    ck_assert_uint_lt(whole.size, MAP_BYTES + MUSIC_BYTES + 1000);
    volley_replay *opened = volley_replay_open(shop_rules(), whole.bytes, whole.size, &error);
    ck_assert_msg(opened, "%s", error.message);
    volley_replay_close(opened);
    replay_close(&replay);
    buffer_free(&apart);
    buffer_free(&whole);
    sim_destroy(sim);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, a_files_name_is_its_blake2b);
    tcase_add_test(tests, a_download_reports_its_progress_and_fetches_each_file_once);
    tcase_add_test(tests, a_download_leaves_the_budget_of_snapshots_alone);
    tcase_add_loop_test(tests, a_download_goes_on_after_a_new_connection, 0, 2);
    tcase_add_test(tests, a_lone_download_has_its_full_pace_on_a_servers_budget);
    tcase_add_test(tests, a_built_in_file_is_not_downloaded);
    tcase_add_test(tests, only_what_the_host_lacks_is_downloaded);
    tcase_add_test(tests, a_reload_sends_and_records_only_what_has_changed);
    tcase_add_test(tests, the_large_files_of_reloads_are_looked_for_at_the_host);
    tcase_add_test(tests, a_replay_cannot_change_its_seats_after_its_header);
    tcase_add_test(tests, a_replay_with_files_apart_names_them_and_can_be_made_whole);
}
