// Takes up the matches that a stopped or crashed server left in the data folder.
//
// The server serves while this goes on. Each replay is run to its end in the sandbox, and its match
// is resumed from that state as soon as it has come: only then does its players' grace begin. Until
// then its name is taken, and its players are told to dial again.
#ifndef SERVER_MATCHES_RECOVERY_H
#define SERVER_MATCHES_RECOVERY_H

#include <stdbool.h>
#include <stdint.h>

struct server;

// All zero has nothing to resume.
struct recovery {
    struct resumption *pending;
    uint32_t count;
    _Atomic bool cancelled; // Set it to leave what is pending to the next server.
};

// Returns once it knows the matches' names. `server->reruns` does the rest.
void recovery_start(struct server *server);

bool recovery_has_match(const struct recovery *recovery, const char *name);

#endif
