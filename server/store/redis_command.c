// The commands that are sent to Redis, and the parts of its replies.
#include "server/store/redis_command.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void command_add_bytes(struct redis_command *command, const void *bytes, size_t size) {
    assert(command->count < COMMAND_ARGUMENTS_MAX);
    command->arguments[command->count] = size > 0 ? bytes : "";
    command->sizes[command->count++] = size;
}

void command_add_text(struct redis_command *command, const char *text) {
    command_add_bytes(command, text, text ? strlen(text) : 0);
}

void command_add_number(struct redis_command *command, uint64_t number) {
    char *text = command->numbers[command->count];
    snprintf(text, COMMAND_NUMBER_BYTES, "%" PRIu64, number);
    command_add_text(command, text);
}

void command_add_instance(struct redis_command *command, uint64_t instance) {
    char *text = command->numbers[command->count];
    snprintf(text, COMMAND_NUMBER_BYTES, "%016" PRIx64, instance);
    command_add_text(command, instance ? text : "");
}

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

int64_t reply_number(const redisReply *reply, size_t index) {
    const redisReply *element = reply_element(reply, index);
    return element && element->type == REDIS_REPLY_INTEGER ? element->integer : 0;
}
