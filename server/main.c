// The server's life: starting, the passes of its loop, draining and stopping.
#include "volley/main.h"

#include "host/net/address.h"
#include "host/system/clock.h"
#include "host/system/file.h"
#include "host/system/terminal.h"
#include "server/fleet/departure.h"
#include "server/games/watch.h"
#include "server/http/health.h"
#include "server/http/routes.h"
#include "server/log.h"
#include "server/matches/capacity.h"
#include "server/outbound/agones.h"
#include "server/sandbox/crash_marker.h"
#include "server/server.h"
#include "server/storage/pruner.h"
#include "server/transport/enet_listener.h"
#include "server/transport/websocket.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum {
    BULK_BYTES_PER_PASS = 64 << 10, // 16 MB/s of packs and snapshots, for the whole server.
    RETRY_INTERVAL_US = 1000000,
    PRUNE_INTERVAL_US = 10000000,
    HAND_OVER_US = 2000000, // On top of --drain, which may be 0.
    FAREWELL_US = 3000000,  // For the sidecar and the webhook; and as long again for bundles.
    RERUNS_BYTES_MAX = 64 << 20,
};

static const int STOP_SIGNALS[] = {SIGTERM, SIGINT};
enum { STOP_SIGNAL_COUNT = sizeof STOP_SIGNALS / sizeof *STOP_SIGNALS };

struct process {
    struct server server;
    struct agones agones;
    struct pruner pruner;
    char bound_address[HOST_DOTTED_BYTES];
    char scratch_folder[PATH_MAX]; // For a server of a fleet that was given no --data.
    int port, http_port;
    bool advertised, announced;
    uv_timer_t timer;
    uv_signal_t signals[STOP_SIGNAL_COUNT];
    uint64_t watched_us, retried_us, pruned_us, pass_ended_us;
    uint64_t drain_ends_us, left_us; // `left_us` is 0 until the matches have been let go.
    uint64_t dropped_disk_jobs;
};

// ---- Stopping ----

static void on_signal(uv_signal_t *handle, int number) {
    (void)number;
    struct process *process = handle->data;
    struct server *server = &process->server;
    process->drain_ends_us = clock_now_us();
    if (server->draining) return;
    process->drain_ends_us += (uint64_t)server->settings.drain_s * 1000000;
    if (server->fleet.roster.count > 0) process->drain_ends_us += HAND_OVER_US;
    server->draining = true;
    cJSON *line = log_begin("draining");
    cJSON_AddNumberToObject(line, "matches", server->rooms.count + server->recovery.count);
    log_end(line);
}

// The matches go first, so that their clients hear at once that they should look elsewhere.
static void leave(struct process *process) {
    struct server *server = &process->server;
    process->left_us = server->now_us;
    cJSON *line = log_begin("stopping");
    cJSON_AddNumberToObject(line, server->store.folder ? "matches_saved" : "matches_lost",
                            server->rooms.count + server->recovery.count);
    log_end(line);
    server->recovery.cancelled = true;
    fleet_leave(server);
    rooms_close(server);
    listener_close(server->listener);
    server->listener = NULL;
    webhooks_hurry(&server->webhooks.delivery);
}

static void drain(struct process *process) {
    struct server *server = &process->server;
    for (struct room *room = server->rooms.first; room; room = room->next) {
        if (match_status(room->match)->phase != MATCH_WAITING) continue;
        if (room->holding && departure_is_likely(room->holding)) continue;
        match_end(room->match, refusal_text(REFUSAL_DRAINING), server->now_us);
    }
    const bool is_empty = server->fleet.on ? fleet_is_drained(server) : server->rooms.count == 0;
    if ((is_empty && server->recovery.count == 0) || server->now_us >= process->drain_ends_us)
        leave(process);
}

// Each thread stops before those that it gives work to. The disk passes bundles on to the reruns,
// and the reruns give it no job.
static void stop_threads(struct process *process) {
    struct server *server = &process->server;
    agones_stop(&process->agones);
    work_queue_stop(&server->store.scans);
    disk_stop(&server->store.disk);
    if (server->recovery.count > 0 || !work_queue_wait(&server->reruns, FAREWELL_US))
        sandbox_interrupt(&server->sandbox);
    work_queue_stop(&server->reruns);
    bundler_close(&server->bundler);
    results_close(&server->results);
    webhook_files_stop(&server->webhooks);
}

static void stop_serving(struct process *process) {
    struct server *server = &process->server;
    server->recovery.cancelled = true;
    rooms_close(server);
    listener_close(server->listener);
    stop_threads(process);
    fleet_close(server);

    uv_close((uv_handle_t *)&process->timer, NULL);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        uv_close((uv_handle_t *)&process->signals[i], NULL);
    web_close(&server->web);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    uv_loop_close(&server->loop);
    used_tokens_free(&server->used_tokens);
    store_close(&server->store);
}

// ---- Saying that it is there ----

static cJSON *describe_game(const struct served_game *game) {
    cJSON *tree = cJSON_CreateObject();
    cJSON_AddStringToObject(tree, "name", game->rules->name);
    cJSON_AddNumberToObject(tree, "version", game->rules->version);
    json_add_build(tree, "build", &game->build);
    cJSON *packs = cJSON_AddArrayToObject(tree, "packs");
    for (size_t i = 0; i < game->pack_count; i++)
        cJSON_AddItemToArray(packs, cJSON_CreateString(game->packs[i].pack->files.name));
    return tree;
}

static void announce(const struct server *server, int port, int http_port) {
    const struct catalog *catalog = &server->catalog;
    const struct build build = build_current();
    cJSON *line = log_begin("listening");
    cJSON_AddStringToObject(line, "bind", server->settings.bind);
    cJSON_AddNumberToObject(line, "port", port);
    cJSON_AddNumberToObject(line, "http_port", http_port);
    web_describe(&server->web, line);
    cJSON_AddStringToObject(line, "pack",
                            catalog_default_game(catalog)->default_pack->pack->files.name);
    cJSON_AddBoolToObject(line, "open", !server->keyed);
    cJSON *keys = cJSON_AddArrayToObject(line, "keys");
    for (size_t i = 0; i < server->secrets.keyring.count; i++)
        cJSON_AddItemToArray(keys, cJSON_CreateString(server->secrets.keyring.keys[i].fingerprint));
    json_add_build(line, "build", &build);
    cJSON *games = cJSON_AddArrayToObject(line, "games");
    for (size_t i = 0; i < catalog->game_count; i++)
        cJSON_AddItemToArray(games, describe_game(&catalog->games[i]));
    log_end(line);
    if (!server->keyed)
        log_message(
            "warning",
            "there is no --key-file, so this server is open: anyone who reaches it can join");
}

// A server of a fleet must first know its addresses, and have tried Redis, so that whoever waits
// for this line finds it able to take a match.
static void introduce(struct process *process) {
    struct server *server = &process->server;
    struct agones *agones = &process->agones;
    const bool knows_more = !process->advertised || agones->placement_changed;
    if (server->fleet.on && knows_more && agones_has_looked(agones)) {
        fleet_advertise(server, advertise_choose(&server->settings, &agones->placement,
                                                 process->port, process->http_port));
        process->advertised = true;
        agones->placement_changed = false;
    }
    if (process->announced || !fleet_has_tried(&server->fleet)) return;
    announce(server, process->port, process->http_port);
    process->announced = true;
}

// ---- One pass ----

static bool is_due(uint64_t *last_us, uint64_t interval_us, uint64_t now_us) {
    if (*last_us != 0 && now_us - *last_us < interval_us) return false;
    *last_us = now_us;
    return true;
}

static void retry_writes(struct process *process) {
    struct server *server = &process->server;
    disk_retry(&server->store.disk);
    results_maintain(&server->results);
    bundler_retry(&server->bundler);

    // A job that was dropped may have been for a file of seats.
    uint64_t dropped = server->store.disk.dropped_jobs;
    if (dropped == process->dropped_disk_jobs) return;
    process->dropped_disk_jobs = dropped;
    for (struct room *room = server->rooms.first; room; room = room->next)
        room->seats_changed = true;
}

static void do_chores(struct process *process) {
    struct server *server = &process->server;
    const uint64_t now_us = server->now_us;
    if (server->settings.watch && is_due(&process->watched_us, WATCH_INTERVAL_US, now_us))
        watch_look(server);
    if (!server->store.folder) return;
    if (is_due(&process->retried_us, RETRY_INTERVAL_US, now_us)) retry_writes(process);
    if (is_due(&process->pruned_us, PRUNE_INTERVAL_US, now_us))
        pruner_start_round(&process->pruner, &server->store,
                           (uint64_t)server->settings.data_limit_mb << 20);
}

static void serve_matches(struct process *process) {
    struct server *server = &process->server;
    int64_t *bulk = &server->rooms.shared.bulk_bytes;
    *bulk = *bulk < BULK_BYTES_PER_PASS ? *bulk + BULK_BYTES_PER_PASS : 2 * BULK_BYTES_PER_PASS;
    listener_receive(server->listener);
    rooms_update(server);
    fleet_update(server);
    listener_flush(server->listener);
    do_chores(process);
    if (server->draining) drain(process);
}

static bool has_told_all(const struct server *server) {
    return webhook_files_are_idle(&server->webhooks) && fleet_is_done(&server->fleet);
}

// A server that would refuse a match reports itself as full, so that none is allocated to it. It
// asks to be shut down only once its webhooks are on their way no more.
static void tell_agones(struct process *process) {
    const struct server *server = &process->server;
    if (!agones_is_listening(&process->agones)) return;
    enum refusal refusal;
    struct agones_news news = {.matches = server->rooms.count + server->recovery.count,
                               .opened = server->rooms.opened,
                               .leaving = process->left_us && has_told_all(server)};
    const bool has_room = fleet_takes_match(server) && capacity_takes_match(server, NULL, &refusal);
    news.capacity = has_room ? server->settings.max_matches : news.matches;
    agones_update(&process->agones, news, server->now_us);
}

static bool has_said_farewell(const struct process *process) {
    const struct server *server = &process->server;
    if (server->now_us - process->left_us > FAREWELL_US) return true;
    return agones_is_done(&process->agones) && has_told_all(server);
}

static void run_pass(struct process *process) {
    struct server *server = &process->server;
    introduce(process);
    if (process->left_us)
        fleet_update(server);
    else
        serve_matches(process);
    work_queue_collect(&server->store.disk.queue);
    work_queue_collect(&server->store.scans);
    work_queue_collect(&server->reruns);
    tell_agones(process);
    if (process->left_us && has_said_farewell(process)) uv_stop(&server->loop);
}

// Passes are timed from the start and not from each other, so that the rate is a true 60 Hz.
static void on_timer(uv_timer_t *timer) {
    struct process *process = timer->data;
    struct server *server = &process->server;
    const uint64_t began_us = server->now_us = clock_now_us();
    if (began_us >= server_pass_us(server, server->pass + 1)) {
        server->pass =
            (began_us - server->started_us + 1) * VOLLEY_TICK_HZ * PASSES_PER_TICK / 1000000;
        run_pass(process);
    }

    const uint64_t ended_us = clock_now_us(), next_us = server_pass_us(server, server->pass + 1);
    share_update(&server->metrics.busy, ended_us - began_us, ended_us - process->pass_ended_us);
    process->pass_ended_us = ended_us;

    // A timer that is set to 0 would keep the loop from its sockets.
    uv_update_time(&server->loop);
    uv_timer_start(timer, on_timer, next_us > ended_us ? (next_us - ended_us + 999) / 1000 : 1, 0);
}

// ---- Starting ----

static bool open_storage(struct server *server, volley_error *error) {
    if (!store_open(&server->store, server->settings.data, error)) return false;
    if (!results_open(&server->results, &server->store, error)) return false;
    if (!used_tokens_open(&server->used_tokens, &server->store, error)) return false;
    server->bundler = (struct bundler){&server->store, &server->sandbox, &server->reruns};
    return work_queue_start(&server->reruns, RERUNS_BYTES_MAX) ||
           volley_fail(error, "cannot start a thread");
}

static bool is_private(void *server, const char *path) {
    return secrets_cover_path(&((struct server *)server)->secrets, path);
}

static bool start_serving(struct process *process, volley_error *error) {
    struct server *server = &process->server;
    const struct settings *settings = &server->settings;
    if (!agones_start(&process->agones, &server->loop, error)) return false;
    if (!open_storage(server, error)) return false;
    if (!fleet_start(server, error)) return false;
    if (!listener_open(server, &process->port, error)) return false;
    const struct web_handlers handlers = {server, routes_answer, is_private,
                                          websocket_transport(server)};
    if (!web_open(&server->web, &server->loop, &settings->web,
                  (size_t)settings->max_matches * VOLLEY_SEATS, handlers, error))
        return false;
    process->http_port = server->web.public_port.number;
    if (settings->webhook &&
        !webhook_files_start(&server->webhooks, &server->loop, settings->webhook,
                             &server->secrets.webhook_keys, &server->store, error))
        return false;
    introduce(process);
    recovery_start(server);

    // The clock starts a tick ago, since a match is given the latest pass of its turn.
    server->now_us = process->pass_ended_us = clock_now_us();
    server->started_us = server->now_us - (uint64_t)tick_to_us(1);
    server->pass = PASSES_PER_TICK;
    uv_timer_start(&process->timer, on_timer, 1, 0);
    return true;
}

static bool serve(struct process *process, volley_error *error) {
    struct server *server = &process->server;
    if (uv_loop_init(&server->loop) != 0 || !log_start())
        return volley_fail(error, "cannot start the loop");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    uv_timer_init(&server->loop, &process->timer);
    process->timer.data = process;
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++) {
        uv_signal_init(&server->loop, &process->signals[i]);
        process->signals[i].data = process;
        uv_signal_start(&process->signals[i], on_signal, STOP_SIGNALS[i]);
    }
    crash_marker_install();
    bool started = start_serving(process, error);
    if (started) uv_run(&server->loop, UV_RUN_DEFAULT);
    stop_serving(process);
    crash_marker_uninstall();
    log_stop();
    return started;
}

// All of this comes before the first thread, since the sandbox is a fork.
static bool load_games(struct server *server, const volley_rules *rules, volley_error *error) {
    if (sodium_init() < 0) return volley_fail(error, "cannot start libsodium");
    if (!secrets_read(&server->secrets, &server->settings, error)) return false;
    server->keyed = server->secrets.keyring.count > 0;
    if (!catalog_open(&server->catalog, rules, &server->settings, &server->secrets, error))
        return false;
    if (!sandbox_start(&server->sandbox, error)) return false;
    if (server->settings.busy_percent < 100) capacity_try_packs(&server->catalog, &server->sandbox);
    if (!server->settings.data) sandbox_stop(&server->sandbox);
    return true;
}

// A match comes from Redis by way of a file, and a bundle goes there from a folder.
static bool make_scratch_folder(struct process *process, volley_error *error) {
    struct settings *settings = &process->server.settings;
    if (settings->data || !settings_join_fleet(settings)) return true;
    char temporary[PATH_MAX] = "", *folder = process->scratch_folder;
    uv_os_tmpdir(temporary, &(size_t){sizeof temporary});
    if (!file_join(folder, temporary, "volleyd-XXXXXX", error)) return false;
    settings->data = mkdtemp(folder);
    return settings->data || file_fail(error, folder);
}

static bool run(struct process *process, const volley_rules *rules, volley_error *error) {
    struct server *server = &process->server;
    volley_error why;
    if (!address_find_dotted(server->settings.bind, process->bound_address, &why))
        return volley_fail(error, "--bind: %s", why.message);
    server->settings.bind = process->bound_address;
    if (!web_options_resolve(&server->settings.web, server->settings.bind, error)) return false;
    if (server->settings.health_check) return health_check(&server->settings.web, error);

    if (!make_scratch_folder(process, error)) return false;
    bool good = load_games(server, rules, error) && serve(process, error);
    sandbox_stop(&server->sandbox);
    catalog_close(&server->catalog);
    if (process->scratch_folder[0]) file_remove_tree(process->scratch_folder, NULL);
    sodium_memzero(&server->secrets, sizeof server->secrets);
    return good;
}

int volley_server_main(const volley_rules *rules, int argc, char **argv) {
    struct process process = {0};
    struct settings *settings = &process.server.settings;
    int status = settings_parse(settings, argc, argv);
    if (status == OPTIONS_PARSED) {
        volley_error error;
        status = run(&process, rules, &error) ? EXIT_OK : EXIT_FAILED;
        if (status != EXIT_OK) terminal_error(options_program_name(argc, argv), error.message);
    }
    options_free(&settings->parsed);
    return status;
}
