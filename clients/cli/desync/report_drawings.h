// The two drawings on a report's page, each with its heading and its key. They hold no user's text.
#ifndef CLIENTS_CLI_DESYNC_REPORT_DRAWINGS_H
#define CLIENTS_CLI_DESYNC_REPORT_DRAWINGS_H

#include "clients/cli/desync/summary.h"

// Both states over each other: a point for each row that has an `x` and a `y`. Nothing if none has.
void report_draw_positions(FILE *out, const struct diagnosis *diagnosis);

// Inputs, rollbacks and hashes, on the ticks around the desync.
void report_draw_ticks(FILE *out, const struct bundle *bundle);

#endif
