// Passes on what matches report: to the log, the journal, the results and the webhook.
#include "server/matches/reports.h"

#include "server/log.h"
#include "server/server.h"

#include <assert.h>
#include <time.h>

static void add_place(cJSON *object, const struct room *room, int seat, const char *player) {
    cJSON_AddStringToObject(object, "match", room->identity.name);
    json_add_hash(object, "instance", room->identity.setup.instance);
    if (seat >= 0) cJSON_AddNumberToObject(object, "seat", seat);
    if (seat == VOLLEY_SPECTATOR) cJSON_AddStringToObject(object, "seat", "spectator");
    if (player[0]) cJSON_AddStringToObject(object, "player", player);
}

void report_begin_journal(struct room *room) {
    struct server *server = room->server;
    const struct timeline *timeline = match_timeline(room->match);
    struct replay_header header =
        replay_header_for(timeline, room->identity.name, (uint64_t)time(NULL));
    header.build = room->game->build;
    journal_begin(&room->journal, &server->store, room->file_name, &header, timeline,
                  server->settings.hash_logs);
}

void report_result(struct server *server, struct pending_result result) {
    webhook_files_post(&server->webhooks, "match.ended", result.line, "ended");
    results_add(&server->results, result.line, result.may_have);
    if (result.may_have) {
        cJSON_Delete(result.line);
        return;
    }
    server->metrics.results[result.outcome]++;
    log_end(result.line);
}

void report_ending(struct server *server, const struct match_ending *ending, uint32_t tick,
                   const char *why, bool may_have) {
    cJSON *line = log_begin("ended");
    cJSON_AddStringToObject(line, "match", ending->identity->name);
    cJSON_AddNumberToObject(line, "tick", tick);
    if (why[0]) json_add_text(line, "message", why);
    describe_ending(line, ending);

    assert(ending->result.outcome <= VOLLEY_ABANDONED);
    const struct pending_result result = {line, ending->result.outcome, may_have};
    if (server->fleet.on)
        holdings_end(server, ending->identity, result);
    else
        report_result(server, result);
}

static void report_end(struct room *room, const struct match_report *report) {
    const struct match_ending ending = ending_of(room);
    if (!room->ended_before) journal_end(&room->journal, ending.result);
    report_ending(room->server, &ending, report->tick, report->detail, room->ended_before);
}

static cJSON *begin_start_line(struct room *room) {
    cJSON *line = log_begin(match_event_label(MATCH_STARTED));
    cJSON_AddStringToObject(line, "match", room->identity.name);
    identity_add(line, &room->identity);
    describe_players(line, room);
    return line;
}

static cJSON *begin_line(struct room *room, const struct match_report *report) {
    if (report->event == MATCH_STARTED) return begin_start_line(room);
    cJSON *line = log_begin(match_event_label(report->event));
    add_place(line, room, report->seat, report->player);
    return line;
}

void report_event(void *context, const struct match_report *report) {
    struct room *room = context;
    struct server *server = room->server;
    if (report->event == MATCH_ENDED) {
        report_end(room, report);
        return;
    }
    cJSON *line = begin_line(room, report);
    cJSON_AddNumberToObject(line, "tick", report->tick);
    if (report->detail[0]) json_add_text(line, "message", report->detail);

    bool is_of_player = report->seat >= 0;
    switch (report->event) {
    case MATCH_STARTED:
        report_begin_journal(room);
        room_note_start(room);
        room->seats_changed = true;
        webhook_files_post(&server->webhooks, "match.started", line, "started");
        break;
    case MATCH_JOINED:
    case MATCH_LEFT:
        if (!is_of_player) break;
        room->seats_changed |= room->journal.store != NULL;
        webhook_files_post(&server->webhooks,
                           report->event == MATCH_JOINED ? "player.joined" : "player.left", line,
                           NULL);
        break;
    case MATCH_DESYNC:
        room->desyncs += is_of_player;
        room->seats_changed |= is_of_player;
        break;
    case MATCH_EXPELLED:
        server->metrics.refusals[report->refusal]++;
        cJSON_AddStringToObject(line, "reason", refusal_label(report->refusal));
        break;
    default: break;
    }
    log_end(line);
}

void report_desync(void *context, const struct match_desync *desync) {
    struct room *room = context;
    struct server *server = room->server;
    char bundle[STORE_NAME_BYTES];
    bundler_add(&server->bundler, &room->journal, room->game->rules, &room->game->build, desync,
                bundle);
    cJSON *line = log_begin("evidence");
    add_place(line, room, desync->seat, desync->player);
    cJSON_AddNumberToObject(line, "agreed_tick", desync->agreed_tick);
    cJSON_AddNumberToObject(line, "reported_tick", desync->reported_tick);
    if (desync->evidence) cJSON_AddNumberToObject(line, "first_tick", desync->evidence->first_tick);
    json_add_build(line, "build", desync->build);
    if (bundle[0]) cJSON_AddStringToObject(line, "bundle", bundle);
    webhook_files_post(&server->webhooks, "match.desync", line, NULL);
    log_end(line);
}
