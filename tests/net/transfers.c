// Packs, snapshots and evidence on narrow and lossy links, and what a tick's datagrams cost.
//
// Time here is the simulator's, so these figures are the same on any machine.
#include "proto/session/redundancy.h"
#include "proto/wire/datagram.h"
#include "proto/wire/transfer.h"
#include "tests/net/scene.h"
#include "volley/shooter.h"

// One player, and a state that compresses to about this many kilobytes.
static void start_alone(uint64_t seed, uint32_t kilobytes) {
    char script[200];
    snprintf(
        script, sizeof script,
        "(defn main [] (repeat %u (repeat 50 (fire :x (rand 384) :y (rand 300 440) :dir (rand 360) "
        ":speed (rand 0.001) :cancellable false)) (wait 1)) (wait 99999))",
        kilobytes);
    sim = sim_create(NULL, sim_pack(script, NULL), seed);
    sim->setup.min_players = 1;
    b = sim_add(sim, 1, (struct weather){20});
    sim_run(sim, SECOND_MS + kilobytes * 20);

    struct buffer compressed = {0};
    const struct buffer *state = &sim->shared.scratch.state;
    compress_bytes(COMPRESSION_PLANES, state->bytes, state->size, &compressed);
    ck_assert_uint_ge(compressed.size, kilobytes * 1000);
    ck_assert_uint_le(compressed.size, kilobytes * 1200);
    buffer_free(&compressed);
}

static const struct {
    uint32_t kilobytes, within_ms;
    struct weather weather;
} JOINS[] = {
    {25, 5000, {40, .rate_kbit_s = 128, .queue_ms = 200}},
    {25, 10000, {40, .rate_kbit_s = 64, .queue_ms = 200}},
    {25, 11000, {150, 10, 2, .rate_kbit_s = 64, .queue_ms = 200}},
    {25, 10000, {40, .rate_kbit_s = 64, .queue_ms = 3000}},
    {25, 8000, {40, .rate_kbit_s = 128, .queue_ms = 20}},
    {80, 25000, {40, .rate_kbit_s = 64, .queue_ms = 200}},
    {25, 8000, {400, 20, 30}},
};
enum { JOIN_COUNT = sizeof JOINS / sizeof *JOINS };

START_TEST(a_player_gets_in_with_one_snapshot_and_stays) {
    for (int seed = 0; seed < seed_share(3); seed++) {
        start_alone((uint64_t)seed, JOINS[_i].kilobytes);
        a = sim_add(sim, 0, JOINS[_i].weather);
        uint32_t ms = run_until_in_step(a);
        ck_assert_uint_le(ms, JOINS[_i].within_ms);
        sim_run(sim, 5 * SECOND_MS);
        ck_assert_uint_eq(sim->shared.resyncs + a->status->reconnects + b->status->stalled_ticks,
                          0);
        a->weather.loss_percent = 0;
        sim_run(sim, SECOND_MS);
        assert_well_and_end();
    }
}
END_TEST

// The least that a join can take is its round trips, and its bytes at the server's highest rate.
START_TEST(a_fast_link_is_no_slower_for_congestion_control) {
    enum { FIVE_TICKS_MS = 5 * SECOND_MS / VOLLEY_TICK_HZ };
    const uint32_t kilobytes = _i % 2 ? 150 : 25, round_trip_ms = _i / 2 ? 100 : 2;
    start_alone(1, kilobytes);
    a = sim_add(sim, 0, (struct weather){round_trip_ms});
    const uint32_t sending_ms = kilobytes * SECOND_MS / (CHUNKS_PER_TICK * VOLLEY_TICK_HZ);
    ck_assert_uint_le(run_until_in_step(a), sending_ms + 4 * round_trip_ms + FIVE_TICKS_MS);
    assert_well_and_end();
}
END_TEST

START_TEST(a_resync_and_its_evidence_leave_room_for_inputs) {
    start_alone(1, 25);
    a = sim_add(sim, 0, (struct weather){60, .rate_kbit_s = _i ? 64 : 128, .queue_ms = 500});
    run_until_in_step(a);
    sim_run(sim, 3 * SECOND_MS);
    uint32_t replaced = a->status->replaced_inputs;
    a->fault_tick = a->status->tick + 5;
    sim_run(sim, 20 * SECOND_MS);
    ck_assert(a->status->resyncs == 1 && sim_in_step(a) && sim->evidence.size > 25000);
    ck_assert_uint_eq(a->status->replaced_inputs, replaced);
    ck_assert_uint_eq(a->status->stalled_ticks, 0);
    sim_destroy(sim);
}
END_TEST

START_TEST(evidence_arrives_even_if_its_client_leaves_at_once) {
    start_alone(1, 25);
    b->fault_tick = b->status->tick + 5;
    RUN_UNTIL(b->status->desyncs > 0);
    sim_run(sim, 50);
    volley_session_leave(b->session);
    sim_run(sim, SECOND_MS);
    ck_assert_uint_gt(sim->evidence.size, 25000);
    sim_destroy(sim);
}
END_TEST

// Inputs of 8 bytes that were repeated whole for a round trip would take about 3,400 bytes a second
// up, before any header, and twice that down.
START_TEST(analog_sticks_cost_less_as_differences) {
    set_up_game(sticks_rules(), 1, NULL, (struct weather){100, 2});
    sim_run(sim, 20 * SECOND_MS);
    ck_assert_uint_lt(a->status->bytes_up / 20, 2500);
    ck_assert_uint_lt(a->status->bytes_down / 20, 3800);
    assert_well_and_end();
}
END_TEST

static void play_sticks(struct weather weather) {
    set_up_game(sticks_rules(), 1, NULL, weather);
    sim_run(sim, 3 * SECOND_MS);
}

static uint64_t bytes_up_in_a_second(void) {
    const uint64_t before = a->status->bytes_up;
    sim_run(sim, SECOND_MS);
    return a->status->bytes_up - before;
}

static void cut_for_ticks(uint32_t ticks) {
    a->weather.cut = true;
    sim_run(sim, ticks * SECOND_MS / VOLLEY_TICK_HZ);
    a->weather.cut = false;
}

START_TEST(sticks_are_repeated_less_until_a_run_of_datagrams_is_lost) {
    play_sticks((struct weather){100});
    const uint64_t clean = bytes_up_in_a_second();
    cut_for_ticks(1);
    sim_run(sim, SECOND_MS);
    ck_assert_uint_lt(bytes_up_in_a_second(), clean * 11 / 10);
    cut_for_ticks(3);
    sim_run(sim, 20 * SECOND_MS);
    ck_assert_uint_gt(bytes_up_in_a_second(), clean * 5 / 4);
    sim_run(sim, 10 * SECOND_MS);
    ck_assert_uint_lt(bytes_up_in_a_second(), clean * 11 / 10);
    assert_well_and_end();
}
END_TEST

START_TEST(a_short_deadline_gets_every_repeat) {
    uint64_t bytes[2];
    for (int i = 0; i < 2; i++) {
        set_up_game(sticks_rules(), 1, NULL, (struct weather){100});
        sim->options.deadline_ticks -= (uint32_t)i;
        sim_run(sim, 3 * SECOND_MS);
        bytes[i] = bytes_up_in_a_second();
        assert_well_and_end();
    }
    ck_assert_uint_gt(bytes[1], bytes[0] * 5 / 4);
}
END_TEST

START_TEST(a_client_that_sends_every_other_tick_repeats_everything) {
    const uint32_t ticks_each = 1 + (uint32_t)_i;
    struct redundancy redundancy = {0};
    int trimmed = 0;
    for (uint32_t sent = 0; sent < 30; sent++) {
        struct datagram_up datagram = {.first_input = 100 + sent * ticks_each, .input_count = 9};
        trimmed += redundancy_trim(&redundancy, &datagram, 100);
    }
    ck_assert_int_eq(trimmed, ticks_each == 1 ? 18 : 0);
}
END_TEST

// The loop's index moves the run of losses through the cycle of whole and trimmed datagrams.
START_TEST(the_first_run_of_four_lost_datagrams_costs_no_input) {
    play_sticks((struct weather){_i % 2 ? 300 : 100});
    sim_run(sim, (uint32_t)_i / 2 * 17);
    const uint64_t replaced = sim->shared.replaced_inputs;
    cut_for_ticks(4);
    sim_run(sim, SECOND_MS);
    ck_assert_uint_eq(sim->shared.replaced_inputs, replaced);
    assert_well_and_end();
}
END_TEST

static struct datagram_shape draw_shape(uint64_t *random) {
    const struct input_shape inputs = {1 + network_draw(random, VOLLEY_SEATS_MAX),
                                       1 + network_draw(random, VOLLEY_INPUT_MAX)};
    return (struct datagram_shape){inputs,
                                   (seat_set)(1 + network_draw(random, seats_below(inputs.seats)))};
}

static byte_mask draw_changed_bytes(uint64_t *random, size_t input_size) {
    const byte_mask some = network_draw(random, 1 << 16) << 16 | network_draw(random, 1 << 16);
    const bool is_whole = input_size <= NARROW_INPUT_BYTES || network_draw(random, 2);
    return input_whole_mask(input_size) & (is_whole ? UINT32_MAX : some);
}

static void draw_inputs(uint64_t *random, seat_set seats, byte_mask changed,
                        struct tick_inputs *inputs, uint32_t count) {
    SEATS_EACH(seats, seat) {
        for (size_t byte = 0; byte < VOLLEY_INPUT_MAX; byte++) {
            uint32_t stride = 1U << network_draw(random, 9), value = network_draw(random, 256);
            for (uint32_t at = 0; changed >> byte & 1 && at < count; at++) {
                value += network_draw(random, stride) - stride / 2;
                inputs[at].input[seat][byte] = (uint8_t)value;
            }
        }
    }
}

START_TEST(any_inputs_fit_a_datagram_and_come_back_whole) {
    static const uint8_t COMMAND[SHORT_COMMAND_BYTES] = "a short command";
    uint64_t random = 1;
    for (int round = 0; round < seed_share(3000); round++) {
        const struct datagram_shape shape = draw_shape(&random);
        struct datagram_down sent = {.first_tick = TICK_MAX - 200,
                                     .join_number = UINT32_MAX,
                                     .arrival_ms = -2000000000,
                                     .stream_ack = {UINT32_MAX}},
                             read;
        sent.changed_bytes = draw_changed_bytes(&random, shape.inputs.input_size);
        sent.command_count =
            network_draw(&random, 2) * network_draw(&random, DOWN_COMMANDS_MAX + 1);
        for (uint32_t i = 0; i < sent.command_count; i++)
            sent.commands[i] =
                (struct command){3, COMMAND_NUMBER_MAX, TICK_MAX, COMMAND, sizeof COMMAND};
        const uint32_t most =
            datagram_ticks_max(shape.inputs.seats, sent.changed_bytes, sent.command_count);
        sent.final_count = network_draw(&random, most + 1);
        draw_inputs(&random, seats_below(shape.inputs.seats), sent.changed_bytes, sent.inputs,
                    sent.final_count);
        uint8_t bytes[VOLLEY_MESSAGE_MAX];
        struct wire writer = wire_writer(bytes, sizeof bytes);
        wire_datagram_down(&writer, shape, &sent);
        struct wire reader = wire_reader(bytes, writer.at);
        wire_datagram_down(&reader, shape, &read);
        ck_assert(wire_done(&writer) && wire_done(&reader));
        ck_assert_mem_eq(sent.inputs, read.inputs, sent.final_count * sizeof *sent.inputs);
        ck_assert_uint_eq(read.command_count, sent.command_count);
        if (read.command_count > 0)
            ck_assert_mem_eq(read.commands[0].bytes, COMMAND, sizeof COMMAND);
    }
}
END_TEST

START_TEST(any_inputs_of_a_client_come_back_whole) {
    uint64_t random = 2;
    for (int round = 0; round < seed_share(3000); round++) {
        const struct datagram_shape shape = draw_shape(&random);
        struct datagram_up sent = {.final_ack = 500,
                                   .report.tick = 500 - network_draw(&random, 2),
                                   .older_inputs_omitted = network_draw(&random, 2)},
                           read;
        sent.changed_bytes = draw_changed_bytes(&random, shape.inputs.input_size);
        const uint32_t most =
            datagram_ticks_max(seats_count(shape.own_seats), sent.changed_bytes, 0);
        sent.input_count = network_draw(&random, earlier_tick(most, UP_INPUTS_MAX) + 1);
        draw_inputs(&random, shape.own_seats, sent.changed_bytes, sent.inputs, sent.input_count);
        memset(&read, 1, sizeof read);
        uint8_t bytes[VOLLEY_MESSAGE_MAX];
        struct wire writer = wire_writer(bytes, sizeof bytes);
        wire_datagram_up(&writer, shape, &sent);
        struct wire reader = wire_reader(bytes, writer.at);
        wire_datagram_up(&reader, shape, &read);
        ck_assert(wire_done(&writer) && wire_done(&reader));
        ck_assert_uint_eq(read.report.tick, sent.report.tick);
        ck_assert(read.older_inputs_omitted == sent.older_inputs_omitted);
        ck_assert_mem_eq(sent.inputs, read.inputs, sent.input_count * sizeof *sent.inputs);
    }
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_loop_test(tests, a_player_gets_in_with_one_snapshot_and_stays, 0, JOIN_COUNT);
    tcase_add_loop_test(tests, a_fast_link_is_no_slower_for_congestion_control, 0, 4);
    tcase_add_loop_test(tests, a_resync_and_its_evidence_leave_room_for_inputs, 0, 2);
    tcase_add_test(tests, evidence_arrives_even_if_its_client_leaves_at_once);
    tcase_add_test(tests, analog_sticks_cost_less_as_differences);
    tcase_add_test(tests, sticks_are_repeated_less_until_a_run_of_datagrams_is_lost);
    tcase_add_test(tests, a_short_deadline_gets_every_repeat);
    tcase_add_loop_test(tests, a_client_that_sends_every_other_tick_repeats_everything, 0, 2);
    tcase_add_loop_test(tests, the_first_run_of_four_lost_datagrams_costs_no_input, 0, 6);
    tcase_add_test(tests, any_inputs_fit_a_datagram_and_come_back_whole);
    tcase_add_test(tests, any_inputs_of_a_client_come_back_whole);
}
