// Writes a session's hash log.
#ifndef CLIENTS_NET_LOGGER_H
#define CLIENTS_NET_LOGGER_H

#include "volley/session.h"

struct logger;

struct logger *logger_open(volley_session *session, const char *match, const char *path,
                           volley_error *error);
void logger_close(struct logger *logger); // NULL is fine.

#endif
