// A client's connection, whichever transport it came by.
#include "server/transport/connection.h"

#include "server/fleet/visits.h"
#include "server/log.h"
#include "server/server.h"

enum { LOG_INTERVAL_US = 100000, LOG_BURST = 50 };

void connection_close(struct connection *connection) {
    if (connection->visit) visit_cancel(connection->visit);
    connection->peer = NULL;
    connection->closed = true;
    buffer_free(&connection->hello_parts);
    connection->opened_us = connection->server->now_us;
    connection->methods->close(connection);
}

void connection_lost(struct connection *connection) {
    if (connection->visit) visit_cancel(connection->visit);
    if (connection->peer) match_drop(connection->peer, connection->server->now_us);
    connection->peer = NULL;
    connection->closed = true;
    buffer_free(&connection->hello_parts);
}

// Every refusal is counted, but strangers cannot fill the log with them.
void connection_refuse(struct connection *connection, enum refusal refusal, const char *text) {
    struct server *server = connection->server;
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    server->metrics.refusals[refusal]++;
    connection->methods->send(connection, VOLLEY_RELIABLE, bytes,
                              refusal_write(bytes, refusal, text));
    connection_close(connection);
    if (!rate_limit_take(&server->refusals_logged, server->now_us, LOG_INTERVAL_US, LOG_BURST))
        return;
    cJSON *line = log_begin("refused");
    cJSON_AddStringToObject(line, "reason", refusal_label(refusal));
    if (text) json_add_text(line, "message", text);
    log_end(line);
}
