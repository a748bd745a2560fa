// Replays, and encrypted messages.
#include "host/records/replay_file.h"
#include "proto/wire/encryption.h"
#include "tests/support/vm.h"
#include "volley/shooter.h"

#include <sodium.h>

START_TEST(a_replay_cut_at_any_byte_opens_up_to_its_last_whole_record) {
    struct replay_file whole;
    ck_assert(replay_file_open(&whole, "tests/fixtures/desync-1/match.vrp", NULL));
    uint32_t ticks = 0;
    bool opened = false;
    for (size_t size = 0; size <= whole.replay.size; size++) {
        struct replay cut;
        bool opens = replay_open(&cut, whole.bytes, size, NULL);
        if (opens < opened || cut.tick_count < ticks || cut.whole_size > size)
            ck_abort_msg("at %zu bytes", size);
        ck_assert(!cut.damaged);
        opened = opens;
        ticks = cut.tick_count;
        replay_close(&cut);
    }
    ck_assert(ticks > 30 && ticks == whole.replay.tick_count);
    replay_file_close(&whole);
}
END_TEST

START_TEST(seeking_uses_keyframes_and_another_version_is_not_a_desync) {
    struct replay_file file;
    struct timeline timeline;
    struct snapshot state = {0};
    volley_error error;
    volley_rules rules = *volley_shooter_rules();
    ck_assert(replay_file_open(&file, "tests/fixtures/aurora-1.vrp", NULL) &&
              file.replay.keyframe_count > 1);
    ck_assert(replay_start(&file.replay, &rules, &timeline, NULL));
    for (const uint32_t *tick = (uint32_t[]){3700, 1900, 5, 0}; *tick; tick++) {
        ck_assert(replay_seek(&file.replay, &timeline, *tick, NULL) &&
                  timeline_save(&timeline, &state, NULL));
        ck_assert_uint_eq(state.hash, replay_hash(&file.replay, *tick));
    }
    ck_assert(!replay_seek(&file.replay, &timeline, 999999, NULL));
    timeline_close(&timeline);
    rules.version++;
    ck_assert(!replay_start(&file.replay, &rules, &timeline, &error));
    ASSERT_HAS(error.message, "simulation version");
    buffer_free(&state.state);
    replay_file_close(&file);
}
END_TEST

START_TEST(an_encrypted_message_opens_once_and_only_in_its_own_connection) {
    const uint8_t secret[32] = {1}, ours[32] = {2}, theirs[32] = {3};
    struct encryption client, server, restarted;
    uint8_t encrypted[70][ENCRYPTED_BYTES_MAX], out[VOLLEY_MESSAGE_MAX];
    size_t size = 0;
    ck_assert_int_ge(sodium_init(), 0);
    encryption_start(&client, false, secret, ours, theirs);
    encryption_start(&server, true, secret, ours, theirs);
    encryption_start(&restarted, true, secret, ours, ours);
    for (int i = 0; i < 70; i++)
        size =
            encrypt_message(&client, VOLLEY_UNRELIABLE, (const uint8_t *)"hello", 5, encrypted[i]);

    ck_assert(!decrypt_message(&restarted, VOLLEY_UNRELIABLE, encrypted[0], size, out) &&
              !decrypt_message(&client, VOLLEY_UNRELIABLE, encrypted[0], size, out));
    encrypted[20][6] ^= 1;
    const int order[][2] = {{69, 5}, {30, 5}, {30, 0}, {69, 0}, {2, 0}, {20, 0}, {68, 5}};
    for (size_t i = 0; i < 7; i++)
        ck_assert_int_eq(
            decrypt_message(&server, VOLLEY_UNRELIABLE, encrypted[order[i][0]], size, out),
            order[i][1]);
    ck_assert_mem_eq(out, "hello", 5);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, a_replay_cut_at_any_byte_opens_up_to_its_last_whole_record);
    tcase_add_test(tests, seeking_uses_keyframes_and_another_version_is_not_a_desync);
    tcase_add_test(tests, an_encrypted_message_opens_once_and_only_in_its_own_connection);
}
