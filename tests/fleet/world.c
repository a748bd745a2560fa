// Servers, a backend and its players in one process.
#include "tests/fleet/world.h"

#include "server/common/wall_clock.h"
#include "tests/fleet/simulated_redis.h"
#include "tests/fleet/simulated_server.h"

#include <check.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    PARTIES = 10,
    INSTANCES_MAX = 256,
    STEP_US = SECOND_US / (VOLLEY_TICK_HZ * PASSES_PER_TICK) + 1,
    FAULTY_S = 45,
    SETTLING_S = 300,
    WAIT_S = 100, // For a match's first player.
    LONG_DRAIN_S = 60,
};

struct player {
    volley_session *session;
    struct simulated_link *link;
    int home, server; // The server that it dials first, and the last that it has dialled.
    bool is_dialling;
    int unreachable;
    uint64_t unreachable_until_us;
    char token[VOLLEY_TOKEN_MAX + 1];
};

struct party {
    char name[16];
    uint64_t instance, begins_us, deletes_us;
    bool is_asking, has_tried_token;
    struct player players[VOLLEY_SEATS + 1]; // The last comes afterwards, with a used token.
};

// What has been seen of one instance.
struct instance {
    uint64_t id;
    bool is_set_up, is_won, has_crashed, may_be_deleted, is_deleted;
    char played_hash[17];
    bool is_played_in_cursor, is_played_in_webhook, is_abandoned_in_cursor, is_abandoned_in_webhook;
    uint32_t kept_tick; // It must not go on from an earlier one. This is 0 once it has ended.
    int listed;         // In the last reading of all results.
    char outcome[16], message[128];
};

static struct world {
    struct scenario scenario;
    struct tally *tally;
    struct simulated_server servers[SERVERS_MAX];
    struct party parties[PARTIES];
    struct instance instances[INSTANCES_MAX];
    size_t instance_count;
    uint64_t began_us, fault_us, read_us, clock_back_us, redis_full_until_us;
    char cursor[24];
    bool is_reading, has_lost_data, has_listed, loses_data_now;
} world;

#define REQUIRE(condition, format, ...)                                                           \
    do {                                                                                          \
        if (!(condition))                                                                         \
            ck_abort_msg("seed %" PRIu64 ", %d servers, faults %u: " format, world.scenario.seed, \
                         world.scenario.servers, world.scenario.faults, __VA_ARGS__);             \
    } while (0)

static uint64_t random_us(double most_s) {
    return simulated_random((uint64_t)(most_s * SECOND_US));
}

static struct simulated_server *random_server(void) {
    return &world.servers[simulated_random((uint64_t)world.scenario.servers)];
}

// ---- What the backend sees ----

static struct instance *find_instance(uint64_t id) {
    for (size_t i = 0; i < world.instance_count; i++)
        if (world.instances[i].id == id) return &world.instances[i];
    REQUIRE(world.instance_count < INSTANCES_MAX, "%s", "too many instances");
    world.instances[world.instance_count].id = id;
    return &world.instances[world.instance_count++];
}

static struct instance *instance_of(const cJSON *object) {
    uint64_t id = 0;
    json_get_hash(object, "instance", &id);
    return find_instance(id);
}

// Returns whether it is a played one.
static bool see_result(struct instance *instance, const cJSON *result) {
    const char *hash = json_get_text(result, "hash");
    if (strcmp(json_get_text(result, "outcome"), "abandoned") == 0) return false;
    REQUIRE(!instance->played_hash[0] || strcmp(instance->played_hash, hash) == 0,
            "%016" PRIx64 " has two played results", instance->id);
    snprintf(instance->played_hash, sizeof instance->played_hash, "%s", hash);
    return true;
}

static void take_webhook(struct webhooks *webhooks, struct webhook event) {
    struct server_process *process = webhooks->options.context;
    struct row *delivered = row_create(ROW_DELIVERED, event.id, 0, "");
    cJSON *tree = json_parse(event.body, strlen(event.body), NULL);
    const cJSON *data = cJSON_GetObjectItem(tree, "data");
    delivered->next = process->delivered;
    process->delivered = delivered;
    if (strcmp(json_get_text(tree, "type"), "match.ended") == 0) {
        struct instance *instance = instance_of(data);
        *(see_result(instance, data) ? &instance->is_played_in_webhook
                                     : &instance->is_abandoned_in_webhook) = true;
    }
    cJSON_Delete(tree);
}

static uint32_t tick_of(const cJSON *line) {
    return (uint32_t)cJSON_GetNumberValue(cJSON_GetObjectItem(line, "tick"));
}

static void see_hand_over(const cJSON *line) {
    world.tally->hand_overs++;
    instance_of(line)->kept_tick = tick_of(line);
    world.loses_data_now |= world.scenario.faults & (FAULT_LOSS_IN_MOVE | FAULT_REWIND_IN_MOVE);
}

static void see_recovery(const cJSON *line) {
    const struct instance *instance = instance_of(line);
    world.tally->takeovers++;
    const unsigned faults = world.scenario.faults;
    if (faults != FAULT_KILL && faults != (FAULT_DRAIN | FAULT_REWIND_IN_MOVE)) return;
    REQUIRE(tick_of(line) >= instance->kept_tick, "%016" PRIx64 " goes on from tick %u, before %u",
            instance->id, tick_of(line), instance->kept_tick);
}

static void take_log_line(const cJSON *line) {
    const char *event = json_get_text(line, "event");
    world.tally->fenced += strcmp(event, "fenced") == 0;
    if (strcmp(event, "handed_over") == 0) see_hand_over(line);
    if (strcmp(event, "recovered") == 0) see_recovery(line);
    if (strcmp(event, "ended") == 0) instance_of(line)->kept_tick = 0;
    if (strcmp(event, "joined") == 0)
        REQUIRE(instance_of(line)->is_set_up, "a token has created %s",
                json_get_text(line, "instance"));
}

static void take_page(void *context, unsigned status, const cJSON *page) {
    (void)context;
    world.is_reading = false;
    for (const cJSON *result = status == 200 ? page->child : NULL; result; result = result->next) {
        struct instance *instance = instance_of(result);
        const bool is_played = see_result(instance, result);
        bool *is_seen =
            is_played ? &instance->is_played_in_cursor : &instance->is_abandoned_in_cursor;
        trace("the backend reads %s: %s", json_get_text(result, "instance"),
              json_get_text(result, "outcome"));
        REQUIRE(world.has_lost_data ||
                    (!instance->is_played_in_cursor && (!*is_seen || instance->may_be_deleted)),
                "%016" PRIx64 " has a result after its last", instance->id);
        world.tally->replaced_results += is_played && !*is_seen && instance->is_abandoned_in_cursor;
        *is_seen = true;
        snprintf(world.cursor, sizeof world.cursor, "%s", json_get_text(result, "cursor"));
    }
}

static void take_all_results(void *context, unsigned status, const cJSON *page) {
    (void)context;
    world.is_reading = false;
    world.has_listed = status == 200;
    for (size_t i = 0; i < world.instance_count; i++) world.instances[i].listed = 0;
    for (const cJSON *result = status == 200 ? page->child : NULL; result; result = result->next) {
        struct instance *instance = instance_of(result);
        see_result(instance, result);
        instance->listed++;
        snprintf(instance->outcome, sizeof instance->outcome, "%s",
                 json_get_text(result, "outcome"));
        snprintf(instance->message, sizeof instance->message, "%s",
                 json_get_text(result, "message"));
    }
}

static void read_results(bool from_the_start) {
    struct simulated_server *server = random_server();
    if (world.is_reading || simulated.now_us < world.read_us || !server_is_running(server)) return;
    world.is_reading = true;
    world.read_us = simulated.now_us + random_us(2);
    server_ask(server,
               (struct admin_call){from_the_start ? take_all_results : take_page, NULL, "GET",
                                   "/admin/results", from_the_start ? "0" : world.cursor});
}

// ---- Players ----

static void drop_link(void *context) {
    struct player *player = context;
    if (player->link) link_close(player->link);
    player->link = NULL;
}

static void dial(void *context) {
    struct player *player = context;
    const char *address = volley_session_status(player->session)->server;
    drop_link(player);
    player->server =
        address[0] ? (int)strtol(address, NULL, 10) : player->home++ % world.scenario.servers;
    player->is_dialling = true;
}

static bool can_reach(const struct player *player) {
    return player->server != player->unreachable ||
           simulated.now_us >= player->unreachable_until_us;
}

static void send_up(void *context, volley_channel channel, const uint8_t *bytes, size_t size) {
    struct player *player = context;
    if (player->link && can_reach(player)) link_send(&player->link->up, channel, bytes, size);
}

static void receive_down(void *context, volley_channel channel, const uint8_t *bytes, size_t size) {
    struct player *player = context;
    if (player->link && can_reach(player))
        volley_session_receive(player->session, simulated.now_us, channel, bytes, size);
}

static void press(void *user, void *game, uint32_t tick, uint8_t *input) {
    (void)game;
    input[0] = (uint8_t)(tick / 20 + (uint32_t)((struct player *)user)->server);
}

static void begin_session(const struct party *party, struct player *player, const char *token) {
    volley_session_options options = VOLLEY_SESSION_DEFAULTS;
    options.match = party->name;
    options.token = token;
    options.user = player;
    options.input = press;
    memset(options.ticket, (int)(player - party->players) + 1, sizeof options.ticket);
    player->home = random_server()->index;
    player->session = volley_session_create(
        &SIMULATED_GAME, &options, &(volley_transport){player, dial, send_up, drop_link}, NULL);
}

static void step_player(struct player *player) {
    struct simulated_server *server = &world.servers[player->server];
    if (player->is_dialling && can_reach(player) && server_is_running(server) &&
        server->process.state != SERVER_STOPPING) {
        player->is_dialling = false;
        player->link = server_connect(server);
        volley_session_connected(player->session, simulated.now_us);
    }
    if (player->link) link_deliver(&player->link->down, player, receive_down);
    if (player->link && player->link->is_closed_by_server && can_reach(player)) {
        drop_link(player);
        volley_session_disconnected(player->session, simulated.now_us);
    }
    volley_session_update(player->session, simulated.now_us);
}

static bool is_done(const struct player *player) {
    return player->session && volley_session_status(player->session)->phase >= VOLLEY_OVER;
}

// ---- Parties ----

// A token without an instance is safe only while its name is remembered.
static void take_creation(void *context, unsigned status, const cJSON *match) {
    struct party *party = context;
    party->is_asking = false;
    party->begins_us = simulated.now_us + random_us(2);
    if (status != 201) {
        snprintf(party->name, sizeof party->name, "m%" PRIu64, simulated_random(1000000));
        return;
    }
    struct instance *instance = instance_of(match);
    instance->is_set_up = true;
    party->instance = instance->id;
    trace("%s is %016" PRIx64, party->name, party->instance);
    const bool names_instance =
        world.scenario.faults & (FAULTS_THAT_LOSE_DATA | FAULT_REWIND_IN_MOVE) ||
        simulated_random(2);
    for (int seat = 0; seat < VOLLEY_SEATS; seat++) {
        struct claims claims = {.player = "p",
                                .seat = seat,
                                .expires_unix_s = wall_clock_s() + 3600,
                                .instance = names_instance ? party->instance : 0};
        strcpy(claims.match, party->name);
        token_mint(simulated_keyring.keys[0].bytes, &claims, party->players[seat].token, NULL);
    }
}

static void take_deletion(void *context, unsigned status, const cJSON *match) {
    (void)context, (void)status, (void)match;
}

static void ask_for(struct party *party, struct simulated_server *server) {
    char text[128];
    if (!party->instance) {
        snprintf(text, sizeof text, "{\"name\": \"%s\", \"seed\": \"%" PRIu64 "\", \"wait\": %d}",
                 party->name, 120 + simulated_random(900), WAIT_S);
        party->is_asking = true;
        server_ask(server, (struct admin_call){take_creation, party, "POST", "/admin/matches",
                                               .body = text});
    } else if (party->deletes_us && simulated.now_us >= party->deletes_us) {
        snprintf(text, sizeof text, "/admin/matches/%s", party->name);
        party->deletes_us = 0;
        find_instance(party->instance)->may_be_deleted = true;
        server_ask(server, (struct admin_call){take_deletion, party, "DELETE", text});
    }
}

static void step_party(struct party *party) {
    struct simulated_server *server = random_server();
    struct player *players = party->players, *latecomer = &players[VOLLEY_SEATS];
    if (party->is_asking || simulated.now_us < party->begins_us) return;
    if (server_is_running(server)) ask_for(party, server);
    if (!party->instance) return;
    for (struct player *player = players; player <= latecomer; player++) {
        if (!player->session && player < latecomer) begin_session(party, player, player->token);
        if (!player->session || is_done(player)) continue;
        step_player(player);
        const volley_status *status = volley_session_status(player->session);
        if (is_done(player) && strcmp(status->refusal, "busy") == 0 && player < latecomer) {
            volley_session_destroy(player->session);
            player->session = NULL; // It has several addresses, and tries the next.
            continue;
        }
        if (is_done(player))
            trace("a player of %s is done: %d %s", party->name, status->phase, status->message);
        if (status->phase == VOLLEY_OVER && status->result.outcome == VOLLEY_VICTORY)
            find_instance(party->instance)->is_won = true;
        world.tally->refused_tokens += player == latecomer && status->phase == VOLLEY_FAILED;
    }
    if (!latecomer->session && is_done(&players[0]) && is_done(&players[1]) &&
        find_instance(party->instance)->is_won)
        begin_session(party, latecomer, players[0].token);
}

// ---- Faults ----

static void lose_data(enum fault fault) {
    static const char *const PATTERNS[] = {
        "*:journal:*", "*:keyframe:*", "*:ledger", "*:expiries", "*:results", "*:matches",
        "*:webhooks",  "*:leases",     "*:index",  "*:adverts",  "*:finished"};
    world.has_lost_data = true;
    if (fault == FAULT_REWIND) simulated_redis_rewind();
    if (fault == FAULT_WIPE) simulated_redis_delete("*");
    const char *pattern = PATTERNS[simulated_random(sizeof PATTERNS / sizeof *PATTERNS)];
    if (fault == FAULT_EVICTION) trace("Redis evicts %s", pattern);
    if (fault == FAULT_EVICTION) simulated_redis_delete(pattern);
    if (fault == FAULT_REWIND || (fault == FAULT_WIPE && simulated_random(2)))
        simulated_redis_break_connections();
}

// What a failing disk has not taken dies with its server, unless Redis has it and keeps it.
static bool may_die(const struct simulated_server *server) {
    const uint64_t mended_us = server->disk_full_until_us > server->disk_stalled_until_us
                                   ? server->disk_full_until_us
                                   : server->disk_stalled_until_us;
    return server_is_running(server) && simulated.now_us > mended_us + 2 * SECOND_US;
}

static void note_kept_ticks(const struct simulated_server *server) {
    TABLE_EACH(&server->process.table, entry) {
        const uint32_t tick = entry_progress(entry).tick;
        if (entry->lifecycle.state == STATE_RUNNING && tick > VOLLEY_TICK_HZ)
            find_instance(entry->key.instance)->kept_tick = tick - VOLLEY_TICK_HZ;
    }
}

static void cause(enum fault fault, struct simulated_server *server) {
    const uint64_t now_us = simulated.now_us;
    struct player *player =
        &world.parties[simulated_random(PARTIES)].players[simulated_random(VOLLEY_SEATS)];
    trace("fault %d on server %d", fault, server->index);
    switch (fault) {
    case FAULT_KILL:
        if (!may_die(server)) break;
        note_kept_ticks(server);
        server_kill(server);
        server->down_until_us = now_us + random_us(world.scenario.servers > 1 ? 25 : 5);
        break;
    case FAULT_GAME_CRASH: {
        const uint64_t blamed = may_die(server) ? server_crash_game(server) : 0;
        if (blamed) find_instance(blamed)->has_crashed = true;
        break;
    }
    case FAULT_DRAIN:
        if (may_die(server))
            server_drain(server, world.scenario.faults & FAULT_REWIND_IN_MOVE
                                     ? LONG_DRAIN_S * SECOND_US
                                     : random_us(6));
        break;
    case FAULT_FREEZE: server->frozen_until_us = now_us + random_us(8); break;
    case FAULT_FULL_DISK:
        if (server->process.state == SERVER_SERVING)
            server->disk_full_until_us = now_us + random_us(8);
        break;
    case FAULT_STALLED_DISK: server->disk_stalled_until_us = now_us + random_us(2.5); break;
    case FAULT_CLOCK_STEP:
        simulated.wall_offset_us = (int64_t)random_us(10);
        world.clock_back_us = now_us + random_us(5);
        break;
    case FAULT_PLAYER_CUT:
        player->unreachable = player->server;
        player->unreachable_until_us = now_us + random_us(12);
        break;
    case FAULT_REDIS_CUT: server->cut_until_us = now_us + random_us(30); break;
    case FAULT_OUTAGE:
        for (int i = 0; i < world.scenario.servers; i++)
            world.servers[i].cut_until_us = now_us + random_us(6);
        break;
    case FAULT_FULL_REDIS:
        simulated_redis_fill(true);
        world.redis_full_until_us = now_us + random_us(20);
        break;
    default: lose_data(fault);
    }
}

static void cause_faults(void) {
    const bool rewinds_in_move = world.scenario.faults & FAULT_REWIND_IN_MOVE;
    if (world.loses_data_now && simulated_random(rewinds_in_move ? 2 : 20) == 0) {
        world.loses_data_now = false;
        lose_data(rewinds_in_move ? FAULT_REWIND : FAULT_WIPE);
    }
    if (rewinds_in_move && !world.loses_data_now && simulated_random(2000) == 0)
        simulated_redis_save();
    if (simulated.now_us >= world.clock_back_us) simulated.wall_offset_us = 0;
    if (simulated.now_us < world.fault_us || !world.scenario.faults) return;
    world.fault_us = simulated.now_us + random_us(5);
    if (world.scenario.faults & FAULT_REWIND && simulated_random(3) == 0) simulated_redis_save();
    unsigned fault;
    do fault = 1U << simulated_random(14);
    while (!(fault & world.scenario.faults));
    cause((enum fault)fault, random_server());
}

// ---- A run ----

static void step(void) {
    simulated.now_us += STEP_US;
    if (world.redis_full_until_us && simulated.now_us >= world.redis_full_until_us) {
        simulated_redis_fill(false);
        world.redis_full_until_us = 0;
    }
    for (int i = 0; i < world.scenario.servers; i++) server_step(&world.servers[i]);
    if (world.scenario.servers > 1) simulated_redis_step();
    for (size_t i = 0; i < PARTIES; i++) step_party(&world.parties[i]);
}

static bool is_quiet(void) {
    for (int i = 0; i < world.scenario.servers; i++) {
        const struct simulated_server *server = &world.servers[i];
        if (!may_die(server) || server->process.table.count > 0 ||
            server->process.store.why_no_match || server->process.store.has_unshared_rows ||
            server->process.state != SERVER_SERVING)
            return false;
    }
    for (size_t i = 0; i < PARTIES; i++)
        if (!is_done(&world.parties[i].players[0]) || !is_done(&world.parties[i].players[1]))
            return false;
    for (size_t i = 0; i < world.instance_count; i++) {
        const struct instance *instance = &world.instances[i];
        if (instance->is_set_up && !instance->is_played_in_cursor &&
            !instance->is_abandoned_in_cursor)
            return false;
    }
    return true;
}

static void check(const struct instance *instance) {
    const bool is_played = strcmp(instance->outcome, "victory") == 0;
    const bool is_deleted = strstr(instance->message, "admin API") != NULL;
    REQUIRE(instance->listed == 1, "%016" PRIx64 " has %d results", instance->id, instance->listed);
    REQUIRE(is_played ? instance->is_played_in_cursor : instance->is_abandoned_in_cursor,
            "the cursor has missed the result of %016" PRIx64, instance->id);
    REQUIRE(is_played ? instance->is_played_in_webhook : instance->is_abandoned_in_webhook,
            "no webhook has the result of %016" PRIx64, instance->id);
    REQUIRE(is_played || is_deleted || (!instance->is_won && !instance->played_hash[0]),
            "%016" PRIx64 " was won, and is abandoned: %s", instance->id, instance->message);
    REQUIRE(!is_deleted || instance->may_be_deleted, "%016" PRIx64 " was never deleted",
            instance->id);
    REQUIRE(!strstr(instance->message, "crashed") || instance->has_crashed,
            "%016" PRIx64 " is blamed for a crash", instance->id);
    REQUIRE(is_played || is_deleted || instance->has_crashed || !instance->is_set_up ||
                world.has_lost_data,
            "%016" PRIx64 " is lost to its servers' faults: %s", instance->id, instance->message);
    world.tally->victories += is_played;
}

static void begin(const struct scenario *scenario, struct tally *tally) {
    simulated_system_reset(scenario->seed);
    simulated_redis_reset();
    simulated.logged = take_log_line;
    simulated.posted = take_webhook;
    simulated_keyring.count = 0;
    keyring_add(&simulated_keyring, (const uint8_t[KEY_BYTES]){1});
    world = (struct world){*scenario, tally, .began_us = simulated.now_us, .cursor = "0"};
    world.fault_us = simulated.now_us + SECOND_US;
    for (int i = 0; i < scenario->servers; i++)
        server_create(&world.servers[i], i, scenario->servers > 1);
    for (int i = 0; i < PARTIES; i++) {
        struct party *party = &world.parties[i];
        snprintf(party->name, sizeof party->name, "m%d", i);
        party->begins_us = simulated.now_us + random_us(FAULTY_S - 10);
        if (simulated_random(8) == 0) party->deletes_us = party->begins_us + random_us(15);
    }
}

static void end(void) {
    for (int i = 0; i < world.scenario.servers; i++) server_destroy(&world.servers[i]);
    for (size_t i = 0; i < PARTIES; i++)
        for (struct player *player = world.parties[i].players;
             player <= &world.parties[i].players[VOLLEY_SEATS]; player++) {
            drop_link(player);
            volley_session_destroy(player->session);
        }
}

void world_run(const struct scenario *scenario, struct tally *tally) {
    begin(scenario, tally);
    const uint64_t mended_us = world.began_us + (uint64_t)FAULTY_S * SECOND_US;
    for (uint64_t busy_us = mended_us; simulated.now_us < busy_us + 5 * SECOND_US; step()) {
        if (simulated.now_us < mended_us)
            cause_faults();
        else
            simulated.wall_offset_us = 0;
        if (simulated.now_us > mended_us &&
            simulated.now_us < mended_us + (uint64_t)SETTLING_S * SECOND_US && !is_quiet())
            busy_us = simulated.now_us;
        read_results(false);
    }
    for (int steps = 0; !world.has_listed && steps < 10000; steps++, step()) read_results(true);
    for (size_t i = 0; i < world.instance_count; i++) check(&world.instances[i]);
    end();
}
