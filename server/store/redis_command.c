// The commands that are sent to Redis, and the parts of its replies.
#include "server/store/redis_command.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { NUMBER_BYTES = 24 };

// ---- Commands ----

// `kind` is '*' for a count of words, and '$' for the size of one.
static bool append_length(struct buffer *bytes, char kind, size_t length) {
    char line[NUMBER_BYTES];
    return buffer_append(bytes, line,
                         (size_t)snprintf(line, sizeof line, "%c%zu\r\n", kind, length));
}

static bool append_word(struct buffer *bytes, const char *prefix, const void *rest, size_t size) {
    return append_length(bytes, '$', strlen(prefix) + size) &&
           buffer_append(bytes, prefix, strlen(prefix)) && buffer_append(bytes, rest, size) &&
           buffer_append(bytes, "\r\n", 2);
}

void command_add_key(struct redis_command *command, const char *prefix, const char *name) {
    command->is_incomplete |= !append_word(&command->keys.bytes, prefix, name, strlen(name));
    command->keys.count++;
}

void command_add_bytes(struct redis_command *command, const void *bytes, size_t size) {
    command->is_incomplete |= !append_word(&command->arguments.bytes, "", bytes, size);
    command->arguments.count++;
}

void command_add_text(struct redis_command *command, const char *text) {
    command_add_bytes(command, text, text ? strlen(text) : 0);
}

void command_add_number(struct redis_command *command, uint64_t number) {
    char text[NUMBER_BYTES];
    snprintf(text, sizeof text, "%" PRIu64, number);
    command_add_text(command, text);
}

void command_add_instance(struct redis_command *command, uint64_t instance) {
    char text[NUMBER_BYTES];
    snprintf(text, sizeof text, "%016" PRIx64, instance);
    command_add_text(command, instance ? text : "");
}

size_t command_size(const struct redis_command *command) {
    return command->keys.bytes.size + command->arguments.bytes.size;
}

bool command_encode(const struct redis_command *command, const char *script_hash,
                    struct buffer *bytes) {
    const struct redis_words *keys = &command->keys, *arguments = &command->arguments;
    char key_count[NUMBER_BYTES];
    snprintf(key_count, sizeof key_count, "%zu", keys->count);
    const char *const call[] = {command->script ? "EVAL" : "EVALSHA",
                                command->script ? command->script : script_hash, key_count};
    const size_t call_count = keys->count > 0 ? sizeof call / sizeof *call : 0;
    bool is_whole = !command->is_incomplete &&
                    append_length(bytes, '*', call_count + keys->count + arguments->count);
    for (size_t i = 0; i < call_count; i++) is_whole &= append_word(bytes, call[i], NULL, 0);
    return is_whole && buffer_append(bytes, keys->bytes.bytes, keys->bytes.size) &&
           buffer_append(bytes, arguments->bytes.bytes, arguments->bytes.size);
}

void command_free(struct redis_command *command) {
    buffer_free(&command->keys.bytes);
    buffer_free(&command->arguments.bytes);
    *command = (struct redis_command){0};
}

// ---- Replies ----

size_t reply_count(const redisReply *reply) {
    return reply && reply->type == REDIS_REPLY_ARRAY ? reply->elements : 0;
}

const redisReply *reply_element(const redisReply *reply, size_t index) {
    return index < reply_count(reply) ? reply->element[index] : NULL;
}

const char *reply_text(const redisReply *reply, size_t index) {
    const redisReply *element = reply_element(reply, index);
    return element && element->type == REDIS_REPLY_STRING ? element->str : "";
}

size_t reply_size(const redisReply *reply, size_t index) {
    const redisReply *element = reply_element(reply, index);
    return element && element->type == REDIS_REPLY_STRING ? element->len : 0;
}

char *reply_copy_text(const redisReply *reply, size_t index) {
    return reply_size(reply, index) > 0 ? strdup(reply_text(reply, index)) : NULL;
}

int64_t reply_number(const redisReply *reply, size_t index) {
    const redisReply *element = reply_element(reply, index);
    return element && element->type == REDIS_REPLY_INTEGER ? element->integer : 0;
}

const char *reply_error(const redisReply *reply) {
    return reply && reply->type == REDIS_REPLY_ERROR ? reply->str : NULL;
}
