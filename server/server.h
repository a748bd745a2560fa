// One server: the parts that it is made of. Each has a header of its own.
//
// All of it belongs to the loop's thread, but where a part's header says otherwise. The other
// threads are the log's, the disk's, one for scans of the data folder, one that waits for the
// sandbox, one for a fleet's keyframes, and those that post to a webhook or to Agones.
#ifndef SERVER_SERVER_H
#define SERVER_SERVER_H

#include "server/backend/results.h"
#include "server/backend/webhook_files.h"
#include "server/fleet/fleet.h"
#include "server/games/catalog.h"
#include "server/http/web.h"
#include "server/matches/recovery.h"
#include "server/matches/rooms.h"
#include "server/matches/used_tokens.h"
#include "server/metrics.h"
#include "server/storage/bundler.h"

// The loop reads its socket four times a tick, and runs a quarter of the matches each time.
enum { PASSES_PER_TICK = 4 };

struct server {
    struct settings settings;
    struct secrets secrets;
    bool keyed; // It admits by tokens.
    struct catalog catalog;

    uv_loop_t loop;
    uint64_t started_us, now_us, pass;
    bool draining;
    struct metrics metrics;

    struct rooms rooms;
    struct recovery recovery;
    struct used_tokens used_tokens;

    struct store store;
    struct sandbox sandbox;
    struct work_queue reruns; // The sandbox's one user, once the server has started.
    struct bundler bundler;
    struct results results;
    struct webhook_files webhooks;
    struct fleet fleet;

    struct enet_listener *listener;
    struct web web;
    struct rate_limit refusals_logged;
};

// When pass number `pass` of the loop is due.
static inline uint64_t server_pass_us(const struct server *server, uint64_t pass) {
    return server->started_us + pass * 1000000 / (VOLLEY_TICK_HZ * PASSES_PER_TICK);
}

#endif
