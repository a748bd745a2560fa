// The layout of a replay: a signature, then records that each carry their size and a checksum.
#include "proto/replay/record.h"

#include "proto/timeline/hash_chain.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

void wire_signature(struct wire *wire, uint32_t *format) {
    char magic[] = "VRP\x1a";
    wire_bytes(wire, magic, 4);
    wire_require(wire, strcmp(magic, "VRP\x1a") == 0);
    wire_u32(wire, format);
}

bool wire_record(struct wire *wire, uint8_t *type, const uint8_t **payload, size_t *size) {
    wire_u8(wire, type);
    wire_span(wire, payload, size, VOLLEY_PACK_BYTES_MAX);
    uint32_t expected = (uint32_t)hash_chain_extend(*type, hash_bytes(*payload, *size)),
             stored = expected;
    wire_u32(wire, &stored);
    bool complete = !wire->failed;
    wire_require(wire, stored == expected);
    return complete;
}

void wire_replay_header(struct wire *wire, struct replay_header *header) {
    wire_name(wire, header->rules, sizeof header->rules);
    wire_count(wire, &header->rules_version, UINT32_MAX);
    wire_count(wire, &header->input_size, VOLLEY_INPUT_MAX);
    wire_u64(wire, &header->seed);
    wire_name(wire, header->match, sizeof header->match);
    wire_u64(wire, &header->started_unix_s);
    wire_build(wire, &header->build);
}

void wire_replay_setup(struct wire *wire, uint32_t format, struct replay_header *header) {
    wire_setup(wire, &header->setup);
    wire_game_build(wire, &header->build);
    if (format >= 3) wire_setup_seats(wire, &header->setup);
    if (format >= 3 && (wire->reading ? wire_has_more(wire) : header->setup.is_watched))
        wire_bool(wire, &header->setup.is_watched);
}

void wire_tick_batch(struct wire *wire, struct input_shape shape, struct tick_batch *batch) {
    wire_count(wire, &batch->first_tick, TICK_MAX);
    wire_count(wire, &batch->count, RECORD_TICKS_MAX);
    wire_tick_inputs(wire, shape, batch->inputs, batch->count);
    for (uint32_t i = 0; i < batch->count; i++) wire_u64(wire, &batch->hashes[i]);
}

void wire_packed(struct wire *wire, struct packed *packed) {
    wire_count(wire, &packed->tick, TICK_MAX);
    wire_count(wire, &packed->revision, REVISIONS_MAX);
    wire_count(wire, &packed->compression, COMPRESSION_PLANES);
    wire_count(wire, &packed->plain_size, SAVE_BYTES_MAX);
    wire_span(wire, &packed->bytes, &packed->size, 2 * STATE_BYTES_MAX);
}

// Frees the buffer that `payload` was appended to.
static bool finish_record(struct buffer *out, uint8_t type, struct wire *payload) {
    struct wire wire = wire_appender(out);
    const uint8_t *bytes = payload->buffer->bytes;
    if (wire_require(&wire, wire_done(payload)))
        wire_record(&wire, &type, &bytes, &payload->buffer->size);
    buffer_free(payload->buffer);
    return wire_done(&wire);
}

static bool record_header(struct buffer *out, const struct replay_header *header) {
    struct wire wire = wire_appender(out), payload = wire_appender(&(struct buffer){0});
    struct replay_header copy = *header;
    wire_signature(&wire, &(uint32_t){REPLAY_FORMAT});
    wire_replay_header(&payload, &copy);
    if (!finish_record(out, RECORD_HEADER, &payload) || !wire_done(&wire)) return false;

    struct wire setup = wire_appender(&(struct buffer){0});
    wire_replay_setup(&setup, REPLAY_FORMAT, &copy);
    return finish_record(out, RECORD_SETUP, &setup);
}

static bool record_packed(struct buffer *out, uint8_t type, struct packed packed,
                          const struct buffer *plain) {
    struct wire payload = wire_appender(&(struct buffer){0});
    struct buffer compressed = {0};
    wire_require(&payload,
                 compress_bytes(packed.compression, plain->bytes, plain->size, &compressed));
    packed.plain_size = (uint32_t)plain->size;
    packed.bytes = compressed.bytes;
    packed.size = compressed.size;
    wire_packed(&payload, &packed);
    buffer_free(&compressed);
    return finish_record(out, type, &payload);
}

// Files and the first state are stored as they are, so that a build without zlib can play a replay
// from its start.
bool record_file(struct buffer *out, const struct blob *blob) {
    struct wire wire = wire_appender(out);
    wire_record(&wire, &(uint8_t){RECORD_FILE}, &(const uint8_t *){blob->bytes},
                &(size_t){blob->size});
    return wire_done(&wire);
}

static bool record_pack(struct buffer *out, const struct timeline *timeline,
                        enum file_placement placement) {
    const struct pack *pack = timeline->packs[timeline->revision];
    const bool has_files = placement == FILES_INSIDE || !pack_is_large(pack);
    for (size_t i = 0; has_files && i < pack->files.file_count; i++)
        if (packs_have_new_file(timeline->packs, timeline->revision, i) &&
            !record_file(out, pack->entries[i].blob))
            return false;
    struct wire payload = wire_appender(&(struct buffer){0});
    wire_require(&payload, pack_write_manifest(pack, payload.buffer));
    return finish_record(out, RECORD_MANIFEST, &payload);
}

static bool record_first_state(struct buffer *out, const struct timeline *timeline) {
    struct snapshot snapshot = {0};
    const bool is_recorded =
        timeline_save_unhashed(timeline, &snapshot, NULL) &&
        record_packed(out, RECORD_FIRST_STATE, (struct packed){.compression = COMPRESSION_NONE},
                      &snapshot.state);
    buffer_free(&snapshot.state);
    return is_recorded;
}

bool record_start(struct buffer *out, const struct replay_header *header,
                  const struct timeline *timeline, enum file_placement placement) {
    assert(timeline->tick == 0);
    return record_header(out, header) && record_pack(out, timeline, placement) &&
           (!timeline->setup.continues || record_first_state(out, timeline));
}

static bool record_resume(struct buffer *out, const struct timeline *timeline) {
    const struct resumes *resumes = &timeline->resumes;
    uint32_t tick = timeline->tick - 1;
    if (resumes->count == 0 || resumes->ticks[resumes->count - 1] != tick) return true;
    struct wire payload = wire_appender(&(struct buffer){0});
    wire_count(&payload, &tick, TICK_MAX);
    return finish_record(out, RECORD_RESUME, &payload);
}

static bool record_commands(struct buffer *out, const struct timeline *timeline) {
    for (uint32_t seat = 0; seat < timeline->setup.seats; seat++)
        COMMANDS_EACH(&timeline->commands[seat], timeline->tick, item) {
            struct wire payload = wire_appender(&(struct buffer){0});
            wire_command(&payload, (struct command[]){item->command});
            if (!finish_record(out, RECORD_COMMAND, &payload)) return false;
        }
    return true;
}

bool record_tick_entries(struct buffer *out, const struct timeline *timeline,
                         const struct tick_inputs *inputs, enum file_placement placement) {
    if (inputs->flags & TICK_RELOAD && !record_pack(out, timeline, placement)) return false;
    if (!record_resume(out, timeline)) return false;
    const struct joins *joins = &timeline->joins;
    uint32_t index = joins_first_from(joins, timeline->tick);
    for (; index < joins->count && joins->items[index].tick == timeline->tick; index++) {
        struct wire payload = wire_appender(&(struct buffer){0});
        wire_join(&payload, &joins->items[index]);
        if (!finish_record(out, RECORD_JOIN, &payload)) return false;
    }
    return !timeline->rules->command || record_commands(out, timeline);
}

bool record_keyframe(struct buffer *out, const struct snapshot *snapshot) {
    const struct packed packed = {snapshot->tick, snapshot->revision, COMPRESSION_PLANES};
    struct buffer room = {0};
    const struct buffer *state = snapshot_bytes(snapshot, &room);
    bool recorded = state && record_packed(out, RECORD_KEYFRAME, packed, state);
    buffer_free(&room);
    return recorded;
}

bool record_ticks(struct buffer *out, struct input_shape shape, const struct tick_batch *batch) {
    struct wire payload = wire_appender(&(struct buffer){0});
    const size_t tick_bytes =
        tick_inputs_bytes_max(shape.seats, shape.input_size) + sizeof(uint64_t);
    wire_require(&payload, buffer_reserve(payload.buffer, (batch->count + 1) * tick_bytes));
    wire_tick_batch(&payload, shape, (struct tick_batch *)batch);
    return finish_record(out, RECORD_TICKS, &payload);
}

bool record_end(struct buffer *out, uint32_t seats, volley_result result) {
    struct wire payload = wire_appender(&(struct buffer){0});
    wire_result(&payload, seats, &result);
    return finish_record(out, RECORD_END, &payload);
}

bool record_save(struct buffer *out, const struct buffer *save) {
    return record_packed(out, RECORD_SAVE, (struct packed){.compression = COMPRESSION_PLANES},
                         save);
}

struct replay_header replay_header_for(const struct timeline *timeline, const char *match,
                                       uint64_t started_unix_s) {
    struct replay_header header = {.rules_version = timeline->rules->version,
                                   .input_size = (uint32_t)timeline->rules->input_size,
                                   .seed = timeline->setup.seed,
                                   .started_unix_s = started_unix_s,
                                   .build = build_of(timeline->rules),
                                   .setup = timeline->setup};
    snprintf(header.rules, sizeof header.rules, "%s", timeline->rules->name);
    snprintf(header.match, sizeof header.match, "%s", match);
    return header;
}
