// What the server counts, in Prometheus's text format.
#include "server/server.h"

#include <inttypes.h>

enum {
    BUSY_SMOOTHING_US = 1000000,
    PASS_WEIGHT_MAX_US = 250000, // A process that its host paused in mid-pass is not busy.
};

static const uint32_t BOUNDS_US[HISTOGRAM_BUCKETS - 1] = {
    10, 30, 100, 300, 1000, 2000, 4000, 8000, 16000, 50000, 100000, 200000, 500000};

void histogram_add(struct histogram *histogram, uint64_t duration_us) {
    size_t bucket = 0;
    while (bucket < HISTOGRAM_BUCKETS - 1 && duration_us > BOUNDS_US[bucket]) bucket++;
    histogram->counts[bucket]++;
    histogram->sum_us += duration_us;
}

void metrics_note_pass(struct server *server, uint64_t work_us, uint64_t span_us) {
    if (span_us == 0) return;
    double weight = span_us < PASS_WEIGHT_MAX_US ? (double)span_us : PASS_WEIGHT_MAX_US;
    server->busy +=
        ((double)work_us / (double)span_us - server->busy) * weight / (BUSY_SMOOTHING_US + weight);
}

static void introduce(FILE *out, const char *name, const char *type, const char *help) {
    fprintf(out, "# HELP volley_%s %s\n# TYPE volley_%s %s\n", name, help, name, type);
}

static void write_one(FILE *out, const char *name, const char *type, const char *help,
                      double number) {
    introduce(out, name, type, help);
    fprintf(out, "volley_%s %.15g\n", name, number);
}

static void write_histogram(FILE *out, const char *name, const char *help,
                            const struct histogram *histogram) {
    uint64_t total = 0;
    introduce(out, name, "histogram", help);
    for (size_t i = 0; i < HISTOGRAM_BUCKETS - 1; i++)
        fprintf(out, "volley_%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, BOUNDS_US[i] / 1e6,
                total += histogram->counts[i]);
    total += histogram->counts[HISTOGRAM_BUCKETS - 1];
    fprintf(out, "volley_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, total);
    fprintf(out, "volley_%s_sum %.6f\nvolley_%s_count %" PRIu64 "\n", name,
            (double)histogram->sum_us / 1e6, name, total);
}

static void write_gauges(const struct server *server, FILE *out) {
    uint32_t players = 0, spectators = 0;
    for (const struct room *room = server->rooms; room; room = room->next) {
        const struct match_status *status = match_status(room->match);
        players += status->seats[0].connected + status->seats[1].connected;
        spectators += status->spectators;
    }
    size_t resident = 0;
    uv_rusage_t usage = {0};
    uv_resident_set_memory(&resident);
    uv_getrusage(&usage);
    double cpu_s = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                   (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    write_one(out, "matches", "gauge", "Matches that are waiting, running or ending.",
              server->room_count);
    write_one(out, "players", "gauge", "Players who are connected.", players);
    write_one(out, "spectators", "gauge", "Spectators who are connected.", spectators);
    write_one(out, "draining", "gauge", "1 once the server has been told to stop.",
              server->draining);
    write_one(out, "loop_busy_ratio", "gauge", "The share of its time that the loop works.",
              server->busy);
    write_one(out, "resident_memory_bytes", "gauge", "Memory of the process.", (double)resident);
    write_one(out, "cpu_seconds_total", "counter", "Processor time of the process.", cpu_s);
}

void metrics_write(const struct server *server, FILE *out) {
    const struct metrics *m = &server->metrics;
    const struct match_shared *shared = &server->shared;
    const struct {
        const char *name, *help;
        uint64_t count;
    } counters[] = {
        {"ticks_total", "Ticks run, over all matches.", shared->ticks},
        {"replaced_inputs_total", "Inputs that came too late, and were made up.",
         shared->replaced_inputs},
        {"dropped_inputs_total", "Inputs that were far too old or too early.",
         shared->dropped_inputs},
        {"dropped_datagrams_total", "Datagrams that were junk, forged or too many.",
         shared->dropped_messages + m->dropped_datagrams},
        {"game_warnings_total", "Faults that a game played through, such as script errors.",
         shared->warnings},
        {"desyncs_total", "Hash reports that did not match.", shared->desyncs},
        {"resyncs_total", "Snapshots sent for a desync, or to a client far behind.",
         shared->resyncs},
        {"disk_errors_total", "Writes to the data folder that failed or were dropped.",
         disk_failures(server->store.disk)},
        {"received_bytes_total", "Bytes of messages from clients.", m->bytes_in},
        {"sent_bytes_total", "Bytes of messages to clients.", m->bytes_out},
    };
    write_gauges(server, out);
    for (size_t i = 0; i < sizeof counters / sizeof *counters; i++)
        write_one(out, counters[i].name, "counter", counters[i].help, (double)counters[i].count);

    introduce(out, "refusals_total", "counter", "Connections that were refused or expelled.");
    for (enum refusal r = 0; r < REFUSAL_COUNT; r++)
        fprintf(out, "volley_refusals_total{reason=\"%s\"} %" PRIu64 "\n", refusal_label(r),
                m->refusals[r]);
    introduce(out, "results_total", "counter", "Matches that have ended.");
    for (volley_outcome o = VOLLEY_VICTORY; o <= VOLLEY_ABANDONED; o++)
        fprintf(out, "volley_results_total{outcome=\"%s\"} %" PRIu64 "\n", outcome_label(o),
                m->results[o]);

    write_histogram(out, "tick_seconds", "How long one match's tick takes.", &m->tick);
    write_histogram(out, "tick_lateness_seconds", "How long after its time a match's tick starts.",
                    &m->lateness);
    write_histogram(out, "round_trip_seconds", "Each player's round trip, once a second.",
                    &m->round_trip);
}
