// The states of a sandboxed game. runtime.test.js runs this, with the scribbler's module in MODULE.
#include "host/modules/module.h"
#include "proto/desync/finding.h"
#include "proto/sandbox/checkpoint.h"
#include "proto/sandbox/words.h"
#include "proto/timeline/hash_chain.h"
#include "tests/support/suite.h"

#include <stdio.h>
#include <stdlib.h>

enum { MEMORY_BYTES = 2 << 20, TICKS = 200, DEPTH_MAX = 8, HOARD_INPUT = 255 };

static volley_error error;

static struct timeline start(uint64_t seed) {
    static struct module module;
    static struct pack *pack;
    if (!pack) {
        ck_assert_msg(module_open(&module, getenv("MODULE"), &error), "%s", error.message);
        pack = pack_from_files(&(volley_pack){"none"}, &error);
    }
    struct timeline timeline;
    ck_assert_msg(timeline_open(&timeline, module.rules, pack, seed, &error), "%s", error.message);
    return timeline;
}

static void step_with(struct timeline *timeline, uint8_t first_byte, uint8_t second_byte) {
    struct tick_inputs inputs = {.input = {{first_byte, second_byte}}};
    inputs_set_presence(&inputs, 0, VOLLEY_SEAT_PLAYING);
    ck_assert(timeline_step(timeline, &inputs, NULL, &error));
}

static void step(struct timeline *timeline, uint8_t input) {
    step_with(timeline, input, 0);
    ck_assert_msg(timeline_check_result(timeline, &(volley_result){0}, &error), "%s",
                  error.message);
}

static uint64_t hash_of(const struct timeline *timeline) {
    return timeline->rules->sandbox->hash(timeline->game);
}

// Of the memory itself, which shows a store that was not marked.
static uint64_t hash_of_memory(const struct timeline *timeline) {
    static uint8_t memory[MEMORY_BYTES];
    ck_assert(volley_sandbox_read(timeline->rules, timeline->game, 0, memory, sizeof memory, NULL));
    return hash_bytes(memory, sizeof memory);
}

static uint32_t address_from(const struct timeline *timeline, const char *function) {
    volley_value address;
    ck_assert(
        volley_sandbox_call(timeline->rules, timeline->game, function, NULL, 0, &address, NULL));
    return (uint32_t)address.integer;
}

// Flips the lowest bit at one of the game's addresses, in a block that the snapshot has.
static void flip_bit(struct buffer *state, uint32_t address) {
    struct saved_blocks saved;
    ck_assert(saved_blocks_read(&saved, state->bytes, state->size, UINT32_MAX));
    uint32_t index = 0;
    while (saved_blocks_number(&saved, index) != 1 + address / SANDBOX_BLOCK_BYTES) index++;
    state->bytes[saved.blocks - state->bytes + index * SANDBOX_BLOCK_BYTES +
                 address % SANDBOX_BLOCK_BYTES] ^= 1;
}

START_TEST(a_rollback_leaves_no_trace_of_the_wrong_ticks) {
    struct timeline straight = start((uint64_t)_i), rolled = start((uint64_t)_i);
    for (uint32_t tick = 1; tick <= TICKS; tick++) {
        struct snapshot before = {0};
        ck_assert(timeline_checkpoint(&rolled, &before, &error));
        for (uint32_t wrong = 0; wrong < tick % DEPTH_MAX; wrong++) step(&rolled, 99);
        ck_assert(timeline_restore(&rolled, &before, &error));
        ck_assert_uint_eq(snapshot_compute_hash(&before, rolled.rules), hash_of(&straight));
        snapshot_release(&before);
        ck_assert_uint_eq(hash_of_memory(&rolled), hash_of_memory(&straight));
        step(&straight, (uint8_t)tick);
        step(&rolled, (uint8_t)tick);
    }
    timeline_close(&straight);
    timeline_close(&rolled);
}

START_TEST(a_snapshot_holds_every_byte_and_its_hash_is_the_states) {
    struct timeline played = start(1), joiner = start(2);
    struct snapshot snapshot = {0};
    ck_assert_uint_ne(hash_of(&played), hash_of(&joiner));
    for (uint32_t tick = 1; tick <= TICKS; tick++) step(&played, (uint8_t)tick), step(&joiner, 0);
    ck_assert(timeline_save(&played, &snapshot, &error));
    ck_assert_uint_eq(state_hash(played.rules, &snapshot.state), snapshot.hash);
    ck_assert(timeline_restore(&joiner, &snapshot, &error));
    ck_assert_uint_eq(hash_of(&joiner), snapshot.hash);
    ck_assert_uint_eq(hash_of_memory(&joiner), hash_of_memory(&played));
    buffer_free(&snapshot.state);
    timeline_close(&played);
    timeline_close(&joiner);
}

START_TEST(a_damaged_snapshot_is_refused_and_changes_nothing) {
    // Each is a word of the snapshot and its new value: the format, the count, and two numbers.
    static const uint32_t DAMAGE[][2] = {{0, 2}, {1, 1}, {1, UINT32_MAX}, {3, 0}, {2, 1 << 16}};
    struct timeline timeline = start(1);
    struct snapshot snapshot = {0};
    ck_assert(timeline_save(&timeline, &snapshot, &error));
    step(&timeline, 1);
    uint64_t hash = hash_of(&timeline);
    store_u32(snapshot.state.bytes + 4 * DAMAGE[_i][0], DAMAGE[_i][1]);
    ck_assert(!timeline_restore(&timeline, &snapshot, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "damaged"));
    ck_assert_uint_eq(hash_of(&timeline), hash);
    buffer_free(&snapshot.state);
    timeline_close(&timeline);
}

START_TEST(a_state_too_large_for_a_snapshot_is_a_trap_that_rolls_back) {
    struct timeline timeline = start(1);
    struct snapshot before = {0}, after = {0};
    uint64_t memory = hash_of_memory(&timeline);
    ck_assert(timeline_checkpoint(&timeline, &before, &error));
    step_with(&timeline, 0, HOARD_INPUT);
    ck_assert(!timeline_check_result(&timeline, &(volley_result){0}, &error));
    ck_assert_ptr_nonnull(strstr(error.message, "the limit on memory that a match may change"));
    ck_assert_uint_eq(hash_of_memory(&timeline), memory);
    ck_assert(timeline_save(&timeline, &after, &error));
    ck_assert(timeline_restore(&timeline, &before, &error));
    ck_assert_uint_eq(hash_of_memory(&timeline), memory);
    step(&timeline, 0);
    snapshot_release(&before);
    buffer_free(&after.state);
    timeline_close(&timeline);
}

START_TEST(a_flipped_bit_is_named_by_its_variable_or_its_heap_block) {
    struct timeline timeline = start(1);
    struct snapshot sides[2] = {{0}};
    step(&timeline, 1);
    uint32_t address = address_from(&timeline, _i ? "scribbler_lives" : "scribbler_score");
    char expected[64] = "score.byte_0";
    if (_i) snprintf(expected, sizeof expected, "heap[id %u].byte_8", address);
    ck_assert(timeline_save(&timeline, &sides[0], &error) &&
              timeline_save(&timeline, &sides[1], &error));
    flip_bit(&sides[1].state, address + (_i ? 8 : 0));

    struct finding *finding = calloc(1, sizeof *finding);
    ck_assert(finding_compare(finding, &timeline, (struct buffer[]){sides[0].state, sides[1].state},
                              &error));
    ck_assert_uint_eq(finding->total, 1);
    ck_assert_str_eq(finding->differences[0].name, expected);
    finding_free(finding);
    buffer_free(&sides[0].state);
    buffer_free(&sides[1].state);
    timeline_close(&timeline);
}

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_rollback_leaves_no_trace_of_the_wrong_ticks, 0, 3);
    tcase_add_test(tests, a_snapshot_holds_every_byte_and_its_hash_is_the_states);
    tcase_add_loop_test(tests, a_damaged_snapshot_is_refused_and_changes_nothing, 0, 5);
    tcase_add_test(tests, a_state_too_large_for_a_snapshot_is_a_trap_that_rolls_back);
    tcase_add_loop_test(tests, a_flipped_bit_is_named_by_its_variable_or_its_heap_block, 0, 2);
}
