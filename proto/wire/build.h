// Which build this is, as told to a peer and written in evidence.
#ifndef PROTO_WIRE_BUILD_H
#define PROTO_WIRE_BUILD_H

#include "proto/wire/limits.h"
#include "proto/wire/wire.h"
#include "volley/rules.h"

struct build {
    char version[32];  // Of Volley: "0.2.0".
    char compiler[48]; // Of Volley: "gcc 12.2.0".
    char cpu[48];      // "x86-64 avx2", "wasm32".

    // The game's own. Each is "" where it is not known.
    char game_build[RULES_BUILD_MAX + 1], game_compiler[RULES_BUILD_MAX + 1]; // From its rules.
    char module[48]; // Names the file that holds its code. Only a host can fill this in.
};

// Volley's part alone, and that with what a game's rules say of themselves.
struct build build_current(void);
struct build build_of(const volley_rules *rules);

// Volley's part, and the game's, which a replay keeps in different records.
void wire_build(struct wire *wire, struct build *build);
void wire_game_build(struct wire *wire, struct build *build);

#endif
