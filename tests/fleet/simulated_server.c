// A server in the simulator. Its wiring follows server/main.c.
#include "tests/fleet/simulated_server.h"

#include "host/system/file.h"
#include "server/store/redis_store.h"
#include "tests/fleet/simulated_redis.h"
#include "volley/state.h"

#include <check.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

struct keyring simulated_keyring;
static struct catalog catalog;

// ---- The game ----

typedef struct race {
    uint32_t steps, length, sum;
} race;

static void each_field(volley_state *state, race *game) {
    volley_state_section(state, "race");
    volley_state_u32(state, "steps", &game->steps, UINT32_MAX);
    volley_state_u32(state, "sum", &game->sum, UINT32_MAX);
}

VOLLEY_STATE_FUNCTIONS(race, each_field)

static void *create(const void *content, uint64_t seed) {
    (void)content;
    race *game = malloc(sizeof *game);
    if (game) *game = (race){.length = (uint32_t)seed};
    return game;
}

static bool step(void *played, const volley_step *tick) {
    race *game = played;
    game->steps++;
    game->sum = game->sum * 31 + tick->input[0][0] + 7U * tick->input[1][0] + tick->presence[1];
    return true;
}

static volley_result result(const void *played) {
    const race *game = played;
    return (volley_result){game->steps < game->length ? VOLLEY_RUNNING : VOLLEY_VICTORY, game->sum};
}

const volley_rules SIMULATED_GAME = {VOLLEY_RULES_ABI,
                                     "race",
                                     1,
                                     .input_size = 1,
                                     .create = create,
                                     .destroy = free,
                                     .step = step,
                                     .save = race_save,
                                     .restore = race_restore,
                                     .describe = race_describe,
                                     .result = result};

// ---- Links ----

void link_send(struct buffer *messages, volley_channel channel, const uint8_t *bytes, size_t size) {
    const uint16_t head[2] = {(uint16_t)channel, (uint16_t)size};
    if (!buffer_append(messages, head, sizeof head) || !buffer_append(messages, bytes, size))
        abort();
}

void link_deliver(struct buffer *messages, void *context,
                  void (*receive)(void *context, volley_channel channel, const uint8_t *bytes,
                                  size_t size)) {
    struct buffer taken = *messages;
    *messages = (struct buffer){0};
    for (size_t at = 0; at < taken.size;) {
        uint16_t head[2];
        memcpy(head, taken.bytes + at, sizeof head);
        receive(context, (volley_channel)head[0], taken.bytes + at + sizeof head, head[1]);
        at += sizeof head + head[1];
    }
    buffer_free(&taken);
}

static void free_if_unused(struct simulated_link *link) {
    if (!link->is_closed_by_client || !link->is_left_by_server) return;
    buffer_free(&link->up);
    buffer_free(&link->down);
    free(link);
}

void link_close(struct simulated_link *link) {
    link->is_closed_by_client = true;
    free_if_unused(link);
}

static void send_down(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                      size_t size) {
    if (!simulated.is_muted)
        link_send(&((struct simulated_link *)connection)->down, channel, bytes, size);
}

static void hang_up(struct connection *connection) {
    if (!simulated.is_muted) ((struct simulated_link *)connection)->is_closed_by_server = true;
}

struct simulated_link *server_connect(struct simulated_server *server) {
    static const struct connection_methods METHODS = {send_down, hang_up};
    struct simulated_link *link = malloc(sizeof *link);
    if (!link) abort();
    *link = (struct simulated_link){{&server->process.table, &METHODS}, server->links};
    return server->links = link;
}

static void receive_up(void *connection, volley_channel channel, const uint8_t *bytes,
                       size_t size) {
    connection_receive(connection, channel, bytes, size);
}

static void serve_links(struct simulated_server *server, bool is_leaving) {
    for (struct simulated_link **place = &server->links; *place;) {
        struct simulated_link *link = *place;
        if (!is_leaving) link_deliver(&link->up, &link->connection, receive_up);
        if (!is_leaving && !link->is_closed_by_client) {
            place = &link->next;
            continue;
        }
        *place = link->next;
        connection_lost(&link->connection);
        link->is_left_by_server = true;
        free_if_unused(link);
    }
}

// ---- Starting and stopping ----

// A folder in memory spares the test the disk's syncs.
static void make_folder(char path[64]) {
    strcpy(path, "/dev/shm/volley-simulated-XXXXXX");
    if (!mkdtemp(path)) ck_abort_msg("cannot make %s", path);
}

void server_create(struct simulated_server *server, int index, bool is_in_fleet) {
    volley_error error;
    if (catalog.game_count == 0 &&
        !catalog_open(&catalog, &(struct catalog_options){&SIMULATED_GAME}, &error))
        ck_abort_msg("%s", error.message);
    signal(SIGXFSZ, SIG_IGN);
    *server = (struct simulated_server){index, is_in_fleet};
    make_folder(server->path);
}

static bool admits_anyone(const void *secrets, const char *token) {
    (void)secrets, (void)token;
    return true;
}

void server_start(struct simulated_server *server, const struct restart_note *note) {
    static const struct redis_url URL = {"redis"};
    static const struct restart_note NO_NOTE;
    struct server_process *process = &server->process;
    struct match_policy policy = {MATCH_DEFAULTS, .max_matches = 20, .busy_percent = 100};
    volley_error error;
    policy.options.grace_ms = GRACE_S * 1000;
    policy.options.waiting_limit_ms = 2 * GRACE_S * 1000;
    simulated.server = server->index;
    trace("server %d starts", server->index);
    *process = (struct server_process){
        SERVER_SERVING, .bundler = {&process->store, &process->helper, &process->reruns},
        .table = {policy, &process->state, &simulated_keyring, &catalog, &process->store,
                  &process->bundler, &process->compressor, &process->webhooks, &process->metrics},
        .api = {&process->table, .admits = admits_anyone}};
    process->webhooks.options.context = process;
    work_queue_start(&process->reruns, 0, WORK_NORMAL_PRIORITY);
    work_queue_start(&process->compressor, 0, WORK_LOW_PRIORITY);
    const struct fleet_options fleet = {&URL, .keep_s = 3600, .orphan_s = ORPHAN_S,
                                        .sends_webhooks = true, .name = DEFAULT_FLEET_NAME};
    if (!folder_open(&process->folder, server->path, &error) ||
        !store_open(&process->store, &process->folder, &error) ||
        (server->is_in_fleet && !store_join_fleet(&process->store, NULL, fleet, &error)) ||
        !matches_start(&process->table, note ? note : &NO_NOTE, &error))
        ck_abort_msg("%s", error.message);
    if (server->is_in_fleet) sprintf(process->store.peers.own.address, "%d:1", server->index);
    server->is_up = true;
}

static void close_process(struct simulated_server *server) {
    struct server_process *process = &server->process;
    process->state = SERVER_STOPPING;
    matches_close(&process->table);
    serve_links(server, true);
    work_queue_stop(&process->reruns);
    work_queue_stop(&process->compressor);
    store_close(&process->store);
    bundler_close(&process->bundler);
    api_update(&process->api);
    matches_free(&process->table);
    folder_close(&process->folder);
    rows_free(process->delivered);
    server->is_up = false;
}

// The next start gets the files as they are now. What the process does while it is freed is lost.
void server_kill(struct simulated_server *server) {
    char copy[sizeof server->path], from[PATH_MAX], to[PATH_MAX];
    simulated.server = server->index;
    trace("server %d is killed", server->index);
    make_folder(copy);
    struct listing files = folder_list(&server->process.folder, "", "[mv]*");
    for (size_t i = 0; i < files.count; i++) {
        size_t size;
        folder_path(&server->process.folder, files.names[i], "", from);
        void *bytes = file_read(from, 1 << 30, &size, NULL);
        if (!bytes || !file_join(to, copy, files.names[i], NULL) ||
            !file_write(to, bytes, size, FILE_PRIVATE, NULL))
            ck_abort_msg("cannot copy %s", from);
        free(bytes);
    }
    free(files.names);
    simulated.is_muted = true;
    close_process(server);
    simulated.is_muted = false;
    file_remove_tree(server->path, NULL);
    strcpy(server->path, copy);
}

void server_destroy(struct simulated_server *server) {
    simulated.server = server->index;
    simulated.is_muted = true;
    if (server->is_up) close_process(server);
    simulated.is_muted = false;
    file_remove_tree(server->path, NULL);
}

void server_drain(struct simulated_server *server, uint64_t duration_us) {
    struct server_process *process = &server->process;
    if (process->state != SERVER_SERVING) return;
    trace("server %d drains", server->index);
    process->state = SERVER_DRAINING;
    process->store.is_draining = true;
    process->drain_ends_us = simulated.now_us + duration_us;
}

uint64_t server_crash_game(struct simulated_server *server) {
    struct restart_note note = {.cause = "crashed"};
    TABLE_EACH(&server->process.table, entry) {
        if (entry->lifecycle.state == STATE_RUNNING) note.blamed = entry->key;
    }
    if (!note.blamed.instance || server->process.state != SERVER_SERVING) return 0;
    simulated.server = server->index;
    matches_save_before_restart(&server->process.table, &note.blamed);
    server_kill(server);
    server_start(server, &note);
    return note.blamed.instance;
}

// ---- A pass ----

bool server_is_running(const struct simulated_server *server) {
    return server->is_up && simulated.now_us >= server->frozen_until_us;
}

// Each thread is a few passes behind the loop, at random.
static void run_threads(struct simulated_server *server) {
    struct server_process *process = &server->process;
    struct work_queue *const queues[] = {&process->folder.disk.queue, &process->folder.scans,
                                         &process->reruns, &process->compressor};
    const bool is_full = simulated.now_us < server->disk_full_until_us;
    if (is_full) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, RLIM_INFINITY});
    for (size_t i = simulated.now_us < server->disk_stalled_until_us;
         i < sizeof queues / sizeof *queues; i++)
        if (queues[i]->waiting.first && simulated_random(3) == 0) simulated_thread_run(queues[i]);
    if (is_full) setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
}

static void go_on_stopping(struct simulated_server *server) {
    struct server_process *process = &server->process;
    if (process->state == SERVER_DRAINING &&
        (matches_is_drained(&process->table) || simulated.now_us >= process->drain_ends_us)) {
        matches_stop(&process->table);
        process->state = SERVER_STOPPING;
        process->stopped_us = simulated.now_us;
    }
    if (process->state != SERVER_STOPPING) return;
    process->store.is_leaving = matches_is_stored(&process->table);
    if ((process->store.is_leaving && process->store.has_left) ||
        simulated.now_us > process->stopped_us + 3 * SECOND_US) {
        trace("server %d stops", server->index);
        close_process(server);
        server->down_until_us = simulated.now_us + simulated_random(5 * SECOND_US);
    }
}

void server_step(struct simulated_server *server) {
    struct server_process *process = &server->process;
    simulated.server = server->index;
    if (server->is_in_fleet)
        simulated_redis_cut(server->index, simulated.now_us < server->cut_until_us);
    if (!server->is_up && simulated.now_us >= server->down_until_us) server_start(server, NULL);
    if (!server_is_running(server)) return;
    for (const struct row *row = process->delivered; row; row = row->next)
        store_settle_webhook(&process->store, row->key);
    rows_free(process->delivered);
    process->delivered = NULL;

    matches_begin_pass(&process->table, simulated.now_us);
    serve_links(server, false);
    store_update(&process->store);
    work_queue_collect(&process->reruns);
    work_queue_collect(&process->compressor);
    api_update(&process->api);
    matches_update(&process->table);
    store_flush(&process->store);
    run_threads(server);
    go_on_stopping(server);
}

// ---- The admin API ----

static void deliver(void *receiver, struct response response) {
    struct admin_call *call = receiver;
    cJSON *body = response.body ? json_parse(response.body, response.size, NULL) : NULL;
    call->done(call->context, simulated.is_muted ? 0 : response.status, body);
    cJSON_Delete(body);
    response_free(&response);
    free(call);
}

void server_ask(struct simulated_server *server, struct admin_call call) {
    static struct request request;
    request = (struct request){SCOPE_OPERATORS,    call.method,
                               call.path,          {{"after", call.after}},
                               call.after != NULL, .authorization = "Bearer any"};
    if (call.body) request.body = (struct buffer){(uint8_t *)call.body, strlen(call.body)};
    struct admin_call *waiting = malloc(sizeof *waiting);
    if (!waiting) abort();
    *waiting = call;
    simulated.server = server->index;
    const struct response response = api_answer(&server->process.api, &request);
    if (!response.deferred) {
        deliver(waiting, response);
        return;
    }
    response.deferred->deliver = deliver;
    response.deferred->receiver = waiting;
}
