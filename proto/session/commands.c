// Players' commands, as a session sends, predicts and receives them.
//
// The timeline's lists hold both the commands that the server has given a tick, and this
// session's own that it has not. Those are *predicted*. They never lie at or before `known_tick`,
// since the server lists all of a tick's commands with it. So a late one moves along, a tick at a
// time, until the server has placed it.
//
// A server that crashes may lose commands that it has run. So a session keeps its own for a while
// after that, and each connection's first snapshot says from which number on to send them again.
#include "proto/session/internal.h"

enum {
    OWN_KEPT_MAX = 1024, // Of a seat, once they have run.
    PENDING_MAX = 256,   // Of a seat.
    LISTED_MAX = 8192,   // Of a seat. This keeps a server from filling the memory.
};

#define COMMANDS_WERE_LOST "commands may not have run, since their seat was given up"

static struct command_list *list_of(volley_session *session, int seat) {
    return &session->timeline.commands[seat];
}

static uint32_t first_pending(volley_session *session, int seat) {
    return commands_first_from_tick(list_of(session, seat), session->status.confirmed_tick + 1);
}

static void move(volley_session *session, struct command_item *item, uint32_t tick) {
    if (item->command.tick == tick) return;
    predict_mark_stale(session, item->command.tick);
    predict_mark_stale(session, tick);
    item->command.tick = tick;
}

// ---- What the server says ----

bool session_take_command(volley_session *session, const struct command *command) {
    if (command->seat >= session->welcome.setup.seats) return false;
    struct command_list *list = list_of(session, (int)command->seat);
    struct command_item *item = commands_find(list, command->number);
    if (seats_have(session->own_seats, (int)command->seat)) {
        uint32_t *last_number = &session->senders[command->seat].last_number;
        if (*last_number < command->number) *last_number = command->number;
    }
    if (item) {
        item->is_predicted = false;
        move(session, item, command->tick);
        return true;
    }
    predict_mark_stale(session, command->tick);
    return command->bytes && list->count < LISTED_MAX && commands_insert(list, command);
}

void session_commands_after_ticks(volley_session *session) {
    SEATS_EACH(session->own_seats, seat) {
        struct command_list *list = list_of(session, seat);
        uint32_t earliest = session->known_tick + 1;
        for (uint32_t i = first_pending(session, seat); i < list->count; i++) {
            struct command_item *item = &list->items[i];
            if (item->is_predicted) move(session, item, later_tick(item->command.tick, earliest));
            earliest = later_tick(earliest, item->command.tick);
        }
    }
}

// The server may be another, so no tick that the last one gave still holds.
void session_commands_after_welcome(volley_session *session, bool is_same_match) {
    const seat_set kept_seats = is_same_match ? session->welcome.kept_seats : 0;
    if (session->status.pending_commands > 0 && kept_seats != session->own_seats)
        session->status.command_error = COMMANDS_WERE_LOST;
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        struct command_list *list = list_of(session, seat);
        if (!seats_have(kept_seats, seat)) {
            commands_free(list);
            session->senders[seat] = (struct command_sender){.awaits_number = true};
        }
        for (uint32_t i = 0; i < list->count; i++) list->items[i].is_predicted = true;
    }
}

void session_commands_after_snapshot(volley_session *session, bool is_first) {
    const struct snapshot_header *header = &session->incoming;
    SEATS_EACH(session->own_seats, seat) {
        struct command_list *list = list_of(session, seat);
        for (uint32_t i = 0; i < list->count; i++) {
            struct command_item *item = &list->items[i];
            if (item->command.number <= header->commands_run[seat]) {
                item->is_predicted = false;
                item->command.tick = earlier_tick(item->command.tick, header->tick);
            } else if (item->is_predicted) {
                item->command.tick =
                    later_tick(is_first ? 0 : item->command.tick, header->tick + 1);
            }
        }
        if (!is_first) continue;
        struct command_sender *sender = &session->senders[seat];
        const uint32_t taken = header->commands_taken[seat];
        const uint32_t lost = list->forgotten_number > taken ? list->forgotten_number - taken : 0;
        if (lost > 0) {
            session->status.command_error =
                "a server has lost more commands than this session keeps";
            commands_lower_numbers(list, lost);
        }
        const uint32_t last = sender->last_number - lost;
        *sender = (struct command_sender){.last_number = last > taken ? last : taken,
                                          .sent_number = taken};
    }
    session_commands_after_ticks(session);
}

// ---- Sending ----

// Those that are on their way, or that the server has yet to run, fill the window.
static void send_due_commands(volley_session *session, int seat) {
    const struct command_list *list = list_of(session, seat);
    struct command_sender *sender = &session->senders[seat];
    if (session->connection != CONNECTION_OPEN || session->epoch == 0) return;
    uint32_t index = commands_first_from_number(list, sender->sent_number + 1);
    if (index == list->count) return;
    const uint32_t first_unrun = commands_first_from_tick(list, session->known_tick + 1);
    for (uint32_t cost = commands_cost_ticks(list, first_unrun, index); index < list->count;
         index++) {
        const struct command_item *item = &list->items[index];
        cost += command_cost_ticks(item->command.size);
        if (cost > COMMAND_WINDOW_TICKS) return;
        sender->sent_number = item->command.number;
        if (item->is_predicted)
            session_send(session,
                         &(struct message){.type = MESSAGE_COMMAND, .command = item->command});
    }
}

void session_update_commands(volley_session *session) {
    if (!session->rules->command || (session->epoch == 0 && !session->is_offline)) return;
    session->status.pending_commands = 0;
    for (int seat = 0; seat < session->status.seats; seat++) {
        struct command_list *list = list_of(session, seat);
        const bool is_own = seats_have(session->own_seats, seat);
        commands_forget(list, session->oldest_tick, is_own ? OWN_KEPT_MAX : 0);
        if (!is_own) continue;
        send_due_commands(session, seat);
        session->status.pending_commands += list->count - first_pending(session, seat);
    }
}

// ---- The host's call ----

// The tick whose input is asked for next.
static uint32_t next_open_tick(const volley_session *session) {
    const uint32_t run = later_tick(session->timeline.tick, session->known_tick);
    return later_tick(run, session->own_tick) + 1;
}

static const char *why_not_command(volley_session *session, int seat, size_t size) {
    const volley_phase phase = session->status.phase;
    const bool is_playing = (phase == VOLLEY_PLAYING || phase == VOLLEY_RECONNECTING) &&
                            (session->known_tick > 0 || session->is_offline);
    if (!session->rules->command) return "the game takes no commands";
    if (size > VOLLEY_COMMAND_MAX) return "a command has at most 1,024 bytes";
    if (!is_playing) return "the match is not being played";
    if (!seats_have(session->own_seats, seat)) return "that seat is not this session's";
    if (session->senders[seat].awaits_number) return "the seat is being taken anew";
    if (command_pace_first_tick(&session->senders[seat].pace, size) > next_open_tick(session))
        return "too many commands: a seat may send 30 a second, and 60 at once";
    if (list_of(session, seat)->count - first_pending(session, seat) >= PENDING_MAX)
        return "too many commands await the server";
    return NULL;
}

bool volley_session_command(volley_session *session, int seat, const uint8_t *bytes, size_t size) {
    const char *why_not = why_not_command(session, seat, size);
    session->status.command_error = why_not ? why_not : "";
    if (why_not) return false;

    struct command_sender *sender = &session->senders[seat];
    struct command_list *list = list_of(session, seat);
    const uint32_t last_tick = list->count > 0 ? list->items[list->count - 1].command.tick : 0;
    const uint32_t earliest = later_tick(next_open_tick(session), last_tick);
    const struct command command = {(uint32_t)seat, sender->last_number + 1,
                                    command_pace_take(&sender->pace, earliest, size), bytes, size};
    struct command_item *item = commands_insert(list, &command);
    if (!item) {
        session->status.command_error = "out of memory";
        return false;
    }
    item->is_predicted = !session->is_offline;
    sender->last_number++;
    session->status.pending_commands++;
    send_due_commands(session, seat);
    return true;
}
