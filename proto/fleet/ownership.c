// One server's ownership of one match: what to write to the registry, and what each answer means.
#include "proto/fleet/ownership.h"

#include <assert.h>

struct ownership ownership_of_new_match(void) {
    return (struct ownership){.state = OWNERSHIP_FOUNDING, .fence = 1, .refills = true};
}

struct ownership ownership_of_taken_match(uint32_t fence, size_t stored_size) {
    return (struct ownership){.state = OWNERSHIP_HELD,
                              .fence = fence,
                              .journal_size = stored_size,
                              .stored_size = stored_size};
}

void ownership_note_journal(struct ownership *ownership, size_t size) {
    assert(size >= ownership->journal_size);
    ownership->journal_size = size;
}

void ownership_note_change(struct ownership *ownership, unsigned parts) {
    ownership->changed_parts |= parts;
}

void ownership_hand_over(struct ownership *ownership) {
    assert(ownership->state == OWNERSHIP_HELD);
    ownership->state = OWNERSHIP_HANDING_OVER;
}

void ownership_end(struct ownership *ownership) {
    if (!ownership_is_final(ownership)) ownership->state = OWNERSHIP_ENDING;
}

bool ownership_lets_match_run(const struct ownership *ownership) {
    return ownership->state == OWNERSHIP_HELD || ownership->state == OWNERSHIP_ENDING ||
           ownership->state == OWNERSHIP_ENDED;
}

bool ownership_is_final(const struct ownership *ownership) {
    return ownership->state >= OWNERSHIP_ENDED;
}

// ---- Writing ----

static bool is_write_due(const struct ownership *ownership, uint64_t now_us) {
    if (ownership->writing || ownership_is_final(ownership)) return false;
    if (ownership->state != OWNERSHIP_HELD || ownership->refills) return true;
    if (ownership->changed_parts || ownership->stored_size < ownership->journal_size) return true;
    return now_us >= ownership->written_us + OWNERSHIP_IDLE_US;
}

const struct ownership_write *ownership_begin_write(struct ownership *ownership, uint64_t now_us) {
    if (!is_write_due(ownership, now_us)) return NULL;

    // A write at offset 0 fits a registry that has lost the match, so it must be able to stand
    // alone.
    const bool refills = ownership->refills || ownership->stored_size == 0;
    ownership->write = (struct ownership_write){
        .intent = ownership->state,
        .fence = ownership->fence,
        .offset = ownership->stored_size,
        .size = ownership->journal_size - ownership->stored_size,
        .parts = refills ? PARTS_ALL : ownership->changed_parts,
        .refills = refills,
    };
    ownership->changed_parts = 0;
    ownership->refills = false;
    ownership->writing = true;
    ownership->written_us = now_us;
    return &ownership->write;
}

static void take_success(struct ownership *ownership) {
    const struct ownership_write *write = &ownership->write;
    ownership->stored_size = write->offset + write->size;
    if (write->intent == OWNERSHIP_HANDING_OVER) ownership->state = OWNERSHIP_HANDED_OVER;
    if (write->intent == OWNERSHIP_ENDING) ownership->state = OWNERSHIP_ENDED;
    if (ownership->state == OWNERSHIP_FOUNDING) ownership->state = OWNERSHIP_HELD;
}

// Nobody is kept waiting for a registry that does not answer. A new match is given up, and one that
// was being handed over plays on. If that write did take effect, the next is fenced.
static void take_failure(struct ownership *ownership) {
    ownership->changed_parts |= ownership->write.parts;
    ownership->refills |= ownership->write.refills;
    if (ownership->state == OWNERSHIP_FOUNDING) ownership->state = OWNERSHIP_LOST;
    if (ownership->state == OWNERSHIP_HANDING_OVER) ownership->state = OWNERSHIP_HELD;
}

// Under this fence only this server has written, so what the registry has is a prefix of its
// journal. A longer one is not its own.
static void take_misplacement(struct ownership *ownership, size_t stored_size) {
    if (stored_size > ownership->journal_size) {
        ownership->state = OWNERSHIP_LOST;
        return;
    }
    ownership->stored_size = stored_size;
    ownership->refills = true;
}

void ownership_take_answer(struct ownership *ownership, enum write_verdict verdict,
                           size_t stored_size) {
    assert(ownership->writing);
    ownership->writing = false;
    switch (verdict) {
    case WRITE_STORED: take_success(ownership); break;
    case WRITE_MISPLACED: take_misplacement(ownership, stored_size); break;
    case WRITE_DECLINED:
    case WRITE_UNANSWERED: take_failure(ownership); break;
    case WRITE_FENCED: ownership->state = OWNERSHIP_LOST; break;
    }
}
