// What the parts of the server share. All of it belongs to the loop's thread.
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "proto/wire/rate_limit.h"
#include "proto/wire/token.h"
#include "server/log.h"
#include "server/settings.h"
#include "server/storage/journal.h"

#include <uv.h>

enum {
    // The loop reads its socket four times a tick, and runs a quarter of the matches each time.
    PASSES_PER_TICK = 4,

    PEERS_MAX = 4095,   // ENet's own limit.
    UNJOINED_MAX = 256, // Connections that have not joined, on each transport.
    JOIN_DEADLINE_US = 5000000,
    RESULTS_KEPT = 1000,
    TOKEN_ID_BYTES = 16,
    HISTOGRAM_BUCKETS = 14,
};

struct histogram {
    uint64_t counts[HISTOGRAM_BUCKETS], sum_us;
};

struct metrics {
    struct histogram tick, lateness, round_trip;
    uint64_t refusals[REFUSAL_COUNT], results[VOLLEY_ABANDONED + 1];
    uint64_t bytes_in, bytes_out, dropped_datagrams;
};

// A connection, on either transport.
struct connection {
    struct server *server;
    const struct connection_methods *methods;
    struct match_peer *peer; // NULL until it has joined, and after it is closed.
    uint64_t opened_us;      // Or, once `closed`, when that was.
    bool closed;

    // Set by a transport that seals: the token that the connection's keys came from.
    bool verified;
    struct claims claims;
    uint8_t token_id[TOKEN_ID_BYTES];
};

struct connection_methods {
    void (*send)(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                 size_t size);
    size_t (*backlog)(const struct connection *connection);
    void (*close)(struct connection *connection); // After what is queued.
};

// A match, and what the server keeps beside it.
struct room {
    struct room *next;
    uint64_t due_us;
    struct server *server;
    struct match *match;
    bool seats_changed;
    char name[VOLLEY_NAME_MAX + 1];
    uint8_t token_ids[VOLLEY_SEATS][TOKEN_ID_BYTES];
    struct journal journal;
};

struct server {
    const volley_rules *rules;
    struct settings settings;
    uv_loop_t loop;
    uint64_t started_us, now_us, pass;
    double busy; // The share of its time that the loop works, lately.
    bool draining;

    struct pack *pack;
    struct room *rooms;
    uint32_t room_count, rooms_opened;
    struct match_shared shared;
    uint64_t turn_us; // When the match that is running began its turn.
    struct store store;
    struct metrics metrics;
    struct rate_limit refusals_logged;
    cJSON *results; // The newest, oldest first.

    bool keyed;
    uint8_t key[KEY_BYTES];
    struct used_tokens *used_tokens;
    char admin_secret[256]; // "" when the admin API is off.

    struct enet_listener *listener;
    struct web *web;
};

// When pass number `pass` of the loop is due.
static inline uint64_t server_pass_us(const struct server *server, uint64_t pass) {
    return server->started_us + pass * 1000000 / (VOLLEY_TICK_HZ * PASSES_PER_TICK);
}

// ---- rooms.c ----

struct room *room_find(const struct server *server, const char *name);

// Whether a new match would be taken now, and if not, why.
bool rooms_have_space(const struct server *server, enum refusal *refusal);
bool rooms_take_spectator(const struct server *server);

// A new match, which waits `empty_ms` for its first player.
struct room *room_open(struct server *server, const char *name, uint32_t empty_ms,
                       enum refusal *refusal);

// Takes over the timeline.
struct room *room_adopt(struct server *server, const char *name, struct timeline *timeline,
                        uint32_t empty_ms);
void rooms_update(struct server *server);

// Frees every room. Unfinished matches stay in the data folder, for the next server.
void rooms_close(struct server *server);

// ---- recovery.c ----

void recovery_save_seats(struct room *room);
void recovery_forget(struct room *room);
void recovery_resume_all(struct server *server);

// ---- links.c ----

void connection_receive(struct connection *connection, volley_channel channel, const uint8_t *bytes,
                        size_t size);
void connection_refuse(struct connection *connection, enum refusal refusal, const char *text);
void connection_close(struct connection *connection);
void connection_lost(struct connection *connection);

// Checks a token's public part, notes its claims in the link, and gives its secret.
bool connection_open_token(struct connection *connection, const char *public_part, size_t size,
                           uint8_t secret[TOKEN_SECRET_BYTES]);

// ---- spent.c ----

enum token_use {
    TOKEN_UNUSED,
    TOKEN_HELD,  // By this ticket.
    TOKEN_SPENT, // By another, or there is no room to remember it.
};

enum token_use used_tokens_check(struct server *server, const uint8_t *token_id,
                                 const uint8_t *ticket);
void used_tokens_add(struct server *server, const uint8_t *token_id, const uint8_t *ticket,
                     uint32_t expires_unix_s);
void used_tokens_free(struct server *server);

// ---- gate.c: ENet ----

bool listener_open(struct server *server, int *port, volley_error *error);
void listener_receive(struct enet_listener *listener);
void listener_flush(struct enet_listener *listener);
void listener_close(struct enet_listener *listener);

// ---- metrics.c ----

void histogram_add(struct histogram *histogram, uint64_t duration_us);

// Updates `busy`: the loop has worked for `work_us` of the last `span_us`.
void metrics_note_pass(struct server *server, uint64_t work_us, uint64_t span_us);
void metrics_write(const struct server *server, FILE *out);

#endif
