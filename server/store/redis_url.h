// Where the fleet's Redis is: redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE].
#ifndef SERVER_STORE_REDIS_URL_H
#define SERVER_STORE_REDIS_URL_H

#include "volley/rules.h"

enum { REDIS_URL_BYTES = 1024, REDIS_FIELD_BYTES = 256 };

// What the URL leaves out is "".
struct redis_url {
    char user[REDIS_FIELD_BYTES], password[REDIS_FIELD_BYTES], host[REDIS_FIELD_BYTES];
    int port;
    char database[8];
    bool uses_tls;
};

// The error does not repeat the text, which may hold a secret.
bool redis_url_parse(const char *text, struct redis_url *url, volley_error *error);

#endif
