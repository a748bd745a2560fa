// A game, driven tick by tick. The server, clients and replays all step through this, so they
// cannot disagree on what a pause or a reload means.
#ifndef PROTO_TIMELINE_TIMELINE_H
#define PROTO_TIMELINE_TIMELINE_H

#include "proto/timeline/commands.h"
#include "proto/timeline/joins.h"
#include "proto/timeline/pack.h"
#include "proto/timeline/snapshot.h"
#include "proto/wire/rules.h"
#include "proto/wire/tick_inputs.h"

// All zero is a closed timeline.
struct timeline {
    const volley_rules *rules;
    void *game;
    uint32_t tick, revision, revisions_seen;

    // The match's pack, then its revisions; some may lie ahead of `revision`.
    struct pack **packs;
    uint32_t pack_count;

    // Some of these may lie ahead of `tick`.
    struct joins joins;
    struct command_list commands[VOLLEY_SEATS_MAX];

    struct match_setup setup;
    struct resumes resumes;
};

static inline struct input_shape timeline_shape(const struct timeline *timeline) {
    return (struct input_shape){timeline->setup.seats, (uint32_t)timeline->rules->input_size};
}

// Where a step's events go.
struct listener {
    void (*emit)(void *context, const volley_event *event);
    void *context;
    void (*warn)(void *context, const char *text);
    void (*print)(void *context, const char *line); // What a sandboxed game has printed.
};

// Gives a setup that names no number of seats the usual one, and checks its numbers for the game.
bool setup_complete(struct match_setup *setup, const volley_rules *rules, volley_error *error);

// Starts at tick 0. Loads the pack if need be, and takes a reference to it. Fails, with the game's
// own words, if the game refuses the settings.
bool timeline_open_with(struct timeline *timeline, const volley_rules *rules, struct pack *pack,
                        const struct match_setup *setup, volley_error *error);

// The same for a match that has only a seed.
bool timeline_open(struct timeline *timeline, const volley_rules *rules, struct pack *pack,
                   uint64_t seed, volley_error *error);

// A new game of the same match, with all of the model's packs, to restore the model's states into.
bool timeline_open_like(struct timeline *timeline, const struct timeline *model,
                        volley_error *error);

// Exchanges the joins and the commands of the two, which may be closed.
void timeline_swap_entries(struct timeline *first, struct timeline *second);

// Forgets the reloads, joins and commands that lie ahead of the game.
void timeline_drop_future(struct timeline *timeline);

void timeline_close(struct timeline *timeline);

// Appends the pack that a later TICK_RELOAD will load, and takes a reference to it.
bool timeline_add_revision(struct timeline *timeline, struct pack *pack, volley_error *error);

// Appends `pack` and loads it now, or changes nothing. The next step's inputs then have
// TICK_RELOAD, and go to `timeline_step_reloaded`. For the side that decides whether a reload
// happens.
bool timeline_try_revision(struct timeline *timeline, struct pack *pack, volley_error *error);
bool timeline_step_reloaded(struct timeline *timeline, const struct tick_inputs *inputs,
                            const struct listener *listener, volley_error *error);

// Runs the next tick. `listener` may be NULL.
bool timeline_step(struct timeline *timeline, const struct tick_inputs *inputs,
                   const struct listener *listener, volley_error *error);

// Saves and hashes the state, into the room that `snapshot` already has if that is enough.
bool timeline_save(struct timeline *timeline, struct snapshot *snapshot, volley_error *error);

// The same, for a state whose hash may never be wanted. Leaves `snapshot->hash` as it was.
bool timeline_save_unhashed(const struct timeline *timeline, struct snapshot *snapshot,
                            volley_error *error);

// The same, but as a checkpoint if the game has those. Release it before the timeline is closed.
bool timeline_checkpoint(struct timeline *timeline, struct snapshot *snapshot, volley_error *error);

// Goes to any snapshot whose revisions have been added. Its hash is not looked at.
bool timeline_restore(struct timeline *timeline, const struct snapshot *snapshot,
                      volley_error *error);

// The game's own save format, which is left empty if the game writes none. See save.h.
bool timeline_write_save(const struct timeline *timeline, struct buffer *bytes,
                         volley_error *error);
bool timeline_read_save(struct timeline *timeline, const uint8_t *bytes, size_t size,
                        volley_error *error);

// Names the seed, the settings and the first `pack_count` packs, so that peers can tell if they
// hold the same.
uint64_t timeline_identity(const struct timeline *timeline, uint32_t pack_count);

// An outcome that does not exist is given as VOLLEY_ABANDONED; the first function also says so. So
// it does for a sandboxed game that has trapped.
bool timeline_check_result(const struct timeline *timeline, volley_result *result,
                           volley_error *error);
volley_result timeline_result(const struct timeline *timeline);

// Returns false if sandboxed rules trap before they have given every stat.
bool timeline_stats(const struct timeline *timeline, volley_stat *add, void *context,
                    volley_error *error);

#endif
