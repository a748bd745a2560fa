// The file that marks a match as unfinished, and holds what its replay does not.
//
// That is who holds the seats, since tickets are secrets and replays get shared; and for a match
// that a backend has set up and that has no replay yet, how it was set up.
#ifndef SERVER_MATCHES_SEATS_FILE_H
#define SERVER_MATCHES_SEATS_FILE_H

#include "server/matches/identity.h"
#include "server/transport/connection.h"

struct saved_seat {
    bool held;
    char player[VOLLEY_NAME_MAX + 1];
    uint8_t ticket[VOLLEY_TICKET_SIZE], token_id[TOKEN_ID_BYTES];
};

struct seats_file {
    struct match_identity identity; // All zero in a file of version 1.
    bool started;
    uint32_t desyncs;
    struct saved_seat seats[VOLLEY_SEATS];
};

// Returns false when out of memory.
bool seats_file_write(const struct seats_file *file, struct buffer *text);

bool seats_file_read(const char *path, struct seats_file *file, volley_error *error);

#endif
