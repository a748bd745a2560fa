// Calls of fleet.lua: the keys and arguments that each begins with, and the verdicts of its
// answers.
#include "server/store/redis_internal.h"

#include "host/system/clock.h"
#include "server/common/log.h"

#include <stdlib.h>
#include <string.h>

enum { REFUSAL_LOG_INTERVAL_US = 10000000 };

struct script_call {
    struct redis_store *fleet;
    struct redis_command command;
    redis_answer *answer;
    void *context;
};

struct redis_command fleet_command_on_tables(const struct redis_store *fleet) {
    static const char *const TABLES[] = {"ledger",   "expiries",   "results", "matches",
                                         "webhooks", "leases",     "index",   "adverts",
                                         "finished", "old_results"};
    struct redis_command command = {0};
    for (size_t i = 0; i < sizeof TABLES / sizeof *TABLES; i++)
        command_add_key(&command, fleet->prefix, TABLES[i]);
    return command;
}

struct redis_command fleet_command(const struct redis_store *fleet, const char *operation) {
    struct redis_command command = fleet_command_on_tables(fleet);
    command_add_text(&command, operation);
    command_add_text(&command, fleet->id);
    command_add_number(&command, fleet->epoch);
    command_add_text(&command, fleet->copy.database_id);
    command_add_number(&command, fleet->renewals);
    return command;
}

void fleet_declare_key(const struct redis_store *fleet, struct redis_command *command,
                       const char *kind, const char *name) {
    char prefix[FLEET_PREFIX_BYTES + 16];
    snprintf(prefix, sizeof prefix, "%s%s:", fleet->prefix, kind);
    command_add_key(command, prefix, name);
}

static void take_reply(void *context, const redisReply *reply) {
    struct script_call *call = context;
    if (strcmp(reply_text(reply, 0), "undeclared") == 0) {
        const redisReply *keys = reply_element(reply, 1);
        for (size_t i = 0; i < reply_count(keys); i++)
            command_add_key(&call->command, "", reply_text(keys, i));
        if (redis_ask(&call->fleet->redis, &call->command, take_reply, call)) return;
        reply = NULL;
    }
    call->answer(call->context, reply);
    command_free(&call->command);
    free(call);
}

bool fleet_send(struct redis_store *fleet, struct redis_command *command, redis_answer *answer,
                void *context) {
    struct script_call *call = malloc(sizeof *call);
    if (call) *call = (struct script_call){fleet, *command, answer, context};
    if (call && redis_ask(&fleet->redis, &call->command, take_reply, call)) {
        *command = (struct redis_command){0};
        return true;
    }
    command_free(command);
    free(call);
    return false;
}

bool fleet_ask(struct redis_store *fleet, struct redis_command *command, redis_answer *answer,
               void *context) {
    if (fleet->knows_epoch) return fleet_send(fleet, command, answer, context);
    command_free(command);
    return false;
}

void fleet_note_refusal(struct redis_store *fleet, const char *why) {
    const uint64_t now_us = clock_now_us();
    fleet->store->fleet_errors++;
    if (now_us < fleet->next_refusal_log_us) return;
    fleet->next_refusal_log_us = now_us + REFUSAL_LOG_INTERVAL_US;
    log_message("fleet_error", "Redis has refused a command: %s", why);
}

enum store_verdict fleet_verdict(struct redis_store *fleet, const redisReply *reply) {
    static const char *const VERDICTS[] = {[STORE_ACCEPTED] = "accepted",
                                           [STORE_MISPLACED] = "misplaced",
                                           [STORE_DEFERRED] = "deferred",
                                           [STORE_REFUSED] = "refused"};
    if (reply_error(reply)) fleet_note_refusal(fleet, reply_error(reply));
    if (!reply || reply_error(reply)) return STORE_UNAVAILABLE;
    for (enum store_verdict verdict = STORE_ACCEPTED; verdict <= STORE_REFUSED; verdict++)
        if (strcmp(reply_text(reply, 0), VERDICTS[verdict]) == 0) return verdict;
    if (strcmp(reply_text(reply, 0), "full") == 0)
        fleet->is_full = true;
    else
        fleet->knows_epoch = false;
    return STORE_DEFERRED;
}

bool fleet_take_verdict(struct store_request *request, const redisReply *reply, bool was_sent) {
    const struct store *store = request->store;
    struct redis_store *fleet = store->state;
    request->verdict = fleet_verdict(fleet, reply);
    if (!was_sent && (store->is_reachable || !store->has_tried)) request->verdict = STORE_DEFERRED;
    if (request->verdict == STORE_UNAVAILABLE)
        request->why = reply || fleet->refuses_renewals ? FLEET_REFUSES : FLEET_IS_DOWN;
    else
        request->why =
            strcmp(reply_text(reply, 0), "full") == 0 ? FLEET_IS_FULL : FLEET_IS_REFILLING;
    return request->verdict == STORE_ACCEPTED;
}
