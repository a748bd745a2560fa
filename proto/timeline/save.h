// A save: a game at one tick, from which another match can begin.
//
// It holds the game's own format if the rules have `write_save`. Otherwise it holds the state,
// which means something only to the same version of the game, with the same pack, seed and
// settings.
#ifndef PROTO_TIMELINE_SAVE_H
#define PROTO_TIMELINE_SAVE_H

#include "proto/timeline/timeline.h"

enum { SAVE_FORMAT = 1 };

struct save {
    char game[RULES_NAME_MAX + 1], pack[VOLLEY_PACK_NAME_MAX + 1];
    uint32_t version, tick, revision;
    uint64_t pack_hash;
    struct match_setup setup; // Of the match that it was taken from.
    bool is_own_format;
    const uint8_t *bytes;
    size_t size;
};

// Each replaces what `out` holds. The second saves the state, whatever format the game has.
bool save_write(const struct timeline *timeline, struct buffer *out, volley_error *error);
bool save_write_state(const struct timeline *timeline, struct buffer *out, volley_error *error);

// The bytes are untrusted, and must outlive the save.
bool save_read(struct save *save, const uint8_t *bytes, size_t size, volley_error *error);

// Gives a setup the seats and settings of the save, where it has none. A state gives its seed too.
void save_fill_setup(const struct save *save, struct match_setup *setup);

// Opens a timeline at tick 0, with the game as it was saved; or says why these rules, this pack or
// this setup cannot go on with it.
bool save_continue(const struct save *save, struct timeline *timeline, const volley_rules *rules,
                   struct pack *pack, const struct match_setup *setup, volley_error *error);

#endif
