// Explains a desync: which fields differ, where they came from, and who is right.
#ifndef PROTO_DESYNC_FINDING_H
#define PROTO_DESYNC_FINDING_H

#include "proto/desync/state_index.h"
#include "proto/replay/replay.h"
#include "proto/wire/evidence.h"

enum { DIFFERENCES_MAX = 200 };

// Side 0 is the reference: the server, or a synctest's first run.
struct difference {
    char name[CELL_NAME_BYTES];  // "bullets[id 881].x"
    char field[CELL_NAME_BYTES]; // "bullets.x"
    char values[2][CELL_TEXT_BYTES];
    uint64_t last_places; // For floats; else 0.
    char origin[CELL_NAME_BYTES];
    char section[SECTION_NAME_BYTES];
    uint32_t row;
    uint8_t row_kind;
};

// X(NAME, "label", "what a person reads")
#define VERDICTS(X)                                                                               \
    X(SERVER, "server",                                                                           \
      "this build agrees with the server: the client's build computes this tick otherwise")       \
    X(CLIENT, "client",                                                                           \
      "this build agrees with the client: the server computed this tick otherwise")               \
    X(OUTSIDE, "outside",                                                                         \
      "this build agrees with the server, and so did the client when it ran the tick again: its " \
      "state was changed from outside the simulation")                                            \
    X(NEITHER, "neither", "this build agrees with neither side")                                  \
    X(ROLLBACK, "rollback",                                                                       \
      "the same inputs gave another state after a rollback: something that a step uses is "       \
      "missing from the snapshot, or is not deterministic")

enum verdict {
#define X(name, label, text) VERDICT_##name,
    VERDICTS(X)
#undef X
};

const char *verdict_label(enum verdict verdict);
const char *verdict_text(enum verdict verdict);

// All zero is empty. It is large, so allocate it.
struct finding {
    uint32_t tick;
    uint32_t state_tick; // Of the compared states: `tick`, unless the client had lost that one.
    enum verdict verdict;
    char note[sizeof(volley_error) + 64]; // Why no fields could be compared, or "".

    size_t total, count; // Only the first differences are kept.
    struct difference differences[DIFFERENCES_MAX];
    struct state_index sides[2];
};

// Compares two states, and leaves the timeline's game in one of them. The first must restore.
bool finding_compare(struct finding *finding, struct timeline *timeline,
                     const struct buffer states[2], volley_error *error);

// Runs the replay to the desync, and compares there. `server_state` is that of `state_tick`, or is
// empty, and then the one that this build computes is used.
bool finding_investigate(struct finding *finding, const volley_rules *rules,
                         const struct replay *replay, const struct evidence *evidence,
                         const struct buffer *server_state, volley_error *error);

void finding_free(struct finding *finding);

#endif
