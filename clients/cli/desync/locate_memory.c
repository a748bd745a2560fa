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
#include "clients/cli/desync/bisect.h"
#include "clients/cli/desync/locate.h"
#include "host/modules/interpose.h"

#include <assert.h>
#include <string.h>

// Pairs are searched one by one. Blocks past the limit count as a pointer that differs.
enum { PAIRS_MAX = 4096 };

// A shared value can give the right result by luck, so it is given this many chances not to.
enum { DISTURBANCES = 24 };

// A patch that cures must also keep the game right for this many more ticks.
enum { CONFIRMING_TICKS = 240 };

// A wrong patch may leave a game in an endless loop.
enum { PATCHED_TIMEOUT_S = 3 };

struct block_pair {
    uint8_t *live, *restored;
    size_t size;
    size_t parent, pointer_offset; // Where the pointer to it is. The first pair has none.
};

struct patch {
    size_t pair, offset, size;
    uintptr_t pointer; // If not 0, what is written, in place of the live game's bytes.
};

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
    struct buffer pairs, patches;
    struct span trying;
    struct buffer variables, values; // The statics, and their bytes as the restore found them.
    struct places places;
};

static size_t count_pairs(const struct search *search) {
    return search->pairs.size / sizeof(struct block_pair);
}

static struct block_pair pair_at(const struct search *search, size_t index) {
    assert(index < count_pairs(search));
    return ((const struct block_pair *)(const void *)search->pairs.bytes)[index];
}

static struct patch patch_at(const struct search *search, size_t index) {
    assert(index < search->patches.size / sizeof(struct patch));
    return ((const struct patch *)(const void *)search->patches.bytes)[index];
}

static uintptr_t word_at(const uint8_t *bytes) {
    uintptr_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

// A pointer may be one past the end of its block.
static struct heap_block find_target(uintptr_t pointer) {
    struct heap_block block = interpose_find_block(pointer);
    return block.bytes ? block : interpose_find_block(pointer - 1);
}

// ---- Pairing blocks ----

static bool is_paired(const struct search *search, const uint8_t *live, const uint8_t *restored) {
    for (size_t i = 0; i < count_pairs(search); i++) {
        struct block_pair pair = pair_at(search, i);
        if (pair.live == live || pair.restored == restored) return true;
    }
    return false;
}

static void pair_targets(struct search *search, uintptr_t live, uintptr_t restored, size_t parent,
                         size_t pointer_offset, bool any_size) {
    if (live == restored || count_pairs(search) == PAIRS_MAX) return;
    struct heap_block first = interpose_find_block(live), second = interpose_find_block(restored);
    if (!first.bytes || !second.bytes || (first.size != second.size && !any_size)) return;
    if (first.bytes == second.bytes || is_paired(search, first.bytes, second.bytes)) return;
    size_t size = first.size < second.size ? first.size : second.size;
    struct block_pair pair = {first.bytes, second.bytes, size, parent, pointer_offset};
    buffer_append(&search->pairs, &pair, sizeof pair);
}

// Breadth first, so that the game's own struct, and what is nearest to it, is tried first.
static void pair_blocks_from(struct search *search, size_t first_pair) {
    for (size_t index = first_pair; index < count_pairs(search); index++) {
        struct block_pair pair = pair_at(search, index);
        for (size_t at = 0; at + sizeof(uintptr_t) <= pair.size; at += sizeof(uintptr_t))
            pair_targets(search, word_at(pair.live + at), word_at(pair.restored + at), index, at,
                         false);
    }
}

// The restored game's counterpart of a pointer into the live game, or 0.
static uintptr_t translate(const struct search *search, uintptr_t pointer) {
    if (!find_target(pointer).bytes) return 0;
    for (size_t i = 0; i < count_pairs(search); i++) {
        struct block_pair pair = pair_at(search, i);
        uintptr_t offset = pointer - (uintptr_t)pair.live;
        if (offset <= pair.size) return (uintptr_t)pair.restored + offset;
    }
    return pointer;
}

// ---- Listing patches ----

// A run ends with its word, so that neighbouring fields can be told apart.
static void list_byte_patches(struct search *search, size_t index, size_t start, size_t end) {
    struct block_pair pair = pair_at(search, index);
    for (size_t at = start; at < end;) {
        struct patch patch = {index, at};
        for (; at < end && pair.live[at] != pair.restored[at]; at++) {
            patch.size++;
            if ((at + 1) % sizeof(uint32_t) == 0) break;
        }
        at++;
        if (patch.size > 0) buffer_append(&search->patches, &patch, sizeof patch);
    }
}

static void list_patches(struct search *search, size_t index) {
    struct block_pair pair = pair_at(search, index);
    size_t at = 0;
    for (; at + sizeof(uintptr_t) <= pair.size; at += sizeof(uintptr_t)) {
        uintptr_t live = word_at(pair.live + at), restored = word_at(pair.restored + at);
        if (live == restored) continue;
        struct patch patch = {index, at, sizeof live, translate(search, live)};
        if (!patch.pointer && !find_target(restored).bytes)
            list_byte_patches(search, index, at, at + sizeof live);
        else if (patch.pointer != restored)
            buffer_append(&search->patches, &patch, sizeof patch);
    }
    list_byte_patches(search, index, at, pair.size);
}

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
        struct patch patch = patch_at(search, i);
        struct block_pair pair = pair_at(search, patch.pair);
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
    struct block_pair pair = pair_at(search, patch.pair);
    assert(patch.size <= sizeof place.live);
    memcpy(place.live, pair.live + patch.offset, patch.size);
    memcpy(place.restored, pair.restored + patch.offset, patch.size);

    // Walks up to the first pair, in which offsets count from the game's pointer.
    size_t offsets[POINTER_PATH_MAX + 1] = {patch.offset}, depth = 0;
    for (size_t index = patch.pair; index > 0; index = pair_at(search, index).parent) {
        if (depth == POINTER_PATH_MAX) return (struct memory_place){MEMORY_NOT_FOUND};
        offsets[++depth] = pair_at(search, index).pointer_offset;
    }
    offsets[depth] -= (size_t)((const uint8_t *)search->live.game - pair_at(search, 0).live);
    place.offset = offsets[0];
    while (depth > 0) place.path[place.path_length++] = offsets[depth--];
    return place;
}

// Pairs all that the newest pair leads to, and returns the span of their patches.
static struct span explore_newest_pair(struct search *search) {
    size_t first_pair = count_pairs(search) - 1;
    struct span span = {search->patches.size / sizeof(struct patch)};
    pair_blocks_from(search, first_pair);
    for (size_t index = first_pair; index < count_pairs(search); index++)
        list_patches(search, index);
    span.end = search->patches.size / sizeof(struct patch);
    return span;
}

// Whether the patch gives the restored game a block of the live game's, and all that it leads to.
static bool lends_live_block(const struct search *search, struct patch patch) {
    return patch.pointer &&
           patch.pointer == word_at(pair_at(search, patch.pair).live + patch.offset);
}

// Two arrays that grew to different capacities make no pair, so at first a fault in one shows as
// its pointer. Returns the deepest span that cures.
static struct span look_behind_pointer(struct search *search, struct span cure) {
    struct patch patch = patch_at(search, cure.first);
    struct block_pair holder = pair_at(search, patch.pair);
    size_t count = count_pairs(search);
    if (patch.pointer)
        pair_targets(search, word_at(holder.live + patch.offset),
                     word_at(holder.restored + patch.offset), patch.pair, patch.offset, true);
    if (count_pairs(search) == count) return cure;
    struct span span = explore_newest_pair(search);
    return bisect(&span, patches_cure, search) ? look_behind_pointer(search, span) : cure;
}

// A value of eight bytes has a patch for each half. If the span is just those, they become one.
static struct span join_halves(struct search *search, struct span span) {
    struct patch first = patch_at(search, span.first), last = patch_at(search, span.end - 1);
    size_t count = search->patches.size / sizeof first;
    if (span.end - span.first == 1 || first.pair != last.pair) return span;
    if (first.offset / sizeof(uint64_t) != last.offset / sizeof(uint64_t)) return span;
    first.size = last.offset + last.size - first.offset;
    if (!buffer_append(&search->patches, &first, sizeof first)) return span;
    return (struct span){count, count + 1};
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
    struct patch patch = patch_at(search, span.first);
    enum memory_result result = MEMORY_ONE_OF_SEVERAL;
    if (span.end - span.first == 1 && cure_lasts(search, span))
        result = lends_live_block(search, patch) ? MEMORY_BEHIND_POINTER : MEMORY_CONFIRMED;
    return describe_patch(search, patch, result);
}

// Lends the restored game what each pointer of the live game's struct leads to, one at a time.
static struct memory_place find_pointer(struct search *search) {
    struct block_pair game = pair_at(search, 0);
    for (size_t at = 0; at + sizeof(uintptr_t) <= game.size; at += sizeof(uintptr_t)) {
        struct patch patch = {0, at, sizeof(uintptr_t), word_at(game.live + at)};
        const uint8_t *target = interpose_find_block(patch.pointer).bytes;
        size_t count = search->patches.size / sizeof patch;
        if (!target || target == game.live) continue;
        if (!buffer_append(&search->patches, &patch, sizeof patch)) break;
        if (patches_cure(search, (struct span){count, count + 1}))
            return describe_patch(search, patch, MEMORY_BEHIND_POINTER);
    }
    return (struct memory_place){MEMORY_NOT_FOUND};
}

static void compare_games(struct search *search, bool differed) {
    const struct timeline *live = &search->live;
    pair_targets(search, (uintptr_t)live->game, (uintptr_t)search->restored->game, 0, 0, false);
    if (count_pairs(search) == 0) return;
    struct span span = explore_newest_pair(search);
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
    buffer_free(&search->pairs);
    buffer_free(&search->patches);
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
