// A desync's finding, for a terminal, a script or a browser.
#ifndef CLIENTS_CLI_DESYNC_REPORT_H
#define CLIENTS_CLI_DESYNC_REPORT_H

#include "host/records/bundle.h"
#include "proto/desync/finding.h"

struct desync_report {
    const struct finding *finding;
    const char *sides[2];        // "server" and "client", say. They are also keys of the JSON.
    const struct bundle *bundle; // NULL for a synctest.
};

void report_print(const struct desync_report *report);
cJSON *report_json(const struct desync_report *report);

// One page that needs no other file.
bool report_write_html(const struct desync_report *report, const char *path, volley_error *error);

#endif
