// Which addresses a server gives out as its own.
//
// Each part comes from the first that has it: --advertise and --advertise-url; what Agones has
// assigned; what the server has bound. One that has bound every address gives its machine's first.
#ifndef SERVER_ADVERTISE_H
#define SERVER_ADVERTISE_H

#include "server/outbound/placement.h"
#include "server/settings.h"
#include "server/store/peers.h"

// Reads --advertise, which is HOST or HOST:PORT.
bool advertise_parse(const char *text, struct placement *placement, volley_error *error);
bool advertise_check_url(const char *text, volley_error *error);

struct endpoints advertise_choose(const struct settings *settings, const struct placement *assigned,
                                  int port, int http_port);

#endif
