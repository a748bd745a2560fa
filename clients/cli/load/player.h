// The players of a load. Each speaks the whole protocol, but takes its inputs and hashes from the
// recording, and simulates nothing.
#ifndef CLIENTS_CLI_LOAD_PLAYER_H
#define CLIENTS_CLI_LOAD_PLAYER_H

#include "clients/cli/load/figures.h"
#include "clients/cli/load/recording.h"
#include "clients/cli/load/transport.h"

// What the players share.
struct load {
    // The command sets these.
    struct recording recording;
    struct server_list given;
    struct transport *transport;
    const uint8_t *key; // The server's, or NULL.
    uint32_t seats;
    size_t player_count;
    uint64_t now_us;         // The players move it on whenever anything arrives.
    uint64_t timed_since_us; // A tick that arrives before this has no part in the lateness.

    struct player *players;
    uint32_t run;       // Keeps the names of its matches apart from another load's.
    size_t given_index; // All players move on from an address that has failed one.
    uint64_t dialled_us;
    size_t dialling_count;

    struct figures figures;
    volley_error last_failure; // The last refusal, or why the last dial failed. May be empty.
    bool has_given_up;         // That failure shows that the load cannot be played.
};

// For the load's transport.
struct transport_handlers players_handlers(struct load *load);

// The first matches start over `ramp_us`, from `now_us`.
bool players_create(struct load *load, uint64_t ramp_us, volley_error *error);

// Dials, sends and times out whatever is due.
void players_update(struct load *load);

// Leaves every match, and completes the figures.
void players_leave(struct load *load);

void players_free(struct load *load);

#endif
