// A step's events and warnings, which wait until it is over.
//
// A listener may look at the game, and that compacts the VM's rows. It must not do so under a loop
// over those rows.
#include "sim/game/game.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 16 };

struct output_item {
    volley_event event;
    char *warning; // NULL for an event.
};

static void add(step_output *output, struct output_item item) {
    if (output->count == output->capacity) {
        const size_t capacity = output->capacity ? 2 * output->capacity : FIRST_CAPACITY;
        struct output_item *grown = realloc(output->items, capacity * sizeof *grown);
        if (!grown) {
            free(item.warning);
            output->has_lost_items = true;
            return;
        }
        output->items = grown;
        output->capacity = capacity;
    }
    output->items[output->count++] = item;
}

void game_emit(shooter *game, uint32_t type, uint32_t id, int seat, float x, float y, float value) {
    if (game->step->emit) add(&game->output, (struct output_item){{type, id, seat, x, y, value}});
}

void game_warn(shooter *game, const char *text) {
    if (!game->step->warn) return;
    const size_t size = strlen(text) + 1;
    char *copy = malloc(size);
    if (copy)
        add(&game->output, (struct output_item){.warning = memcpy(copy, text, size)});
    else
        game->output.has_lost_items = true;
}

bool game_deliver_output(shooter *game) {
    const volley_step *step = game->step;
    step_output *output = &game->output;
    for (size_t i = 0; i < output->count; i++) {
        const struct output_item *item = &output->items[i];
        if (item->warning)
            step->warn(step->listener, item->warning);
        else
            step->emit(step->listener, &item->event);
        free(item->warning);
    }
    const bool is_whole = !output->has_lost_items;
    output->count = 0;
    output->has_lost_items = false;
    return is_whole;
}
