// Takes up the matches that a stopped or crashed server left in the data folder, or in a fleet.
//
// The server serves while this goes on. Each replay is run to its end in the sandbox, and its match
// is resumed from that state as soon as it has come: only then does its players' grace begin. Until
// then its name is taken, and its players are told to dial again.
#ifndef SERVER_MATCHES_RECOVERY_H
#define SERVER_MATCHES_RECOVERY_H

#include "proto/wire/buffer.h"

struct server;

// All zero has nothing to resume.
struct recovery {
    struct resumption *pending;
    uint32_t count;
    _Atomic bool cancelled; // Set it to leave what is pending to the next server.
};

// Returns once it knows the matches' names. `server->reruns` does the rest.
void recovery_start(struct server *server);

// A match that a fleet has given to this server.
struct adoption {
    const char *name, *file_name;
    uint64_t instance;
    const struct buffer *seats;
    struct buffer replay; // Is taken over.

    // With either, it is to get its result, and not be run.
    bool is_hopeless;   // Server after server has failed with it.
    bool is_unplayable; // No server plays its game.
};

// Puts the replay into the data folder, and resumes it from there. Returns false if it cannot try.
bool recovery_adopt(struct server *server, struct adoption *adoption);

bool recovery_has_match(const struct recovery *recovery, const char *name);

#endif
