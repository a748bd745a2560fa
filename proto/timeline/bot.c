// A player for any rules: their own bot, or else random buttons.
#include "proto/timeline/bot.h"

#include "proto/timeline/hash_chain.h"
#include "proto/wire/tick_inputs.h"

enum { CHANGE_ONE_IN = 10, PRESS_ONE_IN = 400 };

void bot_mash(const volley_rules *rules, int seat, uint64_t seed, uint32_t tick, uint8_t *input) {
    uint64_t chance = hash_chain_extend(seed * VOLLEY_SEATS + (uint64_t)seat, tick),
             buttons = hash_chain_extend(chance, 0);
    for (size_t i = 0; chance % CHANGE_ONE_IN == 0 && i < rules->input_size; i++) {
        input[i] = (uint8_t)(buttons >> 8 * (i % 8));
        if (i % 8 == 7) buttons = hash_chain_extend(buttons, 0);
    }
    if (chance % PRESS_ONE_IN != 0) input_drop_presses(rules, input);
}

void bot_choose(const volley_rules *rules, void *game, int seat, uint64_t seed, uint32_t tick,
                uint8_t *input) {
    input_drop_presses(rules, input);
    if (rules->bot) {
        rules->bot(game, seat, seed, tick, input);
    } else {
        bot_mash(rules, seat, seed, tick, input);
    }
}

size_t bot_choose_command(const volley_rules *rules, void *game, int seat, uint64_t seed,
                          uint32_t tick, uint8_t bytes[VOLLEY_COMMAND_MAX]) {
    if (!rules->command || !rules->bot_command) return 0;
    const size_t size = rules->bot_command(game, seat, seed, tick, bytes);
    return size <= VOLLEY_COMMAND_MAX ? size : 0;
}

void bots_fill_inputs(const struct timeline *timeline, uint64_t seed, struct tick_inputs *inputs) {
    for (int seat = 0; seat < (int)timeline->setup.seats; seat++) {
        inputs_set_presence(inputs, seat, VOLLEY_SEAT_PLAYING);
        if (timeline->tick > 0)
            bot_choose(timeline->rules, timeline->game, seat, seed, timeline->tick + 1,
                       inputs->input[seat]);
    }
}
