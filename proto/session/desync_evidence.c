// Finds where a desync began, and sends the server what this client knows of it.
#include "proto/session/internal.h"
#include "proto/wire/evidence.h"

#include <stdlib.h>

enum { TRACE_BEFORE_TICKS = 90 };

static uint32_t find_first_tick(volley_session *session, const struct desync_notice *notice) {
    for (uint32_t i = 0; i < notice->count; i++) {
        uint32_t tick = notice->first_tick + i;
        bool held = tick > session->epoch_tick && tick <= session->status.confirmed_tick &&
                    session->status.confirmed_tick - tick < HISTORY_TICKS_MAX;
        if (held && (uint32_t)record_at(session, tick)->hash != notice->hashes[i]) return tick;
    }
    return 0;
}

// Runs the tick once more, away from the host's callbacks, and comes back to the present.
static bool rerun(volley_session *session, struct evidence *evidence, volley_error *error) {
    struct timeline *timeline = &session->timeline;
    uint32_t tick = evidence->first_tick;
    const struct snapshot *before = state_ring_find(&session->states, tick - 1);
    struct snapshot present = {0}, again = {0};
    if (!before || !timeline_save_unhashed(timeline, &present, NULL)) {
        buffer_free(&present.state);
        return true;
    }
    evidence->has_rerun = timeline_restore(timeline, before, NULL) &&
                          timeline_step(timeline, &record_at(session, tick)->final, NULL, NULL) &&
                          timeline_save(timeline, &again, NULL);
    evidence->rerun_hash = again.hash;
    bool back = timeline_restore(timeline, &present, error);
    buffer_free(&again.state);
    buffer_free(&present.state);
    return back;
}

static void gather(volley_session *session, struct evidence *evidence, struct buffer *room) {
    uint32_t first = evidence->first_tick;
    evidence->trace_tick = first - session->epoch_tick > TRACE_BEFORE_TICKS
                               ? first - TRACE_BEFORE_TICKS
                               : session->epoch_tick + 1;
    for (uint32_t tick = evidence->trace_tick;
         tick <= session->status.confirmed_tick && evidence->trace_count < EVIDENCE_TICKS_MAX;
         tick++) {
        const struct tick_record *record = record_at(session, tick);
        evidence->inputs[evidence->trace_count] = record->final;
        evidence->hashes[evidence->trace_count] = record->hash;
        evidence->rollback_ticks[evidence->trace_count++] = record->rollback_ticks;
    }

    // The confirmed tick's state is always held, so this search ends.
    evidence->state_tick = first;
    while (!state_ring_find(&session->states, evidence->state_tick)) evidence->state_tick++;
    const struct buffer *state =
        snapshot_bytes(state_ring_find(&session->states, evidence->state_tick), room);
    if (!state || state->size > EVIDENCE_STATE_MAX) return;
    evidence->state = state->bytes;
    evidence->state_size = state->size;
}

bool desync_evidence_send(volley_session *session, const struct desync_notice *notice,
                          volley_error *error) {
    session->status.desyncs++;
    session->status.desynced = true;
    uint32_t first = session->epoch ? find_first_tick(session, notice) : 0;
    struct evidence *evidence =
        first && !sender_is_busy(&session->sender) ? calloc(1, sizeof *evidence) : NULL;
    if (!evidence) return true;
    evidence->first_tick = first;
    bool back = rerun(session, evidence, error);
    struct buffer state = {0}, bytes = {0};
    gather(session, evidence, &state);

    struct wire wire = wire_appender(&bytes);
    struct message message = {.type = MESSAGE_EVIDENCE};
    wire_evidence(&wire, timeline_shape(&session->timeline), evidence);
    if (wire_done(&wire) &&
        sender_start(&session->sender, COMPRESSION_PLANES, bytes.bytes, bytes.size, &message.bulk))
        session_send_in_stream(session, &message);
    buffer_free(&bytes);
    buffer_free(&state);
    free(evidence);
    return back;
}
