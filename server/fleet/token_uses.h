// The uses of tokens, as the servers of a fleet share them.
//
// A token is for one match's name, and only the owner of that name admits it. So the uses travel
// with the name: its owner writes them with the journal, and the next owner reads them as it takes
// the name. No join waits for Redis, and none is let in twice while Redis is down.
//
// A use is a line: the token's id, its expiry, the instance, whether that began, and the ticket.
#ifndef SERVER_FLEET_TOKEN_USES_H
#define SERVER_FLEET_TOKEN_USES_H

#include "server/matches/used_tokens.h"

bool token_use_write(struct buffer *lines, const struct used_token *token);

// Adds each use to those that this server knows.
void token_uses_learn(struct used_tokens *used, const char *lines);

#endif
