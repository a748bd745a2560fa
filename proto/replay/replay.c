// Reads a replay, and plays it.
#include "proto/replay/replay.h"

#include "proto/timeline/hash_chain.h"

#include <string.h>

static bool read_ticks(struct replay *replay, struct wire *wire) {
    struct tick_batch batch = {0};
    wire_tick_batch(wire, replay->header.input_size, &batch);
    if (!wire_done(wire) || batch.first_tick != replay->tick_count + 1 || replay->ended ||
        !buffer_reserve(&replay->ticks,
                        replay->ticks.size + batch.count * sizeof(struct replay_tick)))
        return false;
    for (uint32_t i = 0; i < batch.count; i++)
        buffer_append(&replay->ticks, &(struct replay_tick){batch.inputs[i], batch.hashes[i]},
                      sizeof(struct replay_tick));
    replay->tick_count += batch.count;
    return true;
}

static bool read_pack(struct replay *replay, const struct packed *packed) {
    if (replay->pack_count > REVISIONS_MAX || packed->compression != COMPRESSION_NONE) return false;
    struct pack *pack = pack_from_bytes(packed->bytes, packed->size, NULL);
    if (pack) replay->packs[replay->pack_count++] = pack;
    return pack != NULL;
}

static bool read_setup(struct replay *replay, struct wire *wire) {
    struct replay_header header = replay->header;
    wire_replay_setup(wire, &header);
    if (wire->failed || header.setup.seed != header.seed || replay->pack_count > 0) return false;
    replay->header = header;
    return true;
}

static bool read_join(struct replay *replay, struct wire *wire) {
    struct join join;
    wire_join(wire, &join);
    return wire_done(wire) && joins_add(&replay->joins, &join, NULL);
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
    header->setup.instance = hash_bytes(wire->source, wire->size) | 1;
    return wire_done(wire);
}

static bool read_record(struct replay *replay, uint8_t type, struct wire *wire) {
    if (replay->whole_size == 0) return type == RECORD_HEADER && read_header(replay, wire);
    struct packed packed = {0};
    if (type == RECORD_PACK || type == RECORD_KEYFRAME) wire_packed(wire, &packed);
    switch (type) {
    case RECORD_PACK: return wire_done(wire) && read_pack(replay, &packed);
    case RECORD_TICKS: return replay->pack_count > 0 && read_ticks(replay, wire);
    case RECORD_KEYFRAME:
        if (!wire_done(wire) || packed.tick == 0 || packed.tick > replay->tick_count ||
            !buffer_append(&replay->keyframes, &packed, sizeof packed))
            return false;
        replay->keyframe_count++;
        return true;
    case RECORD_SETUP: return read_setup(replay, wire);
    case RECORD_JOIN: return read_join(replay, wire);
    case RECORD_RESUME: return read_resume(replay, wire);
    case RECORD_END: wire_result(wire, &replay->result); return replay->ended = wire_done(wire);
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
        if (type == RECORD_TICKS || type == RECORD_KEYFRAME) replay->ticks_size = wire.at;
    }
    joins_truncate(&replay->joins, replay->tick_count);
    return replay->whole_size > 0 || volley_fail(error, "this replay ends before its header does");
}

void replay_close(struct replay *replay) {
    while (replay->pack_count > 0) pack_release(replay->packs[--replay->pack_count]);
    joins_free(&replay->joins);
    buffer_free(&replay->ticks);
    buffer_free(&replay->keyframes);
}

bool replay_start(const struct replay *replay, const volley_rules *rules, struct timeline *timeline,
                  volley_error *error) {
    const struct replay_header *header = &replay->header;
    *timeline = (struct timeline){0};
    if (strcmp(header->rules, rules->name) != 0)
        return volley_fail(error, "this replay is of the game '%s', not '%s'", header->rules,
                           rules->name);
    if (header->rules_version != rules->version && rules->sandbox)
        return volley_fail(
            error,
            "this replay is from version %u of the game, and this build is version %u; "
            "each build of a sandboxed game has a version of its own",
            header->rules_version, rules->version);
    if (header->rules_version != rules->version || header->input_size != rules->input_size)
        return volley_fail(
            error,
            "this replay is from simulation version %u, and this build has version %u; "
            "run it with the %s build of the game, which ran on Volley %s",
            header->rules_version, rules->version,
            header->rules_version < rules->version ? "older" : "newer", header->build.version);
    if (replay->pack_count == 0) return volley_fail(error, "this replay ends before its pack does");

    bool good = timeline_open_with(timeline, rules, replay->packs[0], &header->setup, error);
    for (uint32_t i = 1; good && i < replay->pack_count; i++)
        good = timeline_add_revision(timeline, replay->packs[i], error);
    for (uint32_t i = 0; good && i < replay->joins.count; i++)
        good = joins_add(&timeline->joins, &replay->joins.items[i], error);
    timeline->resumes = replay->resumes;
    if (!good) timeline_close(timeline);
    return good;
}

bool replay_step(const struct replay *replay, struct timeline *timeline,
                 const struct listener *listener, volley_error *error) {
    if (timeline->tick >= replay->tick_count)
        return volley_fail(error, "the replay ends at tick %u", replay->tick_count);
    return timeline_step(timeline, &replay_tick(replay, timeline->tick + 1)->inputs, listener,
                         error);
}

static bool restore_keyframe(const struct replay *replay, const struct packed *keyframe,
                             struct timeline *timeline, volley_error *error) {
    struct snapshot snapshot = {keyframe->tick, keyframe->revision};
    bool good =
        decompress_bytes(keyframe->compression, keyframe->bytes, keyframe->size,
                         keyframe->plain_size, &snapshot.state) &&
        state_hash(timeline->rules, &snapshot.state) == replay_tick(replay, snapshot.tick)->hash;
    good = good ? timeline_restore(timeline, &snapshot, error)
                : volley_fail(error, "the keyframe of tick %u is damaged", snapshot.tick);
    buffer_free(&snapshot.state);
    return good;
}

bool replay_check_keyframes(const struct replay *replay, struct timeline *timeline,
                            volley_error *error) {
    const struct packed *keyframes = (const void *)replay->keyframes.bytes;
    for (uint32_t i = 0; i < replay->keyframe_count; i++)
        if (!restore_keyframe(replay, &keyframes[i], timeline, error)) return false;
    return true;
}

bool replay_seek(const struct replay *replay, struct timeline *timeline, uint32_t tick,
                 volley_error *error) {
    if (tick > replay->tick_count)
        return volley_fail(error, "the replay ends at tick %u", replay->tick_count);
    const struct packed *keyframes = (const void *)replay->keyframes.bytes, *best = NULL;
    for (uint32_t i = 0; compression_available && i < replay->keyframe_count; i++)
        if (keyframes[i].tick <= tick) best = &keyframes[i];

    if (best && (timeline->tick > tick || timeline->tick < best->tick)) {
        if (!restore_keyframe(replay, best, timeline, error)) return false;
    } else if (timeline->tick > tick) {
        struct timeline fresh;
        if (!replay_start(replay, timeline->rules, &fresh, error)) return false;
        timeline_close(timeline);
        *timeline = fresh;
    }
    while (timeline->tick < tick)
        if (!replay_step(replay, timeline, NULL, error)) return false;
    return true;
}
