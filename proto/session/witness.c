// Finds where a desync began, and sends the server what this client knows of it.
#include "proto/evidence.h"
#include "proto/session/internal.h"

#include <stdlib.h>

enum { TRACE_BEFORE_TICKS = 90 };

static uint32_t find_first_tick(volley_session *s, const struct desync_notice *notice) {
    for (uint32_t i = 0; i < notice->count; i++) {
        uint32_t tick = notice->first_tick + i;
        bool held = tick > s->epoch_tick && tick <= s->status.confirmed_tick &&
                    s->status.confirmed_tick - tick < HISTORY_TICKS_MAX;
        if (held && (uint32_t)moment_at(s, tick)->hash != notice->hashes[i]) return tick;
    }
    return 0;
}

// Runs the tick once more, away from the host's callbacks, and comes back to the present.
static bool rerun(volley_session *s, struct evidence *evidence, volley_error *error) {
    uint32_t tick = evidence->first_tick, newest = s->timeline.tick;
    if (tick <= s->oldest_tick) return true;
    struct snapshot again = {0};
    evidence->has_rerun = timeline_restore(&s->timeline, state_at(s, tick - 1), NULL) &&
                          timeline_step(&s->timeline, &moment_at(s, tick)->final, NULL, NULL) &&
                          timeline_save(&s->timeline, &again, NULL);
    evidence->rerun_hash = again.hash;
    buffer_free(&again.state);
    return timeline_restore(&s->timeline, state_at(s, newest), error);
}

static void gather(volley_session *s, struct evidence *evidence) {
    uint32_t first = evidence->first_tick;
    evidence->trace_tick =
        first - s->epoch_tick > TRACE_BEFORE_TICKS ? first - TRACE_BEFORE_TICKS : s->epoch_tick + 1;
    for (uint32_t tick = evidence->trace_tick;
         tick <= s->status.confirmed_tick && evidence->trace_count < EVIDENCE_TICKS_MAX; tick++) {
        const struct moment *moment = moment_at(s, tick);
        evidence->frames[evidence->trace_count] = moment->final;
        evidence->hashes[evidence->trace_count] = moment->hash;
        evidence->rollback_ticks[evidence->trace_count++] = moment->rollback_ticks;
    }
    evidence->state_tick = first > s->oldest_tick ? first : s->oldest_tick;
    const struct buffer *state = &state_at(s, evidence->state_tick)->state;
    if (state->size > EVIDENCE_STATE_MAX) return;
    evidence->state = state->bytes;
    evidence->state_size = state->size;
}

bool witness_desync(volley_session *s, const struct desync_notice *notice, volley_error *error) {
    s->status.desyncs++;
    s->status.desynced = true;
    uint32_t first = s->epoch ? find_first_tick(s, notice) : 0;
    struct evidence *evidence =
        first && !outflow_is_busy(&s->outflow) ? calloc(1, sizeof *evidence) : NULL;
    if (!evidence) return true;
    evidence->first_tick = first;
    bool back = rerun(s, evidence, error);
    gather(s, evidence);

    struct buffer bytes = {0};
    struct wire wire = wire_appender(&bytes);
    struct message message = {.type = MESSAGE_EVIDENCE};
    wire_evidence(&wire, s->rules->input_size, evidence);
    if (wire_done(&wire) &&
        outflow_start(&s->outflow, SQUEEZE_PLANES, bytes.bytes, bytes.size, &message.bulk))
        line_send(s, &message);
    buffer_free(&bytes);
    free(evidence);
    return back;
}
