// The first message of a connection, and the refusal that may answer it.
#ifndef PROTO_WIRE_HELLO_H
#define PROTO_WIRE_HELLO_H

#include "proto/wire/build.h"
#include "volley/session.h"

enum { PROTOCOL_VERSION = 1 };

struct hello {
    char match[VOLLEY_NAME_MAX + 1], player[VOLLEY_NAME_MAX + 1];
    char token[VOLLEY_TOKEN_MAX + 1]; // Only on a transport that does not seal.
    int seat;                         // Or VOLLEY_ANY_SEAT, VOLLEY_SPECTATOR.
    uint8_t ticket[VOLLEY_TICKET_SIZE];
    bool rejoin; // It has played in this match: if there is none, do not create one.
    struct build build;

    // The packs that it holds from an earlier connection, and their `timeline_identity`.
    uint32_t pack_count;
    uint64_t identity;
};

// X(NAME, "label in logs and metrics", whether a client tries again, what a person reads).
// The order is part of the protocol.
#define REFUSALS(X)                                                                   \
    X(MALFORMED, "malformed", false, "a message was malformed")                       \
    X(PROTOCOL, "protocol", false, "the server speaks another protocol version")      \
    X(RULES, "rules", false, "the server runs another game or version")               \
    X(FULL, "match_full", false, "the match is full")                                 \
    X(SEAT_TAKEN, "seat_taken", false, "that seat is taken")                          \
    X(SPECTATORS, "spectators_full", false, "there is no room for another spectator") \
    X(NO_MATCH, "no_match", false, "there is no such match")                          \
    X(OVER, "match_over", false, "the match is over")                                 \
    X(REPLACED, "replaced", false, "another connection took this seat")               \
    X(BUSY, "busy", false, "the server has no room for another match")                \
    X(DRAINING, "draining", false, "the server is shutting down")                     \
    X(TOKEN_MISSING, "token_missing", false, "the server needs a token")              \
    X(TOKEN_INVALID, "token_invalid", false, "the token is not valid")                \
    X(TOKEN_EXPIRED, "token_expired", false, "the token has expired")                 \
    X(TOKEN_REUSED, "token_reused", false, "the token was already used")              \
    X(TOKEN_MATCH, "token_match", false, "the token is for another match")            \
    X(RATE, "rate", true, "too many messages")                                        \
    X(TIMEOUT, "timeout", true, "nothing was heard for too long")                     \
    X(INTERNAL, "internal", true, "the server is out of memory")

enum refusal {
#define X(name, label, retry, text) REFUSAL_##name,
    REFUSALS(X)
#undef X
        REFUSAL_COUNT
};

const char *refusal_label(enum refusal refusal);
const char *refusal_text(enum refusal refusal);
bool refusal_is_final(enum refusal refusal);

// Each writes a message for the reliable channel and returns its size. A refusal has the same
// layout in every protocol version; a NULL `text` is the table's.
size_t hello_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], const volley_rules *rules,
                   const struct hello *hello);
size_t refusal_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], enum refusal refusal, const char *text);

// On failure, gives the refusal to send and its text.
bool hello_read(const uint8_t *bytes, size_t size, const volley_rules *rules, struct hello *hello,
                enum refusal *refusal, volley_error *error);

#endif
