// A client with no server, and a replay from a file.
#include "tests/support/suite.h"
#include "volley/client.h"
#include "volley/shooter.h"

#include <string.h>

static uint64_t play_offline(const char *pack, bool has_seed) {
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    volley_error error = {""};
    options.pack = pack;
    options.has_seed = has_seed;
    volley_client *client = volley_client_open_offline(volley_shooter_rules(), &options, &error);
    ck_assert_str_eq(error.message, "");
    const volley_status *status = volley_session_status(volley_client_session(client));
    while (status->confirmed_tick < 3) {
        volley_client_update(client);
        volley_client_wait(client, 100);
    }
    ck_assert_str_eq(status->pack, "embers");
    uint64_t seed = status->seed;
    volley_client_close(client);
    return seed;
}

START_TEST(an_offline_client_plays_a_pack_by_name_or_folder_on_a_random_seed) {
    ck_assert_uint_ne(play_offline("embers", false), play_offline("sim/packs/embers", false));
    ck_assert_uint_eq(play_offline("embers", true), 0);

    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    volley_error error;
    options.pack = "embres";
    ck_assert_ptr_null(volley_client_open_offline(volley_shooter_rules(), &options, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "embres"));
}
END_TEST

START_TEST(a_replay_opens_from_its_file_and_a_failure_names_the_file) {
    volley_error error = {""};
    volley_replay *replay =
        volley_replay_open_file(volley_shooter_rules(), "tests/fixtures/aurora-1.vrp", &error);
    ck_assert_str_eq(error.message, "");
    ck_assert_uint_eq(volley_replay_get_status(replay)->tick_count, 13000);
    volley_replay_close(replay);

    ck_assert_ptr_null(volley_replay_open_file(volley_shooter_rules(), "README.md", &error));
    ck_assert_ptr_eq(strstr(error.message, "README.md: "), error.message);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, an_offline_client_plays_a_pack_by_name_or_folder_on_a_random_seed);
    tcase_add_test(tests, a_replay_opens_from_its_file_and_a_failure_names_the_file);
}
