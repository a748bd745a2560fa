// A diagnosis in sentences.
#include "clients/cli/desync/summary.h"

#include "clients/cli/desync/place_text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

void sentence_add(struct sentence *sentence, const char *format, ...) {
    size_t length = strlen(sentence->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence->text + length, sizeof sentence->text - length, format, arguments);
    va_end(arguments);
}

static void add_to_list(struct sentence *list, const char *item) {
    if (item[0]) sentence_add(list, "%s%s", list->text[0] ? ", " : "", item);
}

struct sentence summary_of_build(const struct build *build) {
    struct sentence text = {0}, game = {0};
    sentence_add(&text, "%s, %s, %s", build->version, build->compiler, build->cpu);
    add_to_list(&game, build->game_build);
    add_to_list(&game, build->game_compiler);
    if (build->module[0]) {
        add_to_list(&game, "module");
        sentence_add(&game, " %.16s", build->module);
    }
    if (game.text[0]) sentence_add(&text, "; game %s", game.text);
    return text;
}

// ---- The match ----

static void describe_player(struct sentence *text, const struct bundle *bundle) {
    const struct bundle_facts *facts = &bundle->facts;
    sentence_add(text, "%s ", facts->player[0] ? facts->player : "unnamed");
    if (facts->seat >= 0)
        sentence_add(text, "(seat %d)", facts->seat);
    else
        sentence_add(text, "(spectator)");
    sentence_add(text, " in match %s", bundle->match.replay.header.match);
}

static void describe_made_up_match(struct sentence *text, const struct replay *replay,
                                   uint32_t tick) {
    static const char *const PRESENCES[] = {[VOLLEY_SEAT_EMPTY] = "empty",
                                            [VOLLEY_SEAT_PLAYING] = "playing",
                                            [VOLLEY_SEAT_AWAY] = "away"};
    const struct match_setup *setup = &replay->header.setup;
    sentence_add(text, "seed %" PRIu64, setup->seed);
    if (setup->settings[0]) sentence_add(text, ", settings %s", setup->settings);
    for (int seat = 0; tick >= 1 && tick <= replay->tick_count && seat < (int)setup->seats;
         seat++) {
        const struct tick_inputs inputs = replay_inputs(replay, tick);
        volley_presence presence = inputs_presence(&inputs, seat);
        const struct join *join = joins_latest(&replay->joins, seat, tick);
        sentence_add(text, "; seat %d is %s", seat, PRESENCES[presence]);
        if (presence != VOLLEY_SEAT_EMPTY && join && join->data[0])
            sentence_add(text, " with %s", join->data);
    }
}

static void say_who_agrees(struct sentence *text, const struct testimony *testimony) {
    uint32_t departure = testimony->local_departure;
    if (departure > 0 && departure < testimony->tick)
        sentence_add(text, " A plain run here already differs from the server's at tick %u.",
                     departure);
    else if (hashes_agree(testimony->local, testimony->server))
        sentence_add(text, " A plain run here agrees with the server, not the client.");
    else if (hashes_agree(testimony->local, testimony->client))
        sentence_add(text, " A plain run here agrees with the client, not the server.");
    else if (testimony->local.known && testimony->client.known)
        sentence_add(text, " A plain run here agrees with neither side.");
}

// ---- Experiments ----

static void describe_outcome(struct sentence *text, const struct diagnosis *diagnosis,
                             enum experiment experiment) {
    const struct outcome *outcome = &diagnosis->subject->outcomes[experiment];
    sentence_add(text, "%s, and ", EXPERIMENTS[experiment].explanation.method);
    if (outcome->kind != OUTCOME_DIFFERS) {
        sentence_add(text, "at tick %u the game %s", outcome->tick, outcome->detail);
        return;
    }
    sentence_add(text, "tick %u came out otherwise", outcome->tick);
    if (outcome->field[0]) sentence_add(text, ", in %s", outcome->field);
    const struct testimony *testimony = &diagnosis->testimony;
    if (outcome->tick == testimony->tick &&
        hashes_agree(testimony->client, (struct known_hash){true, outcome->hash}))
        sentence_add(text, ", exactly as on the client");
}

bool summary_rules_out(const struct subject *subject, enum experiment experiment) {
    const char *suspect = EXPERIMENTS[experiment].suspect;
    if (subject->shares_statics && EXPERIMENTS[experiment].explanation.verdict == VERDICT_GLOBAL)
        return false;
    if (!suspect || subject->outcomes[experiment].kind != OUTCOME_SAME) return false;
    for (enum experiment each = EXPERIMENT_REPEAT; each < EXPERIMENT_COUNT; each++) {
        if (strcmp(EXPERIMENTS[each].suspect, suspect) != 0) continue;
        if (each < experiment) return false;
        if (lab_calls_for(subject, each) && subject->outcomes[each].kind != OUTCOME_SAME)
            return false;
    }
    return true;
}

void summary_add_ruled_out(struct sentence *sentence, const struct subject *subject) {
    for (enum experiment each = EXPERIMENT_REPEAT; each < EXPERIMENT_COUNT; each++)
        if (summary_rules_out(subject, each)) add_to_list(sentence, EXPERIMENTS[each].suspect);
}

static void add_reason(struct sentence *sentence, const struct outcome *outcome) {
    sentence_add(sentence, " (%s%s)",
                 outcome->kind == OUTCOME_SPOILED ? "on other inputs the game " : "",
                 outcome->detail);
}

// Neighbours that have one reason share it.
void summary_add_not_tried(struct sentence *sentence, const struct subject *subject) {
    const struct outcome *last = NULL;
    for (enum experiment each = EXPERIMENT_REPEAT; each < EXPERIMENT_COUNT; each++) {
        const struct outcome *outcome = &subject->outcomes[each];
        if (outcome_shows_fault(outcome) || !outcome->detail[0]) continue;
        if (last && strcmp(last->detail, outcome->detail) != 0) add_reason(sentence, last);
        add_to_list(sentence, EXPERIMENTS[each].suspect);
        last = outcome;
    }
    if (last) add_reason(sentence, last);
}

// ---- The whole ----

const char *summary_side_name(const struct diagnosis *diagnosis, int side) {
    return side == 0 && diagnosis->finding->reference_is_local ? "here" : diagnosis->sides[side];
}

static void describe_fields(struct sentence *text, const struct finding *finding) {
    if (finding->note[0]) {
        sentence_add(text, "No fields can be compared: %s", finding->note);
        return;
    }
    if (finding->state_tick != finding->tick)
        sentence_add(
            text, "The client no longer had that state, so these are the differences at tick %u.",
            finding->state_tick);
    if (finding->reference_is_local)
        sentence_add(text,
                     "%sThe server's state could not be computed again, so the client's is "
                     "compared with a plain run here%s.",
                     text->text[0] ? " " : "", finding->total ? "" : ", which it equals");
}

void summary_list_rows(const struct summary *summary, struct summary_row rows[SUMMARY_ROWS]) {
    const struct summary_row all[SUMMARY_ROWS] = {
        {"cause", summary->cause.text},
        {"place", summary->place.text},
        {"next step", summary->next_step.text},
        {"shown by", summary->shown_by.text},
        {"also found", summary->other_fault.text},
        {"ruled out", summary->ruled_out.text},
        {"not tried", summary->not_tried.text},
    };
    memcpy(rows, all, sizeof all);
}

void summarize(struct summary *summary, const struct diagnosis *diagnosis) {
    const struct subject *subject = diagnosis->subject;
    const struct ruling *ruling = &diagnosis->ruling;
    *summary = (struct summary){0};
    sentence_add(&summary->cause, "%s", ruling->explanation->cause);
    sentence_add(&summary->next_step, "%s", ruling->explanation->next_step);
    if (diagnosis->math)
        summary->next_step = (struct sentence){
            "Keep libm out of the state, but for `sqrt`: use `bs_sin` and its kin from bs.h, or "
            "link a version of your own into every build."};
    place_describe(&summary->place, diagnosis);
    describe_fields(&summary->note, diagnosis->finding);
    if (diagnosis->bundle) {
        describe_player(&summary->match, diagnosis->bundle);
        say_who_agrees(&summary->cause, &diagnosis->testimony);
    } else if (subject->replay) {
        describe_made_up_match(&summary->match, subject->replay, diagnosis->finding->tick);
    }

    if (ruling->is_other_fault)
        describe_outcome(&summary->other_fault, diagnosis, ruling->experiment);
    if (ruling->experiment < EXPERIMENT_COUNT && !ruling->is_other_fault)
        describe_outcome(&summary->shown_by, diagnosis, ruling->experiment);
    else if (ruling->explanation->method)
        sentence_add(&summary->shown_by, "%s", ruling->explanation->method);
    if (diagnosis->memory.result == MEMORY_CLEARED)
        sentence_add(&summary->shown_by,
                     "; what the restore left wrong was not in the game's own memory");

    summary_add_ruled_out(&summary->ruled_out, subject);
    summary_add_not_tried(&summary->not_tried, subject);
}
