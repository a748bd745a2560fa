// The requests of a match's lifecycle, as a fleet answers them.
//
// A call of the script costs Redis as much as several writes within it. So a server sends its saves
// together, at most once in BATCH_INTERVAL_US. Any other write goes at once. Saves that only
// lengthen a journal have a batch of their own, in a shorter form.
#include "server/store/redis_internal.h"

#include "host/system/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    BATCH_INTERVAL_US = 200000,
    BATCH_BYTES_MAX = 256 << 10,
    BATCH_WRITES_MAX = 256, // Lua passes at most 8,000 values to a function.
};

// ---- Answers ----

enum { FENCE = 1, STORED_SIZE, MUST_END, WAITS_UNTIL, OWNER, MORE };

// The file's name becomes a path here, so it is not taken on trust.
static void read_taken_match(struct match_write *write, const redisReply *reply) {
    enum { FILE_NAME = MORE, RECORD, KEYFRAME, JOURNAL };
    struct write_answer *answer = &write->answer;
    const char *file = reply_text(reply, FILE_NAME);
    if (strncmp(file, MATCH_PREFIX, strlen(MATCH_PREFIX)) == 0 && !strchr(file, '/'))
        snprintf(answer->file_name, FILE_NAME_BYTES, "%.*s", (int)strcspn(file, "."), file);
    answer->record_text = reply_copy_text(reply, RECORD);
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
        store_queue_answer(&write->request, write->request.verdict, write->request.why);
}

static void take_write_reply(void *context, const redisReply *reply) {
    struct match_write *write = context;
    if (reply && reply->type == REDIS_REPLY_INTEGER) { // An append has been accepted.
        store_queue_answer(&write->request, STORE_ACCEPTED, NULL);
        return;
    }
    const bool is_accepted = fleet_take_verdict(&write->request, reply, true);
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

static void finish_unsent(struct match_write *write) {
    fleet_take_verdict(&write->request, NULL, false);
    finish_write(write);
}

// A reply that has no answer for each write stands for them all.
static void take_batch_reply(void *context, const redisReply *reply) {
    struct work_list writes = {context};
    const redisReply *answers = reply_element(reply, 1);
    size_t index = 0;
    for (struct work *write; (write = work_list_pop(&writes)); index++)
        take_write_reply(write, answers ? reply_element(answers, index) : reply);
}

// ---- Requests ----

static void declare_keys(const struct redis_store *fleet, struct redis_command *command,
                         const struct match_write *write) {
    char instance[INSTANCE_TEXT_BYTES];
    instance_to_text(write->key.instance, instance);
    fleet_declare_key(fleet, command, "journal", instance);
    fleet_declare_key(fleet, command, "keyframe", instance);
}

static void send_take(struct redis_store *fleet, struct match_write *write) {
    struct redis_command command = fleet_command(fleet, "take");
    declare_keys(fleet, &command, write);
    command_add_text(&command, write->key.name);
    command_add_instance(&command, write->key.instance);
    command_add_number(&command, write->has_copy);
    command_add_number(&command, write->what.fence);
    command_add_number(&command, write->has_players);
    if (!fleet_ask(fleet, &command, take_write_reply, write)) finish_unsent(write);
}

static void send_confirmation(struct redis_store *fleet, struct match_write *write) {
    struct redis_command command = fleet_command(fleet, "confirm");
    command_add_text(&command, write->key.name);
    command_add_instance(&command, write->key.instance);
    command_add_number(&command, write->what.fence);
    if (!fleet_ask(fleet, &command, take_write_reply, write)) finish_unsent(write);
}

// The webhook goes into Redis with the result, so that it is owed even if this server dies at once.
static void add_ending(const struct redis_store *fleet, struct redis_command *command,
                       const struct match_write *write) {
    const char kind = (char)write->record->result_kind;
    const struct stored_webhook *webhook = &write->webhook;
    char *event = NULL;
    if (webhook->id &&
        asprintf(&event, "%016" PRIu64 " %s", webhook->created_unix_us, webhook->body) < 0) {
        command->is_incomplete = true;
        return;
    }
    command_add_bytes(command, &kind, 1);
    command_add_text(command, write->record->result);
    command_add_number(command, fleet->options.keep_s);
    command_add_text(command, webhook->id);
    command_add_text(command, event);
    free(event);
}

// A Redis that is full would not take the journal, which grows meanwhile. So that is left out.
static void add_write(const struct redis_store *fleet, struct redis_command *command,
                      const struct match_write *write, uint64_t file_list) {
    enum { ARGUMENTS = 13, ARGUMENTS_OF_AN_END = 17 };
    static const char *const ACTIONS[] = {[ACTION_CREATE] = "create",
                                          [ACTION_SAVE] = "save",
                                          [ACTION_HAND_OVER] = "hand",
                                          [ACTION_END] = "end"};
    const struct lifecycle_request *what = &write->what;
    const bool only_checks = what->action == ACTION_SAVE && what->size > 0 && fleet->is_full;
    const size_t size = only_checks ? 0 : what->size;
    const bool has_keyframe = what->parts & PART_KEYFRAME && !only_checks;
    char file[FILE_NAME_BYTES + sizeof REPLAY_SUFFIX];
    snprintf(file, sizeof file, "%s" REPLAY_SUFFIX, write->record->file_name);
    declare_keys(fleet, command, write);
    command_add_number(command, what->action == ACTION_END ? ARGUMENTS_OF_AN_END : ARGUMENTS);
    command_add_text(command, write->key.name);
    command_add_instance(command, write->key.instance);
    command_add_text(command, only_checks ? "check" : ACTIONS[what->action]);
    command_add_number(command, what->fence);
    command_add_number(command, what->offset);
    command_add_bytes(command, size > 0 ? write->journal->bytes + what->offset : NULL, size);
    command_add_number(command, write->has_players);
    command_add_text(command, file);
    command_add_text(command, write->summary);
    command_add_instance(command, file_list);
    command_add_text(command, write->record_text);
    command_add_bytes(command, write->keyframe->bytes, has_keyframe ? write->keyframe->size : 0);
    if (what->action == ACTION_END)
        add_ending(fleet, command, write);
    else if (what->action == ACTION_HAND_OVER)
        command_add_text(command, write->new_owner);
    else
        command_add_instance(command, write->displaced_instance);
}

static bool is_append(const struct redis_store *fleet, const struct lifecycle_request *what) {
    return what->action == ACTION_SAVE && what->offset > 0 && what->size > 0 && !what->parts &&
           !fleet->is_full;
}

// fleet.lua says what a position is.
static void add_position(const struct redis_store *fleet, struct redis_command *command,
                         const struct match_write *write, uint64_t file_list, size_t size) {
    char list[INSTANCE_TEXT_BYTES] = "", position[96];
    if (file_list) instance_to_text(file_list, list);
    snprintf(position, sizeof position, "%s %" PRIu64 " %d %s %zu", fleet->id, write->what.fence,
             write->has_players, list, size);
    command_add_text(command, position);
}

static void add_append(const struct redis_store *fleet, struct redis_command *command,
                       const struct match_write *write, uint64_t file_list) {
    const struct lifecycle_request *what = &write->what;
    char instance[INSTANCE_TEXT_BYTES], id[sizeof instance + sizeof write->key.name];
    instance_to_text(write->key.instance, instance);
    snprintf(id, sizeof id, "%s%s", instance, write->key.name);
    fleet_declare_key(fleet, command, "journal", instance);
    command_add_text(command, id);
    add_position(fleet, command, write, file_list, what->offset);
    add_position(fleet, command, write, file_list, what->offset + what->size);
    command_add_bytes(command, write->journal->bytes + what->offset, what->size);
    command_add_text(command, write->summary);
}

// ---- New matches whose files are on their way ----

struct creation {
    struct work work;
    struct match_write *write;
    struct redis_command command;
};

static void put_off_creation(struct redis_store *fleet, struct match_write *write,
                             uint64_t file_list) {
    struct creation *creation = malloc(sizeof *creation);
    if (!creation) {
        finish_unsent(write);
        return;
    }
    *creation = (struct creation){.write = write, .command = fleet_command(fleet, "write")};
    add_write(fleet, &creation->command, write, file_list);
    write->request.work.next = NULL;
    work_list_push(&fleet->creations, &creation->work);
}

static void update_creations(struct redis_store *fleet) {
    struct work_list waiting = fleet->creations;
    fleet->creations = (struct work_list){0};
    for (struct work *work; (work = work_list_pop(&waiting));) {
        struct creation *creation = (struct creation *)work;
        struct match_write *write = creation->write;
        const uint64_t file_list = file_copy_use(fleet, write->files);
        if (file_copy_has(fleet, file_list)) {
            if (!fleet_ask(fleet, &creation->command, take_batch_reply, write))
                finish_unsent(write);
        } else if (!fleet->knows_epoch || fleet->is_releasing_lease) {
            finish_unsent(write);
        } else if (fleet->is_full || fleet->files.refused_list == file_list) {
            store_queue_answer(&write->request, STORE_UNAVAILABLE,
                               fleet->is_full ? FLEET_IS_FULL : FLEET_REFUSES);
            fleet->files.refused_list = 0;
        } else {
            work_list_push(&fleet->creations, work);
            continue;
        }
        command_free(&creation->command);
        free(creation);
    }
}

// ---- Batches ----

static void send_batch(struct redis_store *fleet, struct write_batch *batch, bool must_go) {
    struct work_list writes = batch->writes;
    const uint64_t now_us = clock_now_us();
    if (!writes.first || (!must_go && now_us < batch->sent_us + BATCH_INTERVAL_US)) return;
    batch->writes = (struct work_list){0};
    batch->count = 0;
    batch->sent_us = now_us;
    if (fleet_ask(fleet, &batch->command, take_batch_reply, writes.first)) return;
    for (struct work *write; (write = work_list_pop(&writes));)
        finish_unsent((struct match_write *)write);
}

void fleet_send_writes(struct redis_store *fleet, bool must_go) {
    update_creations(fleet);
    send_batch(fleet, &fleet->appends, must_go);
    send_batch(fleet, &fleet->other_writes, must_go);
}

static void add_to_batch(struct redis_store *fleet, struct match_write *write, uint64_t file_list) {
    const bool appends = is_append(fleet, &write->what);
    struct write_batch *batch = appends ? &fleet->appends : &fleet->other_writes;
    if (batch->count++ == 0) batch->command = fleet_command(fleet, appends ? "append" : "write");
    (appends ? add_append : add_write)(fleet, &batch->command, write, file_list);
    work_list_push(&batch->writes, &write->request.work);
    send_batch(fleet, batch,
               write->what.action != ACTION_SAVE || batch->count == BATCH_WRITES_MAX ||
                   command_size(&batch->command) >= BATCH_BYTES_MAX);
}

// Journals wait while much is on its way, so that they hold up no renewal. A match that is to move
// plays on until Redis has its files.
void fleet_write(struct store *store, struct match_write *write) {
    struct redis_store *fleet = store->state;
    const enum store_action action = write->what.action;
    const uint64_t file_list = file_copy_use(fleet, write->files);
    if (!fleet->knows_epoch || fleet->is_releasing_lease ||
        (action == ACTION_SAVE && !redis_has_room(&fleet->redis)) ||
        (action == ACTION_HAND_OVER && !file_copy_has(fleet, file_list))) {
        finish_unsent(write);
    } else if (action == ACTION_TAKE) {
        send_take(fleet, write);
    } else if (action == ACTION_CONFIRM) {
        send_confirmation(fleet, write);
    } else if (action == ACTION_CREATE && !file_copy_has(fleet, file_list)) {
        put_off_creation(fleet, write, file_list);
    } else {
        add_to_batch(fleet, write, file_list);
    }
}
