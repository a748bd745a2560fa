// A game's state, described once through volley/state.h.
#include "volley/state.h"

#include "proto/desync/state_index.h"
#include "tests/support/vm.h"

#include <stdlib.h>

enum { ROWS_MAX = 3, BYTES_MAX = 128 };

typedef struct sample {
    bool flag;
    uint8_t u8, u8s[ROWS_MAX];
    uint16_t u16, u16s[ROWS_MAX];
    uint32_t count, ids[ROWS_MAX];
    uint64_t u64;
    int32_t i32, i32s[ROWS_MAX];
    float f32, f32s[ROWS_MAX];
    double f64;
    char unsaved[4096]; // Too much to keep on the stack during a restore.
} sample;

static void sample_fields(volley_state *state, sample *s) {
    volley_state_bool(state, "flag", &s->flag);
    volley_state_u8(state, "u8", &s->u8, 9);
    volley_state_u16(state, "u16", &s->u16, 900);
    volley_state_u64(state, "u64", &s->u64);
    volley_state_require(state, s->flag || s->u8 == 0, "u8 needs the flag");
    volley_state_section(state, "seats");
    volley_state_row(state, 1);
    volley_state_i32(state, "i32", &s->i32, -9, 9);
    volley_state_f32(state, "f32", &s->f32, -9, 9);
    volley_state_f64(state, "f64", &s->f64, -9, 9);
    volley_state_section(state, "rows");
    volley_state_u32(state, "count", &s->count, ROWS_MAX);
    volley_state_ids(state, s->ids, s->count);
    volley_state_u8s(state, "u8", s->u8s, s->count, 9);
    volley_state_u16s(state, "u16", s->u16s, s->count, 900);
    volley_state_i32s(state, "i32", s->i32s, s->count, -9, 9);
    volley_state_f32s(state, "f32", s->f32s, s->count, -9, 9);
}

VOLLEY_STATE_FUNCTIONS(sample, sample_fields)

static sample full = {.flag = true,
                      .u8 = 9,
                      .u16 = 0x304,
                      .u64 = UINT64_MAX - 1,
                      .i32 = -9,
                      .f32 = 0.5F,
                      .f64 = -0.25,
                      .count = 2,
                      .ids = {7, 8},
                      .u8s = {1, 2},
                      .u16s = {3, 900},
                      .i32s = {-4, 5},
                      .f32s = {6, -7.5F}};

static void assert_refused(const uint8_t *bytes, size_t size, const char *complaint) {
    sample game = {.u16 = 5};
    volley_error error;
    ck_assert(!sample_restore(&game, bytes, size, &error));
    ASSERT_HAS(error.message, complaint);
    ck_assert(game.u16 == 5 && !game.flag && game.count == 0 && game.u64 == 0);
}

START_TEST(every_type_comes_back_and_is_stored_little_endian) {
    uint8_t bytes[BYTES_MAX], again[BYTES_MAX];
    sample copy = {0};
    size_t size = sample_save(&full, bytes, sizeof bytes);
    ck_assert_uint_eq(size, 12 + 16 + 4 + 2 * 15);
    ck_assert_mem_eq(bytes, "\x01\x09\x04\x03\xFE\xFF", 6);
    ck_assert(sample_restore(&copy, bytes, size, NULL));
    ck_assert(copy.u64 == full.u64 && copy.f64 == full.f64 && copy.i32s[0] == -4);
    ck_assert_uint_eq(sample_save(&copy, again, sizeof again), size);
    ck_assert_mem_eq(again, bytes, size);
}
END_TEST

START_TEST(a_save_tells_its_size_and_stays_inside_a_short_buffer) {
    size_t size = sample_save(&full, NULL, 0);
    for (size_t capacity = 0; capacity < size; capacity++) {
        uint8_t bytes[BYTES_MAX] = {0}, zeros[BYTES_MAX] = {0};
        ck_assert_uint_eq(sample_save(&full, bytes, capacity), size);
        ck_assert_mem_eq(bytes + capacity, zeros, size - capacity);
    }
}
END_TEST

START_TEST(a_state_of_the_wrong_length_changes_nothing) {
    uint8_t bytes[BYTES_MAX] = {0};
    size_t size = sample_save(&full, bytes, sizeof bytes);
    for (size_t cut = 0; cut < size; cut++) assert_refused(bytes, cut, "the state ends before");
    assert_refused(bytes, size + 2, "2 bytes too many");
}
END_TEST

static const struct {
    sample game;
    const char *complaint;
} OUT_OF_RANGE[] = {
    {{.u8 = 10}, "game.u8 is 10, and must be from 0 to 9"},
    {{.u16 = 901}, "game.u16 is 901"},
    {{.u8 = 1}, "game: u8 needs the flag"},
    {{.i32 = -10}, "seats.i32 is -10"},
    {{.f32 = NAN}, "seats.f32 is nan"},
    {{.f64 = 9.5}, "seats.f64 is 9.5"},
    {{.count = 2, .u8s = {0, 10}}, "rows.u8 is 10"},
    {{.count = 1, .u16s = {901}}, "rows.u16 is 901"},
    {{.count = 3, .i32s = {0, 0, 10}}, "rows.i32 is 10"},
    {{.count = 1, .f32s = {-INFINITY}}, "rows.f32 is -inf"},
};

START_TEST(a_value_out_of_range_is_named_and_changes_nothing) {
    uint8_t bytes[BYTES_MAX];
    sample game = OUT_OF_RANGE[_i].game;
    assert_refused(bytes, sample_save(&game, bytes, sizeof bytes), OUT_OF_RANGE[_i].complaint);
}
END_TEST

// Its values move to a new block whenever their number changes, as those of a C++ vector may.
typedef struct list {
    uint32_t count, *values;
    uint8_t last;
} list;

static void list_fields(volley_state *state, list *game) {
    uint32_t count = game->count;
    volley_state_u32(state, "count", &count, 9000);
    if (count != game->count) {
        uint32_t *values = calloc(count, sizeof *values);
        free(game->values);
        game->values = values;
        game->count = count;
    }
    volley_state_u32s(state, "values", game->values, count, 99);
    volley_state_u8(state, "last", &game->last, 1);
}

VOLLEY_STATE_FUNCTIONS(list, list_fields)

START_TEST(a_refused_restore_puts_back_what_lies_behind_a_pointer) {
    list other = {1, (uint32_t[]){5}, .last = 2};
    uint8_t bytes[BYTES_MAX];
    size_t size = list_save(&other, bytes, sizeof bytes);
    (void)list_describe;

    // The old values come back even where they are out of range.
    uint32_t count = _i ? 8000 : 2;
    list game = {count, calloc(count, sizeof(uint32_t))};
    game.values[0] = 7;
    game.values[count - 1] = 100;
    ck_assert(!list_restore(&game, bytes, size, NULL));
    ck_assert(game.count == count && game.values[0] == 7 && game.values[count - 1] == 100);
    free(game.values);
}
END_TEST

START_TEST(a_report_names_and_prints_every_value) {
    const volley_rules rules = {.save = sample_save, .describe = sample_describe};
    struct state_index state_index = {0};
    char all[1024], *end = all, name[CELL_NAME_BYTES], value[CELL_TEXT_BYTES];
    ck_assert(state_index_take(&state_index, &rules, &full, NULL));
    for (size_t i = 0; i < state_index.count; i++) {
        cell_name(&state_index, state_index_cell(&state_index, i), NAME_OF_VALUE, name);
        cell_print(state_index_cell(&state_index, i), state_index.state.bytes, value);
        end = stpcpy(stpcpy(stpcpy(stpcpy(end, name), "="), value), " ");
    }
    ASSERT_HAS(all, "game.flag=1 game.u8=9 game.u16=772 game.u64=18446744073709551614 "
                    "seats[1].i32=-9 seats[1].f32=0.5 seats[1].f64=-0.25 rows.count=2 ");
    ASSERT_HAS(all, "rows[id 8].u16=900 rows[id 7].i32=-4 rows[id 8].i32=5 rows[id 7].f32=6 ");
    state_index_free(&state_index);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, every_type_comes_back_and_is_stored_little_endian);
    tcase_add_test(tests, a_save_tells_its_size_and_stays_inside_a_short_buffer);
    tcase_add_loop_test(tests, a_refused_restore_puts_back_what_lies_behind_a_pointer, 0, 2);
    tcase_add_test(tests, a_state_of_the_wrong_length_changes_nothing);
    tcase_add_loop_test(tests, a_value_out_of_range_is_named_and_changes_nothing, 0,
                        sizeof OUT_OF_RANGE / sizeof *OUT_OF_RANGE);
    tcase_add_test(tests, a_report_names_and_prints_every_value);
}
