// A player for any rules: their own bot, or else random buttons.
#ifndef PROTO_TIMELINE_BOT_H
#define PROTO_TIMELINE_BOT_H

#include "proto/timeline/timeline.h"

// `input` holds the seat's last input, and receives the next.
void bot_choose(const volley_rules *rules, void *game, int seat, uint64_t seed, uint32_t tick,
                uint8_t *input);

// Returns the size of the command that the rules' bot sends on this tick, or 0.
size_t bot_choose_command(const volley_rules *rules, void *game, int seat, uint64_t seed,
                          uint32_t tick, uint8_t bytes[VOLLEY_COMMAND_MAX]);

// Changes what it holds about six times a second, and seldom presses.
void bot_mash(const volley_rules *rules, int seat, uint64_t seed, uint32_t tick, uint8_t *input);

// Makes `inputs`, which holds the last tick's, the next of a match between bots. As on a
// server, the first has no input.
void bots_fill_inputs(const struct timeline *timeline, uint64_t seed, struct tick_inputs *inputs);

#endif
