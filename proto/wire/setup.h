// What a match is set up with, who takes its seats, and where it has been resumed.
#ifndef PROTO_WIRE_SETUP_H
#define PROTO_WIRE_SETUP_H

#include "proto/wire/wire.h"
#include "volley/session.h"

struct match_setup {
    uint64_t instance; // Random, and never 0: tells this match from others of its name.
    uint64_t seed;
    uint32_t seats;       // A timeline takes 0 for the usual number.
    uint32_t min_players; // The match starts when this many seats are ready; with 0, when all are.
    uint64_t continues;   // The instance from whose save the match began, or 0.
    bool is_watched;      // Its server reloads the pack when that changes.

    // As `json_object_compact` leaves them. They come last, since each tick reads `seats`.
    char settings[VOLLEY_SETTINGS_MAX + 1];
};

// One more player at the machine of the one who connects.
struct guest {
    int seat; // Or VOLLEY_ANY_SEAT.
    char player[VOLLEY_NAME_MAX + 1];
    char data[VOLLEY_PLAYER_DATA_MAX + 1]; // As `json_object_compact` leaves it.
};

enum { GUESTS_MAX = VOLLEY_SEATS_MAX - 1 };

// A player takes a seat, just before the step of `tick`.
struct join {
    uint32_t number; // Rises with each join of a match, from 1.
    uint32_t tick, seat;
    char player[VOLLEY_NAME_MAX + 1];
    char data[VOLLEY_PLAYER_DATA_MAX + 1]; // As `json_object_compact` leaves it.
};

enum { RESUMES_KEPT = 8 };

// The last ticks at which a server took the match up after another, oldest first. Whatever had run
// after each of them was lost.
struct resumes {
    uint32_t count, ticks[RESUMES_KEPT];
};

// Appends a tick that is later than all of them; ignores any other.
void resumes_add(struct resumes *resumes, uint32_t tick);

// The earliest tick of `now` that is not in `before`, or 0.
uint32_t resumes_first_new(const struct resumes *now, const struct resumes *before);

// Checks that `text` is one JSON object, and copies it without white space. NULL, "" and an empty
// object all give "". `what` names the text in an error: "the settings".
bool json_object_compact(const char *text, const char *what, char *compact, size_t capacity,
                         volley_error *error);

// What a game and a person are shown of a compact object.
static inline const char *json_object_text(const char *compact) {
    return compact[0] ? compact : "{}";
}

// A compact object that fits `capacity`. Reading refuses anything else.
void wire_json_object(struct wire *wire, char *compact, size_t capacity);

// Replays of format 2 have only the first part.
void wire_setup(struct wire *wire, struct match_setup *setup);
void wire_setup_seats(struct wire *wire, struct match_setup *setup);

void wire_resumes(struct wire *wire, struct resumes *resumes);
void wire_join(struct wire *wire, struct join *join);

#endif
