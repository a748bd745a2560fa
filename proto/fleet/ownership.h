// One server's ownership of one match: what to write to the registry, and what each answer means.
//
// What is always true:
//
//   - The registry holds a match's owner and its fence, a number that each change of owner raises.
//     It takes a write only from that owner with that fence, and only at the end of the journal
//     that it has. So the stored journal only grows, whoever believes that they own the match.
//   - A result counts once the registry has taken it, together with the end of the journal. Nothing
//     is taken after that. So a match has one history and one result.
//   - No tick waits for a write. The one exception is a hand-over: the match stands still from
//     before its last write until the answer, so the heir gets every tick.
//   - One write is on its way at a time. Any write may be lost, or take effect and have its answer
//     lost. The next one sorts that out.
//   - The owner keeps the whole journal, and writes at least twice a second even if it has nothing
//     to add. So it learns soon of a new owner, and fills a registry that has lost its data.
#ifndef PROTO_FLEET_OWNERSHIP_H
#define PROTO_FLEET_OWNERSHIP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A little longer than a batch of ticks takes, so that a running match writes only for its batches.
enum { OWNERSHIP_IDLE_US = 600000 };

enum ownership_state {
    OWNERSHIP_FOUNDING, // The match is new, and its name may turn out to be taken.
    OWNERSHIP_HELD,
    OWNERSHIP_HANDING_OVER,
    OWNERSHIP_ENDING, // The match has a result, which does not count yet.

    // These are final.
    OWNERSHIP_ENDED,
    OWNERSHIP_HANDED_OVER,
    OWNERSHIP_LOST,
};

// What the registry keeps beside the journal, and is sent only when it has changed.
enum ownership_part { PART_SEATS = 1, PART_KEYFRAME = 2, PART_TOKENS = 4, PARTS_ALL = 7 };

struct ownership_write {
    enum ownership_state intent; // One that is not final.
    uint32_t fence;
    size_t offset, size; // Of the bytes of the journal that it carries.
    unsigned parts;
    bool refills; // The registry may have lost anything, so parts are to be sent whole.
};

enum write_verdict {
    WRITE_STORED,
    WRITE_MISPLACED, // The registry's journal has another size than the write's offset.
    WRITE_DECLINED,  // A hand-over came too late to be trusted.
    WRITE_FENCED,    // The match, or a new match's name, is another's.
    WRITE_UNANSWERED,
};

struct ownership {
    enum ownership_state state;
    uint32_t fence;
    size_t journal_size, stored_size;
    unsigned changed_parts;
    bool refills, writing;
    struct ownership_write write; // The last that was begun.
    uint64_t written_us;
};

struct ownership ownership_of_new_match(void);

// For a match that the registry has just given to this server, with a journal of that size. A match
// that has run outside the fleet joins it with a fence of 1 and a size of 0.
struct ownership ownership_of_taken_match(uint32_t fence, size_t stored_size);

void ownership_note_journal(struct ownership *ownership, size_t size);
void ownership_note_change(struct ownership *ownership, unsigned parts);

// Only for a match that is held. The whole of its journal must have been noted.
void ownership_hand_over(struct ownership *ownership);

// The match has its result. The whole of its journal must have been noted.
void ownership_end(struct ownership *ownership);

// Whether the match may run and take players.
bool ownership_lets_match_run(const struct ownership *ownership);

bool ownership_is_final(const struct ownership *ownership);

// Returns the write that is due, or NULL. Each must be followed by one answer.
const struct ownership_write *ownership_begin_write(struct ownership *ownership, uint64_t now_us);

// `stored_size` is the size of the registry's journal, and is read only with WRITE_MISPLACED.
void ownership_take_answer(struct ownership *ownership, enum write_verdict verdict,
                           size_t stored_size);

#endif
