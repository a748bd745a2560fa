// One match and its clients in one process, joined by links that are as bad as a test wants. Time
// is simulated, and all chance comes from the seed.
#ifndef TESTS_NET_SIMULATOR_H
#define TESTS_NET_SIMULATOR_H

#include "proto/desync/finding.h"
#include "proto/match/match.h"
#include "tests/net/network.h"

enum { CLIENTS_MAX = 5, SECOND_MS = 1000 };

struct connection {
    struct connection *next;
    struct client *client;
    struct match_peer *peer;
    struct lane up, down;
    struct buffer hello_parts;
    bool refused;
    bool dead; // Nothing crosses it any more.
};

struct timed_event {
    uint32_t tick;
    volley_event event;
};

struct client {
    struct simulator *sim;
    volley_session *session;
    const volley_status *status;
    volley_session_options options;
    struct connection *connection;
    const volley_rules *rules; // The server's, unless a test gives it others.
    struct weather weather;
    double clock_rate;
    uint64_t due_us, bytes_up, bytes_down;
    bool suspended, still, uses_bot;
    uint32_t press_tick; // Sets the rules' press bits at this tick.

    // Each of its seats sends a command about once in this many ticks, unless that is 0.
    uint32_t command_ticks;
    uint32_t session_number, commands_sent[VOLLEY_SEATS_MAX]; // The latter by this session.

    uint32_t fault_tick, fault_bit;
    const char *fault_section;
    char fault[CELL_NAME_BYTES];

    uint32_t wrong_hashes; // Confirmed ticks that differ from the server's.
    uint32_t events[3];    // By certainty.

    // Of `struct timed_event`, for this session: those that are predicted and not settled, and
    // those that are confirmed.
    struct buffer pending_events, confirmed_events;
    uint32_t stray_settlements;

    void (*watch)(struct client *client, void *game, uint32_t tick);
    void *notes;
};

struct simulator {
    const volley_rules *rules;
    struct pack *pack;
    struct match_options options;
    uint64_t seed, random, now_us;
    bool server_down;
    struct match_setup setup; // But for the seed.

    struct match *match;
    struct match_shared shared;
    bool has_servers_budget; // For packs and snapshots; otherwise it is ample.
    uint64_t due_us;
    uint32_t reports[MATCH_ENDED + 1], evidence_count;
    char details[MATCH_ENDED + 1][256]; // Of the last report of each kind.
    struct buffer hashes, inputs, journal, evidence;
    struct buffer
        server_events; // Of `struct timed_event`, from histories that a crash has cut short.

    struct client clients[CLIENTS_MAX];
    int client_count;
    uint32_t session_count;
    struct connection *connections;
};

// A pack of the shooter whose only script is `script`, with `settings` added to its game.json.
struct pack *sim_pack(const char *script, const char *settings);

// With a NULL pack, one in which every section of the state has something.
struct simulator *sim_create(const volley_rules *rules, struct pack *pack, uint64_t seed);
void sim_destroy(struct simulator *sim);

// The client starts with the next `sim_run`, so its options can be changed until then.
struct client *sim_add(struct simulator *sim, int seat, struct weather weather);
struct client *sim_add_couch(struct simulator *sim, size_t guest_count, struct weather weather);
void sim_restart_client(struct client *client);
void sim_run(struct simulator *sim, uint32_t ms);

// Loses the last ticks, as a crash does, and starts the match again from its replay.
void sim_crash(struct simulator *sim, uint32_t lost_ticks);

// Drops the match without a word. The next `sim_run` makes another of its name, with the same seed.
void sim_replace_match(struct simulator *sim);

uint32_t sim_draw(struct simulator *sim, uint32_t below);
struct input_shape sim_shape(const struct simulator *sim);
uint32_t sim_tick(const struct simulator *sim);
const struct tick_inputs *sim_inputs(const struct simulator *sim, uint32_t tick);

// It plays, is within a window of the server, and has the server's hash for its confirmed tick.
bool sim_in_step(const struct client *client);

// What `volley desync` would say of the last evidence, or NULL.
struct finding *sim_investigate(struct simulator *sim);

// Whether each event that a client had confirmed is one that the server ran, and was confirmed
// once, and whether every settlement answers one prediction. Returns what is wrong, or NULL.
const char *sim_audit_events(struct simulator *sim);

// Sends a command of 8 bytes or more, which the audit can follow. Returns whether it was taken.
bool sim_send_command(struct client *client, int seat, size_t size);

// Whether each session's commands have run once and in order, and all those of the sessions that
// are still there. Returns what is wrong, or NULL.
const char *sim_audit_commands(const struct simulator *sim);

// A random mix of every fault, and then a good link. Returns what went wrong, or NULL.
const char *sim_soak(uint64_t seed);

#endif
