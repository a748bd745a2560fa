// What a load counts, and its report.
#ifndef CLIENTS_CLI_LOAD_FIGURES_H
#define CLIENTS_CLI_LOAD_FIGURES_H

#include "clients/cli/percentiles.h"

#include <stdbool.h>

// Each player counts for itself, so a tick of a match counts once for each seat.
struct figures {
    uint64_t ticks, finished, replaced, desyncs, refusals;
    uint64_t redirects, seats_regained, seats_lost, longest_gap_us, most_ticks_lost;
    uint64_t most_playing; // At one time.
    uint64_t on_time;      // How many of `lateness` were within 4 ms.
    struct percentiles lateness;
};

void figures_add_lateness(struct figures *figures, uint64_t lateness_us);
void figures_print(const struct figures *figures, uint32_t seats, bool as_json);

#endif
