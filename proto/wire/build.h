// Which build this is, as told to a peer and written in evidence.
#ifndef PROTO_WIRE_BUILD_H
#define PROTO_WIRE_BUILD_H

#include "proto/wire/wire.h"

struct build {
    char version[32];  // Of Volley: "0.1.0".
    char compiler[48]; // "gcc 12.2.0".
    char cpu[48];      // "x86-64 avx2", "wasm32".
};

struct build build_current(void);
void wire_build(struct wire *wire, struct build *build);

#endif
