// The layout of a replay: a signature, then records that each carry their size and a checksum.
#ifndef PROTO_REPLAY_RECORD_H
#define PROTO_REPLAY_RECORD_H

#include "proto/timeline/timeline.h"
#include "proto/wire/build.h"
#include "proto/wire/message.h"

// Formats 1 and 2, which are read and no longer written, have two seats and no commands, and hold
// each pack whole in a RECORD_PACK. Format 1 may lack the setup record.
enum { REPLAY_FORMAT = 3, RECORD_TICKS_MAX = 30, KEYFRAME_TICKS = 1800 };

// These numbers are stored. A reader skips a type that it does not know.
enum record_type {
    RECORD_HEADER = 1,
    RECORD_PACK,
    RECORD_TICKS,
    RECORD_KEYFRAME,
    RECORD_END,
    RECORD_SETUP,
    RECORD_JOIN,
    RECORD_RESUME,
    RECORD_FILE, // Of a pack whose manifest follows.
    RECORD_MANIFEST,
    RECORD_COMMAND,
    RECORD_FIRST_STATE, // Of a match that continues a save.
    RECORD_SAVE         // It follows the end.
};

struct replay_header {
    char rules[RULES_NAME_MAX + 1], match[VOLLEY_NAME_MAX + 1];
    uint32_t rules_version, input_size;
    uint64_t seed, started_unix_s;
    struct build build;

    // The format is in the signature. The rest, and the game's part of `build`, are RECORD_SETUP.
    struct match_setup setup;
};

struct tick_batch {
    uint32_t first_tick, count;
    struct tick_inputs inputs[RECORD_TICKS_MAX];
    uint64_t hashes[RECORD_TICKS_MAX];
};

// A pack, a save, or with its place in the timeline, a state.
struct packed {
    uint32_t tick, revision, compression, plain_size;
    const uint8_t *bytes;
    size_t size;
};

void wire_signature(struct wire *wire, uint32_t *format);

// Returns whether all of its bytes are there. If they are wrong, the wire fails all the same.
bool wire_record(struct wire *wire, uint8_t *type, const uint8_t **payload, size_t *size);

void wire_replay_header(struct wire *wire, struct replay_header *header);
void wire_replay_setup(struct wire *wire, uint32_t format, struct replay_header *header);
void wire_tick_batch(struct wire *wire, struct input_shape shape, struct tick_batch *batch);
void wire_packed(struct wire *wire, struct packed *packed);

// Each appends to `out`, and returns false when out of memory.
//
// A pack's files come before its manifest, unless an earlier pack has them. With LARGE_PACKS_APART,
// those of a large pack are left out, for the writer to keep somewhere else.
enum file_placement { FILES_INSIDE, LARGE_PACKS_APART };

// All that comes before the first tick, of a timeline at tick 0.
bool record_start(struct buffer *out, const struct replay_header *header,
                  const struct timeline *timeline, enum file_placement placement);

// What must come before the tick that `timeline` has just run: the pack that it loaded, its joins
// and its commands; and that the match was resumed, if this is the first tick since. Most ticks
// append nothing.
bool record_tick_entries(struct buffer *out, const struct timeline *timeline,
                         const struct tick_inputs *inputs, enum file_placement placement);

bool record_file(struct buffer *out, const struct blob *blob);
bool record_ticks(struct buffer *out, struct input_shape shape, const struct tick_batch *batch);
bool record_keyframe(struct buffer *out, const struct snapshot *snapshot); // After its tick.
bool record_end(struct buffer *out, uint32_t seats, volley_result result);
bool record_save(struct buffer *out, const struct buffer *save);

struct replay_header replay_header_for(const struct timeline *timeline, const char *match,
                                       uint64_t started_unix_s);

#endif
