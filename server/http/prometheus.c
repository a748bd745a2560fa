// The server's metrics, in Prometheus's text format.
#include "server/http/handlers.h"

#include "host/system/clock.h"
#include "server/matches/capacity.h"

#include <inttypes.h>
#include <stdlib.h>

struct sample {
    const char *name, *help;
    double value;
};

static void introduce(FILE *out, const char *name, const char *type, const char *help) {
    fprintf(out, "# HELP volley_%s %s\n# TYPE volley_%s %s\n", name, help, name, type);
}

static void write_samples(FILE *out, const char *type, const struct sample *sample) {
    for (; sample->name; sample++) {
        introduce(out, sample->name, type, sample->help);
        fprintf(out, "volley_%s %.15g\n", sample->name, sample->value);
    }
}

static void write_histogram(FILE *out, const char *name, const char *help,
                            const struct histogram *histogram) {
    uint64_t total = 0;
    introduce(out, name, "histogram", help);
    for (size_t i = 0; i < HISTOGRAM_BOUNDS; i++) {
        total += histogram->counts[i];
        fprintf(out, "volley_%s_bucket{le=\"%g\"} %" PRIu64 "\n", name,
                HISTOGRAM_BOUNDS_US[i] / 1e6, total);
    }
    total += histogram->counts[HISTOGRAM_BOUNDS];
    fprintf(out, "volley_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, total);
    fprintf(out, "volley_%s_sum %.6f\nvolley_%s_count %" PRIu64 "\n", name,
            (double)histogram->sum_us / 1e6, name, total);
}

static const struct webhooks *webhooks_of(const struct match_table *table) {
    static const struct webhooks NONE;
    return table->webhooks ? table->webhooks : &NONE;
}

static void write_gauges(const struct api *api, FILE *out) {
    const struct match_table *table = api->table;
    const struct store *store = table->store;
    uint32_t matches = 0, players = 0, spectators = 0;
    size_t unwritten_bytes = 0;
    TABLE_EACH(table, entry) {
        if (!lifecycle_is_final(&entry->lifecycle))
            unwritten_bytes += entry->journal.replica.records.size - entry->lifecycle.stored_size;
        if (!entry->match) continue;
        const struct match_status *status = match_status(entry->match);
        matches++;
        for (int seat = 0; seat < VOLLEY_SEATS_MAX; seat++)
            players += status->seats[seat].connected;
        spectators += status->spectators;
    }
    const struct web *web = api->web;
    const struct sample gauges[] = {
        {"matches", "Matches that are waiting, running or ending.", matches},
        {"recovering_matches", "Matches that are yet to be resumed.",
         matches_count_restoring(table)},
        {"players", "Players who are connected.", players},
        {"spectators", "Spectators who are connected.", spectators},
        {"draining", "1 once the server has been told to stop.",
         *table->server_state >= SERVER_DRAINING},
        {"loop_busy_ratio", "The share of its time that the loop works.", table->metrics->busy},
        {"loop_expected_ratio", "That share once every match costs what its pack can.",
         capacity_expected_busy(table)},
        {"webhooks_owed", "Events that the receiver has not taken yet.",
         (double)webhooks_of(table)->owed_count},
        {"fleet_up", "1 while the server holds its lease in a fleet.",
         store->is_replicated && store->is_reachable},
        {"fleet_full", "1 while Redis is full, with no finished replay left to drop.",
         store->is_full},
        {"fleet_peers", "Other servers that it has in view.", (double)store->peers.count},
        {"fleet_unwritten_bytes", "Bytes of journals that Redis does not have yet.",
         (double)unwritten_bytes},
        {"http_connections", "HTTP connections that are open, on both ports.",
         (double)(web->public_port.connections.count + web->admin_port.connections.count)},
        {"websockets", "WebSockets that are open.", (double)websockets_count(&web->websockets)},
        {"websockets_limit", "WebSockets that the server has descriptors for.",
         (double)web->websockets.max},
        {"tls_expiry_timestamp_seconds", "When the certificate expires; 0 without TLS.",
         (double)web->tls.expires_unix_s},
        {0},
    };
    write_samples(out, "gauge", gauges);
}

static void write_counters(const struct api *api, FILE *out) {
    const struct metrics *metrics = api->table->metrics;
    const struct match_shared *shared = &api->table->shared;
    const struct webhooks *webhooks = webhooks_of(api->table);
    const struct store *store = api->table->store;
    const struct sample counters[] = {
        {"cpu_seconds_total", "Processor time of the process.", (double)clock_cpu_us() / 1e6},
        {"ticks_total", "Ticks run, over all matches.", (double)shared->ticks},
        {"replaced_inputs_total", "Inputs that came too late, and were made up.",
         (double)shared->replaced_inputs},
        {"dropped_inputs_total", "Inputs that were far too old or too early.",
         (double)shared->dropped_inputs},
        {"dropped_datagrams_total", "Datagrams that were empty, junk, forged or too many.",
         (double)(shared->dropped_messages + metrics->dropped_datagrams)},
        {"game_warnings_total", "Faults that a game played through, such as script errors.",
         (double)shared->warnings},
        {"desyncs_total", "Hash reports that did not match.", (double)shared->desyncs},
        {"resyncs_total", "Snapshots sent for a desync, or to a client far behind.",
         (double)shared->resyncs},
        {"disk_errors_total", "Writes to the data folder that failed or were dropped.",
         (double)store->folder->disk.failures},
        {"webhooks_delivered_total", "Events that the receiver took.", (double)webhooks->delivered},
        {"webhook_failures_total", "Attempts to post an event that failed.",
         (double)webhooks->failures},
        {"webhooks_dropped_total", "Events that were given up.", (double)webhooks->dropped},
        {"fleet_taken_total", "Matches that came from other servers.", (double)metrics->taken},
        {"fleet_handed_over_total", "Matches that were handed to other servers.",
         (double)metrics->handed_over},
        {"fleet_fenced_total", "Matches that were found to have another owner.",
         (double)metrics->fenced},
        {"fleet_errors_total", "Connections to Redis that failed, and commands that it refused.",
         (double)store->fleet_errors},
        {"fleet_dropped_early_total",
         "Finished replays and bundles that it dropped from Redis for room.",
         (double)store->files_dropped_early},
        {"fleet_dropped_total", "Bundles that were not copied to Redis.",
         (double)store->dropped_bundles},
        {"tls_reload_failures_total", "Changed certificates or keys that did not load.",
         (double)api->web->tls.failed_reloads},
        {"received_bytes_total", "Bytes of messages from clients.", (double)metrics->bytes_in},
        {"sent_bytes_total", "Bytes of messages to clients.", (double)metrics->bytes_out},
        {0},
    };
    write_samples(out, "counter", counters);

    introduce(out, "refusals_total", "counter", "Connections that were refused or expelled.");
    for (enum refusal refusal = 0; refusal < REFUSAL_COUNT; refusal++)
        fprintf(out, "volley_refusals_total{reason=\"%s\"} %" PRIu64 "\n", refusal_label(refusal),
                metrics->refusals[refusal]);
    introduce(out, "results_total", "counter", "Matches that have ended.");
    for (volley_outcome outcome = VOLLEY_VICTORY; outcome <= VOLLEY_ABANDONED; outcome++)
        fprintf(out, "volley_results_total{outcome=\"%s\"} %" PRIu64 "\n", outcome_label(outcome),
                metrics->results[outcome]);
}

static void write_metrics(const struct api *api, FILE *out) {
    const struct metrics *metrics = api->table->metrics;
    write_gauges(api, out);
    write_counters(api, out);
    write_histogram(out, "tick_seconds", "How long one match's turn takes.", &metrics->tick);
    write_histogram(out, "tick_lateness_seconds",
                    "How far behind its match's own schedule a tick runs.", &metrics->lateness);
    write_histogram(out, "round_trip_seconds", "Each player's round trip, once a second.",
                    &metrics->round_trip);
}

// The process's memory is read from a file, which libuv's pool does.
struct metrics_page {
    struct deferred_response deferred;
    uv_work_t reading;
    FILE *out;
};

static void add_memory(uv_work_t *reading) {
    struct metrics_page *page = reading->data;
    size_t resident = 0;
    uv_resident_set_memory(&resident);
    const struct sample gauges[] = {
        {"resident_memory_bytes", "Memory of the process.", (double)resident}, {0}};
    write_samples(page->out, "gauge", gauges);
}

static void deliver_page(uv_work_t *reading, int status) {
    (void)status;
    struct metrics_page *page = reading->data;
    fclose(page->out);
    response_deliver(&page->deferred);
}

struct response show_metrics(const struct call *call) {
    struct metrics_page *page = calloc(1, sizeof *page);
    if (!page) return response_error(500, "out of memory");
    struct response *response = &page->deferred.response;
    *response = (struct response){200, "text/plain; version=0.0.4; charset=utf-8"};
    page->out = open_memstream(&response->body, &response->size);
    if (!page->out) {
        free(page);
        return response_error(500, "out of memory");
    }
    write_metrics(call->api, page->out);
    page->reading.data = page;
    uv_queue_work(call->api->web->public_port.poll.loop, &page->reading, add_memory, deliver_page);
    return (struct response){.deferred = &page->deferred};
}
