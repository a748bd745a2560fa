// The server's metrics, in Prometheus's text format. docs/monitoring.md lists them all.
#ifndef SERVER_HTTP_PROMETHEUS_H
#define SERVER_HTTP_PROMETHEUS_H

#include <stdio.h>

struct server;

void prometheus_write(const struct server *server, FILE *out);

#endif
