// A server in the simulator: the real table, store, database and routes, with connections in
// memory.
#ifndef TESTS_FLEET_SIMULATED_SERVER_H
#define TESTS_FLEET_SIMULATED_SERVER_H

#include "server/http/api.h"
#include "server/matches/connection.h"
#include "tests/fleet/simulated_system.h"

enum { SERVERS_MAX = 3, GRACE_S = 40, ORPHAN_S = 15 };

struct simulated_server {
    int index;
    bool is_in_fleet;
    char path[64]; // Of its data folder, which outlasts it.

    // Faults last until these times.
    uint64_t down_until_us, frozen_until_us, disk_full_until_us, disk_stalled_until_us,
        cut_until_us;

    bool is_up;
    struct server_process {
        enum server_state state;
        uint64_t drain_ends_us, stopped_us;
        struct data_folder folder;
        struct store store;
        struct helper helper;
        struct work_queue reruns, compressor;
        struct bundler bundler;
        struct webhooks webhooks;
        struct metrics metrics;
        struct match_table table;
        struct api api;
        struct row *delivered; // Webhooks that have yet to be settled.
    } process;
    struct simulated_link *links;
};

// A game that is won after `seed` ticks of play.
extern const volley_rules SIMULATED_GAME;
extern struct keyring simulated_keyring;

void server_create(struct simulated_server *server, int index, bool is_in_fleet);
void server_destroy(struct simulated_server *server);

// `note` may be NULL.
void server_start(struct simulated_server *server, const struct restart_note *note);
void server_kill(struct simulated_server *server);
void server_drain(struct simulated_server *server, uint64_t duration_us);

// The game of one of its matches crashes, and the watchdog restarts it. Returns that instance, or
// 0.
uint64_t server_crash_game(struct simulated_server *server);

// Runs a pass and its threads, unless it is down or frozen.
void server_step(struct simulated_server *server);
bool server_is_running(const struct simulated_server *server);

// A request to the admin API. `done` gets the status, or 0 if the server dies first, and the body.
struct admin_call {
    void (*done)(void *context, unsigned status, const cJSON *body);
    void *context;
    const char *method, *path, *after, *body;
};
void server_ask(struct simulated_server *server, struct admin_call call);

// ---- A client's connection ----

struct simulated_link {
    struct connection connection;
    struct simulated_link *next;
    struct buffer up, down; // Messages, each after its channel and its size.
    bool is_closed_by_server, is_closed_by_client;
    bool is_left_by_server; // The client then frees it.
};

struct simulated_link *server_connect(struct simulated_server *server);
void link_send(struct buffer *messages, volley_channel channel, const uint8_t *bytes, size_t size);
void link_close(struct simulated_link *link);

// Calls `receive` with each message, and empties the buffer.
void link_deliver(struct buffer *messages, void *context,
                  void (*receive)(void *context, volley_channel channel, const uint8_t *bytes,
                                  size_t size));

#endif
