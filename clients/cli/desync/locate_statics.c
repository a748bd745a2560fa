// Finds the static through which one game changes another.
//
// The experiment is played again, and the module's writable data is compared around each piece of
// the other game's work. A static that changed there is tried by playing once more, and putting its
// value back after each such piece.
#include "clients/cli/desync/bisect.h"
#include "clients/cli/desync/locate.h"

#include <stdlib.h>
#include <string.h>

struct search {
    struct lab *lab;
    enum experiment experiment;
    struct static_variable *variables;
    uint32_t stop_tick;
    struct span watched;
    bool puts_back;

    // In a job.
    struct buffer before; // The watched variables' bytes, one after another.
    bool *changed;
};

static void watch_other_game(void *context, bool before) {
    struct search *search = context;
    uint8_t *copy = search->before.bytes;
    for (size_t i = search->watched.first; i < search->watched.end; i++) {
        const struct static_variable *variable = &search->variables[i];
        if (before) {
            memcpy(copy, variable->bytes, variable->size);
        } else if (memcmp(copy, variable->bytes, variable->size) != 0) {
            search->changed[i] = true;
            if (search->puts_back) memcpy(variable->bytes, copy, variable->size);
        }
        copy += variable->size;
    }
}

// The output is a bool for each variable up to the last watched, that says if it changed; and one
// more, that says if the game agreed with the plain run.
static void play_watched(void *context, struct buffer *output) {
    struct search *search = context;
    const struct subject *subject = &search->lab->subject;
    const struct outcome *outcome = &subject->outcomes[search->experiment];
    size_t size = 0, count = search->watched.end;
    for (size_t i = search->watched.first; i < count; i++) size += search->variables[i].size;
    if (!buffer_reserve(&search->before, size) || !buffer_reserve(output, count + 1)) return;
    search->changed = memset(output->bytes, false, count);

    struct trial trial = {search->experiment, outcome->round, search->stop_tick,
                          .observer = {search, .other_game = watch_other_game}};
    search->changed[count] = trial_play(subject, &trial).kind == OUTCOME_SAME;
    output->size = count + 1;
    buffer_free(&search->before);
}

// Returns the job's output, or NULL.
static const bool *play(struct search *search, struct span watched, bool puts_back) {
    search->watched = watched;
    search->puts_back = puts_back;
    lab_isolate(search->lab, "comparing statics", play_watched, search);
    return search->lab->output.size > 0 ? (const bool *)search->lab->output.bytes : NULL;
}

static bool putting_back_cures(void *context, struct span span) {
    const bool *output = play(context, span, true);
    return output && output[span.end];
}

// Moves the variables that changed to the front, and counts them.
static size_t keep_changed(struct search *search, size_t count) {
    // A game that crashed may get through with all of them put back.
    bool crashed = search->lab->subject.outcomes[search->experiment].kind == OUTCOME_BROKE;
    const bool *changed = play(search, (struct span){0, count}, crashed);
    size_t kept = 0;
    for (size_t i = 0; changed && i < count; i++)
        if (changed[i]) search->variables[kept++] = search->variables[i];
    return kept;
}

struct static_place locate_in_statics(struct lab *lab, enum experiment experiment) {
    struct static_place place = {0};
    struct buffer variables = {0};
    if (lab_is_isolated()) object_file_statics((uintptr_t)lab->subject.rules->step, &variables);
    if (variables.size == 0) return place;

    struct search search = {lab, experiment, (void *)variables.bytes};
    const struct outcome *outcome = &lab->subject.outcomes[experiment];
    if (outcome->kind == OUTCOME_DIFFERS) search.stop_tick = outcome->tick;
    size_t count = keep_changed(&search, variables.size / sizeof *search.variables);
    struct span cure = {0, count};
    place.searched = true;
    place.confirmed = bisect(&cure, putting_back_cures, &search) && cure.end - cure.first == 1;
    for (int run = 1; place.confirmed && run < CONFIRMING_RUNS; run++)
        place.confirmed = putting_back_cures(&search, cure);
    for (; place.count < count && place.count < SUSPECT_STATICS_MAX; place.count++)
        place.variables[place.count] = search.variables[(cure.first + place.count) % count];
    buffer_free(&variables);
    return place;
}
