// The messages after the hello that arrive whole and in order.
#ifndef PROTO_WIRE_MESSAGE_H
#define PROTO_WIRE_MESSAGE_H

#include "proto/wire/compress.h"
#include "proto/wire/limits.h"
#include "proto/wire/setup.h"
#include "proto/wire/tick_inputs.h"

enum { CHUNK_BYTES = 1000, NOTICE_BYTES = 1024, DESYNC_TICKS_MAX = 250 };

// The numbers are the protocol's.
enum message_type {
    MESSAGE_HELLO = 1,
    MESSAGE_REFUSAL,
    MESSAGE_WELCOME,
    MESSAGE_PACK, // These three announce bytes, which follow in chunks.
    MESSAGE_SNAPSHOT,
    MESSAGE_EVIDENCE,
    MESSAGE_CHUNK,
    MESSAGE_DESYNC,
    MESSAGE_NOTICE,
    MESSAGE_END,
    MESSAGE_PAUSE,
    MESSAGE_LEAVE,
    MESSAGE_JOIN,
    MESSAGE_SERVERS,
    MESSAGE_FAILURE
};

enum snapshot_reason { SNAPSHOT_JOIN, SNAPSHOT_DESYNC, SNAPSHOT_BEHIND };

// What a client has confirmed, and the low half of its hash chain there.
struct report {
    uint8_t epoch; // Of the last snapshot that it took on this connection; 0 before the first.
    uint32_t tick, hash_chain;
};

struct bulk {
    uint32_t compression, size, plain_size;
};

struct message {
    uint8_t type;
    struct bulk bulk;
    union {
        struct {
            uint32_t refusal;
            char text[NOTICE_BYTES];
        };
        struct welcome {
            uint32_t seat; // VOLLEY_SEATS for a spectator.
            uint32_t packs_kept;
            struct match_setup setup;
            uint32_t protocol;
            struct resumes resumes;
        } welcome;
        struct join join;
        struct snapshot_header {
            uint32_t reason, tick, revision;
            uint8_t epoch;
            uint64_t hash_chain;
            struct tick_inputs inputs;
        } snapshot;
        struct {
            const uint8_t *bytes;
            size_t size;
        } chunk;
        struct desync_notice { // The server's hashes of the ticks where it may have begun.
            uint32_t first_tick, count, hashes[DESYNC_TICKS_MAX];
        } desync;
        struct ending {
            uint32_t tick;
            uint64_t hash_chain;
            volley_result result;
        } end;
        bool paused;
        struct report leave;
    };
};

// Returns the size.
size_t message_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], size_t input_size, struct message *message);
bool message_read(const uint8_t *bytes, size_t size, size_t input_size, struct message *message);

void wire_result(struct wire *wire, volley_result *result);
const char *outcome_label(volley_outcome outcome);

#endif
