// TLS to Redis: which certificates are trusted, and which names they must have.
#ifndef SERVER_STORE_REDIS_TLS_H
#define SERVER_STORE_REDIS_TLS_H

#include "volley/rules.h"

#include <openssl/types.h>

// A cluster may send its client to a node by an address that no certificate has, or by a name that
// only that node's has. So either of these names will do.
struct redis_tls_names {
    const char *configured, *dialled;
};

// Trusts the certificates in `ca_file`, or with NULL the system's. Returns NULL on failure.
SSL_CTX *redis_tls_create(const char *ca_file, volley_error *error);
void redis_tls_destroy(SSL_CTX *context);

// `names` must outlive the connection's handshake. Returns NULL when out of memory.
SSL *redis_tls_begin(SSL_CTX *context, struct redis_tls_names *names);

#endif
