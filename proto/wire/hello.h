// The first message of a connection.
//
// A client offers its newest protocol. A server of protocol 1 refuses any other, and the client
// then dials again with 1. A later server takes any offer, reads the part that it knows, and names
// the lower of the two protocols in its welcome.
#ifndef PROTO_WIRE_HELLO_H
#define PROTO_WIRE_HELLO_H

#include "proto/wire/build.h"
#include "proto/wire/limits.h"
#include "proto/wire/refusal.h"
#include "proto/wire/setup.h"

enum { PROTOCOL_VERSION = 2, PROTOCOL_1_TOKEN_MAX = 512, HELLO_BYTES_MAX = 8192 };

// How a client would have a match be, if its hello creates one on a server with no key.
struct match_request {
    char pack[VOLLEY_PACK_NAME_MAX + 1]; // "" for the server's default.
    bool has_seed;
    uint64_t seed;
    char settings[VOLLEY_SETTINGS_MAX + 1];
};

struct hello {
    uint32_t protocol; // Once read, the one that both sides will speak.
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

    // Protocol 2 adds these, and the game's part of `build`.
    uint64_t instance; // From its last welcome, or 0.
    char data[VOLLEY_PLAYER_DATA_MAX + 1];
    struct match_request request;
};

// Writes a hello of protocol 1 for these rules, which is one message, and returns its size.
size_t hello_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], const volley_rules *rules,
                   const struct hello *hello);

// Calls `send` with each message of a hello of `hello->protocol`, for the reliable channel.
void hello_send(const volley_rules *rules, const struct hello *hello,
                void (*send)(void *context, const uint8_t *bytes, size_t size), void *context);

enum hello_progress { HELLO_INCOMPLETE, HELLO_READ, HELLO_MALFORMED };

// Takes one message of a hello. `parts` starts empty, holds what has come so far, and is empty
// again unless the hello is incomplete.
enum hello_progress hello_receive(struct buffer *parts, const uint8_t *bytes, size_t size,
                                  struct hello *hello);

// Whether the client plays these rules. If not, gives the text for REFUSAL_RULES.
bool hello_is_for(const struct hello *hello, const volley_rules *rules, volley_error *error);

#endif
