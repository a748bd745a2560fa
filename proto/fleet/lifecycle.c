// The life of one match on one server.
#include "proto/fleet/lifecycle.h"

#include <assert.h>

enum {
    // This is a little longer than a batch of ticks takes, so a running match writes only those.
    IDLE_WRITE_US = 600000,
    RETRY_US = 200000,
};

// A copy from the database goes on under the next fence. The store takes that only if no other
// server has had the match since, and the copy's journal then replaces the stored one.
static void go_on_unconfirmed(struct lifecycle *lifecycle) {
    lifecycle->state = STATE_RESTORING;
    lifecycle->fence++;
}

struct lifecycle lifecycle_begin(enum match_origin origin, uint64_t fence, bool has_started,
                                 bool is_decided, bool is_replicated) {
    struct lifecycle lifecycle = {.origin = origin,
                                  .is_replicated = is_replicated,
                                  .has_started = has_started,
                                  .fence = origin == ORIGIN_NEW ? 1 : fence,
                                  .changed_parts = PARTS_ALL};
    assert(!is_decided || origin == ORIGIN_DATABASE);
    if (is_decided) go_on_unconfirmed(&lifecycle);
    return lifecycle;
}

// ---- Events ----

bool lifecycle_apply(struct lifecycle *lifecycle, enum lifecycle_event event) {
    const enum match_state state = lifecycle->state;
    const bool is_owned = state == STATE_RESTORING || lifecycle_is_live(lifecycle);
    switch (event) {
    case EVENT_RESTORED:
        if (state != STATE_RESTORING) return false;
        lifecycle->state = lifecycle->has_started ? STATE_RUNNING : STATE_WAITING;
        break;
    case EVENT_STARTED:
        if (state != STATE_WAITING) return false;
        lifecycle->state = STATE_RUNNING;
        lifecycle->has_started = true;
        break;
    case EVENT_HAND_OVER:
        if (!is_owned) return false;
        lifecycle->state_before_hand_over = state;
        lifecycle->state = STATE_HANDING_OVER;
        break;
    case EVENT_DECIDED:
        if (!is_owned) return false;
        lifecycle->state = STATE_ENDING;
        break;
    case EVENT_DROPPED:
        if (state != STATE_CLAIMING || lifecycle->awaits_answer) return false;
        lifecycle->state = STATE_RELEASED;
        break;
    }
    lifecycle->not_before_us = 0;
    return true;
}

// ---- Requests ----

static bool has_unstored_changes(const struct lifecycle *lifecycle) {
    return lifecycle->is_replicated &&
           (lifecycle->changed_parts || lifecycle->stored_size < lifecycle->journal_size);
}

static bool choose_action(const struct lifecycle *lifecycle, uint64_t now_us,
                          enum store_action *action) {
    switch (lifecycle->state) {
    case STATE_CLAIMING:
        *action = lifecycle->origin == ORIGIN_NEW ? ACTION_CREATE : ACTION_TAKE;
        return true;
    case STATE_HANDING_OVER: *action = ACTION_HAND_OVER; return true;
    case STATE_ENDING: *action = ACTION_END; return true;
    case STATE_MOVED: *action = ACTION_CONFIRM; return true;
    case STATE_WAITING:
    case STATE_RUNNING:
        *action = ACTION_SAVE;
        return has_unstored_changes(lifecycle) ||
               (lifecycle->is_replicated && now_us >= lifecycle->requested_us + IDLE_WRITE_US);
    default: return false;
    }
}

const struct lifecycle_request *lifecycle_next_request(struct lifecycle *lifecycle,
                                                       uint64_t now_us) {
    enum store_action action;
    if (lifecycle->awaits_answer || now_us < lifecycle->not_before_us) return NULL;
    if (!choose_action(lifecycle, now_us, &action)) return NULL;
    assert(lifecycle->stored_size <= lifecycle->journal_size);

    // A write at offset 0 fits a store that has lost the match, so it must be able to stand alone.
    lifecycle->request = (struct lifecycle_request){
        .action = action,
        .fence = lifecycle->fence,
        .offset = lifecycle->stored_size,
        .size = lifecycle->journal_size - lifecycle->stored_size,
        .parts = lifecycle->stored_size == 0 ? PARTS_ALL : lifecycle->changed_parts,
    };
    lifecycle->changed_parts = 0;
    lifecycle->awaits_answer = true;
    lifecycle->requested_us = now_us;
    return &lifecycle->request;
}

bool lifecycle_is_stored(const struct lifecycle *lifecycle) {
    if (lifecycle->awaits_answer) return false;
    if (lifecycle_is_live(lifecycle)) return !has_unstored_changes(lifecycle);
    return lifecycle->state != STATE_HANDING_OVER && lifecycle->state != STATE_ENDING;
}

// ---- Answers ----

static void take_acceptance(struct lifecycle *lifecycle) {
    const struct lifecycle_request *request = &lifecycle->request;
    lifecycle->stored_size = request->offset + request->size;
    switch (request->action) {
    case ACTION_CREATE: lifecycle->state = STATE_WAITING; break;
    case ACTION_TAKE: lifecycle->state = STATE_RESTORING; break;
    case ACTION_SAVE: break;
    case ACTION_HAND_OVER: lifecycle->state = STATE_MOVED; break;
    case ACTION_CONFIRM: lifecycle->state = STATE_RELEASED; break;
    case ACTION_END: lifecycle->state = STATE_ENDED; break;
    }
}

// Under one fence only one server writes, so what the store has is a prefix of this journal. A
// longer one is not this server's.
static void take_misplacement(struct lifecycle *lifecycle, size_t stored_size) {
    if (stored_size > lifecycle->journal_size) lifecycle->state = STATE_RELEASED;
    lifecycle->stored_size = stored_size;
    lifecycle->changed_parts = PARTS_ALL;
}

// A result may count where the write before it did not, so only its own refusal discards it.
static void take_refusal(struct lifecycle *lifecycle) {
    const enum store_action action = lifecycle->request.action;
    if (action != ACTION_SAVE && action != ACTION_HAND_OVER)
        lifecycle->state = STATE_RELEASED;
    else if (lifecycle->state != STATE_ENDING)
        lifecycle->state = STATE_MOVED;
}

// Nobody is kept waiting for a store that does not answer. A match that is not yet here is given
// up, and any other plays on. If the request did take effect, a later answer shows that.
static void take_failure(struct lifecycle *lifecycle, enum store_verdict verdict, uint64_t now_us) {
    lifecycle->changed_parts |= lifecycle->request.parts;
    if (lifecycle->request.action == ACTION_END || lifecycle->state != STATE_ENDING)
        lifecycle->not_before_us = now_us + RETRY_US;
    if (lifecycle->request.action == ACTION_HAND_OVER)
        lifecycle->state = lifecycle->state_before_hand_over;
    if (lifecycle->state != STATE_CLAIMING) return;
    if (lifecycle->origin != ORIGIN_DATABASE)
        lifecycle->state = STATE_RELEASED;
    else if (verdict == STORE_UNAVAILABLE)
        go_on_unconfirmed(lifecycle);
}

void lifecycle_take_answer(struct lifecycle *lifecycle, struct lifecycle_answer answer,
                           uint64_t now_us) {
    assert(lifecycle->awaits_answer && !lifecycle_is_final(lifecycle));
    lifecycle->awaits_answer = false;
    const bool gives_match_up = lifecycle->request.action == ACTION_HAND_OVER ||
                                lifecycle->request.action == ACTION_CONFIRM;
    if ((answer.verdict == STORE_ACCEPTED && !gives_match_up) || answer.verdict == STORE_MISPLACED)
        lifecycle->fence = answer.fence;
    switch (answer.verdict) {
    case STORE_ACCEPTED: take_acceptance(lifecycle); break;
    case STORE_MISPLACED: take_misplacement(lifecycle, answer.stored_size); break;
    case STORE_REFUSED: take_refusal(lifecycle); break;
    case STORE_DEFERRED:
    case STORE_UNAVAILABLE: take_failure(lifecycle, answer.verdict, now_us); break;
    }
}
