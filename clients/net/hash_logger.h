// Writes a session's hash log.
#ifndef CLIENTS_NET_HASH_LOGGER_H
#define CLIENTS_NET_HASH_LOGGER_H

#include "volley/session.h"

struct hash_logger;

struct hash_logger *hash_logger_open(volley_session *session, const char *match, const char *path,
                                     volley_error *error);
void hash_logger_close(struct hash_logger *logger); // NULL is fine.

#endif
