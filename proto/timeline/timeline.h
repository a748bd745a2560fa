// A game, driven frame by frame. The server, clients and replays all step through this, so they
// cannot disagree on what a pause or a reload means.
#ifndef PROTO_TIMELINE_TIMELINE_H
#define PROTO_TIMELINE_TIMELINE_H

#include "proto/timeline/pack.h"
#include "proto/wire/tick_inputs.h"

enum {
    RULES_NAME_MAX = 32,
    STATE_BYTES_MAX = 16 << 20,
    REVISIONS_MAX = 256, // Reloads in one match; a late joiner is sent them all.
};

// A state, and its place in the timeline. Tick T is the state after frame T; 0 is a new game.
struct snapshot {
    uint32_t tick;
    uint32_t revision; // How many reloads came before it.
    uint64_t hash;
    struct buffer state;
};

// All zero is a closed timeline.
struct timeline {
    const volley_rules *rules;
    void *game;
    uint64_t seed;
    uint32_t tick, revision, revisions_seen;

    // The match's pack, then its revisions; some may lie ahead of `revision`.
    struct pack **packs;
    uint32_t pack_count;
};

// Where a step's events go.
struct listener {
    void (*emit)(void *context, const volley_event *event);
    void *context;
    void (*warn)(void *context, const char *text);
};

// Says what is wrong with a table that a studio wrote, if anything is.
bool rules_check(const volley_rules *rules, volley_error *error);

// Starts at tick 0. Loads the pack if need be, and takes a reference to it.
bool timeline_open(struct timeline *timeline, const volley_rules *rules, struct pack *pack,
                   uint64_t seed, volley_error *error);
void timeline_close(struct timeline *timeline);

// Appends the pack that a later COMMAND_RELOAD will load, and takes a reference to it.
bool timeline_add_revision(struct timeline *timeline, struct pack *pack, volley_error *error);

// Appends `pack` and loads it now, or changes nothing. The next step's frame then has
// COMMAND_RELOAD, and goes to `timeline_step_reloaded`. For the side that decides whether a reload
// happens.
bool timeline_try_revision(struct timeline *timeline, struct pack *pack, volley_error *error);
bool timeline_step_reloaded(struct timeline *timeline, const struct tick_inputs *inputs,
                            const struct listener *listener, volley_error *error);

// Runs the next tick. `listener` may be NULL.
bool timeline_step(struct timeline *timeline, const struct tick_inputs *inputs,
                   const struct listener *listener, volley_error *error);

// Saves and hashes the state, into the room that `snapshot` already has if that is enough.
bool timeline_save(struct timeline *timeline, struct snapshot *snapshot, volley_error *error);

// Goes to any snapshot whose revisions have been added. Its hash is not looked at.
bool timeline_restore(struct timeline *timeline, const struct snapshot *snapshot,
                      volley_error *error);

// Names the seed and the first `pack_count` packs, so that peers can tell if they hold the same.
uint64_t timeline_identity(const struct timeline *timeline, uint32_t pack_count);

volley_result timeline_result(const struct timeline *timeline);

#endif
