// A desync bundle: a folder with both sides' states, the client's evidence and the replay so far.
#ifndef HOST_RECORDS_BUNDLE_H
#define HOST_RECORDS_BUNDLE_H

#include "host/records/json_file.h"
#include "host/records/replay_file.h"
#include "proto/wire/evidence.h"

enum { BUNDLE_FORMAT = 1 };

struct bundle_facts {
    char player[VOLLEY_NAME_MAX + 1];
    int seat;
    struct build client, server;
    uint32_t agreed_tick, reported_tick;
};

// What the server's game was, where that is known. Each has the replay's hash, or is empty.
struct bundle_states {
    struct buffer agreed; // Just before the evidence's `first_tick`.
    struct buffer server; // At the evidence's `state_tick`.
};

// All zero is closed.
struct bundle {
    struct bundle_facts facts;
    struct replay_file match;
    bool has_evidence;
    struct evidence evidence;
    struct buffer evidence_bytes, agreed_state, server_state;
};

// `evidence` is what `wire_evidence` wrote, or empty. The folder appears whole or not at all, so a
// save that failed can be tried again. No code of the game's is run.
bool bundle_save(const char *folder, const struct bundle_facts *facts,
                 const struct buffer *evidence, const struct bundle_states *states,
                 const char *replay_path, volley_error *error);

bool bundle_is_one(const char *folder);

// Close it on failure too.
bool bundle_open(struct bundle *bundle, const char *folder, volley_error *error);
void bundle_close(struct bundle *bundle);

#endif
