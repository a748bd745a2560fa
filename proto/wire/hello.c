// The first message of a connection, and the refusal that may answer it.
#include "proto/wire/hello.h"

#include "proto/wire/message.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *label, *text;
    bool retry;
} TABLE[] = {
#define X(name, label, retry, text) {label, text, retry},
    REFUSALS(X)
#undef X
};

const char *refusal_label(enum refusal refusal) {
    return TABLE[refusal].label;
}

const char *refusal_text(enum refusal refusal) {
    return TABLE[refusal].text;
}

bool refusal_is_final(enum refusal refusal) {
    return refusal >= REFUSAL_COUNT || !TABLE[refusal].retry;
}

size_t refusal_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], enum refusal refusal, const char *text) {
    struct message message = {.type = MESSAGE_REFUSAL, .refusal = refusal};
    snprintf(message.text, sizeof message.text, "%s", text ? text : refusal_text(refusal));
    return message_write(bytes, 1, &message);
}

// These come first in every version, so that any server can say why it refuses any client.
struct preamble {
    uint8_t type;
    uint32_t protocol;
};

static void wire_preamble(struct wire *wire, struct preamble *preamble) {
    wire_u8(wire, &preamble->type);
    wire_count(wire, &preamble->protocol, UINT32_MAX);
    wire_require(wire, preamble->type == MESSAGE_HELLO);
}

static void wire_hello(struct wire *wire, char *rules, uint32_t *version, struct hello *hello) {
    uint32_t seat = (uint32_t)(hello->seat - VOLLEY_ANY_SEAT);
    wire_name(wire, rules, RULES_NAME_MAX + 1);
    wire_count(wire, version, UINT32_MAX);
    wire_name(wire, hello->match, sizeof hello->match);
    wire_name(wire, hello->player, sizeof hello->player);
    wire_name(wire, hello->token, sizeof hello->token);
    wire_count(wire, &seat, VOLLEY_SEATS - 1 - VOLLEY_ANY_SEAT);
    wire_bytes(wire, hello->ticket, sizeof hello->ticket);
    wire_bool(wire, &hello->rejoin);
    wire_build(wire, &hello->build);
    wire_count(wire, &hello->pack_count, REVISIONS_MAX + 1);
    wire_u64(wire, &hello->identity);
    wire_require(wire, hello->match[0] != '\0');
    hello->seat = (int)seat + VOLLEY_ANY_SEAT;
}

size_t hello_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], const volley_rules *rules,
                   const struct hello *hello) {
    struct wire wire = wire_writer(bytes, VOLLEY_MESSAGE_MAX);
    struct hello copy = *hello;
    char name[RULES_NAME_MAX + 1];
    uint32_t version = rules->version;
    snprintf(name, sizeof name, "%s", rules->name);
    wire_preamble(&wire, &(struct preamble){MESSAGE_HELLO, PROTOCOL_VERSION});
    wire_hello(&wire, name, &version, &copy);
    return wire.at;
}

bool hello_read(const uint8_t *bytes, size_t size, const volley_rules *rules, struct hello *hello,
                enum refusal *refusal, volley_error *error) {
    struct wire wire = wire_reader(bytes, size);
    struct preamble preamble = {0};
    char name[RULES_NAME_MAX + 1];
    uint32_t version = 0;
    wire_preamble(&wire, &preamble);
    *refusal = REFUSAL_PROTOCOL;
    if (!wire.failed && preamble.protocol != PROTOCOL_VERSION)
        return volley_fail(error, "the server speaks protocol version %d, not %u", PROTOCOL_VERSION,
                           preamble.protocol);

    *hello = (struct hello){0};
    wire_hello(&wire, name, &version, hello);
    *refusal = REFUSAL_MALFORMED;
    if (!wire_done(&wire)) return volley_fail(error, "%s", refusal_text(*refusal));
    *refusal = REFUSAL_RULES;
    if (strcmp(name, rules->name) != 0 || version != rules->version)
        return volley_fail(error, "the server runs %s version %u", rules->name, rules->version);
    return true;
}
