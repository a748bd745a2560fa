// The commands that are sent to Redis, and the parts of its replies. Nothing here does I/O.
#ifndef SERVER_STORE_REDIS_COMMAND_H
#define SERVER_STORE_REDIS_COMMAND_H

#include "proto/wire/buffer.h"

#include <hiredis/hiredis.h>

// Some of a command's words, as Redis's protocol has them.
struct redis_words {
    struct buffer bytes;
    size_t count;
};

// All zero is empty. A command that has keys calls a script, and any other is sent as it is.
struct redis_command {
    const char *script; // Its text, or NULL for the connection's own script.
    struct redis_words keys, arguments;
    bool is_incomplete; // A word is missing, for want of memory.
};

// Each copies what it is given.
void command_add_key(struct redis_command *command, const char *prefix, const char *name);
void command_add_bytes(struct redis_command *command, const void *bytes, size_t size);
void command_add_text(struct redis_command *command, const char *text); // NULL is "".
void command_add_number(struct redis_command *command, uint64_t number);
void command_add_instance(struct redis_command *command, uint64_t instance); // 0 is "".

size_t command_size(const struct redis_command *command);

// Appends the command as it goes on the wire. Returns false when out of memory.
bool command_encode(const struct redis_command *command, const char *script_hash,
                    struct buffer *bytes);

// Leaves it empty.
void command_free(struct redis_command *command);

// Each gives nothing, "" or 0 for an element that is missing or of another type.
size_t reply_count(const redisReply *reply);
const redisReply *reply_element(const redisReply *reply, size_t index);
const char *reply_text(const redisReply *reply, size_t index);
size_t reply_size(const redisReply *reply, size_t index);     // Of that text, which may hold NULs.
char *reply_copy_text(const redisReply *reply, size_t index); // From malloc, or NULL if it is "".
int64_t reply_number(const redisReply *reply, size_t index);

// Why Redis has refused the command, or NULL.
const char *reply_error(const redisReply *reply);

#endif
