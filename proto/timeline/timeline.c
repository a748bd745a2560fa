// A game, driven tick by tick.
#include "proto/timeline/timeline.h"

#include "proto/timeline/hash_chain.h"
#include "sim/rules/float_mode.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

// ---- Calling the game ----

// A timeline that only wraps a game, to save its state, has no pack.
static void mark_game_call(const struct timeline *timeline) {
    if (timeline->packs) pack_mark_game_call(timeline->packs[0]);
}

// These two are for calls that compute, and so need the default rounding too.
static void enter_game(const struct timeline *timeline, float_mode *mode) {
    float_mode_enter(mode);
    mark_game_call(timeline);
}

static void leave_game(const struct timeline *timeline, float_mode *mode) {
    mark_game_call(timeline);
    float_mode_leave(mode);
}

// ---- Opening ----

bool timeline_add_revision(struct timeline *timeline, struct pack *pack, volley_error *error) {
    if (timeline->pack_count > REVISIONS_MAX)
        return volley_fail(error, "a match takes at most %d reloads", REVISIONS_MAX);
    struct pack **packs = realloc(timeline->packs, (timeline->pack_count + 1) * sizeof *packs);
    if (!packs) return volley_fail(error, "out of memory");
    timeline->packs = packs;
    packs[timeline->pack_count++] = pack_retain(pack);
    return true;
}

static bool create_game(struct timeline *timeline, const void *content, volley_error *error) {
    const volley_rules *rules = timeline->rules;
    const char *settings = timeline->setup.settings;
    if (settings[0] && !rules->configure)
        return volley_fail(error, "the game '%s' takes no settings", rules->name);
    const struct match_setup *setup = &timeline->setup;
    timeline->game = rules->sandbox ? rules->sandbox->create(content, setup->seed, setup->seats,
                                                             setup->is_watched)
                                    : rules->create(content, setup->seed);
    if (!timeline->game) return volley_fail(error, "out of memory");

    volley_error why = {"the game gives no reason"};
    if (!settings[0] || rules->configure(timeline->game, settings, &why)) return true;
    return volley_fail(error, "the settings are refused: %s", why.message);
}

bool setup_complete(struct match_setup *setup, const volley_rules *rules, volley_error *error) {
    const uint32_t most = rules_most_seats(rules);
    if (setup->seats == 0) setup->seats = rules_usual_seats(rules);
    if (setup->seats > most)
        return volley_fail(error, "\"seats\" must be at most %u for the game '%s'", most,
                           rules->name);
    if (setup->min_players == 0) setup->min_players = setup->seats;
    return setup->min_players <= setup->seats ||
           volley_fail(error, "\"min_players\" must be at most the match's %u seats", setup->seats);
}

bool timeline_open_with(struct timeline *timeline, const volley_rules *rules, struct pack *pack,
                        const struct match_setup *setup, volley_error *error) {
    *timeline = (struct timeline){.rules = rules, .setup = *setup};
    if (!setup_complete(&timeline->setup, rules, error)) return false;
    if (!pack_load(pack, rules, error)) return false;
    if (!timeline_add_revision(timeline, pack, error)) return false;
    float_mode mode;
    enter_game(timeline, &mode);
    bool created = create_game(timeline, pack->content, error);
    leave_game(timeline, &mode);
    if (!created) timeline_close(timeline);
    return created;
}

bool timeline_open(struct timeline *timeline, const volley_rules *rules, struct pack *pack,
                   uint64_t seed, volley_error *error) {
    const struct match_setup setup = {.instance = 1, .seed = seed};
    return timeline_open_with(timeline, rules, pack, &setup, error);
}

bool timeline_open_like(struct timeline *timeline, const struct timeline *model,
                        volley_error *error) {
    if (!timeline_open_with(timeline, model->rules, model->packs[0], &model->setup, error))
        return false;
    bool good = true;
    for (uint32_t i = 1; good && i < model->pack_count; i++)
        good = timeline_add_revision(timeline, model->packs[i], error);
    if (!good) timeline_close(timeline);
    return good;
}

void timeline_swap_entries(struct timeline *first, struct timeline *second) {
    const struct timeline before = *first;
    first->joins = second->joins;
    second->joins = before.joins;
    memcpy(first->commands, second->commands, sizeof before.commands);
    memcpy(second->commands, before.commands, sizeof before.commands);
}

void timeline_drop_future(struct timeline *timeline) {
    while (timeline->pack_count > timeline->revision + 1)
        pack_release(timeline->packs[--timeline->pack_count]);
    joins_truncate(&timeline->joins, timeline->tick);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
        commands_truncate(&timeline->commands[seat], timeline->tick);
}

void timeline_close(struct timeline *timeline) {
    if (timeline->game) {
        mark_game_call(timeline);
        timeline->rules->destroy(timeline->game);
        mark_game_call(timeline);
    }
    for (uint32_t i = 0; i < timeline->pack_count; i++) pack_release(timeline->packs[i]);
    free(timeline->packs);
    joins_free(&timeline->joins);
    for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++) commands_free(&timeline->commands[seat]);
    *timeline = (struct timeline){0};
}

// ---- Stepping ----

static bool reload(struct timeline *timeline, bool restoring, volley_error *error) {
    if (!timeline->rules->reload) return volley_fail(error, "these rules cannot reload a pack");
    if (timeline->revision + 1 >= timeline->pack_count)
        return volley_fail(error, "a reload names a pack that is missing");
    float_mode mode;
    enter_game(timeline, &mode);
    bool loaded = timeline->rules->reload(
        timeline->game, &timeline->packs[timeline->revision + 1]->files, restoring, error);
    leave_game(timeline, &mode);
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

static void seat_players(struct timeline *timeline) {
    const struct joins *joins = &timeline->joins;
    uint32_t index = joins_first_from(joins, timeline->tick);
    for (; index < joins->count && joins->items[index].tick == timeline->tick; index++) {
        const struct join *join = &joins->items[index];
        const volley_rules *rules = timeline->rules;
        const volley_player player = {join->player, json_object_text(join->data)};
        float_mode mode;
        enter_game(timeline, &mode);
        if (rules->join) rules->join(timeline->game, (int)join->seat, &player);
        leave_game(timeline, &mode);
    }
}

static void run_commands(const struct timeline *timeline) {
    for (int seat = 0; seat < (int)timeline->setup.seats; seat++)
        COMMANDS_EACH(&timeline->commands[seat], timeline->tick, item) {
            float_mode mode;
            enter_game(timeline, &mode);
            timeline->rules->command(timeline->game, seat, item->command.bytes, item->command.size);
            leave_game(timeline, &mode);
        }
}

static bool step_game(const struct timeline *timeline, const struct tick_inputs *inputs,
                      const struct listener *listener) {
    volley_step step = {.emit = listener->emit,
                        .listener = listener->context,
                        .warn = listener->warn,
                        .seats = (int)timeline->setup.seats};
    for (int seat = 0; seat < step.seats; seat++) {
        step.presence[seat] = inputs_presence(inputs, seat);
        if (step.presence[seat] == VOLLEY_SEAT_PLAYING)
            memcpy(step.input[seat], inputs->input[seat], VOLLEY_INPUT_MAX);
    }
    float_mode mode;
    enter_game(timeline, &mode);
    const bool stepped = timeline->rules->step(timeline->game, &step);
    leave_game(timeline, &mode);
    return stepped;
}

bool timeline_step_reloaded(struct timeline *timeline, const struct tick_inputs *inputs,
                            const struct listener *listener, volley_error *error) {
    assert(timeline->game && timeline->revision < timeline->pack_count);
    timeline->tick++;
    seat_players(timeline);
    if (timeline->rules->command) run_commands(timeline);
    static const struct listener NOBODY;
    if (!listener) listener = &NOBODY;
    const bool stepped = inputs->flags & TICK_PAUSED || step_game(timeline, inputs, listener);
    const struct volley_sandbox *sandbox = timeline->rules->sandbox;
    if (sandbox) sandbox->take_output(timeline->game, listener->print, listener->context);
    return stepped || volley_fail(error, "the game ran out of memory");
}

bool timeline_step(struct timeline *timeline, const struct tick_inputs *inputs,
                   const struct listener *listener, volley_error *error) {
    if (inputs->flags & TICK_RELOAD && !reload(timeline, false, error)) return false;
    return timeline_step_reloaded(timeline, inputs, listener, error);
}

// ---- States ----

static size_t write_state(const struct timeline *timeline, const struct buffer *room) {
    mark_game_call(timeline);
    const size_t size = timeline->rules->save(timeline->game, room->bytes, room->capacity);
    mark_game_call(timeline);
    return size;
}

static size_t write_own_save(const struct timeline *timeline, const struct buffer *room) {
    float_mode mode;
    enter_game(timeline, &mode);
    const size_t size = timeline->rules->write_save(timeline->game, room->bytes, room->capacity);
    leave_game(timeline, &mode);
    return size;
}

// Calls one of those two, and again if it needs more room.
static bool write_out(const struct timeline *timeline,
                      size_t (*write)(const struct timeline *timeline, const struct buffer *room),
                      const char *what, struct buffer *bytes, volley_error *error) {
    const size_t size = write(timeline, bytes);
    if (size == SIZE_MAX) return volley_fail(error, "the game has failed to write its %s", what);
    if (size > STATE_BYTES_MAX)
        return volley_fail(error, "the %s is larger than %d bytes", what, STATE_BYTES_MAX);
    if (size > bytes->capacity) {
        if (!buffer_reserve(bytes, size + size / 4)) return volley_fail(error, "out of memory");
        write(timeline, bytes);
    }
    bytes->size = size;
    return true;
}

bool timeline_save_unhashed(const struct timeline *timeline, struct snapshot *snapshot,
                            volley_error *error) {
    if (!write_out(timeline, write_state, "state", &snapshot->state, error)) return false;
    snapshot->tick = timeline->tick;
    snapshot->revision = timeline->revision;
    return true;
}

bool timeline_write_save(const struct timeline *timeline, struct buffer *bytes,
                         volley_error *error) {
    bytes->size = 0;
    return !timeline->rules->write_save ||
           write_out(timeline, write_own_save, "save", bytes, error);
}

bool timeline_read_save(struct timeline *timeline, const uint8_t *bytes, size_t size,
                        volley_error *error) {
    float_mode mode;
    enter_game(timeline, &mode);
    const bool is_read = timeline->rules->read_save(timeline->game, bytes, size, error);
    leave_game(timeline, &mode);
    return is_read;
}

bool timeline_save(struct timeline *timeline, struct snapshot *snapshot, volley_error *error) {
    if (!timeline_save_unhashed(timeline, snapshot, error)) return false;
    const struct volley_sandbox *sandbox = timeline->rules->sandbox;
    snapshot->hash =
        sandbox ? sandbox->hash(timeline->game) : state_hash(timeline->rules, &snapshot->state);
    return true;
}

bool timeline_checkpoint(struct timeline *timeline, struct snapshot *snapshot,
                         volley_error *error) {
    const struct volley_sandbox *sandbox = timeline->rules->sandbox;
    if (!sandbox) return timeline_save_unhashed(timeline, snapshot, error);
    assert(!snapshot->checkpoint.held);
    snapshot->checkpoint.held = sandbox->checkpoint(timeline->game);
    snapshot->checkpoint.sandbox = sandbox;
    snapshot->checkpoint.game = timeline->game;
    snapshot->state.size = 0;
    snapshot->tick = timeline->tick;
    snapshot->revision = timeline->revision;
    return true;
}

static bool restore_game(const struct timeline *timeline, const struct snapshot *snapshot,
                         volley_error *error) {
    if (snapshot->checkpoint.held && snapshot->checkpoint.game == timeline->game) {
        snapshot->checkpoint.sandbox->rewind(timeline->game, snapshot->checkpoint.held);
        return true;
    }
    struct buffer room = {0};
    const struct buffer *state = snapshot_bytes(snapshot, &room);
    bool restored = state
                        ? timeline->rules->restore(timeline->game, state->bytes, state->size, error)
                        : volley_fail(error, "out of memory");
    buffer_free(&room);
    return restored;
}

// A game can go back to any revision that it has seen, and must first load the others.
bool timeline_restore(struct timeline *timeline, const struct snapshot *snapshot,
                      volley_error *error) {
    assert(timeline->game && timeline->revision <= timeline->revisions_seen);
    while (timeline->revisions_seen < snapshot->revision)
        if (!reload(timeline, true, error)) return false;
    mark_game_call(timeline);
    const bool is_restored = restore_game(timeline, snapshot, error);
    mark_game_call(timeline);
    if (!is_restored) return false;
    timeline->tick = snapshot->tick;
    timeline->revision = snapshot->revision;
    return true;
}

// ---- Reading ----

uint64_t timeline_identity(const struct timeline *timeline, uint32_t pack_count) {
    const char *settings = timeline->setup.settings;
    uint64_t identity = timeline->setup.seed;
    if (settings[0]) identity = hash_chain_extend(identity, hash_bytes(settings, strlen(settings)));
    for (uint32_t i = 0; i < pack_count; i++)
        identity = hash_chain_extend(identity, timeline->packs[i]->hash);
    return identity;
}

bool timeline_check_result(const struct timeline *timeline, volley_result *result,
                           volley_error *error) {
    *result = (volley_result){0};
    mark_game_call(timeline);
    if (timeline->rules->result) *result = timeline->rules->result(timeline->game);
    mark_game_call(timeline);
    unsigned outcome = (unsigned)result->outcome;
    const struct volley_sandbox *sandbox = timeline->rules->sandbox;
    if (outcome == VOLLEY_ABANDONED && sandbox && error)
        return !sandbox->trapped(timeline->game, error);
    if (outcome <= VOLLEY_ABANDONED) return true;
    result->outcome = VOLLEY_ABANDONED;
    return volley_fail(error, "the game's result has the outcome %d, which is no volley_outcome",
                       (int)outcome);
}

bool timeline_stats(const struct timeline *timeline, volley_stat *add, void *context,
                    volley_error *error) {
    const volley_rules *rules = timeline->rules;
    bool has_returned = true;
    float_mode mode;
    enter_game(timeline, &mode);
    if (rules->stats && rules->sandbox)
        has_returned = rules->sandbox->stats(timeline->game, add, context, error);
    else if (rules->stats)
        rules->stats(timeline->game, add, context);
    leave_game(timeline, &mode);
    return has_returned;
}

volley_result timeline_result(const struct timeline *timeline) {
    volley_result result;
    timeline_check_result(timeline, &result, NULL);
    return result;
}
