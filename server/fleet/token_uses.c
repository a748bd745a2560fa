// The uses of tokens, as the servers of a fleet share them.
#include "server/fleet/token_uses.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool token_use_write(struct buffer *lines, const struct used_token *token) {
    const struct token_history *history = &token->history;
    char id[2 * TOKEN_ID_SIZE + 1], ticket[2 * VOLLEY_TICKET_SIZE + 1];
    char line[sizeof id + sizeof ticket + 40];
    sodium_bin2hex(id, sizeof id, token->id, TOKEN_ID_SIZE);
    sodium_bin2hex(ticket, sizeof ticket, history->ticket, VOLLEY_TICKET_SIZE);
    int size = snprintf(line, sizeof line, "%s %" PRIu32 " %016" PRIx64 " %d %s\n", id,
                        token->expires_unix_s, history->instance, history->match_began, ticket);
    return buffer_append(lines, line, (size_t)size);
}

static bool read_hex(const char *text, uint8_t *bytes, size_t size) {
    size_t read = 0;
    sodium_hex2bin(bytes, size, text, strnlen(text, 2 * size), NULL, &read, NULL);
    return read == size;
}

static bool read_use(const char *line, struct used_token *token) {
    char *rest;
    *token = (struct used_token){.history.used = true};
    if (!read_hex(line, token->id, TOKEN_ID_SIZE)) return false;
    token->expires_unix_s = (uint32_t)strtoul(line + 2 * TOKEN_ID_SIZE, &rest, 10);
    token->history.instance = strtoull(rest, &rest, 16);
    token->history.match_began = strtoul(rest, &rest, 10) != 0;
    return *rest == ' ' && read_hex(rest + 1, token->history.ticket, VOLLEY_TICKET_SIZE);
}

void token_uses_learn(struct used_tokens *used, const char *lines) {
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1) {
        struct used_token token;
        if (read_use(lines, &token)) used_tokens_learn(used, &token);
    }
}
