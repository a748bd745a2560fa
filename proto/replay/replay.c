// Reads a replay.
#include "proto/replay/replay.h"

#include "proto/timeline/hash_chain.h"

#include <assert.h>
#include <string.h>

// ---- Ticks, each kept as its hash and then its packed inputs ----

static size_t tick_size(const struct replay *replay) {
    return sizeof(uint64_t) + inputs_packed_size(replay_shape(replay));
}

static const uint8_t *find_tick(const struct replay *replay, uint32_t tick) {
    assert(tick >= 1 && tick <= replay->tick_count);
    return replay->ticks.bytes + (tick - 1) * tick_size(replay);
}

uint64_t replay_hash(const struct replay *replay, uint32_t tick) {
    uint64_t hash;
    memcpy(&hash, find_tick(replay, tick), sizeof hash);
    return hash;
}

struct tick_inputs replay_inputs(const struct replay *replay, uint32_t tick) {
    struct tick_inputs inputs;
    inputs_unpack(replay_shape(replay), find_tick(replay, tick) + sizeof(uint64_t), &inputs);
    return inputs;
}

static bool read_ticks(struct replay *replay, struct wire *wire) {
    struct buffer *ticks = &replay->ticks;
    struct tick_batch batch = {0};
    wire_tick_batch(wire, replay_shape(replay), &batch);
    if (!wire_done(wire) || batch.first_tick != replay->tick_count + 1 || replay->ended ||
        !buffer_reserve(ticks, ticks->size + batch.count * tick_size(replay)))
        return false;
    for (uint32_t i = 0; i < batch.count; i++, ticks->size += tick_size(replay)) {
        uint8_t *tick = ticks->bytes + ticks->size;
        memcpy(tick, &batch.hashes[i], sizeof(uint64_t));
        inputs_pack(replay_shape(replay), &batch.inputs[i], tick + sizeof(uint64_t));
    }
    replay->tick_count += batch.count;
    return true;
}

// ---- Packs and their files ----

static struct blob **own_files(const struct replay *replay) {
    return (struct blob **)(void *)replay->files.bytes;
}

static size_t count_own_files(const struct replay *replay) {
    return replay->files.size / sizeof(struct blob *);
}

// A pack's files are mostly the last that have come.
static struct blob *find_own_file(const struct replay *replay, const uint8_t *digest) {
    for (size_t i = count_own_files(replay); i-- > 0;)
        if (digests_are_equal(own_files(replay)[i]->digest, digest)) return own_files(replay)[i];
    return NULL;
}

static bool read_file(struct replay *replay, const struct wire *wire) {
    if (count_own_files(replay) == (size_t)VOLLEY_PACK_FILES_MAX * (REVISIONS_MAX + 1))
        return false;
    struct blob *blob = blob_create(wire->source, wire->size);
    if (blob && buffer_append(&replay->files, &blob, sizeof(struct blob *))) return true;
    blob_release(blob);
    return false;
}

static bool add_pack(struct replay *replay, struct pack *pack) {
    if (!pack || replay->pack_count > REVISIONS_MAX) {
        pack_release(pack);
        return false;
    }
    replay->packs[replay->pack_count++] = pack;
    return true;
}

static bool read_manifest(struct replay *replay, const struct wire *wire) {
    struct pack *pack = pack_from_manifest(wire->source, wire->size, NULL);
    if (pack && replay->pack_count > 0)
        pack_supply_from(pack, replay->packs[replay->pack_count - 1]);
    for (size_t i = 0; pack && i < pack->files.file_count; i++) {
        const struct pack_entry *entry = &pack->entries[i];
        struct blob *blob = entry->blob ? NULL : find_own_file(replay, entry->digest);
        if (blob) pack_supply(pack, blob);
    }
    replay->has_files_apart |= pack && pack->missing_count > 0;
    return add_pack(replay, pack);
}

const struct pack_entry *replay_missing_file(const struct replay *replay) {
    for (uint32_t i = 0; i < replay->pack_count; i++)
        if (replay->packs[i]->missing_count > 0) return pack_first_missing(replay->packs[i]);
    return NULL;
}

bool replay_supply_bytes(struct replay *replay, const struct buffer *bytes) {
    struct blob *blob = blob_create(bytes->bytes, bytes->size);
    bool was_missing = false;
    for (uint32_t i = 0; blob && i < replay->pack_count; i++)
        if (replay->packs[i]->missing_count > 0) was_missing |= pack_supply(replay->packs[i], blob);
    blob_release(blob);
    return was_missing;
}

void replay_supply_from(struct replay *replay, struct pack *pack) {
    if (replay->pack_count > 0 && pack_is_same(replay->packs[0], pack)) {
        pack_retain(pack);
        pack_release(replay->packs[0]);
        replay->packs[0] = pack;
    }
    for (uint32_t i = 0; i < replay->pack_count; i++)
        if (replay->packs[i]->missing_count > 0) pack_supply_from(replay->packs[i], pack);
}

bool replay_write_whole(const struct replay *replay, const uint8_t *bytes, struct buffer *out) {
    assert(!replay_missing_file(replay));
    bool good = buffer_append(out, bytes, replay->header_size);
    for (uint32_t index = 0; index < replay->pack_count; index++) {
        const struct pack *pack = replay->packs[index];
        for (size_t i = 0; good && i < pack->files.file_count; i++) {
            const struct blob *blob = pack->entries[i].blob;
            if (packs_have_new_file(replay->packs, index, i) &&
                !find_own_file(replay, blob->digest))
                good = record_file(out, blob);
        }
    }
    return good &&
           buffer_append(out, bytes + replay->header_size, replay->size - replay->header_size);
}

// ---- The other records ----

// The setup comes straight after the header, since later records are checked against its seats.
static bool read_setup(struct replay *replay, struct wire *wire) {
    struct replay_header header = replay->header;
    wire_replay_setup(wire, replay->format, &header);
    if (wire->failed || header.setup.seed != header.seed ||
        replay->whole_size != replay->header_size)
        return false;
    replay->header = header;
    return true;
}

static bool read_command(struct replay *replay, struct wire *wire) {
    struct command command = {0};
    wire_command(wire, &command);
    struct command_list *list = &replay->commands[command.seat];
    const struct command *last = list->count > 0 ? &list->items[list->count - 1].command : NULL;
    if (!wire_done(wire) || command.seat >= replay->header.setup.seats) return false;
    if (last && (command.number <= last->number || command.tick < last->tick)) return false;
    return commands_insert(list, &command) != NULL;
}

static bool read_join(struct replay *replay, struct wire *wire) {
    struct join join;
    wire_join(wire, &join);
    return wire_done(wire) && join.seat < replay->header.setup.seats &&
           joins_add(&replay->joins, &join, NULL);
}

static bool read_resume(struct replay *replay, struct wire *wire) {
    uint32_t tick = 0;
    wire_count(wire, &tick, replay->tick_count);
    if (wire_done(wire)) resumes_add(&replay->resumes, tick);
    return wire_done(wire);
}

// A replay with no RECORD_SETUP has no instance of its own, and gets the same one from each reader.
static bool read_header(struct replay *replay, struct wire *wire) {
    struct replay_header *header = &replay->header;
    wire_replay_header(wire, header);
    header->setup.seed = header->seed;
    header->setup.seats = VOLLEY_SEATS;
    header->setup.instance = hash_bytes(wire->source, wire->size) | 1;
    return wire_done(wire);
}

static bool read_packed(struct replay *replay, uint8_t type, struct wire *wire) {
    struct packed packed = {0};
    wire_packed(wire, &packed);
    if (!wire_done(wire)) return false;
    const bool is_plain = packed.compression == COMPRESSION_NONE;
    switch (type) {
    case RECORD_PACK:
        return is_plain && add_pack(replay, pack_from_bytes(packed.bytes, packed.size, NULL));
    case RECORD_FIRST_STATE:
        if (is_plain) replay->first_state = packed;
        return is_plain;
    case RECORD_SAVE: replay->save = packed; return true;
    default:
        if (packed.tick == 0 || packed.tick > replay->tick_count ||
            !buffer_append(&replay->keyframes, &packed, sizeof packed))
            return false;
        replay->keyframe_count++;
        return true;
    }
}

static bool read_record(struct replay *replay, uint8_t type, struct wire *wire) {
    if (replay->whole_size == 0) return type == RECORD_HEADER && read_header(replay, wire);
    switch (type) {
    case RECORD_PACK:
    case RECORD_KEYFRAME:
    case RECORD_FIRST_STATE:
    case RECORD_SAVE: return read_packed(replay, type, wire);
    case RECORD_FILE: return read_file(replay, wire);
    case RECORD_MANIFEST: return read_manifest(replay, wire);
    case RECORD_TICKS: return replay->pack_count > 0 && read_ticks(replay, wire);
    case RECORD_SETUP: return read_setup(replay, wire);
    case RECORD_JOIN: return read_join(replay, wire);
    case RECORD_COMMAND: return read_command(replay, wire);
    case RECORD_RESUME: return read_resume(replay, wire);
    case RECORD_END:
        wire_result(wire, replay->header.setup.seats, &replay->result);
        return replay->ended = wire_done(wire);
    default: return type != RECORD_HEADER;
    }
}

bool replay_open(struct replay *replay, const uint8_t *bytes, size_t size, volley_error *error) {
    *replay = (struct replay){.size = size};
    struct wire wire = wire_reader(bytes, size);
    wire_signature(&wire, &replay->format);
    if (wire.failed) return volley_fail(error, "this is not a replay");
    if (replay->format < 1 || replay->format > REPLAY_FORMAT)
        return volley_fail(error, "this replay has format %u, and this build reads up to format %d",
                           replay->format, REPLAY_FORMAT);

    while (wire_has_more(&wire)) {
        uint8_t type = 0;
        const uint8_t *payload = NULL;
        size_t payload_size = 0;
        bool complete = wire_record(&wire, &type, &payload, &payload_size);
        struct wire inner = wire_reader(payload, payload_size);
        bool good = !wire.failed && read_record(replay, type, &inner);
        replay->damaged = complete && !good;
        if (!good) break;
        replay->whole_size = wire.at;
        if (type == RECORD_HEADER || type == RECORD_SETUP) replay->header_size = wire.at;
        if (type == RECORD_TICKS || type == RECORD_KEYFRAME) replay->ticks_size = wire.at;
    }
    joins_truncate(&replay->joins, replay->tick_count);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        commands_truncate(&replay->commands[seat], replay->tick_count);
    return replay->whole_size > 0 || volley_fail(error, "this replay ends before its header does");
}

void replay_close(struct replay *replay) {
    while (replay->pack_count > 0) pack_release(replay->packs[--replay->pack_count]);
    for (size_t i = 0; i < count_own_files(replay); i++) blob_release(own_files(replay)[i]);
    buffer_free(&replay->files);
    joins_free(&replay->joins);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) commands_free(&replay->commands[seat]);
    buffer_free(&replay->ticks);
    buffer_free(&replay->keyframes);
}
