// Finds the bytes that a restore leaves wrong.
//
// The experiment is played again up to the restore that went wrong, and a second game is played to
// the same tick with no restore. Their heap blocks are paired by following the pointers that both
// have at one offset. Each run of bytes that differs within a pair is a patch, and a patch is tried
// by copying it from the live game to the restored one, in a further process, and playing on.
//
// Two heaps that were built alike can still pair up wrongly, as when a table is hashed by address,
// and then a patch may cure by luck. So the search is made several times, with blocks in other
// orders, and only what all of them find is reported.
//
// A static that only guessed ticks write looks like unsaved state until here. What gives it away is
// that games which never meet affect each other: the second game goes wrong, or puts the first
// right.
#include "clients/cli/desync/heap_diff.h"
#include "clients/cli/desync/locate.h"
#include "host/modules/interpose.h"

#include <assert.h>
#include <string.h>

// A shared value can give the right result by luck, so it is given this many chances not to.
enum { DISTURBANCES = 24 };

// A patch that cures must also keep the game right for this many more ticks.
enum { CONFIRMING_TICKS = 240 };

// A wrong patch may leave a game in an endless loop.
enum { PATCHED_TIMEOUT_S = 3 };

// What one search finds.
struct places {
    struct memory_place deepest;
    struct memory_place pointer; // In the game's own struct, for when the deepest does not hold.
};

struct search {
    struct lab *lab;
    enum experiment experiment;
    uint32_t heap_layout;
    uint32_t more_ticks; // How far past the outcome's tick a game plays on.
    struct timeline *restored, live;
    struct heap_diff diff;
    struct span trying;
    struct buffer variables, values; // The statics, and their bytes as the restore found them.
    struct places places;
};

// ---- Trying patches ----

enum attempt { BROKE_DOWN, PLAYED_OTHERWISE, PLAYED_ALIKE };

// Plays up to the outcome's tick. The output is one byte, an `enum attempt`.
static void play_on(const struct search *search, struct timeline *game, struct buffer *output) {
    const struct subject *subject = &search->lab->subject;
    uint32_t last_tick = subject->outcomes[search->experiment].tick + search->more_ticks;
    if (last_tick > subject->last_tick) last_tick = subject->last_tick;
    bool agrees = true;
    while (agrees && game->tick < last_tick) agrees = trial_step_agrees(subject, game);
    buffer_assign(output, &(uint8_t){agrees ? PLAYED_ALIKE : PLAYED_OTHERWISE}, 1);
}

static enum attempt try_span(struct search *search, struct span span,
                             void (*play)(void *context, struct buffer *output)) {
    struct buffer output = {0};
    search->trying = span;
    uint32_t timeout_s = search->lab->timeout_s;
    if (timeout_s > PATCHED_TIMEOUT_S) timeout_s = PATCHED_TIMEOUT_S;
    isolate_run(&(struct isolate_job){play, NULL, search, timeout_s}, &output);
    isolate_progress(search->restored->tick);
    enum attempt attempt = output.size > 0 ? output.bytes[0] : BROKE_DOWN;
    buffer_free(&output);
    return attempt;
}

static void play_patched(void *context, struct buffer *output) {
    const struct search *search = context;
    for (size_t i = search->trying.first; i < search->trying.end; i++) {
        struct patch patch = heap_diff_patch(&search->diff, i);
        struct block_pair pair = heap_diff_pair(&search->diff, patch.pair);
        const void *bytes = patch.pointer ? (void *)&patch.pointer : pair.live + patch.offset;
        memcpy(pair.restored + patch.offset, bytes, patch.size);
    }
    play_on(search, search->restored, output);
}

static bool patches_cure(void *context, struct span span) {
    return try_span(context, span, play_patched) == PLAYED_ALIKE;
}

// ---- Trying statics ----

static size_t count_statics(const struct search *search) {
    return search->variables.size / sizeof(struct static_variable);
}

static void save_statics(struct search *search) {
    object_file_statics((uintptr_t)search->lab->subject.rules->step, &search->variables);
    const struct static_variable *variables = (const void *)search->variables.bytes;
    for (size_t i = 0; i < count_statics(search); i++)
        if (!buffer_append(&search->values, variables[i].bytes, variables[i].size))
            search->variables.size = 0;
}

static void play_with_old_statics(void *context, struct buffer *output) {
    const struct search *search = context;
    const struct static_variable *variables = (const void *)search->variables.bytes;
    const uint8_t *value = search->values.bytes;
    for (size_t i = 0; i < search->trying.end; value += variables[i++].size)
        if (i >= search->trying.first && memcmp(variables[i].bytes, value, variables[i].size) != 0)
            memcpy(variables[i].bytes, value, variables[i].size);
    play_on(search, search->restored, output);
}

static bool old_statics_bring_fault_back(void *context, struct span span) {
    return try_span(context, span, play_with_old_statics) == PLAYED_OTHERWISE;
}

// The restored game runs its ticks some number of times, and then the live one runs them once.
static void play_live_after_twin(void *context, struct buffer *output) {
    struct search *search = context;
    struct snapshot start = {0};
    timeline_save(search->restored, &start, NULL);
    for (size_t i = 0; i < search->trying.end; i++) {
        timeline_restore(search->restored, &start, NULL);
        play_on(search, search->restored, output);
    }
    buffer_free(&start.state);
    play_on(search, &search->live, output);
}

static bool twin_disturbs_live_game(struct search *search) {
    for (size_t runs = 0; runs < DISTURBANCES; runs++)
        if (try_span(search, (struct span){0, runs}, play_live_after_twin) == PLAYED_OTHERWISE)
            return true;
    return false;
}

static void clear_memory(struct search *search) {
    const struct static_variable *variables = (const void *)search->variables.bytes;
    struct span span = {0, count_statics(search)};
    struct memory_place *place = &search->places.deepest;
    place->result = MEMORY_CLEARED;
    if (bisect(&span, old_statics_bring_fault_back, search))
        place->statics =
            (struct static_place){true, span.end - span.first == 1, {variables[span.first]}, 1};
}

// ---- The search ----

// A place that lies behind more pointers than a report can list is not found.
static struct memory_place describe_patch(const struct search *search, struct patch patch,
                                          enum memory_result result) {
    struct memory_place place = {result, search->restored->tick, .size = patch.size};
    struct block_pair pair = heap_diff_pair(&search->diff, patch.pair);
    assert(patch.size <= sizeof place.live);
    memcpy(place.live, pair.live + patch.offset, patch.size);
    memcpy(place.restored, pair.restored + patch.offset, patch.size);

    // Walks up to the first pair, in which offsets count from the game's pointer.
    size_t offsets[POINTER_PATH_MAX + 1] = {patch.offset}, depth = 0;
    for (size_t index = patch.pair; index > 0;
         index = heap_diff_pair(&search->diff, index).parent) {
        if (depth == POINTER_PATH_MAX) return (struct memory_place){MEMORY_NOT_FOUND};
        offsets[++depth] = heap_diff_pair(&search->diff, index).pointer_offset;
    }
    offsets[depth] -=
        (size_t)((const uint8_t *)search->live.game - heap_diff_pair(&search->diff, 0).live);
    place.offset = offsets[0];
    while (depth > 0) place.path[place.path_length++] = offsets[depth--];
    return place;
}

// Whether the patch gives the restored game a block of the live game's, and all that it leads to.
static bool lends_live_block(const struct search *search, struct patch patch) {
    return patch.pointer &&
           patch.pointer == word_at(heap_diff_pair(&search->diff, patch.pair).live + patch.offset);
}

// Two arrays that grew to different capacities make no pair, so at first a fault in one shows as
// its pointer. Returns the deepest span that cures.
static struct span look_behind_pointer(struct search *search, struct span cure) {
    struct patch patch = heap_diff_patch(&search->diff, cure.first);
    struct block_pair holder = heap_diff_pair(&search->diff, patch.pair);
    size_t count = heap_diff_count_pairs(&search->diff);
    if (patch.pointer)
        heap_diff_add_pair(&search->diff, word_at(holder.live + patch.offset),
                           word_at(holder.restored + patch.offset), patch.pair, patch.offset, true);
    if (heap_diff_count_pairs(&search->diff) == count) return cure;
    struct span span = heap_diff_explore(&search->diff);
    return bisect(&span, patches_cure, search) ? look_behind_pointer(search, span) : cure;
}

// A value of eight bytes has a patch for each half. If the span is just those, they become one.
static struct span join_halves(struct search *search, struct span span) {
    struct patch first = heap_diff_patch(&search->diff, span.first),
                 last = heap_diff_patch(&search->diff, span.end - 1);
    if (span.end - span.first == 1 || first.pair != last.pair) return span;
    if (first.offset / sizeof(uint64_t) != last.offset / sizeof(uint64_t)) return span;
    first.size = last.offset + last.size - first.offset;
    heap_diff_add_patch(&search->diff, first, &span);
    return span;
}

static bool cure_lasts(struct search *search, struct span cure) {
    search->more_ticks = CONFIRMING_TICKS;
    bool lasts = patches_cure(search, cure);
    search->more_ticks = 0;
    return lasts;
}

static struct memory_place find_deepest_place(struct search *search, struct span span) {
    if (!bisect(&span, patches_cure, search)) return (struct memory_place){MEMORY_NOT_FOUND};
    span = join_halves(search, look_behind_pointer(search, span));
    struct patch patch = heap_diff_patch(&search->diff, span.first);
    enum memory_result result = MEMORY_ONE_OF_SEVERAL;
    if (span.end - span.first == 1 && cure_lasts(search, span))
        result = lends_live_block(search, patch) ? MEMORY_BEHIND_POINTER : MEMORY_CONFIRMED;
    return describe_patch(search, patch, result);
}

// Lends the restored game what each pointer of the live game's struct leads to, one at a time.
static struct memory_place find_pointer(struct search *search) {
    struct block_pair game = heap_diff_pair(&search->diff, 0);
    for (size_t at = 0; at + sizeof(uintptr_t) <= game.size; at += sizeof(uintptr_t)) {
        struct patch patch = {0, at, sizeof(uintptr_t), word_at(game.live + at)};
        const uint8_t *target = interpose_find_block(patch.pointer).bytes;
        struct span span;
        if (!target || target == game.live) continue;
        if (!heap_diff_add_patch(&search->diff, patch, &span)) break;
        if (patches_cure(search, span)) return describe_patch(search, patch, MEMORY_BEHIND_POINTER);
    }
    return (struct memory_place){MEMORY_NOT_FOUND};
}

static void compare_games(struct search *search, bool differed) {
    const struct timeline *live = &search->live;
    heap_diff_add_pair(&search->diff, (uintptr_t)live->game, (uintptr_t)search->restored->game, 0,
                       0, false);
    if (heap_diff_count_pairs(&search->diff) == 0) return;
    struct span span = heap_diff_explore(&search->diff);
    if (span.end == 0) {
        if (differed) clear_memory(search);
        return;
    }
    // A game that plays alike as it is would be cured by anything.
    search->places = (struct places){{MEMORY_NOT_FOUND}, {MEMORY_NOT_FOUND}};
    if (patches_cure(search, (struct span){0})) return;
    search->places.deepest = find_deepest_place(search, span);
    search->places.pointer = find_pointer(search);
}

static void search_at_restore(struct search *search) {
    const struct subject *subject = &search->lab->subject;
    save_statics(search);
    if (!replay_start(subject->replay, subject->rules, &search->live, NULL)) return;
    bool live_agrees = true;
    for (uint32_t tick = 1; tick <= search->restored->tick; tick++)
        live_agrees &= trial_step_agrees(subject, &search->live);

    // A game that broke may have done so where playing on does not go, such as in `destroy`.
    bool differed = subject->outcomes[search->experiment].kind == OUTCOME_DIFFERS;
    bool is_put_right = differed && patches_cure(search, (struct span){0});
    if (!live_agrees || is_put_right || twin_disturbs_live_game(search))
        clear_memory(search);
    else
        compare_games(search, differed);
}

static bool stop_at_restore(void *context, struct timeline *restored, uint32_t count) {
    struct search *search = context;
    if (count < search->lab->subject.outcomes[search->experiment].restores) return true;
    search->restored = restored;
    search_at_restore(search);
    timeline_close(&search->live);
    return false;
}

static void search_memory(void *context, struct buffer *output) {
    struct search *search = context;
    const struct trial trial = {
        search->experiment, search->lab->subject.outcomes[search->experiment].round,
        .tracks_blocks = true, .observer = {search, .restored = stop_at_restore},
        .heap_layout = search->heap_layout};
    trial_play(&search->lab->subject, &trial);
    buffer_append(output, &search->places, sizeof search->places);
    heap_diff_free(&search->diff);
    buffer_free(&search->variables);
    buffer_free(&search->values);
}

static struct places search_once(struct lab *lab, enum experiment experiment, uint32_t layout) {
    struct search search = {lab, experiment, layout};
    lab_isolate(lab, "comparing memory", search_memory, &search);
    lab_take_output(lab, &search.places, sizeof search.places);
    return search.places;
}

// Forgets a place that another search did not find too.
static void keep_if_found_again(struct memory_place *place, const struct memory_place *again) {
    if (place->result != again->result || place->offset != again->offset ||
        place->path_length != again->path_length ||
        memcmp(place->path, again->path, sizeof place->path) != 0)
        place->result = MEMORY_NOT_FOUND;
}

struct memory_place locate_in_memory(struct lab *lab, enum experiment experiment) {
    if (!lab_is_isolated()) return (struct memory_place){MEMORY_NOT_COMPARED};
    struct places found = search_once(lab, experiment, 0);
    if (found.deepest.result < MEMORY_NOT_FOUND) return found.deepest;

    for (uint32_t layout = 1; layout < CONFIRMING_RUNS; layout++) {
        if (found.deepest.result == MEMORY_NOT_FOUND && found.pointer.result == MEMORY_NOT_FOUND)
            break;
        struct places again = search_once(lab, experiment, layout);
        keep_if_found_again(&found.deepest, &again.deepest);
        keep_if_found_again(&found.pointer, &again.pointer);
    }
    return found.deepest.result == MEMORY_NOT_FOUND ? found.pointer : found.deepest;
}
