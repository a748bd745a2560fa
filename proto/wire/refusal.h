// Why a server turns a connection away.
#ifndef PROTO_WIRE_REFUSAL_H
#define PROTO_WIRE_REFUSAL_H

#include "volley/session.h"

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
    X(INTERNAL, "internal", true, "the server is out of memory")                      \
    X(NO_MATCH_YET, "no_match_yet", true, "there is no such match yet")               \
    X(RESUMING, "resuming", true, "the match is being resumed")                       \
    X(MOVED, "moved", true, "the match is on another server")                         \
    X(SETUP, "setup", false, "the match cannot be set up as asked")                   \
    X(NAME_TAKEN, "name_taken", false, "that name is taken")

enum refusal {
#define X(name, label, retry, text) REFUSAL_##name,
    REFUSALS(X)
#undef X
        REFUSAL_COUNT
};

const char *refusal_label(enum refusal refusal);
const char *refusal_text(enum refusal refusal);

// True for a number that this build does not know, too.
bool refusal_is_final(enum refusal refusal);

// Writes a refusal for the reliable channel, in the layout that every protocol shares, and returns
// its size. A NULL `text` is the table's. For REFUSAL_MOVED, `text` is the address to dial.
size_t refusal_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], enum refusal refusal, const char *text);

#endif
