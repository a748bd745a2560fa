// Asks the `lua` game something, through one of its exports for front ends.
#ifndef PROTO_SANDBOX_SCRIPT_CALL_H
#define PROTO_SANDBOX_SCRIPT_CALL_H

#include "volley/script.h"

struct script_request {
    const char *export_name;
    const char *name; // Of the script's function.
    const void *bytes;
    size_t size;
};

// Bytes in the game's memory, which last until the game is next used.
struct script_answer {
    uint32_t address, size;
};

bool script_ask(const volley_rules *rules, void *game, const struct script_request *request,
                struct script_answer *answer, volley_error *error);

#endif
