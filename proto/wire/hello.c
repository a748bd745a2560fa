// The first message of a connection.
#include "proto/wire/hello.h"

#include "proto/wire/message.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

enum { PART_BYTES = 1024 };

// These come first in every protocol, so that any server can say why it refuses any client.
static void wire_preamble(struct wire *wire, uint32_t *protocol) {
    uint8_t type = MESSAGE_HELLO;
    wire_u8(wire, &type);
    wire_count(wire, protocol, UINT32_MAX);
    wire_require(wire, type == MESSAGE_HELLO && *protocol > 0);
}

static void wire_hello(struct wire *wire, struct hello *hello) {
    uint32_t seat = (uint32_t)(hello->seat - VOLLEY_ANY_SEAT);
    wire_name(wire, hello->game, sizeof hello->game);
    wire_count(wire, &hello->game_version, UINT32_MAX);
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

    wire_u64(wire, &hello->instance);
    wire_game_build(wire, &hello->build);
    wire_json_object(wire, hello->data, sizeof hello->data);
    wire_name(wire, hello->request.pack, sizeof hello->request.pack);
    wire_bool(wire, &hello->request.has_seed);
    wire_u64(wire, &hello->request.seed);
    wire_json_object(wire, hello->request.settings, sizeof hello->request.settings);
}

// A hello may be longer than a message, and travels in parts.
static void wire_part(struct wire *wire, bool *more, const uint8_t **bytes, size_t *size) {
    wire_bool(wire, more);
    wire_span(wire, bytes, size, PART_BYTES);
    wire_require(wire, !*more || *size == PART_BYTES);
}

void hello_send(const volley_rules *rules, const struct hello *hello,
                void (*send)(void *context, const uint8_t *bytes, size_t size), void *context) {
    uint8_t whole[HELLO_BYTES_MAX], message[VOLLEY_MESSAGE_MAX];
    uint32_t protocol = PROTOCOL_VERSION;
    struct hello named = *hello;
    snprintf(named.game, sizeof named.game, "%s", rules->name);
    named.game_version = rules->version;
    struct wire body = wire_writer(whole, sizeof whole);
    wire_hello(&body, &named);
    assert(wire_done(&body));
    for (size_t at = 0; at < body.at; at += PART_BYTES) {
        bool more = body.at - at > PART_BYTES;
        const uint8_t *part = whole + at;
        size_t size = more ? PART_BYTES : body.at - at;
        struct wire wire = wire_writer(message, sizeof message);
        wire_preamble(&wire, &protocol);
        wire_part(&wire, &more, &part, &size);
        send(context, message, wire.at);
    }
}

static enum hello_progress take_message(struct buffer *parts, struct wire *wire,
                                        struct hello *hello) {
    *hello = (struct hello){0};
    wire_preamble(wire, &hello->protocol);
    if (wire->failed) return HELLO_MALFORMED;
    if (hello->protocol != PROTOCOL_VERSION) return HELLO_OTHER_PROTOCOL;

    bool more = false;
    const uint8_t *part = NULL;
    size_t size = 0;
    wire_part(wire, &more, &part, &size);
    if (!wire_done(wire) || parts->size + size > HELLO_BYTES_MAX) return HELLO_MALFORMED;
    if (!buffer_append(parts, part, size)) return HELLO_MALFORMED;
    if (more) return HELLO_INCOMPLETE;

    struct wire body = wire_reader(parts->bytes, parts->size);
    wire_hello(&body, hello);
    return wire_done(&body) ? HELLO_READ : HELLO_MALFORMED;
}

enum hello_progress hello_receive(struct buffer *parts, const uint8_t *bytes, size_t size,
                                  struct hello *hello) {
    struct wire wire = wire_reader(bytes, size);
    enum hello_progress progress = take_message(parts, &wire, hello);
    if (progress != HELLO_INCOMPLETE) buffer_free(parts);
    return progress;
}

bool protocol_check(uint32_t of_client, uint32_t of_server, volley_error *error) {
    if (of_client == of_server) return true;
    return volley_fail(
        error,
        "the server speaks protocol %u, and this client protocol %u: the %s must be upgraded",
        of_server, of_client, of_client < of_server ? "client" : "server");
}

bool hello_is_for(const struct hello *hello, const volley_rules *rules, volley_error *error) {
    if (strcmp(hello->game, rules->name) != 0)
        return volley_fail(error, "the server runs %s version %u, and not the game '%s'",
                           rules->name, rules->version, hello->game);
    if (hello->game_version == rules->version) return true;
    return volley_fail(
        error,
        "the server runs %s version %u, and this client has version %u: the %s must be upgraded",
        rules->name, rules->version, hello->game_version,
        hello->game_version < rules->version ? "client" : "server");
}
