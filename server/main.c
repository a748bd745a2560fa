// Wires the server's parts together, and takes the process through its states: starting, serving,
// draining and stopping.
#include "volley/main.h"

#include "host/system/clock.h"
#include "host/system/file.h"
#include "host/system/terminal.h"
#include "server/advertise.h"
#include "server/common/exact_timer.h"
#include "server/common/log.h"
#include "server/data_location.h"
#include "server/games/watch.h"
#include "server/http/api.h"
#include "server/http/health.h"
#include "server/matches/capacity.h"
#include "server/matches/connection.h"
#include "server/outbound/agones.h"
#include "server/secrets.h"
#include "server/store/pruner.h"
#include "server/store/redis_store.h"
#include "server/transport/enet_listener.h"
#include "server/transport/websocket.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum {
    BUNDLE_RETRY_INTERVAL_US = 1000000,
    PRUNE_INTERVAL_US = 10000000,
    ADVERTISE_INTERVAL_US = 1000000,
    HAND_OVER_US = 2000000,    // On top of --drain, which may be 0.
    STOP_TIMEOUT_US = 3000000, // For the store, the webhook and Agones; and as long for bundles.
    QUEUE_BYTES_MAX = 64 << 20,
    NO_DATA_LIMIT_MB = 16, // With --no-data, the folder may be in memory.
};

#define NO_DEADLINE UINT64_MAX

static const int STOP_SIGNALS[] = {SIGTERM, SIGINT};
enum { STOP_SIGNAL_COUNT = sizeof STOP_SIGNALS / sizeof *STOP_SIGNALS };

struct process {
    enum server_state state;
    struct settings settings;
    struct secrets secrets;
    struct restart_note *note; // It has the ports, and when a drain ends.
    char bound_address[HOST_DOTTED_BYTES], data_path[PATH_MAX];

    struct catalog catalog;
    struct helper helper;
    struct pack_watch watch;
    struct work_queue reruns, compressor;

    struct data_folder folder;
    struct store store;
    struct bundler bundler;
    struct pruner pruner;

    struct webhooks webhooks;
    struct agones agones;
    struct metrics metrics;
    struct match_table table;

    struct api api;
    struct web web;
    struct enet_listener *listener;

    uv_loop_t loop;
    struct exact_timer timer;
    uv_signal_t signals[STOP_SIGNAL_COUNT];
    bool has_said_listening;
    uint64_t advertised_us, watched_us, bundles_retried_us, pruned_us, pass_ended_us, stopped_us;
};

static bool is_due(uint64_t *last_us, uint64_t interval_us, uint64_t now_us) {
    if (*last_us != 0 && now_us - *last_us < interval_us) return false;
    *last_us = now_us;
    return true;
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

static void log_listening(const struct process *process) {
    const struct catalog *catalog = &process->catalog;
    const struct keyring *keyring = &process->secrets.keyring;
    const struct build build = build_current();
    cJSON *line = log_begin("listening");
    cJSON_AddStringToObject(line, "bind", process->settings.bind);
    cJSON_AddNumberToObject(line, "port", process->note->port);
    cJSON_AddNumberToObject(line, "http_port", process->note->http_port);
    web_describe(&process->web, line);
    json_add_text(line, "data", process->data_path);
    cJSON_AddBoolToObject(line, "temporary", process->store.is_temporary);
    cJSON_AddStringToObject(line, "pack",
                            catalog_default_game(catalog)->default_pack->pack->files.name);
    cJSON_AddBoolToObject(line, "open", keyring->count == 0);
    cJSON *keys = cJSON_AddArrayToObject(line, "keys");
    for (size_t i = 0; i < keyring->count; i++)
        cJSON_AddItemToArray(keys, cJSON_CreateString(keyring->keys[i].fingerprint));
    json_add_build(line, "build", &build);
    cJSON *games = cJSON_AddArrayToObject(line, "games");
    for (size_t i = 0; i < catalog->game_count; i++)
        cJSON_AddItemToArray(games, describe_game(&catalog->games[i]));
    log_end(line);
    for (size_t at = 0; at < catalog->problems.size; at += sizeof(volley_error))
        log_message("warning", "%s",
                    ((const volley_error *)(catalog->problems.bytes + at))->message);
    if (keyring->count == 0)
        log_message(
            "warning",
            "there is no --key-file, so this server is open: anyone who reaches it can join");
    for (size_t i = 0; i < catalog->game_count; i++)
        for (size_t k = 0; k < catalog->games[i].pack_count; k++)
            served_pack_log_withheld(&catalog->games[i].packs[k]);
}

// A server of a fleet dials Redis once it knows its addresses. Its machine's may change later.
static void update_own_endpoints(struct process *process) {
    struct endpoints *own = &process->store.peers.own;
    if (!process->store.is_replicated || !agones_has_looked(&process->agones) ||
        !is_due(&process->advertised_us, ADVERTISE_INTERVAL_US, process->table.now_us))
        return;
    const struct endpoints old = *own;
    *own = advertise_choose(&process->settings, &process->agones.placement, process->note->port,
                            process->note->http_port);
    if (!old.address[0] ||
        (strcmp(old.address, own->address) == 0 && strcmp(old.url, own->url) == 0))
        return;
    cJSON *line = log_begin("address_changed");
    endpoints_describe(line, own);
    log_end(line);
}

// The store has been tried first, so whoever waits for this line finds the server able to take a
// match.
static void log_listening_once(struct process *process) {
    if (process->has_said_listening || !process->store.has_tried) return;
    log_listening(process);
    process->has_said_listening = true;
    if (process->state == SERVER_STARTING) process->state = SERVER_SERVING;
}

// ---- Draining and stopping ----

static uint64_t drain_from_now_us(const struct process *process) {
    return clock_now_us() + (uint64_t)process->settings.drain_s * 1000000;
}

static void begin_drain(struct process *process, uint64_t ends_us) {
    process->note->drain_ends_us = ends_us;
    process->table.retires_until_us = ends_us == NO_DEADLINE ? drain_from_now_us(process) : 0;
    if (process->state >= SERVER_DRAINING) return;
    process->state = SERVER_DRAINING;
    process->store.is_draining = true;
    cJSON *line = log_begin("draining");
    cJSON_AddNumberToObject(line, "matches", matches_count(&process->table));
    log_end(line);
}

// A second signal ends the drain.
static void on_signal(uv_signal_t *handle, int number) {
    (void)number;
    struct process *process = handle->data;
    const uint64_t hand_over_us = process->store.peers.count > 0 ? HAND_OVER_US : 0;
    const bool is_first = process->state < SERVER_DRAINING || process->table.retires_until_us;
    begin_drain(process, is_first ? drain_from_now_us(process) + hand_over_us : clock_now_us());
}

// The matches go first, so that their clients hear at once that they should look elsewhere.
static void begin_stop(struct process *process) {
    cJSON *line = log_begin("stopping");
    cJSON_AddNumberToObject(
        line, store_ends_with_server(&process->store) ? "matches_lost" : "matches_saved",
        matches_count(&process->table));
    log_end(line);
    matches_stop(&process->table);
    process->state = SERVER_STOPPING;
    process->stopped_us = process->table.now_us;
    listener_close(process->listener);
    process->listener = NULL;
    webhooks_hurry(&process->webhooks);
}

// A webhook that is on its way would be sent again by whoever saw this server leave.
static void go_on_stopping(struct process *process) {
    process->store.is_leaving =
        matches_is_stored(&process->table) && webhooks_are_idle(&process->webhooks);
    const bool is_done =
        process->store.is_leaving && process->store.has_left && agones_is_done(&process->agones);
    if (is_done || process->table.now_us - process->stopped_us > STOP_TIMEOUT_US)
        uv_stop(&process->loop);
}

// Each thread stops before those that it gives work to. The disk passes bundles on to the reruns.
static void close_parts(struct process *process) {
    const bool is_restoring = matches_count_restoring(&process->table) > 0;
    process->state = SERVER_STOPPING;
    matches_close(&process->table);
    listener_close(process->listener);
    agones_stop(&process->agones);
    work_queue_wait(&process->folder.disk.queue, STOP_TIMEOUT_US);
    if (is_restoring || !work_queue_wait(&process->reruns, STOP_TIMEOUT_US))
        helper_interrupt(&process->helper);
    work_queue_stop(&process->reruns);
    work_queue_stop(&process->compressor);
    store_close(&process->store);
    bundler_close(&process->bundler);
    api_update(&process->api);
    const size_t owed = webhooks_stop(&process->webhooks);
    if (owed > 0 && store_ends_with_server(&process->store))
        log_message("webhook_dropped", "%zu events were still owed, and no data is kept", owed);

    exact_timer_close(&process->timer);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++)
        uv_close((uv_handle_t *)&process->signals[i], NULL);
    web_close(&process->web);
    uv_run(&process->loop, UV_RUN_DEFAULT);
    uv_loop_close(&process->loop);
    matches_free(&process->table);
    folder_close(&process->folder);
}

// ---- One pass ----

static void run_periodic_tasks(struct process *process) {
    const struct settings *settings = &process->settings;
    const uint64_t now_us = process->table.now_us;
    if (settings->watch && is_due(&process->watched_us, WATCH_INTERVAL_US, now_us))
        watch_look(&process->watch, &process->folder.scans);
    if (is_due(&process->bundles_retried_us, BUNDLE_RETRY_INTERVAL_US, now_us))
        bundler_retry(&process->bundler);
    if (process->pruner.busy || !is_due(&process->pruned_us, PRUNE_INTERVAL_US, now_us)) return;
    struct buffer names = {0};
    const int64_t limit_mb = settings->no_data ? NO_DATA_LIMIT_MB : settings->data_limit_mb;
    if (matches_list_file_names(&process->table, &names))
        pruner_start_round(&process->pruner, &process->folder, (uint64_t)limit_mb << 20, names);
}

static void tell_agones(struct process *process) {
    const struct match_table *table = &process->table;
    if (!agones_is_listening(&process->agones)) return;
    const struct peers *peers = &process->store.peers;
    process->store.is_unwanted = process->agones.plan.unwanted_us != 0;
    if (process->state < SERVER_DRAINING &&
        agones_plan_may_retire(&process->agones.plan, table->now_us))
        begin_drain(process, NO_DEADLINE);
    const struct agones_news news = {.matches = matches_count(table),
                                     .max_matches = table->policy.max_matches,
                                     .opened = table->created,
                                     .has_room = capacity_spare_matches(table) > 0,
                                     .has_store = !process->store.why_no_match,
                                     .are_peers_full = peers->count > 0 && !peers_have_room(peers),
                                     .leaving =
                                         process->store.is_leaving && process->store.has_left};
    agones_update(&process->agones, news, table->now_us);
}

static void run_pass(struct process *process) {
    if (process->listener) listener_receive(process->listener);
    store_update(&process->store);
    work_queue_collect(&process->reruns);
    work_queue_collect(&process->compressor);
    update_own_endpoints(process);
    log_listening_once(process);
    api_update(&process->api);
    matches_update(&process->table);
    store_flush(&process->store);
    if (process->listener) listener_flush(process->listener);
    if (process->state == SERVER_STOPPING)
        go_on_stopping(process);
    else if (process->state == SERVER_DRAINING &&
             (matches_is_drained(&process->table) ||
              process->table.now_us >= process->note->drain_ends_us))
        begin_stop(process);
    else
        run_periodic_tasks(process);
    tell_agones(process);
}

static void run_phase(struct process *process) {
    if (process->listener) listener_receive_inputs(process->listener);
    matches_give_turns(&process->table);
    store_flush(&process->store);
    if (process->listener) listener_flush_messages(process->listener);
}

// Phases are timed from the start and not from each other, so that the rate is a true 60 Hz.
static void on_timer(void *context) {
    struct process *process = context;
    struct match_table *table = &process->table;
    const uint64_t began_us = clock_now_us();
    if (matches_begin_pass(table, began_us))
        run_pass(process);
    else
        run_phase(process);

    const uint64_t ended_us = clock_now_us();
    share_update(&process->metrics.busy, ended_us - began_us, ended_us - process->pass_ended_us);
    process->pass_ended_us = ended_us;
    exact_timer_set(&process->timer, table->next_us > ended_us ? table->next_us - ended_us : 0);
}

// ---- Starting ----

static void settle_webhook(void *store, struct webhook event) {
    store_settle_webhook(store, event.id);
}

static bool is_private(void *api, const char *path) {
    return secrets_cover_path(((struct api *)api)->secrets, path);
}

static bool admits_admin(const void *secrets, const char *token) {
    return secrets_admit_admin(secrets, token);
}

static bool open_store(struct process *process, volley_error *error) {
    const struct settings *settings = &process->settings;
    if (!work_queue_start(&process->reruns, QUEUE_BYTES_MAX, WORK_NORMAL_PRIORITY) ||
        (settings_join_fleet(settings) &&
         !work_queue_start(&process->compressor, QUEUE_BYTES_MAX, WORK_LOW_PRIORITY)))
        return volley_fail(error, "cannot start a thread");
    if (!folder_open(&process->folder, process->data_path, error) ||
        !store_open(&process->store, &process->folder, error))
        return false;
    process->store.is_temporary = process->note->temporary_folder[0] != '\0';
    const struct fleet_options fleet = {&process->secrets.redis,
                                        (uint32_t)settings->fleet_keep_s,
                                        (uint32_t)settings->fleet_orphan_s,
                                        settings->webhook != NULL,
                                        settings->fleet_name ? settings->fleet_name
                                                             : DEFAULT_FLEET_NAME,
                                        settings->fleet_ca_file};
    return !settings_join_fleet(settings) ||
           store_join_fleet(&process->store, &process->loop, fleet, error);
}

// After a restart by the watchdog, the ports are those that the process had.
static bool open_ports(struct process *process, volley_error *error) {
    struct settings *settings = &process->settings;
    struct restart_note *note = process->note;
    if (note->blamed.instance) {
        settings->port = note->port;
        settings->web.port = note->http_port;
        settings->web.admin_port = note->admin_port;
    }
    note->port = (int)settings->port;
    process->api =
        (struct api){&process->table, &process->web,
                     process->secrets.admin_count > 0 ? admits_admin : NULL, &process->secrets};
    const struct web_handlers handlers = {&process->api, api_answer, api_limit_body, is_private,
                                          websocket_transport(&process->table)};
    if (!listener_open(&process->listener, &process->table, settings->bind, &note->port, error) ||
        !web_open(&process->web, &process->loop, &settings->web,
                  (size_t)settings->max_matches * catalog_most_seats(&process->catalog), handlers,
                  error))
        return false;
    note->http_port = process->web.public_port.number;
    note->admin_port = process->web.admin_port.number;
    return true;
}

static bool open_parts(struct process *process, volley_error *error) {
    const struct settings *settings = &process->settings;
    const struct webhook_options webhook = {settings->webhook, &process->secrets.webhook_keys,
                                            settle_webhook, &process->store};
    process->bundler = (struct bundler){&process->store, &process->helper, &process->reruns};
    process->watch =
        (struct pack_watch){.catalog = &process->catalog, matches_reload_pack, &process->table};
    process->table = (struct match_table){settings_match_policy(settings),
                                          &process->state,
                                          &process->secrets.keyring,
                                          &process->catalog,
                                          &process->store,
                                          &process->bundler,
                                          &process->compressor,
                                          settings->webhook ? &process->webhooks : NULL,
                                          &process->metrics};
    if (!agones_start(&process->agones, &process->loop, error) || !open_store(process, error) ||
        !open_ports(process, error))
        return false;
    if (settings->webhook && !webhooks_start(&process->webhooks, &process->loop, webhook, error))
        return false;
    if (process->note->blamed.instance) {
        log_message("restarted", "the game of the match \"%s\" %s", process->note->blamed.name,
                    process->note->cause);
    }
    update_own_endpoints(process);
    log_listening_once(process);
    if (!matches_start(&process->table, process->note, error)) return false;
    if (process->note->drain_ends_us) begin_drain(process, process->note->drain_ends_us);
    process->pass_ended_us = clock_now_us();
    exact_timer_set(&process->timer, 0);
    return watchdog_start(matches_save_before_restart, &process->table) ||
           volley_fail(error, "cannot start a thread");
}

static bool serve(struct process *process, volley_error *error) {
    if (uv_loop_init(&process->loop) != 0 ||
        !exact_timer_open(&process->timer, &process->loop, on_timer, process) || !log_start())
        return volley_fail(error, "cannot start the loop");
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < STOP_SIGNAL_COUNT; i++) {
        uv_signal_init(&process->loop, &process->signals[i]);
        process->signals[i].data = process;
        uv_signal_start(&process->signals[i], on_signal, STOP_SIGNALS[i]);
    }
    const bool started = open_parts(process, error);
    if (started) uv_run(&process->loop, UV_RUN_DEFAULT);
    watchdog_stop();
    close_parts(process);
    log_stop();
    return started;
}

// All of this comes before the first thread, since the helper is a fork. After a restart the
// players are waiting, so the packs are not tried, and their costs are learnt from their matches.
static bool load_games(struct process *process, const volley_rules *rules, volley_error *error) {
    const struct settings *settings = &process->settings;
    if (!secrets_read(&process->secrets, settings, error)) return false;
    const struct catalog_options games = {rules,
                                          settings->games.items,
                                          settings->packs.items,
                                          settings->games.count,
                                          settings->packs.count,
                                          settings->watch,
                                          secrets_pack_filter(&process->secrets),
                                          process->note->temporary_folder[0] ? NULL
                                                                             : process->data_path};
    if (!catalog_open(&process->catalog, &games, error)) return false;
    const uint32_t seats = catalog_most_seats(&process->catalog);
    if (settings->max_matches * seats > PEERS_MAX - UNJOINED_MAX)
        return volley_fail(error, "--max-matches must be at most %u for a game of %u seats",
                           (PEERS_MAX - UNJOINED_MAX) / seats, seats);
    const bool is_restart = process->note->blamed.instance != 0;
    while (is_restart && waitpid(-1, NULL, WNOHANG) > 0) continue;
    if (!helper_start(&process->helper, error)) return false;
    if (settings->busy_percent < 100 && !is_restart)
        capacity_try_packs(&process->catalog, &process->helper);
    return true;
}

static bool run(struct process *process, const volley_rules *rules, volley_error *error) {
    struct settings *settings = &process->settings;
    volley_error why;
    if (!address_find_dotted(settings->bind, process->bound_address, &why))
        return volley_fail(error, "--bind: %s", why.message);
    settings->bind = process->bound_address;
    if (!web_options_resolve(&settings->web, settings->bind, error)) return false;
    if (settings->health_check) return health_check(&settings->web, error);

    if (sodium_init() < 0) return volley_fail(error, "cannot start libsodium");
    process->note = watchdog_install();
    char *temporary = process->note->temporary_folder;
    if (!data_location_choose(settings, temporary, process->data_path, error)) return false;
    settings->data = process->data_path;
    const bool good = load_games(process, rules, error) && serve(process, error);
    helper_stop(&process->helper);
    catalog_close(&process->catalog);
    if (temporary[0]) file_remove_tree(temporary, NULL);
    sodium_memzero(&process->secrets, sizeof process->secrets);
    return good;
}

int volley_server_main(const volley_rules *rules, int argc, char **argv) {
    struct process process = {0};
    int status = settings_parse(&process.settings, argc, argv);
    if (status == OPTIONS_PARSED) {
        volley_error error;
        status = run(&process, rules, &error) ? EXIT_OK : EXIT_FAILED;
        if (status != EXIT_OK) terminal_error(options_program_name(argc, argv), error.message);
    }
    options_free(&process.settings.parsed);
    return status;
}
