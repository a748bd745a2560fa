// The messages after the hello that arrive whole and in order.
#ifndef PROTO_WIRE_MESSAGE_H
#define PROTO_WIRE_MESSAGE_H

#include "proto/wire/command.h"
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
    MESSAGE_PACK, // These three, and MESSAGE_FILE_PIECE, announce bytes that follow in chunks.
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
    MESSAGE_FAILURE,
    MESSAGE_COMMAND,
    MESSAGE_FILE_REQUEST,
    MESSAGE_FILE_PIECE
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
            // The player's seat, and then each guest's. A spectator has none.
            uint32_t seat_count, seats[VOLLEY_SEATS_MAX];
            seat_set kept_seats; // Those of them that the client held before.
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

            // The number of each seat's last command that is in the state, and of the last that the
            // server has.
            uint32_t commands_run[VOLLEY_SEATS_MAX], commands_taken[VOLLEY_SEATS_MAX];
        } snapshot;
        struct command command;
        struct file_request { // Which files of the first pack a client lacks.
            uint8_t wanted[VOLLEY_PACK_FILES_MAX / 8]; // A bit for each, by its place in the pack.
            uint32_t offset;                           // It has this much of the first of them.
        } file_request;
        struct file_piece {
            uint32_t index, offset; // In the last pack that was sent, and in that file.
        } file_piece;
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
size_t message_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], struct message *message);
bool message_read(const uint8_t *bytes, size_t size, struct message *message);

void wire_result(struct wire *wire, uint32_t seats, volley_result *result);
const char *outcome_label(volley_outcome outcome);

static inline void file_request_add(struct file_request *request, size_t index) {
    request->wanted[index / 8] |= (uint8_t)(1 << index % 8);
}

static inline bool file_request_has(const struct file_request *request, size_t index) {
    return request->wanted[index / 8] >> index % 8 & 1;
}

#endif
