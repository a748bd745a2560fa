// The WebSocket transport. Each binary message is a byte for the channel, then one of ours.
#ifndef SERVER_TRANSPORT_WEBSOCKET_H
#define SERVER_TRANSPORT_WEBSOCKET_H

#include "proto/wire/buffer.h"
#include "server/http/request_reader.h"
#include "server/http/tcp.h"

struct server;

bool websocket_is_asked_for(const struct request_reader *reader);

// Takes the stream over, with the bytes that came after the request; or leaves it as it is, and
// gives the answer to send.
bool websocket_accept(struct server *server, struct tcp_stream *stream,
                      const struct request_reader *reader, const struct buffer *unread,
                      struct response *refusal);

#endif
