// Finds the bytes that a restore leaves wrong.
//
// The experiment is played again up to the restore that went wrong, and a second game is played to
// the same tick with no restore. Their heap blocks are paired by following the pointers that both
// have at one offset. Each run of bytes that differs within a pair is a patch, and a patch is tried
// by copying it from the live game to the restored one, in a further process, and playing on.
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

struct block_pair {
    uint8_t *live, *restored;
    size_t size;
    size_t parent, pointer_offset; // Where the pointer to it is. The first pair has none.
};

struct patch {
    size_t pair, offset, size;
    uintptr_t pointer; // If not 0, what is written, in place of the live game's bytes.
};

struct search {
    struct lab *lab;
    enum experiment experiment;
    struct timeline *restored, live;
    struct buffer pairs, patches;
    struct span trying;
    struct buffer variables, values; // The statics, and their bytes as the restore found them.
    struct memory_place place;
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
    uint32_t last_tick = subject->outcomes[search->experiment].tick;
    if (last_tick > subject->last_tick) last_tick = subject->last_tick;
    bool agrees = true;
    while (agrees && game->tick < last_tick) agrees = trial_step_agrees(subject, game);
    buffer_assign(output, &(uint8_t){agrees ? PLAYED_ALIKE : PLAYED_OTHERWISE}, 1);
}

static enum attempt try_span(struct search *search, struct span span,
                             void (*play)(void *context, struct buffer *output)) {
    struct buffer output = {0};
    search->trying = span;
    isolate_run(&(struct isolate_job){play, NULL, search, search->lab->timeout_s}, &output);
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
    search->place.result = MEMORY_CLEARED;
    if (bisect(&span, old_statics_bring_fault_back, search))
        search->place.statics = (struct static_place){true, true, {variables[span.first]}, 1};
}

// ---- The search ----

static void describe_patch(struct search *search, struct patch patch, const void *game) {
    struct memory_place *place = &search->place;
    struct block_pair pair = pair_at(search, patch.pair);
    place->size = patch.size;
    memcpy(place->live, pair.live + patch.offset, patch.size);
    memcpy(place->restored, pair.restored + patch.offset, patch.size);

    // Walks up to the first pair, in which offsets count from the game's pointer.
    size_t offsets[POINTER_PATH_MAX + 1] = {patch.offset}, depth = 0;
    for (size_t index = patch.pair; index > 0; index = pair_at(search, index).parent) {
        if (depth == POINTER_PATH_MAX) memmove(offsets, offsets + 1, depth-- * sizeof *offsets);
        offsets[++depth] = pair_at(search, index).pointer_offset;
    }
    offsets[depth] -= (size_t)((const uint8_t *)game - pair_at(search, 0).live);
    place->offset = offsets[0];
    while (depth > 0) place->path[place->path_length++] = offsets[depth--];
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

// Two arrays that grew to different capacities make no pair, so at first a fault in one shows as
// its pointer. Returns the deepest patch that cures.
static struct patch look_behind_pointer(struct search *search, struct patch patch) {
    struct block_pair holder = pair_at(search, patch.pair);
    size_t count = count_pairs(search);
    if (patch.pointer)
        pair_targets(search, word_at(holder.live + patch.offset),
                     word_at(holder.restored + patch.offset), patch.pair, patch.offset, true);
    if (count_pairs(search) == count) return patch;
    struct span span = explore_newest_pair(search);
    if (!bisect(&span, patches_cure, search)) return patch;
    return look_behind_pointer(search, patch_at(search, span.first));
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
    bool confirmed = bisect(&span, patches_cure, search);
    struct patch patch = patch_at(search, span.first);
    search->place.result = confirmed ? MEMORY_CONFIRMED : MEMORY_UNCONFIRMED;
    describe_patch(search, confirmed ? look_behind_pointer(search, patch) : patch, live->game);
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
    search->place.tick = restored->tick;
    search_at_restore(search);
    timeline_close(&search->live);
    return false;
}

static void search_memory(void *context, struct buffer *output) {
    struct search *search = context;
    const struct trial trial = {
        search->experiment, search->lab->subject.outcomes[search->experiment].round,
        .tracks_blocks = true, .observer = {search, .restored = stop_at_restore}};
    trial_play(&search->lab->subject, &trial);
    buffer_append(output, &search->place, sizeof search->place);
    buffer_free(&search->pairs);
    buffer_free(&search->patches);
    buffer_free(&search->variables);
    buffer_free(&search->values);
}

struct memory_place locate_in_memory(struct lab *lab, enum experiment experiment) {
    struct search search = {lab, experiment};
    if (!lab_is_isolated()) return search.place;
    lab_isolate(lab, "comparing memory", search_memory, &search);
    lab_take_output(lab, &search.place, sizeof search.place);
    return search.place;
}
