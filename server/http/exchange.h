// The requests of one connection and their answers, one after another.
#ifndef SERVER_HTTP_EXCHANGE_H
#define SERVER_HTTP_EXCHANGE_H

#include "server/http/web.h"

// Takes a stream that the port has just accepted.
void exchange_begin(struct web_port *port, struct tcp_stream *stream);

#endif
