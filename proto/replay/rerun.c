// Runs a game through a replay.
#include "proto/replay/replay.h"

#include "volley/script.h"

#include <string.h>

static bool check_rules(const struct replay_header *header, const volley_rules *rules,
                        volley_error *error) {
    if (strcmp(header->rules, rules->name) != 0)
        return volley_fail(error, "this replay is of the game '%s', not '%s'", header->rules,
                           rules->name);
    if (header->rules_version != rules->version && rules->sandbox &&
        strcmp(rules->name, VOLLEY_SCRIPT_GAME) == 0)
        return volley_fail(
            error,
            "this replay is from version %u of the lua game, and this is version %u; its server's "
            "data folder has that version, so if you trust the folder, give --game "
            "DATA/kept-games/lua-%u.so",
            header->rules_version, rules->version, header->rules_version);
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
    return true;
}

static bool check_start(const struct replay *replay, volley_error *error) {
    if (replay->pack_count == 0) return volley_fail(error, "this replay ends before its pack does");
    if (replay->header.setup.continues && !replay->first_state.bytes)
        return volley_fail(error, "this replay ends before its first state does");
    const struct pack_entry *missing = replay_missing_file(replay);
    if (!missing) return true;
    char hash[DIGEST_TEXT_BYTES];
    digest_to_text(missing->digest, hash);
    return volley_fail(error,
                       "this replay lacks its pack's file '%s', which its server keeps apart as "
                       "files/%s; the admin API serves the replay whole",
                       missing->name, hash);
}

static bool restore_first_state(const struct replay *replay, struct timeline *timeline,
                                volley_error *error) {
    const struct packed *first = &replay->first_state;
    const struct snapshot snapshot = {.state = {(uint8_t *)first->bytes, first->size}};
    return !first->bytes || timeline_restore(timeline, &snapshot, error);
}

bool replay_start(const struct replay *replay, const volley_rules *rules, struct timeline *timeline,
                  volley_error *error) {
    *timeline = (struct timeline){0};
    if (!check_rules(&replay->header, rules, error) || !check_start(replay, error)) return false;
    bool good =
        timeline_open_with(timeline, rules, replay->packs[0], &replay->header.setup, error) &&
        restore_first_state(replay, timeline, error);
    for (uint32_t i = 1; good && i < replay->pack_count; i++)
        good = timeline_add_revision(timeline, replay->packs[i], error);
    for (uint32_t i = 0; good && i < replay->joins.count; i++)
        good = joins_add(&timeline->joins, &replay->joins.items[i], error);
    for (int seat = 0; good && seat < VOLLEY_SEATS_MAX; seat++)
        good = commands_copy(&timeline->commands[seat], &replay->commands[seat]) ||
               volley_fail(error, "out of memory");
    timeline->resumes = replay->resumes;
    if (!good) timeline_close(timeline);
    return good;
}

bool replay_step(const struct replay *replay, struct timeline *timeline,
                 const struct listener *listener, volley_error *error) {
    if (timeline->tick >= replay->tick_count)
        return volley_fail(error, "the replay ends at tick %u", replay->tick_count);
    const struct tick_inputs inputs = replay_inputs(replay, timeline->tick + 1);
    return timeline_step(timeline, &inputs, listener, error);
}

static bool restore_keyframe(const struct replay *replay, const struct packed *keyframe,
                             struct timeline *timeline, volley_error *error) {
    struct snapshot snapshot = {keyframe->tick, keyframe->revision};
    bool good = decompress_bytes(keyframe->compression, keyframe->bytes, keyframe->size,
                                 keyframe->plain_size, &snapshot.state) &&
                state_hash(timeline->rules, &snapshot.state) == replay_hash(replay, snapshot.tick);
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
