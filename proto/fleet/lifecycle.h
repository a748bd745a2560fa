// The life of one match on one server: its states, what it asks of the store, and what each answer
// means. docs/lifecycle.md has the picture.
//
// What is always true:
//
//   - The store holds a match's owner and its fence, a number that each change of owner raises. It
//     takes a write only under the newest fence, and only at the end of the journal that it has.
//   - A result counts once the store has accepted it. A match that has one stays in ENDING, and in
//     its server's database, until the store has either accepted or refused it.
//   - No tick waits for the store. The one exception is a hand-over: the match stands still from
//     before its last write until the answer, so the new owner gets every tick.
//   - A server keeps its copy of a match that has moved until the new owner has written. So a store
//     that loses its data never had the only copy.
//   - One request is on its way at a time. Any request may be lost, or take effect and have its
//     answer lost. The next one sorts that out.
//   - In a fleet the owner keeps the whole journal, and writes about twice a second even if it has
//     nothing to add. So it learns soon of a new owner, and refills a store that has lost its data.
#ifndef PROTO_FLEET_LIFECYCLE_H
#define PROTO_FLEET_LIFECYCLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum match_state {
    STATE_CLAIMING,     // The store has yet to say that the match is this server's.
    STATE_RESTORING,    // Its game is being rebuilt from its replay, or cannot be for now.
    STATE_WAITING,      // It waits for its players.
    STATE_RUNNING,      // It has begun.
    STATE_HANDING_OVER, // It stands still while the store gives it to another server.
    STATE_ENDING,       // It has a result, which does not count yet.
    STATE_MOVED,        // It is another server's, which has yet to show that it has it.

    // These two are final.
    STATE_ENDED,    // Its result counts.
    STATE_RELEASED, // It is another server's, or has another result, or never got its name.
};

enum match_origin {
    ORIGIN_NEW,
    ORIGIN_DATABASE, // An earlier server on this data folder had it.
    ORIGIN_FLEET,    // Another server had it.
};

// What happens to a match on its server. The store's answers are the other transitions.
enum lifecycle_event {
    EVENT_RESTORED,
    EVENT_STARTED,
    EVENT_HAND_OVER,
    EVENT_DECIDED,
    EVENT_DROPPED
};

enum store_action {
    ACTION_CREATE,
    ACTION_TAKE,
    ACTION_SAVE,
    ACTION_HAND_OVER,
    ACTION_END,
    ACTION_CONFIRM, // Accepted once a later owner has written, and refused if the store has lost
                    // the move.
};

enum store_verdict {
    STORE_UNAVAILABLE, // No answer came. The request may have taken effect all the same.
    STORE_ACCEPTED,
    STORE_MISPLACED, // The store's journal has another size than the write's offset.
    STORE_DEFERRED,  // The store cannot tell yet. Nothing has changed.
    STORE_REFUSED,
};

// What the store keeps beside the journal, and is sent only when it has changed.
enum match_part { PART_RECORD = 1, PART_KEYFRAME = 2, PARTS_ALL = 3 };

struct lifecycle_request {
    enum store_action action;
    uint64_t fence;
    size_t offset, size; // Of the bytes of the journal that it carries.
    unsigned parts;
};

struct lifecycle_answer {
    enum store_verdict verdict;
    uint64_t fence;     // With STORE_ACCEPTED and STORE_MISPLACED: the match's from now on.
    size_t stored_size; // With STORE_MISPLACED.
};

struct lifecycle {
    enum match_state state, state_before_hand_over;
    enum match_origin origin;
    bool is_replicated; // The store wants the journal, for other servers.
    bool has_started;
    uint64_t fence;

    size_t journal_size, stored_size;
    unsigned changed_parts;
    bool awaits_answer;
    struct lifecycle_request request; // The last that was made.
    uint64_t requested_us, not_before_us;
};

// `fence` is the last that the match is known to have had, or 0. A match from the database that
// `is_decided` has a result or is to blame for a crash, and so has no need to ask if it may go on.
struct lifecycle lifecycle_begin(enum match_origin origin, uint64_t fence, bool has_started,
                                 bool is_decided, bool is_replicated);

// Returns false, and changes nothing, if the event cannot happen in this state.
bool lifecycle_apply(struct lifecycle *lifecycle, enum lifecycle_event event);

// Returns the request that is due, or NULL. Each must be followed by one answer. `journal_size`
// must be up to date.
const struct lifecycle_request *lifecycle_next_request(struct lifecycle *lifecycle,
                                                       uint64_t now_us);
void lifecycle_take_answer(struct lifecycle *lifecycle, struct lifecycle_answer answer,
                           uint64_t now_us);

// Whether the match may run, and take players.
static inline bool lifecycle_is_live(const struct lifecycle *lifecycle) {
    return lifecycle->state == STATE_WAITING || lifecycle->state == STATE_RUNNING;
}

static inline bool lifecycle_is_over(const struct lifecycle *lifecycle) {
    return lifecycle->state == STATE_ENDING || lifecycle->state == STATE_ENDED;
}

// Whether the match is no longer this server's, or never became that.
static inline bool lifecycle_has_left(const struct lifecycle *lifecycle) {
    return lifecycle->state == STATE_MOVED || lifecycle->state == STATE_RELEASED;
}

static inline bool lifecycle_is_final(const struct lifecycle *lifecycle) {
    return lifecycle->state >= STATE_ENDED;
}

// Whether the store has all that it is to have, so that the server may stop.
bool lifecycle_is_stored(const struct lifecycle *lifecycle);

#endif
