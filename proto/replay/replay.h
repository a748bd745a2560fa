// Reads a replay, in replay.c, and runs a game through it, in rerun.c.
#ifndef PROTO_REPLAY_REPLAY_H
#define PROTO_REPLAY_REPLAY_H

#include "proto/replay/record.h"

enum { REPLAY_BYTES_MAX = 1 << 30 };

struct replay {
    struct replay_header header;
    uint32_t format, tick_count, pack_count, keyframe_count;
    bool ended;
    bool damaged; // What follows `whole_size` is not just cut short.
    volley_result result;
    size_t size, whole_size; // Of the bytes, and of those that are whole records in order.
    size_t ticks_size;       // Up to the last tick or keyframe: where a writer would go on.
    size_t header_size;      // Up to the first file or pack.

    // A pack is incomplete if its files are kept apart from the replay, until they are supplied.
    struct pack *packs[REVISIONS_MAX + 1];
    struct buffer files; // A `struct blob *` for each that the replay holds itself.
    bool has_files_apart;

    struct joins joins;
    struct command_list commands[VOLLEY_SEATS_MAX];
    struct resumes resumes;
    struct buffer ticks, keyframes;
    struct packed first_state, save; // Each has no `bytes` if there is none.
};

// Reads up to the last whole record. `bytes` must outlive the replay. Close it on failure too.
bool replay_open(struct replay *replay, const uint8_t *bytes, size_t size, volley_error *error);
void replay_close(struct replay *replay);

static inline struct input_shape replay_shape(const struct replay *replay) {
    return (struct input_shape){replay->header.setup.seats, replay->header.input_size};
}

// These take a tick from 1 to `tick_count`.
uint64_t replay_hash(const struct replay *replay, uint32_t tick);
struct tick_inputs replay_inputs(const struct replay *replay, uint32_t tick);

// The first file that one of its packs lacks, or NULL.
const struct pack_entry *replay_missing_file(const struct replay *replay);

// Gives a file to each pack that lacks it. Returns whether one did.
bool replay_supply_bytes(struct replay *replay, const struct buffer *bytes);

// Takes what it lacks from a pack that is at hand. If that is the replay's first pack, it is shared
// whole, with what the rules have compiled of it.
void replay_supply_from(struct replay *replay, struct pack *pack);

// Appends the replay's `bytes` to `out`, with the files that were kept apart put in. It must lack
// none. Returns false when out of memory.
bool replay_write_whole(const struct replay *replay, const uint8_t *bytes, struct buffer *out);

// Opens a timeline at tick 0, unless these are other rules or another version of them.
bool replay_start(const struct replay *replay, const volley_rules *rules, struct timeline *timeline,
                  volley_error *error);

// Goes to a tick by the shortest way: onwards, from a keyframe, or from the start.
bool replay_seek(const struct replay *replay, struct timeline *timeline, uint32_t tick,
                 volley_error *error);

// Runs the next tick.
bool replay_step(const struct replay *replay, struct timeline *timeline,
                 const struct listener *listener, volley_error *error);

// Restores each in turn.
bool replay_check_keyframes(const struct replay *replay, struct timeline *timeline,
                            volley_error *error);

#endif
