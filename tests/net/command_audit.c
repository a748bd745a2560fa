// Sends commands that say whose they are, and checks the match's history against what was sent.
#include "tests/net/simulator.h"

#include <stdlib.h>
#include <string.h>

enum { SESSIONS_MAX = 256 };

struct label {
    uint32_t session, serial;
};

bool sim_send_command(struct client *c, int seat, size_t size) {
    uint8_t bytes[VOLLEY_COMMAND_MAX];
    const struct label label = {c->session_number, c->commands_sent[seat] + 1};
    memset(bytes, (int)label.serial, sizeof bytes);
    memcpy(bytes, &label, sizeof label);
    const bool is_taken = volley_session_command(c->session, seat, bytes, size);
    c->commands_sent[seat] += is_taken;
    return is_taken;
}

static const char *audit_seat(const struct simulator *sim, const struct command_list *list,
                              int seat) {
    uint32_t run[SESSIONS_MAX] = {0};
    for (uint32_t i = 0; i < list->count; i++) {
        struct label label;
        memcpy(&label, list->items[i].command.bytes, sizeof label);
        if (label.serial != ++run[label.session % SESSIONS_MAX])
            return "a command was skipped, or ran twice or out of order";
    }
    for (const struct client *c = sim->clients; c < sim->clients + sim->client_count; c++)
        if (!c->suspended && run[c->session_number % SESSIONS_MAX] != c->commands_sent[seat])
            return "a command has not run";
    return NULL;
}

const char *sim_audit_commands(const struct simulator *sim) {
    struct replay replay;
    const char *fault = NULL;
    replay_open(&replay, sim->journal.bytes, sim->journal.size, NULL);
    for (int seat = 0; !fault && seat < VOLLEY_SEATS_MAX; seat++)
        fault = audit_seat(sim, &replay.commands[seat], seat);
    replay_close(&replay);
    return fault;
}
