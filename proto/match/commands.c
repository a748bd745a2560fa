// Gives players' commands their ticks, and sends the long ones on.
//
// While a match runs, it drops no command. One that comes late, or faster than its seat's pace,
// gets a later tick. A client holds further commands back until its earlier ones have run, so few
// can wait here.
#include "proto/match/internal.h"

static bool is_window_full(const struct match *match, const struct command *command) {
    const struct command_list *list = &match->timeline.commands[command->seat];
    const uint32_t waiting = commands_first_from_tick(list, match->timeline.tick + 1);
    return commands_cost_ticks(list, waiting, list->count) + command_cost_ticks(command->size) >
           2 * COMMAND_WINDOW_TICKS;
}

bool commands_accept(struct match_peer *peer, struct command command, uint64_t now_us,
                     enum refusal *refusal) {
    struct match *match = peer->match;
    struct command_list *list = &match->timeline.commands[command.seat];
    struct seat *seat = &match->seats[command.seat];
    *refusal = REFUSAL_MALFORMED;
    if (!match->timeline.rules->command || !seats_have(peer->seats, (int)command.seat) ||
        match->status.phase == MATCH_WAITING)
        return false;
    if (match->status.phase != MATCH_RUNNING) return true;
    if (command.number != commands_number_at(list, TICK_MAX) + 1) return false;
    *refusal = REFUSAL_RATE;
    if (is_window_full(match, &command)) return false;

    const uint32_t open_tick = later_tick(match->timeline.tick + 1, seat->join_tick);
    const uint32_t requested_tick =
        earlier_tick(command.tick, inputs_last_allowed_tick(match, now_us));
    command.tick =
        command_pace_take(&seat->pace, later_tick(open_tick, requested_tick), command.size);
    *refusal = REFUSAL_INTERNAL;
    if (match->timeline.tick > HISTORY_TICKS)
        commands_forget(list, match->timeline.tick - HISTORY_TICKS, 0);
    if (!commands_insert(list, &command)) return false;
    match->last_command_tick = later_tick(match->last_command_tick, command.tick);
    match->long_command_count += command.size > SHORT_COMMAND_BYTES;
    return true;
}

void peer_send_long_commands(struct match_peer *peer) {
    const struct match *match = peer->match;
    peer->long_commands_seen = match->long_command_count;
    SEATS_EACH(match_seats(match), seat) {
        const struct command_list *list = &match->timeline.commands[seat];
        uint32_t index = commands_first_from_number(list, peer->commands_seen[seat] + 1);
        for (; index < list->count; index++) {
            const struct command *command = &list->items[index].command;
            peer->commands_seen[seat] = command->number;
            if (command->size > SHORT_COMMAND_BYTES && command->tick > peer->final_ack)
                peer_send(peer, &(struct message){.type = MESSAGE_COMMAND, .command = *command});
        }
    }
}
