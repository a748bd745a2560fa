// The file that marks a match as unfinished, and holds what its replay does not.
//
// That is who holds the seats, since tickets are secrets and replays get shared; and for a match
// that a backend has set up and that has no replay yet, how it was set up.
#ifndef SERVER_MATCHES_SEATS_FILE_H
#define SERVER_MATCHES_SEATS_FILE_H

#include "proto/match/status.h"
#include "server/matches/identity.h"

struct seats_file {
    struct match_identity identity; // All zero in a file of version 1.
    bool started;
    uint32_t desyncs;
    struct match_seat_status seats[VOLLEY_SEATS]; // Only who holds each is kept.
};

// Returns false when out of memory.
bool seats_file_write(const struct seats_file *file, struct buffer *text);

bool seats_file_read(const char *path, struct seats_file *file, volley_error *error);
bool seats_file_parse(const struct buffer *text, struct seats_file *file, volley_error *error);

#endif
