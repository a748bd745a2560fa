// The messages after the hello that arrive whole and in order.
#include "proto/wire/message.h"

#include "proto/wire/evidence.h"

static void wire_bulk(struct wire *wire, struct bulk *bulk, uint32_t max) {
    wire_count(wire, &bulk->compression, COMPRESSION_PLANES);
    wire_count(wire, &bulk->plain_size, max);
    wire_count(wire, &bulk->size, bulk->plain_size + bulk->plain_size / 100 + 100);
}

void wire_result(struct wire *wire, volley_result *result) {
    uint32_t outcome = result->outcome;
    wire_count(wire, &outcome, VOLLEY_ABANDONED);
    result->outcome = (volley_outcome)outcome;
    wire_u64(wire, &result->team_score);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) wire_u64(wire, &result->score[seat]);
}

static void wire_welcome(struct wire *wire, struct welcome *welcome) {
    wire_count(wire, &welcome->seat, VOLLEY_SEATS);
    wire_count(wire, &welcome->packs_kept, REVISIONS_MAX + 1);
    wire_u64(wire, &welcome->setup.seed);
    wire_count(wire, &welcome->protocol, UINT8_MAX);
    wire_u64(wire, &welcome->setup.instance);
    wire_resumes(wire, &welcome->resumes);
    wire_json_object(wire, welcome->setup.settings, sizeof welcome->setup.settings);
}

static void wire_message(struct wire *wire, size_t input_size, struct message *message) {
    wire_u8(wire, &message->type);
    switch (message->type) {
    case MESSAGE_REFUSAL:
        wire_count(wire, &message->refusal, UINT8_MAX);
        wire_text(wire, message->text, sizeof message->text);
        break;
    case MESSAGE_WELCOME: wire_welcome(wire, &message->welcome); break;
    case MESSAGE_JOIN: wire_join(wire, &message->join); break;
    case MESSAGE_PACK: wire_bulk(wire, &message->bulk, PACK_BYTES_MAX); break;
    case MESSAGE_EVIDENCE: wire_bulk(wire, &message->bulk, EVIDENCE_BYTES_MAX); break;
    case MESSAGE_SNAPSHOT:
        wire_bulk(wire, &message->bulk, STATE_BYTES_MAX);
        wire_count(wire, &message->snapshot.reason, SNAPSHOT_BEHIND);
        wire_count(wire, &message->snapshot.tick, TICK_MAX);
        wire_count(wire, &message->snapshot.revision, REVISIONS_MAX);
        wire_u8(wire, &message->snapshot.epoch);
        wire_u64(wire, &message->snapshot.hash_chain);
        wire_tick_inputs(wire, input_size, &message->snapshot.inputs, 1);
        break;
    case MESSAGE_CHUNK:
        wire_span(wire, &message->chunk.bytes, &message->chunk.size, CHUNK_BYTES);
        break;
    case MESSAGE_DESYNC:
        wire_count(wire, &message->desync.first_tick, TICK_MAX);
        wire_count(wire, &message->desync.count, DESYNC_TICKS_MAX);
        for (uint32_t i = 0; i < message->desync.count; i++)
            wire_u32(wire, &message->desync.hashes[i]);
        break;
    case MESSAGE_SERVERS:
    case MESSAGE_FAILURE:
    case MESSAGE_NOTICE: wire_text(wire, message->text, sizeof message->text); break;
    case MESSAGE_END:
        wire_count(wire, &message->end.tick, TICK_MAX);
        wire_u64(wire, &message->end.hash_chain);
        wire_result(wire, &message->end.result);
        break;
    case MESSAGE_PAUSE: wire_bool(wire, &message->paused); break;
    case MESSAGE_LEAVE:
        wire_u8(wire, &message->leave.epoch);
        wire_count(wire, &message->leave.tick, TICK_MAX);
        wire_u32(wire, &message->leave.hash_chain);
        break;
    default: wire_require(wire, false);
    }
}

size_t message_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], size_t input_size,
                     struct message *message) {
    struct wire wire = wire_writer(bytes, VOLLEY_MESSAGE_MAX);
    wire_message(&wire, input_size, message);
    return wire.at;
}

bool message_read(const uint8_t *bytes, size_t size, size_t input_size, struct message *message) {
    struct wire wire = wire_reader(bytes, size);
    *message = (struct message){0};
    wire_message(&wire, input_size, message);
    return wire_done(&wire);
}

const char *outcome_label(volley_outcome outcome) {
    static const char *const LABELS[] = {"running", "victory", "defeat", "abandoned"};
    return LABELS[outcome <= VOLLEY_ABANDONED ? outcome : VOLLEY_ABANDONED];
}
