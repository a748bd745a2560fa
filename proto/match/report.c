// What a match tells its host.
#include "proto/match/internal.h"

#include <stdio.h>

enum { WARNINGS_MAX = 16, STATE_CHECK_INTERVAL_US = 10000000, STATE_CHECK_BURST = 2 };
enum { OUTPUT_INTERVAL_US = 100000, OUTPUT_BURST = 500 };

const char *match_event_label(enum match_event event) {
    static const char *const LABELS[] = {
#define X(name, label) label,
        MATCH_EVENTS(X)
#undef X
    };
    return LABELS[event];
}

void match_announce(const struct match *match, enum match_event event, int seat, const char *player,
                    const char *detail) {
    const struct match_report report = {event, match->timeline.tick, seat, player, detail};
    if (match->host.report) match->host.report(match->host.context, &report);
}

void match_warn(struct match *match, int seat, const char *player, const char *text) {
    match->host.shared->warnings++;
    if (match->warnings == WARNINGS_MAX) return;
    match->warnings++;
    match_announce(match, MATCH_WARNING, seat, player, text);
    if (match->warnings == WARNINGS_MAX)
        match_announce(match, MATCH_WARNING, VOLLEY_ANY_SEAT, "",
                       "further warnings of this match are counted, and not logged");
}

void match_print(void *context, const char *line) {
    struct match *match = context;
    uint64_t now_us = (uint64_t)tick_to_us(match->timeline.tick);
    bool was_dropping = match->is_dropping_output;
    match->is_dropping_output =
        !rate_limit_take(&match->output, now_us, OUTPUT_INTERVAL_US, OUTPUT_BURST);
    if (!match->is_dropping_output || !was_dropping)
        match_announce(match, MATCH_OUTPUT, VOLLEY_ANY_SEAT, "",
                       match->is_dropping_output
                           ? "(the game prints too much, and lines are left out)"
                           : line);
}

// A server never restores, so by itself it would not notice a field that has left its range.
void match_check_state(struct match *match, uint64_t now_us) {
    if (match->timeline.rules->sandbox) return; // Such a game has no `restore` of its own.
    if (!rate_limit_take(&match->state_checks, now_us, STATE_CHECK_INTERVAL_US, STATE_CHECK_BURST))
        return;
    struct snapshot *snapshot = &match->host.shared->scratch;
    struct timeline twin;
    if (!timeline_save_unhashed(&match->timeline, snapshot, NULL)) return;
    if (!timeline_open_like(&twin, &match->timeline, NULL)) return;
    volley_error why = {"it gives no reason"}, warning;
    if (!timeline_restore(&twin, snapshot, &why)) {
        volley_fail(&warning,
                    "the game refuses its own state, so no client can roll back or join: %s",
                    why.message);
        match_warn(match, VOLLEY_ANY_SEAT, "", warning.message);
    }
    timeline_close(&twin);
}
