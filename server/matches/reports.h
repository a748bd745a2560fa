// Passes on what matches report: to the log, the journal, the results and the webhook.
#ifndef SERVER_MATCHES_REPORTS_H
#define SERVER_MATCHES_REPORTS_H

#include "server/matches/describe.h"

// For a match's host, whose context is the room.
void report_event(void *context, const struct match_report *report);
void report_desync(void *context, const struct match_desync *desync);

// Starts the room's journal, or for a resumed match goes on with it.
void report_begin_journal(struct room *room);

#define ENDED_BY_ADMIN "ended through the admin API"

// If an earlier server `may_have` published it, it is not logged, and is stored only if missing.
struct pending_result {
    cJSON *line;
    volley_outcome outcome;
    bool may_have;
};

// Logs, stores and posts a result, and deletes its line.
void report_result(struct server *server, struct pending_result result);

// Makes a match's result and reports it: in a fleet, only once Redis has taken it.
void report_ending(struct server *server, const struct match_ending *ending, uint32_t tick,
                   const char *why, bool may_have);

#endif
