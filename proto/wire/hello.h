// The first message of a connection.
//
// A build speaks one protocol. A hello's first two fields are the same in all of them, and so is a
// refusal, so a server can tell any client which side must be upgraded.
#ifndef PROTO_WIRE_HELLO_H
#define PROTO_WIRE_HELLO_H

#include "proto/wire/build.h"
#include "proto/wire/limits.h"
#include "proto/wire/refusal.h"
#include "proto/wire/setup.h"

enum { PROTOCOL_VERSION = 3, HELLO_BYTES_MAX = 10240 };

// How a client would have a match be, if its hello creates one on a server with no key.
struct match_request {
    char pack[VOLLEY_PACK_NAME_MAX + 1]; // "" for the server's default.
    bool has_seed;
    uint64_t seed;
    char settings[VOLLEY_SETTINGS_MAX + 1];
    uint32_t seats, min_players; // 0 for the server's default.
};

struct hello {
    uint32_t protocol; // Set by `hello_receive`.
    char game[RULES_NAME_MAX + 1];
    uint32_t game_version;
    char match[VOLLEY_NAME_MAX + 1], player[VOLLEY_NAME_MAX + 1];
    char token[VOLLEY_TOKEN_MAX + 1]; // Only on a transport that does not encrypt by itself.
    int seat;                         // Or VOLLEY_ANY_SEAT, VOLLEY_SPECTATOR.
    uint8_t ticket[VOLLEY_TICKET_SIZE];
    bool rejoin; // The client has seen this match run, and wants no other of its name.
    struct build build;

    // The packs that the client holds from an earlier connection, and their `timeline_identity`.
    uint32_t pack_count;
    uint64_t identity;
    uint64_t shipped_packs; // The `pack_name_bit` of each pack of which it may have files.

    uint64_t instance; // From its last welcome, or 0.
    char data[VOLLEY_PLAYER_DATA_MAX + 1];
    struct match_request request;
    uint32_t intent; // A `volley_intent`.

    uint32_t guest_count;
    struct guest guests[GUESTS_MAX]; // Each takes any seat.
};

// Calls `send` with each message of a hello, for the reliable channel.
void hello_send(const volley_rules *rules, const struct hello *hello,
                void (*send)(void *context, const uint8_t *bytes, size_t size), void *context);

enum hello_progress { HELLO_INCOMPLETE, HELLO_READ, HELLO_MALFORMED, HELLO_OTHER_PROTOCOL };

// Takes one message of a hello. `parts` starts empty, holds what has come so far, and is empty
// again unless the hello is incomplete. With HELLO_OTHER_PROTOCOL, only `protocol` has been read.
// With HELLO_MALFORMED, `error` has the text for the refusal, and names the field.
enum hello_progress hello_receive(struct buffer *parts, const uint8_t *bytes, size_t size,
                                  struct hello *hello, volley_error *error);

// Whether the two sides speak one protocol. If not, gives the text for REFUSAL_PROTOCOL.
bool protocol_check(uint32_t of_client, uint32_t of_server, volley_error *error);

// Whether the client plays these rules. If not, gives the text for REFUSAL_RULES.
bool hello_is_for(const struct hello *hello, const volley_rules *rules, volley_error *error);

#endif
