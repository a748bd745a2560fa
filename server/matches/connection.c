// A client's connection, whichever transport it came by.
#include "server/matches/connection.h"

#include "server/common/log.h"

#include <stdlib.h>

enum { LOG_INTERVAL_US = 100000, LOG_BURST = 50 };

bool connection_need_claims(struct connection *connection, volley_error *error) {
    if (!connection->claims) connection->claims = calloc(1, sizeof *connection->claims);
    return connection->claims || volley_fail(error, "out of memory");
}

void connection_drop_claims(struct connection *connection) {
    free(connection->claims);
    connection->claims = NULL;
}

static void mark_closed(struct connection *connection) {
    if (connection->join) join_cancel(connection->join);
    connection->peer = NULL;
    connection->closed = true;
    buffer_free(&connection->hello_parts);
    connection_drop_claims(connection);
}

void connection_close(struct connection *connection) {
    mark_closed(connection);
    connection->opened_us = connection->table->now_us;
    connection->methods->close(connection);
}

void connection_lost(struct connection *connection) {
    if (connection->peer) {
        entry_enter_game(connection->entry);
        match_drop(connection->peer, connection->table->now_us);
    }
    mark_closed(connection);
}

// Every refusal is counted, but strangers cannot fill the log with them.
void connection_refuse(struct connection *connection, enum refusal refusal, const char *text) {
    struct match_table *table = connection->table;
    uint8_t bytes[VOLLEY_MESSAGE_MAX];
    table->metrics->refusals[refusal]++;
    connection->methods->send(connection, VOLLEY_RELIABLE, bytes,
                              refusal_write(bytes, refusal, text));
    connection_close(connection);
    if (!rate_limit_take(&table->refusals_logged, table->now_us, LOG_INTERVAL_US, LOG_BURST))
        return;
    cJSON *line = log_begin("refused");
    cJSON_AddStringToObject(line, "reason", refusal_label(refusal));
    if (text) json_add_text(line, "message", text);
    log_end(line);
}

void connection_refuse_signature(struct connection *connection, const char *text) {
    const struct peer *peer = peers_find_other_key(&connection->table->store->peers);
    if (peer)
        connection_refuse(connection, REFUSAL_MOVED,
                          connection_address_of(connection, &peer->endpoints));
    else
        connection_refuse(connection, REFUSAL_TOKEN_INVALID, text);
}

void connection_receive(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                        size_t size) {
    connection->table->metrics->bytes_in += size;
    if (connection->peer) {
        watchdog_attribute(&connection->entry->key);
        match_receive(connection->peer, connection->table->now_us, channel, bytes, size);
        return;
    }
    if (connection->closed || connection->join || channel != VOLLEY_RELIABLE) return;

    struct hello hello;
    volley_error why;
    enum hello_progress progress =
        hello_receive(&connection->hello_parts, bytes, size, &hello, &why);
    if (progress == HELLO_READ) join_begin(connection, &hello);
    if (progress == HELLO_MALFORMED) connection_refuse(connection, REFUSAL_MALFORMED, why.message);
    if (progress == HELLO_OTHER_PROTOCOL && !protocol_check(hello.protocol, PROTOCOL_VERSION, &why))
        connection_refuse(connection, REFUSAL_PROTOCOL, why.message);
}
