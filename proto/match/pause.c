// When a match's game stands still: while a player has paused it, and while nobody is there to
// play.
//
// A pause belongs to the match and not to a connection. Only a player ends it, or its limit.
#include "proto/match/internal.h"

#include <stdio.h>

static bool is_past(uint32_t ticks, uint64_t limit_ms) {
    return (uint64_t)tick_to_us(ticks) >= limit_ms * 1000;
}

static bool is_used_up(const struct match *match) {
    uint32_t limit_ms = match->options.pause_limit_ms;
    return limit_ms > 0 && is_past(match->paused_ticks, limit_ms);
}

static void tell_of_limit(struct match *match) {
    char text[64];
    snprintf(text, sizeof text, "a match may be paused for %u seconds in all",
             (unsigned)(match->options.pause_limit_ms / 1000));
    match_notice(match, text);
}

void pause_request(struct match *match, int seat, bool paused) {
    if (seat == VOLLEY_SPECTATOR || match->status.phase != MATCH_RUNNING) return;
    if (paused == match->paused) return;
    if (paused && is_used_up(match)) {
        tell_of_limit(match);
        return;
    }
    match->paused = paused;
    match_announce(match, paused ? MATCH_PAUSED : MATCH_RESUMED, seat,
                   match->status.seats[seat].player, "");
}

bool pause_tick(struct match *match, const struct tick_inputs *inputs) {
    if (match->paused && is_used_up(match)) {
        match->paused = false;
        tell_of_limit(match);
        match_announce(match, MATCH_RESUMED, VOLLEY_ANY_SEAT, "", "its time for pauses is used up");
    }
    match->paused_ticks += match->paused;
    match->unplayed_ticks = inputs_have_player(inputs) ? 0 : match->unplayed_ticks + 1;
    return match->paused || match->unplayed_ticks > 0;
}

// The grace time frees the seat of a player who is gone. This ends the match of one who stays
// connected, and never plays.
bool pause_has_outlasted_all_limits(const struct match *match) {
    const struct match_options *options = &match->options;
    return options->pause_limit_ms > 0 &&
           is_past(match->unplayed_ticks,
                   (uint64_t)options->pause_limit_ms + options->grace_ms + 10000);
}

// A tick with a player in it shows whether the match was paused. A tick with none stands still
// either way, and so changes nothing.
void match_resume_from(struct match *match, const struct replay *replay) {
    assert(match->timeline.tick <= replay->tick_count);
    for (uint32_t tick = 1; tick <= match->timeline.tick; tick++) {
        const struct tick_inputs inputs = replay_inputs(replay, tick);
        if (inputs_have_player(&inputs)) match->paused = inputs.flags & TICK_PAUSED;
        match->paused_ticks += match->paused;
    }
}
