// One seat's commands, in the order in which they run.
#include "proto/timeline/commands.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// ---- Finding ----

static uint32_t search(const struct command_list *list, uint32_t least, bool by_tick) {
    uint32_t low = 0, high = list->count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        const struct command *command = &list->items[middle].command;
        if ((by_tick ? command->tick : command->number) < least) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

uint32_t commands_first_from_tick(const struct command_list *list, uint32_t tick) {
    return search(list, tick, true);
}

uint32_t commands_first_from_number(const struct command_list *list, uint32_t number) {
    return search(list, number, false);
}

struct command_item *commands_find(const struct command_list *list, uint32_t number) {
    const uint32_t index = commands_first_from_number(list, number);
    const bool is_found = index < list->count && list->items[index].command.number == number;
    return is_found ? &list->items[index] : NULL;
}

static const struct command_item *item_of_tick(const struct command_list *list, size_t index,
                                               uint32_t tick) {
    return index < list->count && list->items[index].command.tick == tick ? &list->items[index]
                                                                          : NULL;
}

const struct command_item *commands_first_at(const struct command_list *list, uint32_t tick) {
    return item_of_tick(list, commands_first_from_tick(list, tick), tick);
}

const struct command_item *commands_next_at(const struct command_list *list,
                                            const struct command_item *last) {
    return item_of_tick(list, (size_t)(last - list->items) + 1, last->command.tick);
}

uint32_t commands_number_at(const struct command_list *list, uint32_t tick) {
    const uint32_t later = commands_first_from_tick(list, tick + 1);
    return later > 0 ? list->items[later - 1].command.number : list->forgotten_number;
}

uint32_t commands_cost_ticks(const struct command_list *list, uint32_t first, uint32_t end) {
    uint32_t cost_ticks = 0;
    for (uint32_t i = first; i < end; i++)
        cost_ticks += command_cost_ticks(list->items[i].command.size);
    return cost_ticks;
}

// ---- Adding and forgetting ----

static bool make_room(struct command_list *list) {
    if (list->count < list->capacity) return true;
    const uint32_t capacity = 2 * list->capacity + 8;
    struct command_item *items = realloc(list->items, capacity * sizeof *items);
    if (!items) return false;
    list->items = items;
    list->capacity = capacity;
    return true;
}

struct command_item *commands_insert(struct command_list *list, const struct command *command) {
    assert(!commands_find(list, command->number));
    uint8_t *bytes = make_room(list) ? malloc(command->size + 1) : NULL;
    if (!bytes) return NULL;
    if (command->size > 0) memcpy(bytes, command->bytes, command->size);
    const uint32_t index = commands_first_from_number(list, command->number);
    struct command_item *item = &list->items[index];
    memmove(item + 1, item, (list->count++ - index) * sizeof *item);
    *item = (struct command_item){*command};
    item->command.bytes = bytes;
    return item;
}

bool commands_copy(struct command_list *list, const struct command_list *other) {
    for (uint32_t i = 0; i < other->count; i++)
        if (!commands_insert(list, &other->items[i].command)) return false;
    return true;
}

static void free_bytes(const struct command_list *list, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) free((void *)list->items[i].command.bytes);
}

void commands_forget(struct command_list *list, uint32_t tick, uint32_t kept_count) {
    if (list->count <= kept_count) return;
    const uint32_t older = commands_first_from_tick(list, tick), spare = list->count - kept_count;
    const uint32_t dropped = older < spare ? older : spare;
    if (dropped == 0) return;
    list->forgotten_number = list->items[dropped - 1].command.number;
    free_bytes(list, 0, dropped);
    list->count -= dropped;
    memmove(list->items, list->items + dropped, list->count * sizeof *list->items);
}

void commands_lower_numbers(struct command_list *list, uint32_t gap) {
    assert(gap <= list->forgotten_number);
    list->forgotten_number -= gap;
    for (uint32_t i = 0; i < list->count; i++) list->items[i].command.number -= gap;
}

void commands_truncate(struct command_list *list, uint32_t tick) {
    const uint32_t kept = commands_first_from_tick(list, tick + 1);
    free_bytes(list, kept, list->count);
    list->count = kept;
}

void commands_free(struct command_list *list) {
    free_bytes(list, 0, list->count);
    free(list->items);
    *list = (struct command_list){0};
}
