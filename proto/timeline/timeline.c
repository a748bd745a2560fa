// A game, driven frame by frame.
#include "proto/timeline/timeline.h"

#include "proto/timeline/hash_chain.h"
#include "proto/wire/text.h"
#include "sim/rules/float_mode.h"

#include <stdlib.h>
#include <string.h>

bool rules_check(const volley_rules *rules, volley_error *error) {
    if (!rules || rules->abi != VOLLEY_RULES_ABI)
        return volley_fail(error, "the rules' `abi` must be VOLLEY_RULES_ABI");
    if (!rules->name || strlen(rules->name) > RULES_NAME_MAX || !text_is_plain(rules->name))
        return volley_fail(error, "the rules need a `name` of at most %d bytes", RULES_NAME_MAX);
    if (rules->input_size < 1 || rules->input_size > VOLLEY_INPUT_MAX)
        return volley_fail(error, "the rules' `input_size` must be from 1 to %d", VOLLEY_INPUT_MAX);
    if (!rules->create || !rules->destroy || !rules->step || !rules->save || !rules->restore ||
        !rules->describe)
        return volley_fail(error,
                           "the rules need create, destroy, step, save, restore and describe");
    if (!rules->load != !rules->unload)
        return volley_fail(error, "the rules need both `load` and `unload`, or neither");
    return true;
}

bool timeline_add_revision(struct timeline *timeline, struct pack *pack, volley_error *error) {
    if (timeline->pack_count > REVISIONS_MAX)
        return volley_fail(error, "a match takes at most %d reloads", REVISIONS_MAX);
    struct pack **packs = realloc(timeline->packs, (timeline->pack_count + 1) * sizeof *packs);
    if (!packs) return volley_fail(error, "out of memory");
    timeline->packs = packs;
    packs[timeline->pack_count++] = pack_retain(pack);
    return true;
}

bool timeline_open(struct timeline *timeline, const volley_rules *rules, struct pack *pack,
                   uint64_t seed, volley_error *error) {
    *timeline = (struct timeline){.rules = rules, .seed = seed};
    if (!pack_load(pack, rules, error) || !timeline_add_revision(timeline, pack, error))
        return false;
    float_mode mode;
    float_mode_enter(&mode);
    timeline->game = rules->create(pack->content, seed);
    float_mode_leave(&mode);
    if (timeline->game) return true;
    timeline_close(timeline);
    return volley_fail(error, "out of memory");
}

void timeline_close(struct timeline *timeline) {
    if (timeline->game) timeline->rules->destroy(timeline->game);
    for (uint32_t i = 0; i < timeline->pack_count; i++) pack_release(timeline->packs[i]);
    free(timeline->packs);
    *timeline = (struct timeline){0};
}

static bool reload(struct timeline *timeline, bool restoring, volley_error *error) {
    if (!timeline->rules->reload) return volley_fail(error, "these rules cannot reload a pack");
    if (timeline->revision + 1 >= timeline->pack_count)
        return volley_fail(error, "a reload names a pack that is missing");
    float_mode mode;
    float_mode_enter(&mode);
    bool loaded = timeline->rules->reload(
        timeline->game, &timeline->packs[timeline->revision + 1]->files, restoring, error);
    float_mode_leave(&mode);
    timeline->revision += loaded;
    if (timeline->revisions_seen < timeline->revision)
        timeline->revisions_seen = timeline->revision;
    return loaded;
}

bool timeline_try_revision(struct timeline *timeline, struct pack *pack, volley_error *error) {
    if (!timeline_add_revision(timeline, pack, error)) return false;
    if (reload(timeline, false, error)) return true;
    pack_release(timeline->packs[--timeline->pack_count]);
    return false;
}

bool timeline_step_reloaded(struct timeline *timeline, const struct tick_inputs *inputs,
                            const struct listener *listener, volley_error *error) {
    timeline->tick++;
    if (inputs->commands & COMMAND_PAUSED) return true;
    volley_step step = {.emit = listener ? listener->emit : NULL,
                        .listener = listener ? listener->context : NULL,
                        .warn = listener ? listener->warn : NULL};
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        step.presence[seat] = inputs_presence(inputs, seat);
        if (step.presence[seat] == VOLLEY_SEAT_PLAYING)
            memcpy(step.input[seat], inputs->input[seat], VOLLEY_INPUT_MAX);
    }
    float_mode mode;
    float_mode_enter(&mode);
    bool stepped = timeline->rules->step(timeline->game, &step);
    float_mode_leave(&mode);
    return stepped || volley_fail(error, "the game ran out of memory");
}

bool timeline_step(struct timeline *timeline, const struct tick_inputs *inputs,
                   const struct listener *listener, volley_error *error) {
    if (inputs->commands & COMMAND_RELOAD && !reload(timeline, false, error)) return false;
    return timeline_step_reloaded(timeline, inputs, listener, error);
}

bool timeline_save(struct timeline *timeline, struct snapshot *snapshot, volley_error *error) {
    struct buffer *state = &snapshot->state;
    size_t size = timeline->rules->save(timeline->game, state->bytes, state->capacity);
    if (size > STATE_BYTES_MAX)
        return volley_fail(error, "the state is larger than %d bytes", STATE_BYTES_MAX);
    if (size > state->capacity) {
        if (!buffer_reserve(state, size + size / 4)) return volley_fail(error, "out of memory");
        timeline->rules->save(timeline->game, state->bytes, state->capacity);
    }
    state->size = size;
    snapshot->tick = timeline->tick;
    snapshot->revision = timeline->revision;
    snapshot->hash = hash_bytes(state->bytes, size);
    return true;
}

// A game can go back to any revision that it has seen, and must first load the others.
bool timeline_restore(struct timeline *timeline, const struct snapshot *snapshot,
                      volley_error *error) {
    while (timeline->revisions_seen < snapshot->revision)
        if (!reload(timeline, true, error)) return false;
    if (!timeline->rules->restore(timeline->game, snapshot->state.bytes, snapshot->state.size,
                                  error))
        return false;
    timeline->tick = snapshot->tick;
    timeline->revision = snapshot->revision;
    return true;
}

uint64_t timeline_identity(const struct timeline *timeline, uint32_t pack_count) {
    uint64_t identity = timeline->seed;
    for (uint32_t i = 0; i < pack_count; i++)
        identity = hash_chain_extend(identity, timeline->packs[i]->hash);
    return identity;
}

volley_result timeline_result(const struct timeline *timeline) {
    return timeline->rules->result ? timeline->rules->result(timeline->game) : (volley_result){0};
}
