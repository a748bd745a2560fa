// The commands that are sent to Redis, and the parts of its replies. Nothing here does I/O.
#ifndef SERVER_STORE_REDIS_COMMAND_H
#define SERVER_STORE_REDIS_COMMAND_H

#include <hiredis/hiredis.h>
#include <stdbool.h>

enum { COMMAND_ARGUMENTS_MAX = 256, COMMAND_NUMBER_BYTES = 24 };

// A command borrows its texts and bytes. It points into itself, so it must stay where it was begun.
struct redis_command {
    int count;
    const char *arguments[COMMAND_ARGUMENTS_MAX];
    size_t sizes[COMMAND_ARGUMENTS_MAX];
    char numbers[COMMAND_ARGUMENTS_MAX][COMMAND_NUMBER_BYTES];
};

void command_add_bytes(struct redis_command *command, const void *bytes, size_t size);
void command_add_text(struct redis_command *command, const char *text); // NULL is "".
void command_add_number(struct redis_command *command, uint64_t number);
void command_add_instance(struct redis_command *command, uint64_t instance); // 0 is "".

// Each gives nothing, "" or 0 for an element that is missing or of another type.
size_t reply_count(const redisReply *reply);
const redisReply *reply_element(const redisReply *reply, size_t index);
const char *reply_text(const redisReply *reply, size_t index);
size_t reply_size(const redisReply *reply, size_t index); // Of that text, which may hold NULs.
int64_t reply_number(const redisReply *reply, size_t index);

#endif
