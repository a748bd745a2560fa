// Where clients reach a server, as Agones or an operator says.
#ifndef SERVER_OUTBOUND_PLACEMENT_H
#define SERVER_OUTBOUND_PLACEMENT_H

#include "host/net/address.h"

// A host and its two ports. What is not known is "" or 0.
struct placement {
    char host[HOST_NAME_BYTES];
    int port, http_port;
};

#endif
