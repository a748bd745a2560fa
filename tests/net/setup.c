// Settings, players' data and names, on the network, offline and in a replay; and games at fault.
#include "host/system/file.h"
#include "tests/net/scene.h"
#include "volley/replay.h"
#include "volley/shooter.h"

static volley_error error;

static void set_up_sticks(const char *settings, struct weather weather) {
    set_up_game(sticks_rules(), 1, NULL, weather);
    strcpy(sim->setup.settings, settings);
    a->options.player = "Ana";
    a->options.player_data = "{\"speed\": 3}";
    b->options.player = "Bo";
}

static const struct sticks *game_of(const struct client *client) {
    return volley_session_game(client->session);
}

START_TEST(settings_data_and_names_survive_late_joins_rejoins_and_crashes) {
    set_up_sticks("{\"steps\":100000}", (struct weather){120, 10, 10});
    sim_run(sim, 4 * SECOND_MS);
    volley_session_leave(b->session);
    sim_run(sim, SECOND_MS);
    b->options.player = "Céline";
    b->options.player_data = "{\"speed\":7}";
    sim_restart_client(b);
    sim_run(sim, 4 * SECOND_MS);
    sim_restart_client(a);
    sim_crash(sim, 10);
    const struct client *watcher = sim_add(sim, VOLLEY_SPECTATOR, a->weather);
    sim_run(sim, 5 * SECOND_MS);

    for (const struct client *c = a; c <= watcher; c++) {
        const struct sticks *game = game_of(c);
        ck_assert(game->last_step == 100000 && game->ships[0].speed == 3 &&
                  game->ships[1].speed == 7);
        ck_assert(game->ships[0].joins == 1 && game->ships[1].joins == 2);
        ck_assert_str_eq(c->status->players[0], "Ana");
        ck_assert_str_eq(c->status->players[1], "Céline");
        ck_assert_str_eq(c->status->settings, "{\"steps\":100000}");
        ck_assert_str_eq(c->status->pack, "test");
    }
    assert_well_and_end();
}
END_TEST

START_TEST(a_join_that_a_crash_has_lost_is_made_again) {
    set_up_sticks("", (struct weather){20});
    sim->setup.min_players = 1;
    a->suspended = true;
    sim_run(sim, 2 * SECOND_MS);
    a->suspended = false;
    run_until_in_step(a);
    sim_crash(sim, 20);
    sim_run(sim, 4 * SECOND_MS);
    ck_assert(game_of(b)->ships[0].speed == 3 && game_of(b)->ships[0].joins == 1);
    assert_well_and_end();
}
END_TEST

// With the partner's stream held up, the join's tick has been predicted without it.
START_TEST(a_join_that_reaches_the_partner_late_is_no_desync) {
    set_up_game(sticks_rules(), (uint64_t)_i, NULL, (struct weather){20});
    sim->setup.min_players = 1;
    b->weather = (struct weather){500, 10, 30};
    b->uses_bot = false;
    b->still = a->suspended = true;
    run_until_in_step(b);
    a->suspended = false;
    sim_run(sim, 4 * SECOND_MS);
    b->weather = a->weather;
    sim_run(sim, 4 * SECOND_MS);
    assert_well_and_end();
}
END_TEST

// With players who roll back, and so fail; and with players who hold still, and never would.
START_TEST(a_field_that_leaves_its_range_is_logged_with_its_value) {
    set_up_game(sticks_rules(), 1, NULL, (struct weather){100});
    strcpy(sim->setup.settings, "{\"heat\":100}");
    a->uses_bot = b->uses_bot = _i == 0;
    a->still = b->still = true;
    sim_run(sim, _i == 0 ? 4 * SECOND_MS : 32 * SECOND_MS);
    ASSERT_HAS(sim->details[MATCH_WARNING], "the game refuses its own state");
    ASSERT_HAS(sim->details[MATCH_WARNING], "and must be from 0 to 100");
    if (_i == 0) assert_ended(a, VOLLEY_FAILED, "ships.heat is 101");
    sim_destroy(sim);
}
END_TEST

START_TEST(an_outcome_that_does_not_exist_ends_the_match_and_is_named) {
    set_up_sticks(_i ? "{\"steps\":50,\"outcome\":-1}" : "{\"steps\":50,\"outcome\":77}",
                  (struct weather){20});
    sim_run(sim, 3 * SECOND_MS);
    ASSERT_HAS(sim->details[MATCH_ENDED], _i ? "the outcome -1," : "the outcome 77,");
    ck_assert_int_eq(a->status->result.outcome, VOLLEY_ABANDONED);
    assert_ended(a, VOLLEY_OVER, "");
    assert_ended(b, VOLLEY_OVER, "");
    assert_well_and_end();
}
END_TEST

// ---- Replays ----

static void count_event(void *count, const volley_event *event) {
    (void)event;
    ++*(uint32_t *)count;
}

START_TEST(a_game_plays_a_replay_and_seeks_in_it) {
    set_up_sticks("{\"steps\":300}", (struct weather){20});
    sim_run(sim, 8 * SECOND_MS);
    volley_replay *replay =
        volley_replay_open(sticks_rules(), sim->journal.bytes, sim->journal.size, &error);
    const volley_replay_status *status = volley_replay_get_status(replay);
    uint32_t shots = 0;
    while (volley_replay_step(replay, count_event, &shots, &error)) continue;
    ck_assert_str_eq(error.message, "the replay ends at tick 300");
    ck_assert_uint_eq(shots, a->status->result.team_score);
    ck_assert_str_eq(status->settings, "{\"steps\":300}");
    ck_assert_str_eq(status->players[1], "Bo");

    ck_assert(volley_replay_seek(replay, 40, &error) && status->tick == 40);
    struct sticks *game = volley_replay_game(replay);
    ck_assert(game->steps == 40 && game->ships[0].speed == 3);
    game->ships[1].y++;
    ck_assert(!volley_replay_step(replay, NULL, NULL, &error));
    ASSERT_HAS(error.message, "at tick 41 this build of the game differs");
    volley_replay_close(replay);

    sim->journal.bytes[sim->journal.size - 6] ^= 1;
    replay = volley_replay_open(sticks_rules(), sim->journal.bytes, sim->journal.size, &error);
    ck_assert(volley_replay_get_status(replay)->damaged);
    volley_replay_close(replay);
    ck_assert(
        !volley_replay_open(volley_shooter_rules(), sim->journal.bytes, sim->journal.size, &error));
    sim_destroy(sim);
}
END_TEST

START_TEST(the_stored_replay_of_format_2_plays_to_its_end) {
    size_t size;
    char *bytes = file_read("tests/fixtures/sticks-2.vrp", 1 << 20, &size, &error);
    volley_replay *replay = volley_replay_open(sticks_rules(), (uint8_t *)bytes, size, &error);
    const volley_replay_status *status = volley_replay_get_status(replay);
    while (status->tick < status->tick_count)
        ck_assert(volley_replay_step(replay, NULL, NULL, &error));
    ck_assert(bytes[4] == 2 && status->tick == 60 && !status->damaged && !status->cut_short);
    ck_assert_str_eq(status->settings, "{\"steps\":60}");
    ck_assert_str_eq(status->players[0], "Ana");
    volley_replay_close(replay);
    free(bytes);
}
END_TEST

// ---- Offline ----

static void play_own_seat(void *user, void *game, uint32_t tick, uint8_t *input) {
    (void)user;
    sticks_rules()->bot(game, 0, 1, tick, input);
}

static void play_other_seat(void *user, void *game, int seat, uint32_t tick, uint8_t *input) {
    (void)user;
    sticks_rules()->bot(game, seat, 1, tick, input);
}

static void count_certainty(void *counts, const volley_event *event, uint32_t tick,
                            volley_certainty certainty) {
    (void)event, (void)tick;
    ((uint32_t *)counts)[certainty]++;
}

START_TEST(an_offline_match_ends_on_the_hash_of_the_same_match_online) {
    set_up_sticks("{\"steps\":300}", (struct weather){20});
    sim_run(sim, 8 * SECOND_MS);

    uint32_t counts[3] = {0};
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.settings = sim->setup.settings;
    options.player_data = a->options.player_data;
    options.user = counts;
    options.input = play_own_seat;
    options.other_input = play_other_seat;
    options.event = count_certainty;
    volley_session *session = volley_session_create_offline(sticks_rules(), NULL, &options, &error);
    const volley_status *status = volley_session_status(session);
    uint64_t now_us = 5;
    while (status->phase < VOLLEY_OVER) now_us = volley_session_update(session, now_us);

    ck_assert_uint_eq(now_us / 100000, 50);
    ck_assert(status->phase == VOLLEY_OVER && status->result.outcome == VOLLEY_VICTORY);
    ck_assert_uint_eq(status->confirmed_hash, a->status->confirmed_hash);
    ck_assert(counts[VOLLEY_CONFIRMED] == status->result.team_score &&
              counts[VOLLEY_WITHDRAWN] == 0);
    volley_session_destroy(session);
    sim_destroy(sim);
}
END_TEST

START_TEST(an_offline_match_pauses_and_does_not_race_after_a_stall) {
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.pack = "embers";
    volley_session *session =
        volley_session_create_offline(volley_shooter_rules(), NULL, &options, &error);
    const volley_status *status = volley_session_status(session);
    volley_session_update(session, 0);
    volley_session_update(session, 60000000);
    ck_assert_uint_eq(status->tick, 2);
    ck_assert_int_eq(status->presence[1], VOLLEY_SEAT_EMPTY);
    ck_assert_str_eq(status->pack, "embers");
    uint64_t hash = status->confirmed_hash;
    volley_session_pause(session, true);
    volley_session_update(session, 60100000);
    ck_assert(status->paused && status->tick > 2 && status->confirmed_hash == hash);
    volley_session_destroy(session);

    options.pack = "ember";
    ck_assert(!volley_session_create_offline(volley_shooter_rules(), NULL, &options, &error));
    ck_assert_str_eq(error.message, "the game has no pack 'ember'");
}
END_TEST

START_TEST(options_of_another_size_are_refused_unread) {
    const size_t size = sizeof(volley_session_options) - 8 + 16 * (size_t)_i;
    volley_session_options *options = malloc(size);
    volley_session_defaults(options, size);
    ck_assert(!volley_session_create_offline(sticks_rules(), NULL, options, &error));
    ASSERT_HAS(error.message, "rebuild the program");
    free(options);
}
END_TEST

START_TEST(a_session_that_opens_leaves_no_error) {
    volley_session_options options;
    volley_session_defaults(&options, sizeof options);
    volley_session *session = volley_session_create_offline(sticks_rules(), NULL, &options, &error);
    ck_assert_ptr_nonnull(session);
    ck_assert_str_eq(error.message, "");
    volley_session_destroy(session);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, settings_data_and_names_survive_late_joins_rejoins_and_crashes);
    tcase_add_test(tests, a_join_that_a_crash_has_lost_is_made_again);
    tcase_add_loop_test(tests, a_join_that_reaches_the_partner_late_is_no_desync, 0, 8);
    tcase_add_loop_test(tests, a_field_that_leaves_its_range_is_logged_with_its_value, 0, 2);
    tcase_add_loop_test(tests, an_outcome_that_does_not_exist_ends_the_match_and_is_named, 0, 2);
    tcase_add_test(tests, a_game_plays_a_replay_and_seeks_in_it);
    tcase_add_test(tests, the_stored_replay_of_format_2_plays_to_its_end);
    tcase_add_test(tests, an_offline_match_ends_on_the_hash_of_the_same_match_online);
    tcase_add_test(tests, an_offline_match_pauses_and_does_not_race_after_a_stall);
    tcase_add_loop_test(tests, options_of_another_size_are_refused_unread, 0, 2);
    tcase_add_test(tests, a_session_that_opens_leaves_no_error);
}
