// Makes inputs final: by accepting them, or by replacing those that are late.
//
// A final input is always one that the player gave, or such a one without its presses. A late input
// that has presses waits, and runs whole in place of a later one that has none.
#include "proto/match/internal.h"

#include <string.h>

enum {
    CARRY_TICKS = 30, // A press that is later than this would only surprise its player.
    LATE_WAIT_TICKS = 2 * CARRY_TICKS, // By then it has found a tick, unless each has a press.
};

struct late_input {
    uint32_t tick;
    uint8_t bytes[VOLLEY_INPUT_MAX];
};

static const uint8_t NOTHING[VOLLEY_INPUT_MAX];

// ---- One seat's inputs ----

static void drop_first_late_input(struct seat *seat) {
    struct buffer *late = &seat->late_inputs;
    late->size -= sizeof(struct late_input);
    memmove(late->bytes, late->bytes + sizeof(struct late_input), late->size);
}

// Copies the oldest late input to `bytes`, unless those have a press of their own.
static bool take_late_input(const volley_rules *rules, struct seat *seat, uint8_t *bytes) {
    const struct late_input *first = (const void *)seat->late_inputs.bytes;
    while (seat->late_inputs.size > 0 && first->tick + LATE_WAIT_TICKS < seat->final_tick)
        drop_first_late_input(seat);
    if (seat->late_inputs.size == 0 || input_has_presses(rules, bytes)) return false;
    memcpy(bytes, first->bytes, rules->input_size);
    drop_first_late_input(seat);
    return true;
}

// Appends an input, or with NULL, the last one's held buttons.
static void append(const struct match *match, struct seat *seat, const uint8_t *input) {
    const volley_rules *rules = match->timeline.rules;
    struct final_input *next = seat_input(match, seat, ++seat->final_tick);
    memcpy(next->bytes, input ? input : seat->held_input, rules->input_size);
    if (input) {
        memcpy(seat->held_input, input, VOLLEY_INPUT_MAX);
        input_drop_presses(rules, seat->held_input);
    }
    next->real = input != NULL;
    next->as_sent = !take_late_input(rules, seat, next->bytes) && input;
}

static void accept_input(const struct match *match, struct seat *seat, uint32_t tick,
                         const uint8_t *input) {
    if (tick > seat->final_tick) {
        while (seat->final_tick + 1 < tick) append(match, seat, NULL);
        append(match, seat, input);
    } else if (tick > seat->received_tick && tick + CARRY_TICKS >= seat->final_tick &&
               input_has_presses(match->timeline.rules, input)) {
        struct late_input late = {tick};
        memcpy(late.bytes, input, sizeof late.bytes);
        buffer_append(&seat->late_inputs, &late, sizeof late);
    }
    seat->received_tick = later_tick(seat->received_tick, tick);
}

// ---- A peer's datagram ----

static bool has_foreign_input(const struct match_peer *peer, const struct tick_inputs *inputs) {
    SEATS_EACH(match_seats(peer->match) & ~peer->seats, seat) {
        if (memcmp(inputs->input[seat], NOTHING, VOLLEY_INPUT_MAX) != 0) return true;
    }
    return false;
}

uint32_t inputs_last_allowed_tick(const struct match *match, uint64_t now_us) {
    const int64_t limit = match_clock(match, now_us) + AHEAD_TICKS;
    return earlier_tick(limit > 0 ? (uint32_t)limit : 0, match->timeline.tick + INPUT_RING / 2);
}

void inputs_accept(struct match_peer *peer, struct datagram_up *datagram, uint64_t now_us) {
    struct match *match = peer->match;
    const size_t input_size = match->timeline.rules->input_size;
    const uint32_t limit = inputs_last_allowed_tick(match, now_us);

    // Any other gap is of inputs that the client will never send, and is filled by `accept_input`.
    if (datagram->older_inputs_omitted && datagram->first_input > peer->received_tick + 1) return;

    for (uint32_t i = 0; i < datagram->input_count; i++) {
        const uint32_t tick = datagram->first_input + i;
        struct tick_inputs *inputs = &datagram->inputs[i];
        const bool is_in_range = tick <= limit && tick + BEHIND_TICKS >= match->timeline.tick;
        if (is_in_range && tick <= peer->received_tick) continue;
        if (!is_in_range || has_foreign_input(peer, inputs)) {
            match->host.shared->dropped_inputs++;
            continue;
        }
        peer->received_tick = tick;
        SEATS_EACH(peer->seats, index) {
            struct seat *seat = &match->seats[index];
            uint8_t *input = inputs->input[index];
            input_fill_unchanged(input, seat->received_input, datagram->changed_bytes, input_size);
            memcpy(seat->received_input, input, VOLLEY_INPUT_MAX);
            accept_input(match, seat, tick, input);
        }
    }
}

// ---- Closing a tick ----

bool inputs_are_awaited(const struct match *match) {
    SEATS_EACH(match_seats(match), i) {
        if (match->seats[i].final_tick <= match->timeline.tick && match->seats[i].peer &&
            inputs_presence(&match->status.inputs, i) == VOLLEY_SEAT_PLAYING)
            return true;
    }
    return false;
}

static volley_presence next_presence(struct match *match, int index, bool real) {
    struct seat *seat = &match->seats[index];
    volley_presence last = inputs_presence(&match->status.inputs, index);
    seat->missed_ticks = real ? 0 : seat->missed_ticks + 1;
    if (!match->status.seats[index].held || match->timeline.tick + 1 < seat->join_tick)
        return VOLLEY_SEAT_EMPTY;
    if (real || (match->timeline.tick == 0 && peer_is_ready(seat->peer)))
        return VOLLEY_SEAT_PLAYING;
    bool gone = !seat->peer || seat->missed_ticks > AWAY_AFTER_TICKS;
    return last == VOLLEY_SEAT_PLAYING && gone ? VOLLEY_SEAT_AWAY : last;
}

seat_set inputs_close_tick(struct match *match, struct tick_inputs *closed) {
    const uint32_t tick = match->timeline.tick + 1;
    seat_set as_sent = 0;
    SEATS_EACH(match_seats(match), i) {
        struct seat *seat = &match->seats[i];
        if (seat->final_tick < tick) append(match, seat, NULL);
        assert(seat->final_tick >= tick && seat->final_tick - tick < INPUT_RING / 2);
        const struct final_input *input = seat_input(match, seat, tick);
        volley_presence presence = next_presence(match, i, input->real);
        inputs_set_presence(closed, i, presence);
        if (presence != VOLLEY_SEAT_PLAYING) continue;

        memcpy(closed->input[i], input->bytes, match->timeline.rules->input_size);
        if (input->as_sent) as_sent |= seat_bit(i);
        if (input->real || tick == 1) continue;
        closed->flags |= replaced_input_flag(i);
        match->status.seats[i].replaced_inputs++;
        match->host.shared->replaced_inputs++;
    }
    return as_sent;
}
