// Where the fleet's Redis is.
#include "server/store/redis_url.h"

#include "server/common/percent.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCHEME "redis://"
#define TLS_SCHEME "rediss://"
#define DIGITS "0123456789"

enum { DEFAULT_PORT = 6379 };

static bool decode(const char *text, size_t size, char field[REDIS_FIELD_BYTES]) {
    char decoded[REDIS_URL_BYTES];
    snprintf(decoded, sizeof decoded, "%.*s", (int)size, text);
    if (!percent_decode(decoded, PLUS_IS_PLUS)) return false;
    return snprintf(field, REDIS_FIELD_BYTES, "%s", decoded) < REDIS_FIELD_BYTES;
}

// As for redis-cli, a single word is the password.
static bool read_login(const char *text, size_t size, struct redis_url *url) {
    const char *colon = memchr(text, ':', size);
    if (!colon) return decode(text, size, url->password);
    const size_t user_size = (size_t)(colon - text);
    return decode(text, user_size, url->user) &&
           decode(colon + 1, size - user_size - 1, url->password);
}

bool redis_url_parse(const char *text, struct redis_url *url, volley_error *error) {
    *url = (struct redis_url){.port = DEFAULT_PORT};
    url->uses_tls = strncmp(text, TLS_SCHEME, strlen(TLS_SCHEME)) == 0;
    if (!url->uses_tls && strncmp(text, SCHEME, strlen(SCHEME)) != 0)
        return volley_fail(error, "the address must begin with " SCHEME " or " TLS_SCHEME);
    if (strlen(text) >= REDIS_URL_BYTES) return volley_fail(error, "the address is too long");
    text += strlen(url->uses_tls ? TLS_SCHEME : SCHEME);

    const char *login_end = strrchr(text, '@');
    if (login_end && !read_login(text, (size_t)(login_end - text), url))
        return volley_fail(error, "the user or password is too long, or has a %% that is not %%XX");
    if (login_end) text = login_end + 1;

    const size_t host_size = strcspn(text, ":/?# ");
    if (text[0] == '[') return volley_fail(error, "the host must be a name or an IPv4 address");
    if (host_size == 0 || host_size >= sizeof url->host)
        return volley_fail(error, "the address has no host");
    memcpy(url->host, text, host_size);
    text += host_size;

    if (*text == ':') {
        const long port = strtol(++text, NULL, 10);
        if (strspn(text, DIGITS) == 0 || port < 1 || port > UINT16_MAX)
            return volley_fail(error, "the address has a wrong port");
        url->port = (int)port;
        text += strspn(text, DIGITS);
    }
    if (!*text) return true;
    if (*text++ != '/' || text[strspn(text, DIGITS)] || strlen(text) >= sizeof url->database)
        return volley_fail(error, "only the number of a database may follow the host and port");
    strcpy(url->database, text);
    return true;
}
