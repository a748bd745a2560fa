// A diagnosis in sentences, which the terminal, the JSON and the page all use.
#ifndef CLIENTS_CLI_DESYNC_SUMMARY_H
#define CLIENTS_CLI_DESYNC_SUMMARY_H

#include "clients/cli/desync/diagnosis.h"

enum {
    SENTENCE_BYTES = 1400,
    LAST_PLACES_SHOWN_MAX = 1024, // Two floats that are further apart are not a matter of rounding.
};

// Text that is built up in pieces, and is cut when it is full. All zero is empty.
struct sentence {
    char text[SENTENCE_BYTES];
};

void sentence_add(struct sentence *sentence, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

// Any but `cause` and `next_step` may be empty. The text may hold anything that a game wrote.
struct summary {
    struct sentence cause, next_step;
    struct sentence place;       // In the game's memory or code.
    struct sentence shown_by;    // The experiment, and what came of it.
    struct sentence other_fault; // One that the experiments found, and that is not the cause.
    struct sentence ruled_out, not_tried;
    struct sentence match; // Whose, or for a synctest, which.
    struct sentence note;  // What to know of the fields that are listed.
};

void summarize(struct summary *summary, const struct diagnosis *diagnosis);

// The sentences about the verdict, in the order in which a person needs them.
enum { SUMMARY_ROWS = 7, SUMMARY_LEAD_ROWS = 3 };
struct summary_row {
    const char *label, *text;
};
void summary_list_rows(const struct summary *summary, struct summary_row rows[SUMMARY_ROWS]);

// What a person is told that one side's values are from.
const char *summary_side_name(const struct diagnosis *diagnosis, int side);

// Whether every experiment that looks for this one's suspect found nothing. True for only the first
// experiment of each suspect.
bool summary_rules_out(const struct subject *subject, enum experiment experiment);

// Lists of suspects: those that are ruled out, and those that this platform could not look for.
void summary_add_ruled_out(struct sentence *sentence, const struct subject *subject);
void summary_add_not_tried(struct sentence *sentence, const struct subject *subject);

// "0.1.0, gcc 12.2.0, x86-64 avx2; game 1.4 steam, clang 14.0.6, module 3fa9c2d1e07b55aa".
struct sentence summary_of_build(const struct build *build);

#endif
