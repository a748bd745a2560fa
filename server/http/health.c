// --health-check, for a container that has no shell and no other program.
#include "server/http/health.h"

#include "host/system/file.h"
#include "server/backend/fetch.h"

#include <stdlib.h>
#include <string.h>

enum { HEALTH_CHECK_MS = 3000, ADDRESS_BYTES = 64 };

// A port with TLS answers this in plain text too, so the check needs no name and no authority.
static void write_address(char address[ADDRESS_BYTES], const char *bind, int port) {
    const char *host = strcmp(bind, "0.0.0.0") == 0 ? "127.0.0.1" : bind;
    snprintf(address, ADDRESS_BYTES, "http://%s:%d/healthz", host, port);
}

void health_note_address(const struct web_options *web, int port) {
    if (!web->health_file) return;
    char address[ADDRESS_BYTES];
    write_address(address, web->bind, port);
    file_write(web->health_file, address, strlen(address), FILE_SHARED, NULL);
}

static bool find_address(const struct web_options *web, struct url *url, volley_error *error) {
    const char *path = web->health_file;
    size_t size;
    char *noted = path ? file_read(path, ADDRESS_BYTES, &size, NULL) : NULL;
    const bool is_noted = noted && url_parse(noted, url, NULL);
    free(noted);
    if (is_noted) return true;
    char address[ADDRESS_BYTES];
    write_address(address, web->bind, (int)web->port);
    return url_parse(address, url, error);
}

bool health_check(const struct web_options *web, volley_error *error) {
    struct url url;
    if (!find_address(web, &url, error)) return false;
    struct fetch_client client = {0};
    volley_error why;
    const bool healthy =
        fetch(&client, &(struct fetch_request){"GET", &url, NULL, HEALTH_CHECK_MS}, &why);
    fetch_client_close(&client);
    if (healthy) return true;
    return volley_fail(error, "no healthy server answers at %s:%d: %s", url.host, url.port,
                       why.message);
}
