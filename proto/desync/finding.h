// Where a desync shows: which fields of two states differ, and where their rows came from.
#ifndef PROTO_DESYNC_FINDING_H
#define PROTO_DESYNC_FINDING_H

#include "proto/desync/state_index.h"
#include "proto/replay/replay.h"
#include "proto/wire/evidence.h"

enum {
    DIFFERENCES_MAX = 200,
    TRACE_TICKS = 3600, // How far back the origin of a bullet is looked for.
};

// Side 0 is the reference: the server, or a synctest's plain run.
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

// All zero is empty. A finding is large, so allocate it.
struct finding {
    uint32_t tick;
    uint32_t state_tick; // Of the compared states: `tick`, unless the client had lost that one.
    char note[sizeof(volley_error) + 64]; // Why no fields could be compared, or "".

    // The server's own state could not be had, and side 0 is what this build computes instead.
    bool reference_is_local;

    size_t total, count; // Only the first differences are kept.
    struct difference differences[DIFFERENCES_MAX];
    struct state_index sides[2];
};

// Compares the two sides, which the caller has filled. The timeline's game is in side 0's state.
bool finding_compare_sides(struct finding *finding, const struct timeline *timeline,
                           volley_error *error);

// Compares two saved states, with the timeline's game to name their fields. The first must restore,
// or be the state that the game is in.
bool finding_compare(struct finding *finding, struct timeline *timeline,
                     const struct buffer states[2], volley_error *error);

// Runs the replay to the desync, and compares there. `server_state` is that of the evidence's
// `state_tick`, or is empty.
bool finding_investigate(struct finding *finding, const volley_rules *rules,
                         const struct replay *replay, const struct evidence *evidence,
                         const struct buffer *server_state, volley_error *error);

// How many reloads the replay has, up to and on `tick`.
uint32_t finding_revision_at(const struct replay *replay, uint32_t tick);

// Whether some field, in any row, differs in both findings.
bool findings_share_a_field(const struct finding *first, const struct finding *second);

// Carries a finding between two processes of one program.
void wire_finding(struct wire *wire, struct finding *finding);

void finding_free(struct finding *finding);

#endif
