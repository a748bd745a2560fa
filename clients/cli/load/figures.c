// What a load counts, and its report.
#include "clients/cli/load/figures.h"

#include "host/records/json_file.h"

#include <math.h>
#include <stdio.h>

enum { ON_TIME_US = 4000 };

void figures_add_lateness(struct figures *figures, uint64_t lateness_us) {
    percentiles_add(&figures->lateness, lateness_us);
    figures->on_time += lateness_us <= ON_TIME_US;
}

static double lateness_ms(const struct figures *figures, double share) {
    return (double)percentiles_at(&figures->lateness, share) / 1000;
}

void figures_print(const struct figures *figures, uint32_t seats, bool as_json) {
    const uint64_t ticks = figures->ticks / seats, finished = figures->finished / seats;
    const uint64_t most_matches = figures->most_playing / seats;
    const double timed = (double)figures->lateness.count;
    const struct {
        const char *name;
        double value;
    } rows[] = {
        {"ticks", (double)ticks},
        {"most_matches", (double)most_matches},
        {"matches_finished", (double)finished},
        {"timed_arrivals", timed},
        {"within_4_ms", timed > 0 ? (double)figures->on_time / timed : NAN},
        {"lateness_median_ms", lateness_ms(figures, 0.5)},
        {"lateness_99_ms", lateness_ms(figures, 0.99)},
        {"lateness_worst_ms", lateness_ms(figures, 1)},
        {"replaced_inputs", (double)figures->replaced},
        {"desyncs", (double)figures->desyncs},
        {"refusals", (double)figures->refusals},
        {"redirects", (double)figures->redirects},
        {"seats_regained", (double)figures->seats_regained},
        {"seats_lost", (double)figures->seats_lost},
        {"longest_gap_ms", (double)figures->longest_gap_us / 1000},
        {"most_ticks_lost", (double)figures->most_ticks_lost},
    };
    cJSON *line = as_json ? cJSON_CreateObject() : NULL;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        if (as_json)
            cJSON_AddNumberToObject(line, rows[i].name, rows[i].value);
        else if (isnan(rows[i].value))
            printf("%-20s not measured\n", rows[i].name);
        else
            printf("%-20s %.10g\n", rows[i].name, rows[i].value);
    }
    if (as_json) json_print_line(stdout, line);
    fflush(stdout);
}
