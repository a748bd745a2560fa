// The messages after the hello that arrive whole and in order.
#include "proto/wire/message.h"

#include "proto/wire/evidence.h"

static void wire_bulk(struct wire *wire, struct bulk *bulk, uint32_t max) {
    wire_count(wire, &bulk->compression, COMPRESSION_PLANES);
    wire_count(wire, &bulk->plain_size, max);
    wire_count(wire, &bulk->size, bulk->plain_size + bulk->plain_size / 100 + 100);
}

void wire_result(struct wire *wire, uint32_t seats, volley_result *result) {
    uint32_t outcome = result->outcome;
    wire_count(wire, &outcome, VOLLEY_ABANDONED);
    result->outcome = (volley_outcome)outcome;
    wire_u64(wire, &result->team_score);
    for (uint32_t seat = 0; seat < seats; seat++) wire_u64(wire, &result->score[seat]);
}

static void wire_welcome(struct wire *wire, struct welcome *welcome) {
    wire_count(wire, &welcome->protocol, UINT8_MAX);
    wire_setup(wire, &welcome->setup);
    wire_setup_seats(wire, &welcome->setup);
    wire_count(wire, &welcome->seat_count, welcome->setup.seats);
    for (uint32_t i = 0; i < welcome->seat_count; i++)
        wire_count(wire, &welcome->seats[i], welcome->setup.seats - 1);
    wire_u8(wire, &welcome->kept_seats);
    wire_count(wire, &welcome->packs_kept, REVISIONS_MAX + 1);
    wire_resumes(wire, &welcome->resumes);
    wire_bool(wire, &welcome->setup.is_watched);
}

static void wire_snapshot_header(struct wire *wire, struct snapshot_header *header) {
    wire_count(wire, &header->reason, SNAPSHOT_BEHIND);
    wire_count(wire, &header->tick, TICK_MAX);
    wire_count(wire, &header->revision, REVISIONS_MAX);
    wire_u8(wire, &header->epoch);
    wire_u64(wire, &header->hash_chain);
    wire_tick_inputs(wire, (struct input_shape){VOLLEY_SEATS_MAX, VOLLEY_INPUT_MAX},
                     &header->inputs, 1);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) {
        wire_count(wire, &header->commands_run[seat], COMMAND_NUMBER_MAX);
        wire_count(wire, &header->commands_taken[seat], COMMAND_NUMBER_MAX);
    }
}

static void wire_message(struct wire *wire, struct message *message) {
    wire_u8(wire, &message->type);
    switch (message->type) {
    case MESSAGE_REFUSAL:
        wire_count(wire, &message->refusal, UINT8_MAX);
        wire_text(wire, message->text, sizeof message->text);
        break;
    case MESSAGE_WELCOME: wire_welcome(wire, &message->welcome); break;
    case MESSAGE_JOIN: wire_join(wire, &message->join); break;
    case MESSAGE_PACK: wire_bulk(wire, &message->bulk, MANIFEST_BYTES_MAX); break;
    case MESSAGE_FILE_PIECE:
        wire_bulk(wire, &message->bulk, FILE_PIECE_BYTES);
        wire_count(wire, &message->file_piece.index, VOLLEY_PACK_FILES_MAX - 1);
        wire_count(wire, &message->file_piece.offset, VOLLEY_PACK_BYTES_MAX);
        break;
    case MESSAGE_FILE_REQUEST:
        wire_bytes(wire, message->file_request.wanted, sizeof message->file_request.wanted);
        wire_count(wire, &message->file_request.offset, VOLLEY_PACK_BYTES_MAX);
        break;
    case MESSAGE_COMMAND: wire_command(wire, &message->command); break;
    case MESSAGE_EVIDENCE: wire_bulk(wire, &message->bulk, EVIDENCE_BYTES_MAX); break;
    case MESSAGE_SNAPSHOT:
        wire_bulk(wire, &message->bulk, STATE_BYTES_MAX);
        wire_snapshot_header(wire, &message->snapshot);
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
        wire_result(wire, VOLLEY_SEATS_MAX, &message->end.result);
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

size_t message_write(uint8_t bytes[VOLLEY_MESSAGE_MAX], struct message *message) {
    struct wire wire = wire_writer(bytes, VOLLEY_MESSAGE_MAX);
    wire_message(&wire, message);
    return wire.at;
}

bool message_read(const uint8_t *bytes, size_t size, struct message *message) {
    struct wire wire = wire_reader(bytes, size);
    *message = (struct message){0};
    wire_message(&wire, message);
    return wire_done(&wire);
}

const char *outcome_label(volley_outcome outcome) {
    static const char *const LABELS[] = {"running", "victory", "defeat", "abandoned"};
    return LABELS[outcome <= VOLLEY_ABANDONED ? outcome : VOLLEY_ABANDONED];
}
