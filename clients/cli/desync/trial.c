// One round of one experiment.
//
// Every experiment is the same loop: disturb the game in the experiment's own way, run the next
// tick on the match's inputs, and compare the hash with the plain run's. All choices come from the
// round's number, so a trial can be played again to look into it.
#include "clients/cli/desync/trial.h"

#include "clients/cli/desync/scenario.h"
#include "host/modules/interpose.h"
#include "host/modules/isolate.h"
#include "proto/timeline/bot.h"
#include "proto/timeline/hash_chain.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RING = ROLLBACK_TICKS_MAX + 1,
    THICK_TICKS = 240, // Restores are made on each of these, where they are not made on all.
    SPARSE_ONE_IN = 8, // Elsewhere.
    GUESSES_MAX = 120, // As far as any client predicts.
    RETRIES = 4 * (GUESSES_MAX + 1),
    EARLIER_MATCH_TICKS = 600,
};

struct run {
    const struct subject *subject;
    const struct trial *trial;
    const volley_rules *rules;
    struct replay replay; // The subject's, or a shallow copy that other rules accept.
    uint64_t random;
    struct conditions conditions;
    volley_error error;
    struct outcome outcome;

    struct timeline game;
    struct snapshot agreed[RING], latest; // `agreed` holds only states with the plain run's hash.
    uint32_t restores;
    bool is_aside; // The work in hand is on another game, or on guessed inputs.

    struct timeline other;
    struct scenario other_scenario;
    struct snapshot other_state;
};

static uint32_t draw(struct run *run, uint32_t below) {
    run->random = hash_chain_extend(run->random, 0);
    return (uint32_t)(run->random % below);
}

static uint64_t plain_hash(const struct subject *subject, uint32_t tick) {
    assert(tick >= 1 && tick <= subject->plain_hashes.size / sizeof(uint64_t));
    return ((const uint64_t *)(const void *)subject->plain_hashes.bytes)[tick - 1];
}

static void mark_progress(const struct run *run, uint32_t tick) {
    isolate_progress((uint64_t)run->is_aside << 63 | (uint64_t)run->restores << 32 | tick);
}

void trial_read_mark(uint64_t mark, struct outcome *outcome) {
    outcome->tick = (uint32_t)mark;
    outcome->restores = (uint32_t)(mark >> 32) & INT32_MAX;
    outcome->kind = mark >> 63 ? OUTCOME_SPOILED : OUTCOME_BROKE;
}

static void set_aside(struct run *run, bool is_aside) {
    run->is_aside = is_aside;
    mark_progress(run, run->game.tick);
}

// ---- Calls to a game ----
//
// Each function that returns false has set the outcome, and ends the trial.

static bool break_off(struct run *run, const char *what) {
    run->outcome = (struct outcome){run->is_aside ? OUTCOME_SPOILED : OUTCOME_BROKE,
                                    .tick = run->game.tick, .restores = run->restores};
    snprintf(run->outcome.detail, sizeof run->outcome.detail, "%s: %.900s", what,
             run->error.message);
    return false;
}

static bool open_game(struct run *run, struct timeline *game) {
    interpose_prepare(0);
    return replay_start(&run->replay, run->rules, game, &run->error) ||
           break_off(run, "could not be created");
}

static bool step(struct run *run, struct timeline *game, const struct tick_inputs *inputs,
                 const struct listener *listener) {
    mark_progress(run, run->game.tick + 1);
    interpose_prepare(game->tick + 1);
    return timeline_step(game, inputs, listener, &run->error) || break_off(run, "failed a step");
}

static bool save(struct run *run, struct timeline *game, struct snapshot *snapshot) {
    interpose_prepare(game->tick);
    return timeline_save(game, snapshot, &run->error) || break_off(run, "could not be saved");
}

static bool restore(struct run *run, struct timeline *game, const struct snapshot *snapshot) {
    interpose_prepare(snapshot->tick);
    return timeline_restore(game, snapshot, &run->error) ||
           break_off(run, "refused a state that it had saved");
}

static bool step_on_true_inputs(struct run *run, struct timeline *game,
                                const struct listener *listener) {
    const struct tick_inputs inputs = replay_inputs(&run->replay, game->tick + 1);
    return step(run, game, &inputs, listener);
}

// As a client guesses: the last tick's seats, with buttons from elsewhere in the match or nowhere.
static bool step_on_guesses(struct run *run, struct timeline *game, uint32_t count) {
    struct tick_inputs guess = replay_inputs(&run->replay, game->tick > 0 ? game->tick : 1);
    guess.flags &= (uint16_t)~TICK_RELOAD;
    bool was_aside = run->is_aside;
    set_aside(run, true);
    for (uint32_t i = 0; i < count; i++) {
        int seat = (int)draw(run, game->setup.seats);
        const struct tick_inputs elsewhere =
            replay_inputs(&run->replay, 1 + draw(run, run->replay.tick_count));
        memcpy(guess.input[seat], elsewhere.input[seat], VOLLEY_INPUT_MAX);
        for (size_t at = draw(run, 2) ? 0 : VOLLEY_INPUT_MAX; at < run->rules->input_size; at++)
            guess.input[seat][at] = (uint8_t)draw(run, 256);
        if (!step(run, game, &guess, NULL)) return false;
    }
    set_aside(run, was_aside);
    return true;
}

// ---- The game on trial ----

static void ignore_event(void *context, const volley_event *event) {
    (void)context, (void)event;
}

static void ignore_warning(void *context, const char *text) {
    (void)context, (void)text;
}

static void report_reached(struct run *run) {
    const struct trial_observer *observer = &run->trial->observer;
    if (observer->reached) observer->reached(observer->context, &run->game, run->latest.hash);
}

static void note_difference(struct run *run) {
    run->outcome = (struct outcome){OUTCOME_DIFFERS, .tick = run->game.tick,
                                    .hash = run->latest.hash, .restores = run->restores};
    report_reached(run);
}

// Runs the next tick, and leaves its state in `latest`.
static bool step_and_save(struct run *run) {
    static const struct listener LISTENER = {ignore_event, NULL, ignore_warning};
    bool listens = run->trial->experiment == EXPERIMENT_LISTENER;
    if (!step_on_true_inputs(run, &run->game, listens ? &LISTENER : NULL)) return false;
    return save(run, &run->game, &run->latest);
}

static bool advance(struct run *run) {
    if (!step_and_save(run)) return false;
    if (run->trial->experiment == EXPERIMENT_PLAIN || run->trial->is_probe) {
        report_reached(run);
    } else if (run->latest.hash != plain_hash(run->subject, run->game.tick)) {
        note_difference(run);
        return false;
    }
    struct snapshot *slot = &run->agreed[run->game.tick % (run->subject->rollback_ticks + 1)];
    struct snapshot spare = *slot;
    *slot = run->latest;
    run->latest = spare;
    return true;
}

bool trial_step_agrees(const struct subject *subject, struct timeline *game) {
    struct snapshot snapshot = {0};
    isolate_progress(game->tick + 1);
    interpose_prepare(game->tick + 1);
    bool saved =
        replay_step(subject->replay, game, NULL, NULL) && timeline_save(game, &snapshot, NULL);
    buffer_free(&snapshot.state);
    return saved && snapshot.hash == plain_hash(subject, game->tick);
}

// The state of `depth` ticks before `newest`, or the first.
static const struct snapshot *agreed_before(const struct run *run, uint32_t newest,
                                            uint32_t depth) {
    assert(depth <= run->subject->rollback_ticks);
    uint32_t tick = newest > depth ? newest - depth : 0;
    const struct snapshot *snapshot = &run->agreed[tick % (run->subject->rollback_ticks + 1)];
    assert(snapshot->tick == tick);
    return snapshot;
}

static bool restore_game(struct run *run, const struct snapshot *snapshot) {
    const struct trial_observer *observer = &run->trial->observer;
    run->restores++;
    mark_progress(run, snapshot->tick);
    if (!restore(run, &run->game, snapshot)) return false;
    return !observer->restored || observer->restored(observer->context, &run->game, run->restores);
}

// ---- Restores ----

// The number varies, or an unsaved counter with a period could come round unseen.
static uint32_t count_guesses(struct run *run) {
    return draw(run, 32) ? draw(run, 3) : draw(run, GUESSES_MAX / 3);
}

static bool roll_back(struct run *run) {
    uint32_t newest = run->game.tick;
    if (!step_on_guesses(run, &run->game, count_guesses(run))) return false;
    if (!restore_game(run, agreed_before(run, newest, run->subject->rollback_ticks))) return false;
    while (run->game.tick < newest)
        if (!advance(run)) return false;
    return true;
}

static bool move_to_fresh_game(struct run *run) {
    const struct snapshot *snapshot = agreed_before(run, run->game.tick, 0);
    timeline_close(&run->game);
    return open_game(run, &run->game) && restore_game(run, snapshot);
}

// How much a difference says about the client's: most if it is the very same.
static int rank(const struct run *run, uint32_t tick, uint64_t hash) {
    if (tick < run->subject->last_tick) return 1;
    return hashes_agree(run->subject->client, (struct known_hash){true, hash}) ? 3 : 2;
}

// Fresh memory and the clock vary too where they are known to matter, to learn if they do here.
static void vary_conditions(struct run *run) {
    const struct outcome *outcomes = run->subject->outcomes;
    struct conditions conditions = run->conditions;
    conditions.seed = run->random;
    if (outcome_shows_fault(&outcomes[EXPERIMENT_POISON])) {
        conditions.varied |= INPUTS_MEMORY;
        conditions.fill = (uint8_t)draw(run, 256);
    }
    if (outcome_shows_fault(&outcomes[EXPERIMENT_CLOCK])) conditions.varied |= INPUTS_CLOCKS;
    interpose_start(&conditions);
}

// Runs the desync's tick again and again, and keeps the difference that is most like the client's.
static bool retry_last_tick(struct run *run) {
    uint32_t newest = run->game.tick, depth_max = run->subject->rollback_ticks;
    int best = 0;
    for (uint32_t attempt = 0; attempt < RETRIES && best < 3; attempt++) {
        uint32_t guesses = attempt % (GUESSES_MAX + 1);
        uint32_t depth = attempt <= GUESSES_MAX ? 0 : draw(run, depth_max + 1);
        vary_conditions(run);
        if (!step_on_guesses(run, &run->game, guesses)) return false;
        if (!restore_game(run, agreed_before(run, newest, depth))) return false;
        do {
            if (!step_and_save(run)) return false;
        } while (run->game.tick <= newest &&
                 run->latest.hash == plain_hash(run->subject, run->game.tick));

        if (run->latest.hash == plain_hash(run->subject, run->game.tick)) continue;
        int found = rank(run, run->game.tick, run->latest.hash);
        if (found > best) note_difference(run);
        if (found > best) best = found;
    }
    return best == 0;
}

// ---- Other games in the process ----

// The first round's other match is played as well as it can be, on the subject's own pack, to reach
// the same late code. Those of later rounds are short, and as unlike the subject as the rules
// allow.
static bool is_long_round(const struct run *run) {
    return run->trial->experiment == EXPERIMENT_AFTER_OTHER && run->trial->round == 0;
}

static struct pack *choose_other_pack(const struct run *run) {
    uint32_t count = 0;
    while (run->rules->packs && run->rules->packs[count]) count++;
    if (count == 0 || is_long_round(run)) return pack_retain(run->replay.packs[0]);
    return pack_from_files(run->rules->packs[run->trial->round % count], NULL);
}

static bool open_other_match(struct run *run) {
    const struct match_setup *own = &run->replay.header.setup;
    uint32_t round = run->trial->round;
    struct match_setup setup = {own->instance + 1, own->seed + 1, .seats = own->seats};
    if (round > 0) setup.seed = hash_chain_extend(own->seed, round);
    run->other_scenario = (struct scenario){setup.seed, .mashes = true, .absence_ticks = 90,
                                            .phase = round % 2 ? SCENARIO_SEAT_1_EMPTY : 0};
    if (is_long_round(run)) run->other_scenario = (struct scenario){setup.seed};

    const char *const *samples = run->rules->sample_settings;
    const char *settings = samples ? samples[round % (scenario_count_samples(samples) + 1)] : NULL;
    json_object_compact(settings, "settings", setup.settings, sizeof setup.settings, NULL);

    struct pack *pack = choose_other_pack(run);
    interpose_prepare(0);
    bool opened = pack && timeline_open_with(&run->other, run->rules, pack, &setup, NULL);
    pack_release(pack);
    if (opened) return true;

    // Not every pack goes with all settings.
    memcpy(setup.settings, own->settings, sizeof setup.settings);
    return timeline_open_with(&run->other, run->rules, run->replay.packs[0], &setup, &run->error) ||
           break_off(run, "could not be created");
}

static bool is_over(const struct timeline *game) {
    return timeline_result(game).outcome != VOLLEY_RUNNING;
}

static bool step_other_match(struct run *run) {
    if (!scenario_next_tick(&run->other_scenario, &run->other, &run->error))
        return break_off(run, "could not seat a player");
    return step(run, &run->other, &run->other_scenario.inputs, NULL) &&
           save(run, &run->other, &run->other_state);
}

static bool play_other_match_first(struct run *run) {
    if (!open_other_match(run)) return false;
    uint32_t ticks = EARLIER_MATCH_TICKS + (is_long_round(run) ? run->subject->last_tick : 0);
    while (run->other.tick < ticks && !is_over(&run->other))
        if (!step_other_match(run)) return false;
    timeline_close(&run->other);
    return true;
}

static bool play_same_match_first(struct run *run) {
    if (!open_game(run, &run->other)) return false;
    while (run->other.tick < run->subject->last_tick)
        if (!step_on_true_inputs(run, &run->other, NULL)) return false;
    timeline_close(&run->other);
    return true;
}

// As on a server, where matches begin and end at any time.
static bool play_other_match_beside(struct run *run) {
    if (run->other.game && is_over(&run->other)) timeline_close(&run->other);
    if (!run->other.game && !open_other_match(run)) return false;
    return draw(run, 4) == 0 || step_other_match(run);
}

// The twin does all that a rollback does, while the game on trial is never restored. So if that
// game changes, the two share something. The twin stops at a different place each time.
static bool play_twin_beside(struct run *run) {
    if (!run->other.game && !open_game(run, &run->other)) return false;
    uint32_t depth = draw(run, run->subject->rollback_ticks + 1);
    if (!restore(run, &run->other, agreed_before(run, run->game.tick, depth))) return false;
    if (!step_on_true_inputs(run, &run->other, NULL)) return false;
    bool is_near_end = run->subject->last_tick - run->game.tick <= run->subject->rollback_ticks;
    return step_on_guesses(run, &run->other,
                           is_near_end ? draw(run, GUESSES_MAX + 1) : count_guesses(run) / 2);
}

static bool work_on_other_game(struct run *run, bool (*work)(struct run *run)) {
    const struct trial_observer *observer = &run->trial->observer;
    if (observer->other_game) observer->other_game(observer->context, true);
    set_aside(run, true);
    bool worked = work(run);
    set_aside(run, false);
    if (observer->other_game) observer->other_game(observer->context, false);
    return worked;
}

// ---- Queries ----

enum query { QUERY_DESCRIBE, QUERY_RESULT, QUERY_POSITION, QUERY_BOT };

const char *trial_query_name(const volley_rules *rules, uint32_t round) {
    switch (round) {
    case QUERY_DESCRIBE: return "describe";
    case QUERY_RESULT: return rules->result ? "result" : NULL;
    case QUERY_POSITION: return rules->position ? "position" : NULL;
    case QUERY_BOT: return rules->bot ? "bot" : NULL;
    default: return NULL;
    }
}

static void ignore_field(void *visitor, const volley_field *field) {
    (void)visitor, (void)field;
}

static bool make_query(struct run *run) {
    const volley_rules *rules = run->rules;
    void *game = run->game.game;
    uint32_t tick = run->game.tick, query = run->trial->round;
    if (query == QUERY_DESCRIBE) rules->describe(game, ignore_field, NULL);
    if (query == QUERY_RESULT) rules->result(game);
    for (int seat = 0; tick > 0 && seat < (int)run->game.setup.seats; seat++) {
        float x, y;
        struct tick_inputs last = replay_inputs(&run->replay, tick);
        if (query == QUERY_POSITION) rules->position(game, seat, &x, &y);
        if (query == QUERY_BOT && inputs_presence(&last, seat) == VOLLEY_SEAT_PLAYING)
            bot_choose(rules, game, seat, run->random, tick + 1, last.input[seat]);
    }
    return true;
}

static bool vary_saves(struct run *run) {
    if (draw(run, 2)) return save(run, &run->game, &run->latest);
    if (run->game.tick + 1 == run->subject->last_tick) return true;
    return step_on_true_inputs(run, &run->game, NULL);
}

// ---- The loop ----

// A bundle's ticks matter most just before the desync, and a synctest's at the start.
static bool is_time_to_restore(struct run *run) {
    uint32_t tick = run->game.tick;
    uint32_t distance = run->subject->is_desync ? run->subject->last_tick - tick : tick;
    return distance < THICK_TICKS || draw(run, SPARSE_ONE_IN) == 0;
}

static bool disturb(struct run *run) {
    bool before_last_tick = run->game.tick + 1 == run->subject->last_tick;
    switch (run->trial->experiment) {
    case EXPERIMENT_BESIDE_TWIN: return work_on_other_game(run, play_twin_beside);
    case EXPERIMENT_BESIDE_OTHER: return work_on_other_game(run, play_other_match_beside);
    case EXPERIMENT_QUERIES: return make_query(run);
    case EXPERIMENT_SAVES: return vary_saves(run);
    case EXPERIMENT_ROLLBACK:
        return (run->subject->is_desync && !is_time_to_restore(run)) || roll_back(run);
    case EXPERIMENT_FRESH_GAME: return !is_time_to_restore(run) || move_to_fresh_game(run);
    case EXPERIMENT_RETRY: return !before_last_tick || retry_last_tick(run);
    case EXPERIMENT_LATE_JOIN: return !before_last_tick || move_to_fresh_game(run);
    default: return true;
    }
}

static void play(void *context) {
    struct run *run = context;
    const struct trial_observer *observer = &run->trial->observer;
    enum experiment experiment = run->trial->experiment;
    if (experiment == EXPERIMENT_TWICE && !work_on_other_game(run, play_same_match_first)) return;
    if (experiment == EXPERIMENT_AFTER_OTHER && !work_on_other_game(run, play_other_match_first))
        return;
    if (!open_game(run, &run->game) || !save(run, &run->game, &run->agreed[0])) return;

    uint32_t stop_tick = run->trial->stop_tick ? run->trial->stop_tick : run->subject->last_tick;
    assert(stop_tick <= run->subject->last_tick &&
           run->subject->last_tick <= run->replay.tick_count);
    while (run->game.tick < stop_tick) {
        if (!disturb(run)) return;
        if (observer->before_last_step && run->game.tick + 1 == stop_tick)
            observer->before_last_step(observer->context, &run->replay, &run->game);
        // Retries end on the last tick.
        if (run->game.tick < run->subject->last_tick && !advance(run)) return;
    }
}

input_set trial_inputs(enum experiment experiment) {
    switch (experiment) {
    case EXPERIMENT_ADDRESSES: return INPUTS_ADDRESSES;
    case EXPERIMENT_POISON: return INPUTS_MEMORY;
    case EXPERIMENT_CLOCK: return INPUTS_CLOCKS;
    default: return 0;
    }
}

static struct conditions choose_conditions(const struct run *run) {
    // As a float or an integer, the first is large and positive, and the second large and negative.
    static const uint8_t POISONS[] = {0x47, 0xC6, 0xFF, 0x01, 0x3F, 0x7E, 0x80, 0x15};
    const struct trial *trial = run->trial;
    input_set varied = trial->is_probe ? trial->varied : trial_inputs(trial->experiment);
    return (struct conditions){
        .varied = varied | (trial->heap_layout ? INPUT_HEAP_ADDRESSES : 0),
        .fill = POISONS[trial->round % sizeof POISONS],
        .order = (trial->round + trial->heap_layout) % BLOCK_ORDERS,
        .seed = run->random,
        .replaces_chance = trial->is_probe,
        .tracks_blocks = trial->tracks_blocks,
    };
}

// Loading a module moves the heap, so a probe loads the copy even if it does not play it.
static void choose_rules(struct run *run) {
    const struct subject *subject = run->subject;
    run->rules = subject->rules;
    if (run->trial->experiment == EXPERIMENT_ADDRESSES && subject->module) {
        const volley_rules *moved = module_copy_rules(subject->module);
        if (moved && run->conditions.varied & INPUT_MODULE_ADDRESS) run->rules = moved;
    }
    if (run->trial->experiment != EXPERIMENT_AGAINST) return;

    // A pack is loaded by one build only.
    run->replay.packs[0] = pack_from_files(&run->replay.packs[0]->files, NULL);
    run->replay.pack_count = run->replay.packs[0] != NULL;
    run->replay.header.rules_version = subject->against->version;
    run->rules = subject->against;
}

struct outcome trial_play(const struct subject *subject, const struct trial *trial) {
    assert(subject->rollback_ticks >= 1 && subject->rollback_ticks <= ROLLBACK_TICKS_MAX);
    struct run *run = calloc(1, sizeof *run);
    if (!run) return (struct outcome){OUTCOME_NOT_TRIED, .detail = "out of memory"};
    run->subject = subject;
    run->trial = trial;
    run->replay = *subject->replay;
    run->random = hash_chain_extend(trial->experiment, trial->round);
    run->outcome.kind = OUTCOME_SAME;
    run->conditions = choose_conditions(run);
    choose_rules(run);
    interpose_start(&run->conditions);
    interpose_on_fixed_stack(subject->stack_anchor, play, run);

    struct outcome outcome = run->outcome;
    outcome.read_a_clock = interpose_functions_called() & INPUTS_CLOCKS;
    set_aside(run, true);
    timeline_close(&run->other);
    set_aside(run, false);
    timeline_close(&run->game);
    if (trial->experiment == EXPERIMENT_AGAINST) pack_release(run->replay.packs[0]);
    for (size_t i = 0; i < RING; i++) buffer_free(&run->agreed[i].state);
    buffer_free(&run->latest.state);
    buffer_free(&run->other_state.state);
    free(run);
    return outcome;
}
