// The bullets' columns: with dead rows left in them, and as the bytes of a snapshot.
#include "tests/support/vm.h"

enum { UNWRITTEN = 0xEE };

static const char RINGS[] = "(defn main [] (forever (ring 30 :dir (age) :speed 9 :accel -1 "
                            ":min-speed 3 :tags 'a) (cancel :tags 'b) (wait 1)))";

START_TEST(a_lazy_vm_has_the_same_living_rows_and_is_charged_the_same) {
    bs_vm *eager = vm_running(RINGS, NULL), *lazy = vm_running(RINGS, NULL);
    bs_set_lazy_compaction(lazy, true);
    size_t most_dead = 0;
    for (int tick = 0; tick < 200; tick++) {
        bs_tick(eager);
        bs_tick(lazy);
        const bs_bullet_view wanted = bs_bullets(eager), got = bs_uncompacted_bullets(lazy);
        size_t living = 0;
        for (size_t row = 0; row < got.count; row++) {
            if (!(got.flags[row] & (BS_FLAG_HOST | BS_FLAG_CAN_HIT))) continue;
            if (got.ids[row] != wanted.ids[living] || got.x[row] != wanted.x[living++])
                ck_abort_msg("tick %d, row %zu", tick, row);
        }
        ck_assert_uint_eq(living, wanted.count);
        ck_assert_uint_le(got.count - living, got.count / 8);
        ck_assert_uint_eq(bs_get_usage(lazy).instructions, bs_get_usage(eager).instructions);
        if (most_dead < got.count - living) most_dead = got.count - living;
    }
    ck_assert_uint_gt(most_dead, 100);
    ck_assert_uint_eq(bs_bullets(lazy).age[0], 200);
    ck_assert_uint_eq(bs_state_hash(lazy), bs_state_hash(eager));
    bs_vm_free(eager);
    bs_vm_free(lazy);
}
END_TEST

START_TEST(a_state_is_written_whole_or_within_its_room) {
    bs_vm *vm = vm_running(_i == 0 ? RINGS : "(defn main [] (ring 30 :turn 1))", NULL);
    vm_run(vm, 1);
    uint8_t whole[4096], bytes[sizeof whole];
    const size_t size = bs_write_state(vm, whole, sizeof whole);
    for (size_t room = 1; room < size + 64; room++) {
        memset(bytes, UNWRITTEN, sizeof bytes);
        ck_assert_uint_eq(bs_write_state(vm, bytes, room), size);
        for (size_t at = room < size ? room : size; at < sizeof bytes; at++)
            if (bytes[at] != UNWRITTEN) ck_abort_msg("with room for %zu, at %zu", room, at);
        if (room >= size) ck_assert_mem_eq(bytes, whole, size);
    }
    bs_vm_free(vm);
}
END_TEST

// Each is written over the last row of a column. A float is given by its bits.
static const struct damage {
    const char *column;
    size_t width;
    uint64_t value;
    const char *refusal; // Or NULL if the value is possible.
} DAMAGES[] = {
    {"id", 4, 1, "bullets.id"},
    {"id", 4, UINT32_MAX, "bullets.id"},
    {"x", 4, 0x7F800000, "bullets.x"},
    {"y", 4, 0xFF800000, "bullets.y"},
    {"vx", 4, 0x7FC00000, "bullets.vx"},
    {"vy", 4, 0xFF7FFFFF, NULL},
    {"speed", 4, 0x7F800001, "bullets.speed"},
    {"heading", 4, 0x43B40000, "bullets.heading"},
    {"heading", 4, 0x43B3FFFF, NULL},
    {"heading", 4, 0xBF800000, "bullets.heading"},
    {"heading", 4, 0x7FC00000, "bullets.heading"},
    {"tags", 8, 1, "bullets.tags"},
    {"delay", 2, 1, "bullets.flags"},
    {"flags", 1, 16, "bullets.flags"},
    {"flags", 1, BS_FLAG_SCRIPTED, "bullets.flags"},
};

struct damaged_state {
    const struct damage *damage;
    uint8_t bytes[8192];
};

static void damage_column(void *context, const bs_field *field) {
    struct damaged_state *state = context;
    const struct damage *damage = state->damage;
    if (strcmp(field->section, "bullets") != 0 || strcmp(field->name, damage->column) != 0) return;
    uint8_t *last = state->bytes + field->offset + (field->count - 1) * damage->width;
    for (size_t i = 0; i < damage->width; i++) last[i] = (uint8_t)(damage->value >> 8 * i);
}

START_TEST(an_impossible_value_in_a_column_is_refused_by_name) {
    bs_vm *vm = vm_running("(defn main [] (ring 70) (wait 9))", NULL);
    vm_run(vm, 1);
    struct damaged_state state = {&DAMAGES[_i]};
    const size_t size = bs_write_state(vm, state.bytes, sizeof state.bytes);
    bs_describe_state(vm, damage_column, &state);
    ck_assert_int_eq(bs_read_state(vm, state.bytes, size), DAMAGES[_i].refusal ? BS_ERROR : BS_OK);
    if (DAMAGES[_i].refusal) ASSERT_HAS(first_error(vm), DAMAGES[_i].refusal);
    bs_vm_free(vm);
}
END_TEST

void test_suite(TCase *tests) {
    tcase_add_test(tests, a_lazy_vm_has_the_same_living_rows_and_is_charged_the_same);
    tcase_add_loop_test(tests, a_state_is_written_whole_or_within_its_room, 0, 2);
    tcase_add_loop_test(tests, an_impossible_value_in_a_column_is_refused_by_name, 0,
                        sizeof DAMAGES / sizeof *DAMAGES);
}
