// A peer's datagram of each period: the ticks that it has not acknowledged, and what is already
// final of later ones.
#include "proto/match/internal.h"

#include <string.h>

enum {
    // A match that waits less long for an input has no time for one that is repeated late.
    LONG_DEADLINE_TICKS = 6,

    // A peer that has loaded for this long is on a narrow link. Its datagrams then carry no inputs,
    // which it could not use yet, and come less often.
    QUICK_LOAD_PERIODS = 30,
    SLOW_LOAD_QUIET_PERIODS = 5,

    // Datagrams to a peer that is this far behind are long and nearly alike, so they are spaced
    // out.
    CATCHING_UP_TICKS = 64,
    CATCH_UP_BYTES_PER_PERIOD = 64,

    // Wide inputs, or many commands, take several datagrams to reach past a round trip.
    COVERED_TICKS_MIN = 48,
    DATAGRAMS_MAX = 8,
};

// ---- Filling a datagram ----

static seat_set partners_of(const struct match_peer *peer) {
    return peer->seats ? match_seats(peer->match) & ~peer->seats : 0;
}

// The last tick of which anything is final for this peer.
static uint32_t find_last_tick(const struct match_peer *peer) {
    uint32_t last = peer->match->timeline.tick;
    SEATS_EACH(partners_of(peer), seat) {
        last = later_tick(last, peer->match->seats[seat].final_tick);
    }
    return last;
}

// A tick that has not run repeats the row before it, but for the partners whose input is final.
static void read_tick(const struct match_peer *peer, uint32_t tick,
                      const struct tick_inputs *before, struct tick_inputs *inputs) {
    const struct match *match = peer->match;
    if (tick <= match->timeline.tick) {
        match_past_inputs(match, tick, inputs);
        return;
    }
    *inputs = *before;
    SEATS_EACH(partners_of(peer), index) {
        const struct seat *seat = &match->seats[index];
        if (tick <= seat->final_tick)
            memcpy(inputs->input[index], seat_input(match, seat, tick)->bytes,
                   match->timeline.rules->input_size);
    }
}

// Returns the new count of the datagram's commands, which may be more than it has room for.
static uint32_t list_commands(const struct match *match, uint32_t tick,
                              struct datagram_down *datagram) {
    uint32_t count = datagram->command_count;
    if (tick > match->last_command_tick) return count;
    SEATS_EACH(match_seats(match), seat) {
        COMMANDS_EACH(&match->timeline.commands[seat], tick, item) {
            if (count < DOWN_COMMANDS_MAX) datagram->commands[count] = item->command;
            count++;
        }
    }
    return count;
}

// Adds ticks for as long as they fit. Returns how many.
static uint32_t add_ticks(const struct match_peer *peer, struct datagram_down *datagram) {
    const struct match *match = peer->match;
    const struct input_shape shape = timeline_shape(&match->timeline);
    const bool is_wide = shape.input_size > NARROW_INPUT_BYTES;
    struct tick_inputs base;
    match_past_inputs(match, earlier_tick(datagram->first_tick - 1, match->timeline.tick), &base);
    datagram->changed_bytes = is_wide ? 0 : input_whole_mask(shape.input_size);

    uint32_t count = 0, room = datagram_ticks_max(shape.seats, datagram->changed_bytes, 0);
    for (const uint32_t last = find_last_tick(peer);
         count < room && datagram->first_tick + count <= last; count++) {
        const uint32_t tick = datagram->first_tick + count;
        struct tick_inputs *inputs = &datagram->inputs[count];
        read_tick(peer, tick, count > 0 ? inputs - 1 : &base, inputs);
        const uint32_t command_count = list_commands(match, tick, datagram);
        byte_mask changed = datagram->changed_bytes;
        for (uint32_t seat = 0; is_wide && seat < shape.seats; seat++)
            changed |= input_differences(base.input[seat], inputs->input[seat], shape.input_size);
        if (changed == datagram->changed_bytes && command_count == datagram->command_count)
            continue;

        if (command_count > DOWN_COMMANDS_MAX) break;
        room = datagram_ticks_max(shape.seats, changed, command_count);
        if (count >= room) break;
        datagram->changed_bytes = changed;
        datagram->command_count = command_count;
    }
    return count;
}

static uint32_t count_up_to(const struct datagram_down *datagram, uint32_t count, uint32_t tick) {
    return tick < datagram->first_tick ? 0 : earlier_tick(count, tick - datagram->first_tick + 1);
}

static void omit_own_inputs(const struct match_peer *peer, struct datagram_down *datagram,
                            uint32_t count) {
    if (!peer->seats || datagram->first_tick < peer->first_own_tick) return;
    for (uint32_t i = 0; i < datagram->final_count; i++)
        if (peer->seats & ~match_past(peer->match, datagram->first_tick + i)->as_sent) return;
    datagram->own_inputs_omitted = true;
    for (uint32_t i = 0; i < count; i++)
        SEATS_EACH(peer->seats, seat) memset(datagram->inputs[i].input[seat], 0, VOLLEY_INPUT_MAX);
}

static uint32_t fill(const struct match_peer *peer, struct datagram_down *datagram) {
    const struct match *match = peer->match;
    const uint32_t count = add_ticks(peer, datagram);
    datagram->final_count = count_up_to(datagram, count, match->timeline.tick);
    SEATS_EACH(partners_of(peer), seat) {
        datagram->ahead_counts[seat] =
            count_up_to(datagram, count, match->seats[seat].final_tick) - datagram->final_count;
    }
    omit_own_inputs(peer, datagram, count);
    if (datagram->final_count == 0) return count;
    const uint32_t last_final = datagram->first_tick + datagram->final_count - 1;
    datagram->hash_chain = match_past(match, last_final)->hash_chain;
    if (match->game_takes_joins)
        datagram->join_number = joins_number_at(&match->timeline.joins, last_final);
    return count;
}

// ---- Sending ----

// Only the inputs that are used get written, since most datagrams hold a few.
static void begin(struct match_peer *peer, struct datagram_down *datagram, uint32_t first_tick,
                  uint64_t now_us) {
    const struct match *match = peer->match;
    memset(datagram, 0, offsetof(struct datagram_down, inputs));
    datagram->sequence = ++peer->sequence;
    datagram->first_tick = first_tick;
    datagram->wants_every_repeat =
        now_us < peer->lossy_until_us || match->options.deadline_ticks < LONG_DEADLINE_TICKS;
    datagram->stream_ack = stream_next_ack(&peer->stream_in, now_us);

    // A player's late inputs are still wanted, for their presses.
    datagram->inputs_ack = peer->seats ? peer->received_tick : first_tick;

    const uint64_t held_ms = (now_us - peer->echo_us) / 1000;
    const bool timed = match->timeline.tick > 0 && peer->echo_us > 0 && held_ms < HELD_NONE;
    const int64_t arrival_us =
        (int64_t)(peer->echo_us - match->created_us) - tick_to_us(first_tick + match->tick_offset);
    datagram->echo = peer->echo;
    datagram->held_ms = timed ? (uint8_t)held_ms : HELD_NONE;
    datagram->arrival_ms = timed ? arrival_us / 1000 : 0;
}

static void write_and_send(struct match_peer *peer, struct datagram_down *datagram) {
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    struct wire wire = wire_writer(bytes, sizeof bytes);
    wire_datagram_down(&wire, peer_shape(peer), datagram);
    assert(wire_done(&wire));
    peer->match->host.send(peer->connection, VOLLEY_UNRELIABLE, bytes, wire.at);
    if (datagram->final_count > CATCHING_UP_TICKS)
        peer->quiet_periods = (uint32_t)wire.at / CATCH_UP_BYTES_PER_PERIOD;
}

void peer_send_datagrams(struct match_peer *peer, uint64_t now_us) {
    const struct match *match = peer->match;
    const bool loads_slowly = peer->loading_periods > QUICK_LOAD_PERIODS;
    struct datagram_down datagram;
    if (peer->epoch == 0 || loads_slowly || peer_ticks_behind(peer) >= HISTORY_TICKS) {
        begin(peer, &datagram, match->timeline.tick + 1, now_us);
        write_and_send(peer, &datagram);
        if (loads_slowly) peer->quiet_periods = SLOW_LOAD_QUIET_PERIODS;
        return;
    }
    uint32_t next_tick = peer->final_ack + 1;
    for (int i = 0; i < DATAGRAMS_MAX && next_tick <= peer->final_ack + COVERED_TICKS_MIN; i++) {
        begin(peer, &datagram, next_tick, now_us);
        next_tick += fill(peer, &datagram);
        write_and_send(peer, &datagram);
        if (next_tick > find_last_tick(peer)) return;
    }
}
