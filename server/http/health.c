// --health-check, for a container that has no shell and no other program.
#include "server/http/health.h"

#include "host/system/file.h"
#include "server/outbound/fetch.h"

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

bool health_check(const struct web_options *web, volley_error *error) {
    char address[ADDRESS_BYTES];
    size_t size;
    char *noted =
        web->health_file ? file_read(web->health_file, ADDRESS_BYTES - 1, &size, NULL) : NULL;
    if (noted && fetch_check_url(noted, NULL))
        strcpy(address, noted);
    else
        write_address(address, web->bind, (int)web->port);
    free(noted);

    volley_error why;
    if (fetch_blocking(&(struct fetch_request){"GET", address, NULL, HEALTH_CHECK_MS}, &why))
        return true;
    const char *host = strstr(address, "//") + 2;
    return volley_fail(error, "no healthy server answers at %.*s: %s", (int)strcspn(host, "/"),
                       host, why.message);
}
