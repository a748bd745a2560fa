// Takes the place of websocket_transport.c in a build that lacks its libraries.
#include "clients/cli/load/transport.h"

struct transport *websocket_transport_open(size_t link_count, const char *ca_file,
                                           struct transport_handlers handlers,
                                           volley_error *error) {
    (void)link_count, (void)ca_file, (void)handlers;
    volley_fail(error, "this build cannot play over ws:// or wss://: use one for Linux that was "
                       "made from source, or the Docker image");
    return NULL;
}
