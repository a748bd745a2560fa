// A player's command, and the pace at which a seat's commands may run.
#include "proto/wire/command.h"

enum { UNIT_BYTES = 256, UNIT_TICKS = 2, BURST_TICKS = 120 };

static void wire_sender(struct wire *wire, struct command *command) {
    wire_count(wire, &command->seat, VOLLEY_SEATS_MAX - 1);
    wire_count(wire, &command->number, COMMAND_NUMBER_MAX);
    wire_require(wire, command->number > 0);
}

void wire_command(struct wire *wire, struct command *command) {
    wire_sender(wire, command);
    wire_count(wire, &command->tick, TICK_MAX);
    wire_span(wire, &command->bytes, &command->size, VOLLEY_COMMAND_MAX);
}

void wire_listed_command(struct wire *wire, uint32_t base_tick, struct command *command) {
    if (wire->reading) *command = (struct command){0};
    bool is_short = command->size <= SHORT_COMMAND_BYTES;
    wire_sender(wire, command);
    wire_near(wire, &command->tick, base_tick, TICK_MAX);
    wire_bool(wire, &is_short);
    if (is_short) wire_span(wire, &command->bytes, &command->size, SHORT_COMMAND_BYTES);
    if (wire->reading && is_short && !command->bytes) command->bytes = wire->source;
}

uint32_t command_cost_ticks(size_t size) {
    return UNIT_TICKS * (size > 0 ? (uint32_t)((size + UNIT_BYTES - 1) / UNIT_BYTES) : 1);
}

uint32_t command_pace_first_tick(const struct command_pace *pace, size_t size) {
    const uint32_t clear_tick = pace->clear_tick + command_cost_ticks(size);
    return clear_tick > BURST_TICKS ? clear_tick - BURST_TICKS : 0;
}

uint32_t command_pace_take(struct command_pace *pace, uint32_t earliest_tick, size_t size) {
    const bool last_tick_is_full = pace->last_tick_count == COMMANDS_PER_TICK_MAX;
    uint32_t tick = later_tick(earliest_tick, command_pace_first_tick(pace, size));
    tick = later_tick(tick, pace->last_tick + last_tick_is_full);
    pace->last_tick_count = tick == pace->last_tick ? pace->last_tick_count + 1 : 1;
    pace->last_tick = tick;
    pace->clear_tick = later_tick(pace->clear_tick, tick) + command_cost_ticks(size);
    return tick;
}
