// One seat's commands, in the order in which they run.
#ifndef PROTO_TIMELINE_COMMANDS_H
#define PROTO_TIMELINE_COMMANDS_H

#include "proto/wire/command.h"

// All zero is empty. Numbers rise, and ticks never fall. The list owns each command's bytes.
struct command_list {
    struct command_item {
        struct command command;
        bool is_predicted; // The server has not yet given it its tick.
    } * items;
    uint32_t count, capacity;
    uint32_t forgotten_number; // Of the last command that has been dropped from the front.
};

// Copies a command into its place by number, which none must have yet. Returns NULL when out of
// memory.
struct command_item *commands_insert(struct command_list *list, const struct command *command);

// Appends a copy of each of another list's. Returns false when out of memory.
bool commands_copy(struct command_list *list, const struct command_list *other);

// NULL if there is none.
struct command_item *commands_find(const struct command_list *list, uint32_t number);

// Each gives an index, which is `count` if there is no such command.
uint32_t commands_first_from_tick(const struct command_list *list, uint32_t tick);
uint32_t commands_first_from_number(const struct command_list *list, uint32_t number);

// The number of the last command on `tick` or before, or 0.
uint32_t commands_number_at(const struct command_list *list, uint32_t tick);

// What the commands from one index up to another cost together, by `command_cost_ticks`.
uint32_t commands_cost_ticks(const struct command_list *list, uint32_t first, uint32_t end);

// Forgets the commands before `tick`, but keeps at least the last `kept_count`.
void commands_forget(struct command_list *list, uint32_t tick, uint32_t kept_count);

// Closes a gap before the first command, since a server takes only consecutive numbers.
void commands_lower_numbers(struct command_list *list, uint32_t gap);

// Forgets the commands after `tick`.
void commands_truncate(struct command_list *list, uint32_t tick);
void commands_free(struct command_list *list);

// Goes through the commands of one tick.
#define COMMANDS_EACH(list, at_tick, name)                                         \
    for (const struct command_item *name = commands_first_at(list, at_tick); name; \
         name = commands_next_at(list, name))

const struct command_item *commands_first_at(const struct command_list *list, uint32_t tick);
const struct command_item *commands_next_at(const struct command_list *list,
                                            const struct command_item *last);

#endif
