// Saving and continuing, offline and from a replay.
#include "tests/net/scene.h"
#include "tests/net/shop.h"

#include "host/system/file.h"
#include "proto/timeline/save.h"
#include "volley/replay.h"
#include "volley/shooter.h"

#include <stdlib.h>

static volley_error error;
static struct buffer save;

static volley_session *open_offline(const volley_rules *rules, const char *settings,
                                    bool continues) {
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.settings = settings;
    options.seed = continues ? 2 : 1;
    options.save = continues ? save.bytes : NULL;
    options.save_size = save.size;
    return volley_session_create_offline(rules, NULL, &options, &error);
}

// Returns the hash of the last tick.
static uint64_t run_ticks(volley_session *session, uint32_t count) {
    const volley_status *status = volley_session_status(session);
    for (const uint32_t last = status->tick + count;
         status->tick < last && status->phase < VOLLEY_OVER;)
        volley_session_update(session, (uint64_t)tick_to_us(status->tick + 1));
    return status->confirmed_hash;
}

static void take_save(volley_session *session) {
    size_t size = 0;
    const uint8_t *bytes = volley_session_save(session, &size, &error);
    ck_assert_msg(bytes && buffer_assign(&save, bytes, size), "%s", error.message);
}

static void save_after(uint32_t ticks, const char *settings) {
    volley_session *session = open_offline(shop_rules(), settings, false);
    run_ticks(session, ticks);
    take_save(session);
    volley_session_destroy(session);
}

static void assert_refused(const volley_rules *rules, const char *settings, const char *why) {
    ck_assert_ptr_null(open_offline(rules, settings, true));
    ASSERT_HAS(error.message, why);
}

START_TEST(the_shooter_goes_on_from_a_save_as_if_it_had_never_stopped) {
    volley_session *first = open_offline(volley_shooter_rules(), NULL, false);
    run_ticks(first, 600);
    take_save(first);
    volley_session *second = open_offline(volley_shooter_rules(), NULL, true);
    ck_assert_msg(second, "%s", error.message);
    ck_assert_uint_eq(run_ticks(second, 300), run_ticks(first, 300));
    volley_session_destroy(first);
    volley_session_destroy(second);
    buffer_free(&save);
}
END_TEST

START_TEST(a_snapshot_is_refused_by_whatever_would_misread_it) {
    volley_rules other = *shop_rules();
    save_after(100, "{\"steps\":500}");
    other.version = 2;
    assert_refused(&other, NULL, "a snapshot of shop version 1, which version 2 cannot continue");
    other.name = "chess";
    assert_refused(&other, NULL, "of the game 'shop', not 'chess'");
    assert_refused(shop_rules(), "{\"steps\":900}", "keeps its match's settings");
    other = *shop_rules();
    other.packs = (const volley_pack *const[]){&(volley_pack){"", &(volley_file){"new"}, 1}, NULL};
    assert_refused(&other, NULL, "exactly as it was then");
    buffer_free(&save);
}
END_TEST

START_TEST(a_games_own_format_outlives_its_version_and_takes_new_settings) {
    volley_rules later = *shop_rules();
    later.version = 2;
    save_after(100, "{\"own_save\":true}");
    volley_session *session = open_offline(&later, "{\"steps\":150}", true);
    ck_assert_msg(session, "%s", error.message);
    run_ticks(session, 1000);
    const volley_status *status = volley_session_status(session);
    ck_assert(status->result.outcome == VOLLEY_VICTORY && status->tick == 50);
    volley_session_destroy(session);
    later.write_save = NULL;
    later.read_save = NULL;
    assert_refused(&later, NULL, "has no `read_save`");
    buffer_free(&save);
}
END_TEST

START_TEST(a_game_that_is_over_is_not_won_again) {
    save_after(100, _i ? "{\"steps\":50,\"own_save\":true}" : "{\"steps\":50}");
    assert_refused(shop_rules(), NULL, "the saved game is over");
    buffer_free(&save);
}
END_TEST

START_TEST(any_damage_is_refused) {
    save_after(100, NULL);
    for (size_t at = 0; at < save.size; at++) {
        save.bytes[at] ^= 0x10;
        assert_refused(shop_rules(), NULL, "save");
        save.bytes[at] ^= 0x10;
    }
    while (--save.size > 0) assert_refused(shop_rules(), NULL, "save");
    buffer_free(&save);
}
END_TEST

START_TEST(a_replay_gives_a_save_of_any_tick) {
    set_up_game(shop_rules(), 1, NULL, (struct weather){40});
    a->command_ticks = 10;
    sim_run(sim, 5 * SECOND_MS);
    volley_replay *replay =
        volley_replay_open(shop_rules(), sim->journal.bytes, sim->journal.size, &error);
    size_t size = 0;
    ck_assert(volley_replay_seek(replay, 123, &error));
    const uint8_t *bytes = volley_replay_save(replay, &size, &error);
    ck_assert(buffer_assign(&save, bytes, size));
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.save = save.bytes;
    options.save_size = save.size;
    volley_session *session =
        volley_session_create_offline(shop_rules(), &sim->pack->files, &options, &error);
    ck_assert_msg(session, "%s", error.message);
    run_ticks(session, 1);
    const struct shop *continued = volley_session_game(session), *then = volley_replay_game(replay);
    ck_assert_uint_eq(continued->steps, then->steps + 1);
    ck_assert(then->customers[0].commands > 0 &&
              continued->customers[0].command_digest == then->customers[0].command_digest);

    ck_assert_ptr_null(volley_session_save(a->session, &size, &error));
    ASSERT_HAS(error.message, "only an offline session");
    volley_session_destroy(session);
    volley_replay_close(replay);
    buffer_free(&save);
    assert_well_and_end();
}
END_TEST

START_TEST(an_offline_session_runs_commands_and_seats_its_guests) {
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.seat = 1;
    options.seats = 4;
    options.guests = (const volley_player[]){{"Bo"}, {"Cy"}};
    options.guest_count = 2;
    volley_session *session = volley_session_create_offline(shop_rules(), NULL, &options, &error);
    const volley_status *status = volley_session_status(session);
    run_ticks(session, 5);
    ck_assert(volley_session_command(session, 2, (const uint8_t *)"buy", 3));
    ck_assert(!volley_session_command(session, 3, (const uint8_t *)"buy", 3));
    run_ticks(session, 1);
    ck_assert(status->confirmed_result.score[2] == 1 && status->pending_commands == 0);
    ck_assert_str_eq(status->players[2], "Cy");
    ck_assert_int_eq(status->presence[3], VOLLEY_SEAT_EMPTY);
    volley_session_destroy(session);
}
END_TEST

static void note_seat(void *user, void *game, int seat, uint32_t tick, uint8_t *input) {
    (void)game, (void)tick;
    input[1] = 1;
    *(unsigned *)user |= 1U << seat;
}

START_TEST(offline_partners_take_only_the_seats_that_min_players_needs) {
    static const unsigned ASKED_SEATS[] = {0x7, 0x1, 0x1, 0x3, 0x7};
    unsigned asked = 0;
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.seat = 3;
    options.seats = 4;
    options.min_players = (uint32_t)_i;
    options.guests = (const volley_player[]){{"Bo"}};
    options.guest_count = 1;
    options.user = &asked;
    options.other_input = note_seat;
    volley_session *session = volley_session_create_offline(shop_rules(), NULL, &options, &error);
    run_ticks(session, 5);
    ck_assert_uint_eq(asked, ASKED_SEATS[_i]);
    ck_assert_int_eq(volley_session_status(session)->presence[2] == VOLLEY_SEAT_EMPTY, asked < 0x7);
    volley_session_destroy(session);
}
END_TEST

START_TEST(an_offline_save_has_the_commands_of_its_frame) {
    volley_session *first = open_offline(shop_rules(), NULL, false);
    run_ticks(first, 5);
    ck_assert(volley_session_command(first, 0, (const uint8_t *)"buy", 3));
    take_save(first);
    volley_session *second = open_offline(shop_rules(), NULL, true);
    run_ticks(first, 1);
    run_ticks(second, 1);
    ck_assert_uint_eq(volley_session_status(first)->confirmed_result.score[0], 1);
    ck_assert_uint_eq(volley_session_status(second)->confirmed_result.score[0], 1);
    volley_session_destroy(first);
    volley_session_destroy(second);
    buffer_free(&save);
}
END_TEST

START_TEST(a_solo_run_continues_without_waiting_for_a_partner) {
    save_after(5, NULL);
    struct save opened;
    struct match_setup setup = {0};
    ck_assert(save_read(&opened, save.bytes, save.size, &error));
    save_fill_setup(&opened, &setup);
    ck_assert(setup.seats == 2 && setup.min_players == 1);
    buffer_free(&save);
}
END_TEST

// A continued match of three seats, with commands. It ends with its own save.
START_TEST(the_stored_replay_of_format_3_plays_to_its_end) {
    size_t size;
    uint8_t *bytes = file_read("tests/fixtures/shop-3.vrp", 1 << 20, &size, &error);
    volley_replay *replay = volley_replay_open(shop_rules(), bytes, size, &error);
    const volley_replay_status *status = volley_replay_get_status(replay);
    while (status->tick < status->tick_count)
        ck_assert(volley_replay_step(replay, NULL, NULL, &error));
    ck_assert(bytes[4] == 3 && status->seats == 3 && status->continues && !status->damaged);
    ck_assert(status->result.outcome == VOLLEY_VICTORY && status->result.score[2] > 0);
    volley_replay_close(replay);
    free(bytes);
}
END_TEST

START_TEST(the_stored_save_of_format_1_continues) {
    save.bytes = file_read("tests/fixtures/shop-1.save", 1 << 20, &save.size, &error);
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.save = save.bytes;
    options.save_size = save.size;
    volley_session *session =
        volley_session_create_offline(shop_rules(), &(volley_pack){"default"}, &options, &error);
    ck_assert_msg(session, "%s", error.message);
    run_ticks(session, 1000);
    const volley_status *status = volley_session_status(session);
    ck_assert(status->result.team_score == 200 && status->tick < 150 &&
              status->result.score[0] > 0);
    volley_session_destroy(session);
    buffer_free(&save);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, the_shooter_goes_on_from_a_save_as_if_it_had_never_stopped);
    tcase_add_test(tests, a_snapshot_is_refused_by_whatever_would_misread_it);
    tcase_add_test(tests, a_games_own_format_outlives_its_version_and_takes_new_settings);
    tcase_add_loop_test(tests, a_game_that_is_over_is_not_won_again, 0, 2);
    tcase_add_test(tests, any_damage_is_refused);
    tcase_add_test(tests, a_replay_gives_a_save_of_any_tick);
    tcase_add_test(tests, an_offline_session_runs_commands_and_seats_its_guests);
    tcase_add_loop_test(tests, offline_partners_take_only_the_seats_that_min_players_needs, 0, 5);
    tcase_add_test(tests, an_offline_save_has_the_commands_of_its_frame);
    tcase_add_test(tests, a_solo_run_continues_without_waiting_for_a_partner);
    tcase_add_test(tests, the_stored_replay_of_format_3_plays_to_its_end);
    tcase_add_test(tests, the_stored_save_of_format_1_continues);
}
