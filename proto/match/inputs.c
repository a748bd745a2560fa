// Makes inputs final: by accepting them, or by replacing those that are late.
#include "proto/match/internal.h"

#include <string.h>

enum { CARRY_TICKS = 30 }; // A press that is later than this would only surprise its player.

static const uint8_t NOTHING[VOLLEY_INPUT_MAX];

// Appends an input, or with NULL, the last one's held buttons. Any late presses go into it.
static void append(const volley_rules *rules, struct seat *seat, const uint8_t *input) {
    const uint8_t *last = seat->inputs[seat->final_tick % INPUT_RING].bytes;
    struct final_input *next = &seat->inputs[++seat->final_tick % INPUT_RING];
    memcpy(next->bytes, input ? input : last, VOLLEY_INPUT_MAX);
    if (!input) input_drop_presses(rules, next->bytes);
    for (size_t i = 0; i < VOLLEY_INPUT_MAX; i++) next->bytes[i] |= seat->late_presses[i];
    next->real = input != NULL;
    next->as_sent = input && memcmp(next->bytes, input, VOLLEY_INPUT_MAX) == 0;
    memset(seat->late_presses, 0, VOLLEY_INPUT_MAX);
}

void inputs_accept(struct match *match, int index, const struct datagram_up *datagram,
                   uint64_t now_us) {
    const volley_rules *rules = match->timeline.rules;
    struct seat *seat = &match->seats[index];
    int64_t limit = match_clock(match, now_us) + AHEAD_TICKS;
    if (limit > match->timeline.tick + INPUT_RING / 2)
        limit = match->timeline.tick + INPUT_RING / 2;

    // Any other gap is of inputs that the client will never send, and is filled below.
    if (datagram->older_inputs_omitted && datagram->first_input > seat->received_tick + 1) return;

    for (uint32_t i = 0; i < datagram->input_count; i++) {
        uint32_t tick = datagram->first_input + i;
        const uint8_t *input = datagram->inputs[i].input[0];
        bool foreign = memcmp(datagram->inputs[i].input[1], NOTHING, VOLLEY_INPUT_MAX) != 0;
        if (foreign || tick > limit || tick + BEHIND_TICKS < match->timeline.tick) {
            match->host.shared->dropped_inputs++;
        } else if (tick > seat->final_tick) {
            while (seat->final_tick + 1 < tick) append(rules, seat, NULL);
            append(rules, seat, input);
            seat->received_tick = tick;
        } else if (tick > seat->received_tick) {
            for (size_t k = 0; tick + CARRY_TICKS >= seat->final_tick && k < VOLLEY_INPUT_MAX; k++)
                seat->late_presses[k] |= input[k] & rules->press_mask[k];
            seat->received_tick = tick;
        }
    }
}

bool inputs_are_awaited(const struct match *match) {
    for (int i = 0; i < VOLLEY_SEATS; i++)
        if (match->seats[i].final_tick <= match->timeline.tick && match->seats[i].peer &&
            inputs_presence(&match->status.inputs, i) == VOLLEY_SEAT_PLAYING)
            return true;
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

struct past_tick inputs_close_tick(struct match *match) {
    uint32_t tick = match->timeline.tick + 1;
    struct past_tick closed = {0};
    for (int i = 0; i < VOLLEY_SEATS; i++) {
        struct seat *seat = &match->seats[i];
        if (seat->final_tick < tick) append(match->timeline.rules, seat, NULL);
        assert(seat->final_tick >= tick && seat->final_tick - tick < INPUT_RING / 2);
        const struct final_input *input = &seat->inputs[tick % INPUT_RING];
        volley_presence presence = next_presence(match, i, input->real);
        inputs_set_presence(&closed.inputs, i, presence);
        if (presence != VOLLEY_SEAT_PLAYING) continue;

        memcpy(closed.inputs.input[i], input->bytes, VOLLEY_INPUT_MAX);
        closed.as_sent[i] = input->as_sent;
        if (input->real || tick == 1) continue;
        closed.inputs.commands |= COMMAND_REPLACED_INPUT << i;
        match->status.seats[i].replaced_inputs++;
        match->host.shared->replaced_inputs++;
    }
    return closed;
}
