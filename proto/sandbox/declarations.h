// What a game says of itself in `volley_declare`: the fields of its rules that are not functions.
#ifndef PROTO_SANDBOX_DECLARATIONS_H
#define PROTO_SANDBOX_DECLARATIONS_H

#include "proto/sandbox/machine.h"

enum { DECLARED_MAX = 32 }; // Built-in packs, and samples of each kind.

// The memory that the rules point into. Each list ends in NULL.
struct declarations {
    struct buffer record; // What the import `declare` wrote.
    char *texts;
    volley_file *files;
    volley_pack packs[DECLARED_MAX];
    const volley_pack *pack_list[DECLARED_MAX + 1];
    const char *settings[DECLARED_MAX + 1], *player_data[DECLARED_MAX + 1];
};

// Fills in `rules` from `record`, and takes the entries that the game omits out of `program`.
bool declarations_read(struct declarations *declarations, struct program *program,
                       volley_rules *rules, volley_error *error);
void declarations_free(struct declarations *declarations);

#endif
