// A player for any rules: their own bot, or else random buttons.
#ifndef PROTO_BOT_H
#define PROTO_BOT_H

#include "volley/rules.h"

// `input` holds the seat's last input, and receives the next.
void bot_choose(const volley_rules *rules, void *game, int seat, uint64_t seed, uint32_t tick, uint8_t *input);

// Changes what it holds about six times a second, and seldom presses.
void bot_mash(const volley_rules *rules, int seat, uint64_t seed, uint32_t tick, uint8_t *input);

#endif
