// getaddrinfo and socklen_t.
#include <ws2tcpip.h>
