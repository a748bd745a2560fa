// The store's requests as a fleet answers them: commands of fleet.lua, and their replies.
#include "server/store/redis_internal.h"

#include "host/system/clock.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static struct redis_store *fleet_of(const struct store_request *request) {
    return request->store->state;
}

// Notes the verdict of a reply, or of a command that was not sent or not answered.
static bool take_verdict(struct store_request *request, const redisReply *reply, bool was_sent) {
    const struct store *store = request->store;
    request->verdict = fleet_verdict(fleet_of(request), reply);
    if (!was_sent && (store->is_reachable || !store->has_tried)) request->verdict = STORE_DEFERRED;
    request->why = request->verdict == STORE_UNAVAILABLE ? FLEET_IS_DOWN : FLEET_IS_REFILLING;
    return request->verdict == STORE_ACCEPTED;
}

static void finish(struct store_request *request) {
    store_queue_answer(request, request->verdict, request->why);
}

static char *copy_text(const redisReply *reply, size_t index) {
    return reply_size(reply, index) > 0 ? strdup(reply_text(reply, index)) : NULL;
}

// ---- Writes ----

enum { FENCE = 1, STORED_SIZE, MUST_END, WAITS_UNTIL, OWNER, MORE };

// The file's name becomes a path here, so it is not taken on trust.
static void read_taken_match(struct match_write *write, const redisReply *reply) {
    enum { FILE_NAME = MORE, RECORD, KEYFRAME, JOURNAL };
    struct write_answer *answer = &write->answer;
    const char *file = reply_text(reply, FILE_NAME);
    if (strncmp(file, MATCH_PREFIX, strlen(MATCH_PREFIX)) == 0 && !strchr(file, '/'))
        snprintf(answer->file_name, FILE_NAME_BYTES, "%.*s", (int)strcspn(file, "."), file);
    answer->record_text = copy_text(reply, RECORD);
    answer->journal_size = reply_size(reply, JOURNAL);
    if (answer->journal_size == 0) return;
    if (!buffer_append(&answer->replay, reply_text(reply, JOURNAL), answer->journal_size) ||
        !buffer_append(&answer->replay, reply_text(reply, KEYFRAME), reply_size(reply, KEYFRAME)))
        write->request.verdict = STORE_UNAVAILABLE;
}

// The answer to an ending waits for the database, so that the result is then on the disk: as one
// that counts if Redis has accepted it, and in the match's record if not.
static void finish_write(struct match_write *write) {
    if (write->what.action == ACTION_END)
        store_run(write->request.store, &write->request.work, work_nothing, store_call_done);
    else
        finish(&write->request);
}

static void take_write_reply(void *context, const redisReply *reply) {
    struct match_write *write = context;
    const bool is_accepted = take_verdict(&write->request, reply, true);
    write->answer = (struct write_answer){
        .fence = (uint64_t)reply_number(reply, FENCE),
        .stored_size = (size_t)reply_number(reply, STORED_SIZE),
        .must_end = reply_number(reply, MUST_END),
        .waits_until_unix_s = (uint32_t)reply_number(reply, WAITS_UNTIL),
        .owner = endpoints_of_advert(reply_text(reply, OWNER)),
    };
    if (is_accepted && write->what.action == ACTION_TAKE) read_taken_match(write, reply);
    if (is_accepted && write->what.action == ACTION_END)
        store_add_rows(write->request.store,
                       store_rows_of_result(write, (uint64_t)reply_number(reply, MORE)));
    finish_write(write);
}

// The webhook goes into Redis with the result, so that it is owed even if this server dies at once.
static bool send_ending(struct redis_store *fleet, struct redis_command *command,
                        struct match_write *write) {
    const char kind = (char)write->record->result_kind;
    const struct stored_webhook *webhook = &write->webhook;
    char *event = NULL;
    if (webhook->id &&
        asprintf(&event, "%016" PRIu64 " %s", webhook->created_unix_us, webhook->body) < 0)
        return false;
    command_add_bytes(command, &kind, 1);
    command_add_text(command, write->record->result);
    command_add_number(command, fleet->options.keep_s);
    command_add_text(command, webhook->id);
    command_add_text(command, event);
    const bool is_sent = fleet_ask(fleet, command, take_write_reply, write);
    free(event);
    return is_sent;
}

static bool send_write(struct redis_store *fleet, struct match_write *write) {
    static const char *const ACTIONS[] = {[ACTION_CREATE] = "create",
                                          [ACTION_SAVE] = "save",
                                          [ACTION_HAND_OVER] = "hand",
                                          [ACTION_END] = "end"};
    const struct lifecycle_request *what = &write->what;
    struct redis_command command;
    fleet_command(fleet, &command, what->action == ACTION_TAKE ? "take" : "write");
    command_add_text(&command, write->key.name);
    command_add_instance(&command, write->key.instance);
    if (what->action == ACTION_TAKE) {
        command_add_number(&command, write->has_copy);
        command_add_number(&command, what->fence);
        command_add_number(&command, write->has_players);
        return fleet_ask(fleet, &command, take_write_reply, write);
    }
    char file[FILE_NAME_BYTES + sizeof REPLAY_SUFFIX];
    snprintf(file, sizeof file, "%s" REPLAY_SUFFIX, write->record->file_name);
    command_add_text(&command, ACTIONS[what->action]);
    command_add_number(&command, what->fence);
    command_add_number(&command, what->offset);
    command_add_bytes(&command, what->size ? write->journal->bytes + what->offset : NULL,
                      what->size);
    command_add_number(&command, write->has_players);
    command_add_text(&command, file);
    command_add_text(&command, write->summary);
    command_add_text(&command, write->record_text);
    command_add_bytes(&command, write->keyframe->bytes,
                      what->parts & PART_KEYFRAME ? write->keyframe->size : 0);
    if (what->action == ACTION_END) return send_ending(fleet, &command, write);
    if (what->action == ACTION_HAND_OVER)
        command_add_text(&command, write->new_owner);
    else
        command_add_instance(&command, write->displaced_instance);
    return fleet_ask(fleet, &command, take_write_reply, write);
}

// Journals wait while much is on its way, so that they hold up no renewal.
void fleet_write(struct store *store, struct match_write *write) {
    struct redis_store *fleet = store->state;
    const bool must_wait = write->what.action == ACTION_SAVE && !redis_has_room(&fleet->redis);
    if (!must_wait && !fleet->is_releasing_lease && send_write(fleet, write)) return;
    take_verdict(&write->request, NULL, false);
    finish_write(write);
}

// ---- Lookups ----

static struct match_standing read_standing(const struct redis_store *fleet, const char *owner,
                                           int64_t lease_left_ms) {
    struct match_standing standing = {OWNER_SILENT};
    if (lease_left_ms <= 0) standing = (struct match_standing){OWNER_LAPSED, -lease_left_ms * 1000};
    if (lease_left_ms > LEASE_FRESH_MS) standing.owner = OWNER_LIVE;
    if (strcmp(owner, fleet->id) == 0) standing.owner = OWNER_SELF;
    if (!owner[0]) standing.owner = OWNER_NONE;
    return standing;
}

static void take_lookup_reply(void *context, const redisReply *reply) {
    enum { REFILLING = 1, TOKEN, SET_UP, FAULTY, BEGAN, OWNER_ID, LEASE_LEFT, ADVERT, INSTANCE };
    enum { OVER_MS = INSTANCE + 1, RECORD, SUMMARY };
    struct match_lookup *lookup = context;
    struct lookup_answer *answer = &lookup->answer;
    const struct redis_store *fleet = fleet_of(&lookup->request);
    if (take_verdict(&lookup->request, reply, true)) {
        const uint64_t now_us = clock_now_us();
        const bool is_whole =
            !reply_number(reply, REFILLING) && now_us >= fleet->may_lack_data_until_us;
        if (reply_size(reply, TOKEN) > 0 && !answer->token.match_began)
            answer->token = token_use_read(reply_text(reply, TOKEN));
        answer->is_set_up_name |= reply_number(reply, SET_UP) != 0;
        answer->is_faulty_name |= reply_number(reply, FAULTY) != 0;
        answer->instance_began |= reply_number(reply, BEGAN) != 0;
        answer->standing =
            read_standing(fleet, reply_text(reply, OWNER_ID), reply_number(reply, LEASE_LEFT));
        answer->over_ms = (uint64_t)reply_number(reply, OVER_MS);
        answer->standing.is_over = answer->over_ms > 0;
        answer->standing.trusts_absence = is_whole && lease_is_held(&fleet->lease, now_us);
        answer->standing.trusts_lapses = is_whole && lease_trusts_lapses(&fleet->lease, now_us);
        answer->owner = endpoints_of_advert(reply_text(reply, ADVERT));
        answer->instance = strtoull(reply_text(reply, INSTANCE), NULL, 16);
        answer->record_text = copy_text(reply, RECORD);
        answer->summary = copy_text(reply, SUMMARY);
    }
    lookup->request.done(&lookup->request);
}

// This server's own database has been asked first, since Redis may not have heard all of it yet.
static void ask_redis_too(struct work *work) {
    struct match_lookup *lookup = (struct match_lookup *)work;
    struct redis_store *fleet = fleet_of(&lookup->request);
    char token_id[2 * TOKEN_ID_SIZE + 1] = "";
    if (lookup->has_token)
        sodium_bin2hex(token_id, sizeof token_id, lookup->token_id, TOKEN_ID_SIZE);
    lookup->answer.standing = (struct match_standing){0};
    struct redis_command command;
    fleet_command(fleet, &command, "find");
    command_add_text(&command, lookup->key.name);
    command_add_instance(&command, lookup->key.instance);
    command_add_number(&command, lookup->wants_instance);
    command_add_text(&command, token_id);
    command_add_number(&command, lookup->must_end);
    command_add_number(&command, lookup->waits_until_unix_s);
    if (fleet_ask(fleet, &command, take_lookup_reply, lookup)) return;
    take_verdict(&lookup->request, NULL, false);
    lookup->request.done(&lookup->request);
}

void fleet_find(struct store *store, struct match_lookup *lookup) {
    store_run(store, &lookup->request.work, sqlite_store_look_up, ask_redis_too);
}

// ---- Lists ----

static cJSON *read_item(enum list_kind kind, const redisReply *items, size_t index) {
    if (kind == LIST_RESULTS) return cJSON_CreateRaw(reply_text(items, index));
    if (kind != LIST_MATCHES) return cJSON_CreateString(reply_text(items, index));
    const redisReply *match = reply_element(items, index);
    const char *const texts[] = {reply_text(match, 0), reply_text(match, 1), reply_text(match, 2)};
    return cJSON_CreateStringArray(texts, 3);
}

// Redis gives a list a piece at a time, so that a long one holds up no other server's writes.
static void take_list_reply(void *context, const redisReply *reply) {
    struct list_request *list = context;
    const redisReply *items = reply_element(reply, 2);
    take_verdict(&list->request, reply, true);
    if (list->kind == LIST_FILE && reply_size(reply, 1) > 0)
        buffer_append(&list->bytes, reply_text(reply, 1), reply_size(reply, 1));
    for (size_t i = 0; i < reply_count(items) && list->limit > 0; i++, list->limit--)
        cJSON_AddItemToArray(list->items, read_item(list->kind, items, i));
    if (list->kind == LIST_FILE || reply_size(reply, 1) == 0 || list->limit == 0) {
        finish(&list->request);
        return;
    }
    snprintf(list->name, sizeof list->name, "%s", reply_text(reply, 1));
    fleet_list(list->request.store, list);
}

void fleet_list(struct store *store, struct list_request *list) {
    static const char *const OPERATIONS[] = {"matches", "results", "names", "names", "file"};
    struct redis_store *fleet = store->state;
    struct redis_command command;
    fleet_command(fleet, &command, OPERATIONS[list->kind]);
    if (list->has_cursor)
        command_add_number(&command, list->cursor);
    else
        command_add_text(&command, list->name);
    if (list->kind == LIST_REPLAYS || list->kind == LIST_BUNDLES)
        command_add_text(&command, list->kind == LIST_REPLAYS ? "replays" : "bundles");
    else
        command_add_number(&command, list->kind == LIST_MATCHES ? LEASE_FRESH_MS : list->limit);
    const bool may_miss =
        list->kind == LIST_RESULTS && clock_now_us() < fleet->may_lack_data_until_us;
    if (!may_miss && fleet_ask(fleet, &command, take_list_reply, list)) return;
    take_verdict(&list->request, NULL, false);
    finish(&list->request);
}
