// The first message of a connection.
#include "proto/wire/hello.h"

#include "proto/wire/message.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

enum { PART_BYTES = 1024 };

// The margin is for the counts before the fields.
static_assert(sizeof(struct hello) + 256 < HELLO_BYTES_MAX, "the largest hello must fit");

// These come first in every protocol, so that any server can say why it refuses any client.
static void wire_preamble(struct wire *wire, uint32_t *protocol) {
    uint8_t type = MESSAGE_HELLO;
    wire_u8(wire, &type);
    wire_count(wire, protocol, UINT32_MAX);
    wire_require(wire, type == MESSAGE_HELLO && *protocol > 0);
}

static void wire_hello(struct wire *wire, struct hello *hello) {
    uint32_t seat = (uint32_t)(hello->seat - VOLLEY_ANY_SEAT);
    struct match_request *request = &hello->request;
    wire_name(wire_field(wire, "game"), hello->game, sizeof hello->game);
    wire_count(wire_field(wire, "version"), &hello->game_version, UINT32_MAX);
    wire_name(wire_field(wire, "match"), hello->match, sizeof hello->match);
    wire_require(wire, hello->match[0] != '\0');
    wire_name(wire_field(wire, "player"), hello->player, sizeof hello->player);
    wire_name(wire_field(wire, "token"), hello->token, sizeof hello->token);
    wire_count(wire_field(wire, "seat"), &seat, VOLLEY_SEATS_MAX - 1 - VOLLEY_ANY_SEAT);
    hello->seat = (int)seat + VOLLEY_ANY_SEAT;
    wire_bytes(wire_field(wire, "ticket"), hello->ticket, sizeof hello->ticket);
    wire_bool(wire_field(wire, "rejoin"), &hello->rejoin);
    wire_build(wire_field(wire, "build"), &hello->build);
    wire_count(wire_field(wire, "packs"), &hello->pack_count, REVISIONS_MAX + 1);
    wire_u64(wire_field(wire, "identity"), &hello->identity);
    wire_u64(wire_field(wire, "shipped packs"), &hello->shipped_packs);
    wire_u64(wire_field(wire, "instance"), &hello->instance);
    wire_game_build(wire_field(wire, "game's build"), &hello->build);
    wire_json_object(wire_field(wire, "data"), hello->data, sizeof hello->data);
    wire_name(wire_field(wire, "pack"), request->pack, sizeof request->pack);
    wire_bool(wire_field(wire, "has seed"), &request->has_seed);
    wire_u64(wire_field(wire, "seed"), &request->seed);
    wire_json_object(wire_field(wire, "settings"), request->settings, sizeof request->settings);
    wire_count(wire_field(wire, "seats"), &request->seats, VOLLEY_SEATS_MAX);
    wire_count(wire_field(wire, "min players"), &request->min_players, VOLLEY_SEATS_MAX);
    wire_count(wire_field(wire, "intent"), &hello->intent, VOLLEY_JOIN);
    wire_count(wire_field(wire, "guests"), &hello->guest_count, GUESTS_MAX);
    for (struct guest *guest = hello->guests; guest < hello->guests + hello->guest_count; guest++) {
        guest->seat = VOLLEY_ANY_SEAT;
        wire_name(wire, guest->player, sizeof guest->player);
        wire_json_object(wire, guest->data, sizeof guest->data);
    }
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

static bool collect_part(struct buffer *parts, struct wire *wire, bool *more, volley_error *error) {
    const uint8_t *part = NULL;
    size_t size = 0;
    wire_part(wire, more, &part, &size);
    if (!wire_done(wire))
        return volley_fail(error, "a hello must come in parts of %d bytes, and a rest", PART_BYTES);
    return buffer_append(parts, part, size) || volley_fail(error, "out of memory");
}

static bool read_fields(const struct buffer *parts, struct hello *hello, volley_error *error) {
    struct wire body = wire_reader(parts->bytes, parts->size);
    wire_hello(&body, hello);
    if (body.failed)
        return volley_fail(error, "the hello's \"%s\" is too long, or malformed", body.field);
    return wire_done(&body) || volley_fail(error, "the hello goes on after its last field");
}

static enum hello_progress take_message(struct buffer *parts, struct wire *wire,
                                        struct hello *hello, volley_error *error) {
    *hello = (struct hello){0};
    wire_preamble(wire, &hello->protocol);
    if (wire->failed) {
        volley_fail(error, "a connection must begin with a hello");
        return HELLO_MALFORMED;
    }
    if (hello->protocol != PROTOCOL_VERSION) return HELLO_OTHER_PROTOCOL;

    // No hello fills HELLO_BYTES_MAX, so reading one that does finds the field at fault.
    bool more = false;
    if (!collect_part(parts, wire, &more, error)) return HELLO_MALFORMED;
    if (more && parts->size < HELLO_BYTES_MAX) return HELLO_INCOMPLETE;
    return read_fields(parts, hello, error) ? HELLO_READ : HELLO_MALFORMED;
}

enum hello_progress hello_receive(struct buffer *parts, const uint8_t *bytes, size_t size,
                                  struct hello *hello, volley_error *error) {
    struct wire wire = wire_reader(bytes, size);
    enum hello_progress progress = take_message(parts, &wire, hello, error);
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
    if (rules->sandbox)
        return volley_fail(error,
                           "the server runs %s version %u, and this client has version %u: "
                           "they must have the same build of the game",
                           rules->name, rules->version, hello->game_version);
    return volley_fail(
        error,
        "the server runs %s version %u, and this client has version %u: the %s must be upgraded",
        rules->name, rules->version, hello->game_version,
        hello->game_version < rules->version ? "client" : "server");
}
