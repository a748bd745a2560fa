// Finds the function of libm that two sides of a desync compute differently.
//
// Two libms differ by one in the last place, on some arguments. So the tick is run here again and
// again, with one result after another moved that far, and a move is kept if it brings the state
// nearer to the other side's. A function is named only if this ends in that very state.
#include "clients/cli/desync/locate.h"
#include "host/modules/interpose.h"

#include <stdlib.h>
#include <string.h>

struct search {
    struct lab *lab;
    struct trial trial;
    const struct buffer *target;
    math_set suspects, shown;

    // In a job, just before the tick.
    const struct replay *replay;
    struct timeline *game;
    struct math_results *results;
};

static bool has_function(math_set set, size_t function) {
    return set >> function & 1;
}

// ---- One run of the tick ----

static size_t count_differing_bytes(const struct buffer *state, const struct buffer *target) {
    if (state->size != target->size) return SIZE_MAX;
    size_t count = 0;
    for (size_t i = 0; i < state->size; i++) count += state->bytes[i] != target->bytes[i];
    return count;
}

// The output is the state's distance from the target, and then the results that the tick used.
static void run_tick(void *context, struct buffer *output) {
    const struct search *search = context;
    struct snapshot after = {0};
    interpose_math_watch(search->results);
    interpose_prepare(search->game->tick + 1);
    if (!replay_step(search->replay, search->game, NULL, NULL)) return;
    if (!timeline_save(search->game, &after, NULL)) return;
    size_t distance = count_differing_bytes(&after.state, search->target);
    buffer_append(output, &distance, sizeof distance);
    buffer_append(output, search->results->items,
                  search->results->count * sizeof(struct math_result));
    buffer_free(&after.state);
}

// Returns the distance. If that is below `to_beat`, takes over the results that are new, since a
// result that has moved may be the argument of another call.
static size_t measure(struct search *search, size_t to_beat) {
    struct buffer output = {0};
    size_t distance = SIZE_MAX;
    isolate_run(&(struct isolate_job){run_tick, NULL, search, search->lab->timeout_s}, &output);
    isolate_progress(search->game->tick);
    if (output.size >= sizeof distance) memcpy(&distance, output.bytes, sizeof distance);
    if (distance < to_beat) {
        size_t size = output.size - sizeof distance;
        memcpy(search->results->items, output.bytes + sizeof distance, size);
        search->results->count = size / sizeof(struct math_result);
    }
    buffer_free(&output);
    return distance;
}

// ---- The search ----

// Gives this error to every result of these functions, and none to the others.
static void set_errors(struct math_results *results, math_set functions, int8_t error) {
    for (struct math_result *each = results->items; each < results->items + results->count; each++)
        each->error = (int8_t)(has_function(functions, each->function) ? error : 0);
}

static math_set functions_in(const struct math_results *results, bool only_moved) {
    math_set functions = 0;
    for (size_t i = 0; i < results->count; i++)
        if (!only_moved || results->items[i].error)
            functions |= (math_set)1 << results->items[i].function;
    return functions;
}

// Moves results of these functions only. Returns those that reach the target, or none.
static math_set reach_target(struct search *search, math_set functions, size_t distance) {
    struct math_results *results = search->results;
    for (int8_t error = -1; error <= 1; error += 2) {
        set_errors(results, functions, error);
        bool is_one_function = (functions & (functions - 1)) == 0;
        if (is_one_function && measure(search, 0) == 0) return functions;
    }
    set_errors(results, 0, 0);
    for (size_t i = 0; i < results->count && distance > 0; i++) {
        if (!has_function(functions, results->items[i].function)) continue;
        int8_t best = 0;
        for (int8_t error = -1; error <= 1; error += 2) {
            results->items[i].error = error;
            size_t moved = measure(search, distance);
            if (moved >= distance) continue;
            distance = moved;
            best = error;
        }
        results->items[i].error = best;
    }
    return distance == 0 ? functions_in(results, true) : 0;
}

// Each function is tried alone, and only then all together.
static void search_tick(void *context, const struct replay *replay, struct timeline *game) {
    struct search *search = context;
    search->replay = replay;
    search->game = game;
    search->results = calloc(1, sizeof *search->results);
    size_t distance = search->results ? measure(search, SIZE_MAX) : SIZE_MAX;
    if (distance > 0 && distance < SIZE_MAX) {
        math_set called = functions_in(search->results, false) & search->suspects;
        for (size_t function = 0; function < MATH_FUNCTIONS; function++)
            if (has_function(called, function))
                search->shown |= reach_target(search, (math_set)1 << function, distance);
        if (!search->shown && called & (called - 1))
            search->shown = reach_target(search, called, distance);
    }
    free(search->results);
}

static void play_and_search(void *context, struct buffer *output) {
    struct search *search = context;
    interpose_math_start();
    search->trial.observer = (struct trial_observer){search, .before_last_step = search_tick};
    trial_play(&search->lab->subject, &search->trial);
    buffer_append(output, &search->shown, sizeof search->shown);
}

// `experiment` chooses the build that plays.
static math_set search_towards(struct lab *lab, enum experiment experiment,
                               const struct finding *finding, int side, math_set suspects) {
    struct search search = {
        lab, {experiment, .stop_tick = finding->tick}, &finding->sides[side].state, suspects};
    if (!lab_is_isolated() || finding->state_tick != finding->tick) return 0;
    if (search.target->size == 0 || !suspects) return 0;
    lab_isolate(lab, "trying libm", play_and_search, &search);
    lab_take_output(lab, &search.shown, sizeof search.shown);
    return search.shown;
}

math_set locate_in_math(struct lab *lab, const struct finding *finding, int side) {
    return search_towards(lab, EXPERIMENT_PLAIN, finding, side, ~(math_set)0);
}

// ---- Two builds ----

static void play_and_count(void *context, struct buffer *output) {
    const struct search *search = context;
    interpose_math_start();
    trial_play(&search->lab->subject, &search->trial);
    for (size_t function = 0; function < MATH_FUNCTIONS; function++)
        buffer_append(output, &(uint64_t){interpose_math_calls(function)}, sizeof(uint64_t));
}

static bool count_calls(struct lab *lab, enum experiment experiment, uint32_t tick,
                        uint64_t calls[MATH_FUNCTIONS]) {
    struct search search = {lab, {experiment, .stop_tick = tick}};
    lab_isolate(lab, "counting calls", play_and_count, &search);
    return lab_take_output(lab, calls, MATH_FUNCTIONS * sizeof *calls);
}

// Both builds run on this machine's libm. So a function can differ between them only where one of
// them calls it, and the other has a version of its own.
math_set locate_in_math_of_builds(struct lab *lab, const struct finding *finding) {
    uint64_t calls[2][MATH_FUNCTIONS];
    if (!lab_is_isolated() || finding->count == 0) return 0;
    if (!count_calls(lab, EXPERIMENT_PLAIN, finding->tick, calls[0])) return 0;
    if (!count_calls(lab, EXPERIMENT_AGAINST, finding->tick, calls[1])) return 0;

    math_set called_more[2] = {0};
    for (size_t function = 0; function < MATH_FUNCTIONS; function++)
        for (int side = 0; side < 2; side++)
            if (calls[side][function] > calls[!side][function])
                called_more[side] |= (math_set)1 << function;
    return search_towards(lab, EXPERIMENT_PLAIN, finding, 1, called_more[0]) |
           search_towards(lab, EXPERIMENT_AGAINST, finding, 0, called_more[1]);
}
