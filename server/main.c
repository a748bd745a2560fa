// The server's life: starting, the passes of its loop, draining and stopping.
#include "volley/main.h"

#include "host/records/pack_file.h"
#include "host/records/pack_folder.h"
#include "host/records/secret_file.h"
#include "host/system/clock.h"
#include "host/system/terminal.h"
#include "server/fleet/agones.h"
#include "server/matches/watch.h"

#include <sodium.h>
#include <stdlib.h>

enum {
    BULK_BYTES_PER_PASS = 64 << 10, // 16 MB/s of packs and snapshots, for the whole server.
    MAINTENANCE_INTERVAL_US = 10000000,
    FAREWELL_US = 3000000, // For the sidecar to take the shutdown.
};

struct process {
    struct server server;
    struct watch watch;
    struct agones agones;
    uv_timer_t timer;
    uv_signal_t signals[2];
    uint64_t maintained_us, stop_us, leaving_us, pass_ended_us, disk_failures;
};

// ---- Stopping ----

static void on_signal(uv_signal_t *handle, int number) {
    (void)number;
    struct process *p = handle->data;
    struct server *server = &p->server;
    p->stop_us =
        clock_now_us() + (server->draining ? 0 : (uint64_t)server->settings.drain_s * 1000000);
    if (server->draining) return;
    server->draining = true;
    cJSON *line = log_begin("draining");
    cJSON_AddNumberToObject(line, "matches", server->room_count);
    log_end(line);
    for (struct room *room = server->rooms; room; room = room->next)
        if (match_status(room->match)->phase == MATCH_WAITING)
            match_end(room->match, refusal_text(REFUSAL_DRAINING), server->now_us);
}

// The matches go first, so that their clients hear at once that they should look elsewhere.
static void leave(struct process *p) {
    struct server *server = &p->server;
    p->leaving_us = server->now_us;
    cJSON *line = log_begin("stopping");
    cJSON_AddNumberToObject(line, server->store.folder ? "matches_saved" : "matches_lost",
                            server->room_count);
    log_end(line);
    rooms_close(server);
    listener_close(server->listener);
    server->listener = NULL;
}

static void shut(struct process *p) {
    struct server *server = &p->server;
    rooms_close(server);
    listener_close(server->listener);
    uv_close((uv_handle_t *)&p->timer, NULL);
    for (size_t i = 0; i < 2; i++) uv_close((uv_handle_t *)&p->signals[i], NULL);
    store_close(&server->store);
    web_close(server->web);
    uv_run(&server->loop, UV_RUN_DEFAULT);
    web_close(server->web);
    uv_loop_close(&server->loop);
    free(server->web);
    used_tokens_free(server);
    buffer_free(&server->shared.scratch.state);
    pack_release(server->pack);
    cJSON_Delete(server->results);
}

// ---- One pass ----

// After any failure of the disk, a file of seats may be missing or old.
static void maintain_store(struct process *p) {
    struct server *server = &p->server;
    uint64_t failures = disk_failures(server->store.disk);
    store_prune(&server->store);
    for (struct room *room = server->rooms; room && failures > p->disk_failures; room = room->next)
        room->seats_changed = true;
    p->disk_failures = failures;
    p->maintained_us = server->now_us;
}

static void serve(struct process *p) {
    struct server *server = &p->server;
    int64_t *bulk = &server->shared.bulk_bytes;
    *bulk = *bulk < BULK_BYTES_PER_PASS ? *bulk + BULK_BYTES_PER_PASS : 2 * BULK_BYTES_PER_PASS;
    listener_receive(server->listener);
    rooms_update(server);
    listener_flush(server->listener);
    watch_update(&p->watch, server);
    if (server->now_us - p->maintained_us >= MAINTENANCE_INTERVAL_US) maintain_store(p);
    if (server->draining && (server->room_count == 0 || server->now_us >= p->stop_us)) leave(p);
}

// Passes are timed from the start and not from each other, so that the rate is a true 60 Hz.
static void on_timer(uv_timer_t *timer) {
    struct process *p = timer->data;
    struct server *server = &p->server;
    server->now_us = clock_now_us();
    if (server->now_us >= server_pass_us(server, server->pass + 1)) {
        server->pass =
            (server->now_us - server->started_us + 1) * VOLLEY_TICK_HZ * PASSES_PER_TICK / 1000000;
        if (!p->leaving_us) serve(p);
        bool told = agones_update(&p->agones, p->leaving_us > 0);
        if (p->leaving_us && (told || server->now_us - p->leaving_us > FAREWELL_US))
            uv_stop(&server->loop);
    }

    uint64_t ended_us = clock_now_us(), next_us = server_pass_us(server, server->pass + 1);
    metrics_note_pass(server, ended_us - server->now_us, ended_us - p->pass_ended_us);
    p->pass_ended_us = ended_us;

    // A timer that is set to 0 would keep the loop from its sockets.
    uv_update_time(&server->loop);
    uv_timer_start(timer, on_timer, next_us > ended_us ? (next_us - ended_us + 999) / 1000 : 1, 0);
}

// ---- Starting ----

static bool read_secrets(struct server *server, volley_error *error) {
    const struct settings *s = &server->settings;
    server->keyed = s->key_file != NULL;
    return (!s->key_file || key_read(s->key_file, server->key, error)) &&
           (!s->admin_secret_file || secret_read(s->admin_secret_file, server->admin_secret,
                                                 sizeof server->admin_secret, error));
}

static bool open_pack(struct server *server, volley_error *error) {
    const struct settings *s = &server->settings;
    if (s->watch && pack_find_built_in(server->rules, s->pack))
        return volley_fail(error, "--watch: '%s' is built in; give a pack's folder", s->pack);
    volley_error why;
    server->pack = pack_read(server->rules, server->settings.pack, error);
    if (!server->pack) return false;
    return pack_load(server->pack, server->rules, &why) ||
           volley_fail(error, "the pack '%s' does not load:\n%s", server->pack->files.name,
                       why.message);
}

static void announce(const struct server *server, int port, int http_port) {
    const struct build build = build_current();
    cJSON *line = log_begin("listening");
    cJSON_AddStringToObject(line, "bind", server->settings.bind);
    cJSON_AddNumberToObject(line, "port", port);
    cJSON_AddNumberToObject(line, "http_port", http_port);
    cJSON_AddStringToObject(line, "pack", server->pack->files.name);
    cJSON_AddBoolToObject(line, "open", !server->keyed);
    json_add_build(line, "build", &build);
    log_end(line);
    if (!server->keyed)
        log_message(
            "warning",
            "there is no --key-file, so this server is open: anyone who reaches it can join");
}

static bool start(struct process *p, volley_error *error) {
    struct server *server = &p->server;
    const struct settings *s = &server->settings;
    int port = 0, http_port = 0;
    if (!read_secrets(server, error) || !open_pack(server, error) ||
        !agones_start(&p->agones, server, error) ||
        (s->data &&
         !store_open(&server->store, s->data, (uint64_t)s->data_limit_mb << 20, error)) ||
        !listener_open(server, &port, error) || !web_open(server, &http_port, error))
        return false;
    announce(server, port, http_port);

    // Its clock starts a tick ago, since a match is given the latest pass of its turn.
    server->now_us = p->pass_ended_us = clock_now_us();
    server->started_us = server->now_us - (uint64_t)tick_to_us(1);
    server->pass = PASSES_PER_TICK;
    server->results = cJSON_CreateArray();
    recovery_resume_all(server);
    return uv_timer_start(&p->timer, on_timer, 1, 0) == 0;
}

static int run(struct process *p, const char *program) {
    static const int SIGNALS[] = {SIGTERM, SIGINT};
    struct server *server = &p->server;
    volley_error error = {"cannot start the loop"};
    bool started = rules_check(server->rules, &error) && sodium_init() >= 0 &&
                   uv_loop_init(&server->loop) == 0 && log_start();
    if (started) {
        signal(SIGPIPE, SIG_IGN);
        signal(SIGXFSZ, SIG_IGN);
        uv_timer_init(&server->loop, &p->timer);
        p->timer.data = p;
        for (size_t i = 0; i < 2; i++) {
            uv_signal_init(&server->loop, &p->signals[i]);
            p->signals[i].data = p;
            uv_signal_start(&p->signals[i], on_signal, SIGNALS[i]);
        }
        started = start(p, &error);
        if (started) uv_run(&server->loop, UV_RUN_DEFAULT);
        shut(p);
        log_stop();
    }
    if (!started) terminal_error(program, error.message);
    return started ? EXIT_OK : EXIT_FAILED;
}

int volley_server_main(const volley_rules *rules, int argc, char **argv) {
    struct process process = {.server.rules = rules};
    struct settings *settings = &process.server.settings;
    const char *program = options_program_name(argc, argv);
    volley_error error;
    int status = settings_parse(settings, argc, argv);
    if (status == OPTIONS_PARSED && settings->health_check) {
        status =
            web_probe(settings->bind, (int)settings->http_port, &error) ? EXIT_OK : EXIT_FAILED;
        if (status != EXIT_OK) terminal_error(program, error.message);
    }
    if (status == OPTIONS_PARSED) status = run(&process, program);
    options_free(&settings->parsed);
    return status;
}
