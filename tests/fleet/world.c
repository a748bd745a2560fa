// A fleet in one process, on a simulated clock, from a seed.
#include "tests/fleet/world.h"

#include "proto/timeline/hash_chain.h"
#include "tests/fleet/test_redis.h"

#include <check.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SERVERS = 3,
    MATCHES = 4,
    NOBODY = -1,
    MESSAGES_MAX = 1024, // An outage keeps all that is sent during it.
    ENTRIES_TO_WIN = 70,
    ENTRIES_MAX = 512,

    SECOND_US = 1000000,
    STEP_US = 50000,
    ENTRY_US = 500000,
    FAULTS_FROM_US = 5 * SECOND_US,
    FAULTS_UNTIL_US = 35 * SECOND_US,
    RUN_US = 200 * SECOND_US,
    ANSWER_PATIENCE_US = 2 * SECOND_US,
    CLIENT_PATIENCE_US = SECOND_US,
    GRACE_US = 12 * SECOND_US, // Short, so that deposed owners often come to a result of their own.
};

struct journal {
    uint32_t entries[ENTRIES_MAX];
    size_t size; // In bytes.
};

// A server's copy of a match.
struct copy {
    bool exists, over, taking;
    struct ownership ownership;
    struct journal journal;
    uint64_t instance, entry_us, party_seen_us;
    int heir;
};

struct server {
    char id[SERVER_ID_BYTES];
    bool alive, draining, renewing;
    uint64_t frozen_until_us, cut_until_us, restart_us, renewal_us;
    uint32_t connection; // Changes when the connection fails.
    struct lease lease;
    struct copy copies[MATCHES];
};

struct match {
    struct match_key key; // Its instance is the one that the party has joined, or 0.
    int server, dialled;  // Where the party plays, and where it is asking.
    uint64_t dial_us, played_us;
    size_t seen_size;
    bool asking, given_up, waived, wiped;
    struct journal stored; // As the registry should have it.
    uint32_t results;
};

enum message_kind { RENEW, WRITE, FIND, FIND_FOR_PARTY, TAKE };

struct message {
    enum message_kind kind;
    int server, match;
    uint32_t connection;
    uint64_t sent_us, due_us, instance;
    struct journal journal; // All of a write's, up to its end.
    struct frozen_request request;
    redisReply *reply; // NULL until the registry has carried it out.
};

struct world {
    const struct scenario *scenario;
    struct tally *tally;
    uint64_t random, now_us, fault_us, outage_until_us;
    uint32_t serial;
    struct server servers[SERVERS];
    uint64_t blameless_from_us[SERVERS];
    struct match matches[MATCHES];
    struct message messages[MESSAGES_MAX]; // Oldest first.
    size_t message_count;
};

#define REQUIRE(world, condition)                                                    \
    do {                                                                             \
        if (!(condition))                                                            \
            ck_abort_msg("seed %" PRIu64 ", at %.2f s: %s", (world)->scenario->seed, \
                         (double)(world)->now_us / SECOND_US, #condition);           \
    } while (0)

static uint64_t below(struct world *world, uint64_t limit) {
    world->random = hash_chain_extend(world->random, limit);
    return (world->random >> 16) % limit;
}

static bool begins_with(const void *bytes, size_t size, const struct journal *start) {
    return size >= start->size && memcmp(bytes, start->entries, start->size) == 0;
}

static bool is_awake(const struct world *world, const struct server *server) {
    return server->alive && world->now_us >= server->frozen_until_us;
}

// In this world an advert is the server's index.
static int server_of_advert(const char *advert) {
    return advert[0] ? advert[0] - '0' : NOBODY;
}

// ---- Sending ----

static struct message *send_request(struct world *world, int server, enum message_kind kind,
                                    int match, struct registry_request *request) {
    REQUIRE(world, world->message_count < MESSAGES_MAX);
    struct message *message = &world->messages[world->message_count++];
    *message = (struct message){.kind = kind,
                                .server = server,
                                .match = match,
                                .connection = world->servers[server].connection,
                                .sent_us = world->now_us,
                                .due_us = world->now_us + below(world, 2 * STEP_US),
                                .request = test_redis_freeze(request, world->servers[server].id)};
    return message;
}

static void find(struct world *world, int server, enum message_kind kind, int match,
                 uint64_t instance) {
    struct registry_request request;
    struct match_key key = world->matches[match].key;
    key.instance = instance;
    registry_find(&request, &key, "");
    send_request(world, server, kind, match, &request);
}

static void write_if_due(struct world *world, int index, int match) {
    struct copy *copy = &world->servers[index].copies[match];
    const struct ownership_write *write = ownership_begin_write(&copy->ownership, world->now_us);
    if (!write) return;
    struct match_key key = world->matches[match].key;
    key.instance = copy->instance;
    const struct match_record record = {.key = &key,
                                        .game = "",
                                        .file = key.name,
                                        .journal = (const uint8_t *)copy->journal.entries,
                                        .heir = world->servers[copy->heir].id,
                                        .result = "{\"outcome\":\"any\"}",
                                        .event_id = "",
                                        .event = "",
                                        .keep_s = 3600};
    struct registry_request request;
    registry_write(&request, write, &record);
    struct message *message = send_request(world, index, WRITE, match, &request);
    message->journal = copy->journal;
    message->instance = copy->instance;
}

// ---- A party ----

static void dial(struct world *world, struct match *match, int server, uint64_t wait_us) {
    match->server = NOBODY;
    match->dialled = server == NOBODY ? (int)below(world, SERVERS) : server;
    match->dial_us = world->now_us + wait_us;
}

static void join(struct world *world, struct match *match, const struct copy *copy) {
    struct tally *tally = world->tally;
    if (match->key.instance && world->now_us - match->played_us > tally->longest_gap_us)
        tally->longest_gap_us = world->now_us - match->played_us;
    if (match->seen_size > copy->journal.size) {
        const uint32_t lost = (uint32_t)(match->seen_size - copy->journal.size) / sizeof(uint32_t);
        if (lost > tally->most_entries_lost) tally->most_entries_lost = lost;
    }
    match->server = match->dialled;
    match->key.instance = copy->instance;
    match->played_us = world->now_us;
}

static void update_party(struct world *world, int index) {
    struct match *match = &world->matches[index];
    if (match->results > 0 || match->given_up) return;

    // Now and then somebody else comes for the match, wherever it is.
    const int other = (int)below(world, SERVERS);
    if (match->key.instance && below(world, 40) == 0 && is_awake(world, &world->servers[other]))
        find(world, other, FIND, index, match->key.instance);

    if (match->server != NOBODY) {
        if (world->now_us - match->played_us > CLIENT_PATIENCE_US) dial(world, match, NOBODY, 0);
        return;
    }
    if (world->now_us < match->dial_us || match->asking) return;
    const struct server *server = &world->servers[match->dialled];
    const struct copy *copy = &server->copies[index];
    if (!is_awake(world, server)) {
        dial(world, match, (match->dialled + 1) % SERVERS, CLIENT_PATIENCE_US);
    } else if (!copy->exists) {
        match->asking = true;
        find(world, match->dialled, FIND_FOR_PARTY, index, match->key.instance);
    } else if (ownership_lets_match_run(&copy->ownership) &&
               (!match->key.instance || match->key.instance == copy->instance)) {
        join(world, match, copy);
    }
}

// ---- A server's answers ----

static void take_renewal(struct world *world, const struct message *message) {
    struct server *server = &world->servers[message->server];
    server->renewing = false;
    if (!message->reply) return;
    const struct renewal renewal = registry_read_renewal(message->reply);
    lease_take_renewal(&server->lease, message->sent_us, world->now_us, renewal.was_known);
    struct match_key key;
    for (size_t i = 0; i < reply_count(renewal.owned); i++) {
        REQUIRE(world, registry_read_key(renewal.owned, i, &key));
        const int match = key.name[0] - 'a';
        if (!server->copies[match].exists) find(world, message->server, FIND, match, key.instance);
    }
}

static void take_written(struct world *world, const struct message *message) {
    struct match *match = &world->matches[message->match];
    struct copy *copy = &world->servers[message->server].copies[message->match];
    const struct write_answer answer = registry_read_written(message->reply);
    ownership_take_answer(&copy->ownership, answer.verdict, answer.stored_size);
    world->tally->fenced_writes += answer.verdict == WRITE_FENCED;
    world->tally->misplaced_writes += answer.verdict == WRITE_MISPLACED;
    if (!ownership_is_final(&copy->ownership)) return;

    copy->exists = false;
    int successor = server_of_advert(answer.owner_advert);
    if (copy->ownership.state == OWNERSHIP_HANDED_OVER) {
        REQUIRE(world, copy->ownership.stored_size == copy->journal.size);
        world->tally->hand_overs++;
        successor = copy->heir;
    }
    if (copy->ownership.state == OWNERSHIP_ENDED && copy->instance == match->key.instance) {
        match->results++;
        REQUIRE(world, match->waived || match->results == 1);
        REQUIRE(world, match->waived || match->wiped || match->stored.size == copy->journal.size);
    }
    if (match->server == message->server) dial(world, match, successor, 0);
}

static void create(struct world *world, struct copy *copy) {
    *copy = (struct copy){.exists = true,
                          .ownership = ownership_of_new_match(),
                          .instance = ++world->serial,
                          .entry_us = world->now_us,
                          .party_seen_us = world->now_us};
}

static void take_found(struct world *world, const struct message *message) {
    struct server *server = &world->servers[message->server];
    struct match *match = &world->matches[message->match];
    struct copy *copy = &server->copies[message->match];
    const bool is_party = message->kind == FIND_FOR_PARTY;
    if (is_party) {
        match->asking = false;
        dial(world, match, message->reply ? match->dialled : NOBODY, 2 * STEP_US);
    }
    if (!message->reply || copy->exists || copy->taking) return;

    const struct found_match found = registry_read_found(message->reply, server->id);
    if (!found.knows_asker) lease_break(&server->lease);
    const struct route_request facts = {.owner = found.owner,
                                        .over = found.over_ms > 0,
                                        .is_player = true,
                                        .rejoins = match->key.instance != 0,
                                        .has_room = !server->draining,
                                        .peer_has_room = true,
                                        .lease = &server->lease,
                                        .now_us = world->now_us};
    const enum route_verdict route = route_decide(&facts);
    if (route == ROUTE_TAKE) {
        struct registry_request request;
        struct match_key key = match->key;
        key.instance = found.instance;
        registry_take(&request, &key, found.fence);
        send_request(world, message->server, TAKE, message->match, &request)->instance =
            key.instance;
        copy->taking = true;
    }
    if (route == ROUTE_TAKE && found.owner == OWNER_LAPSED) {
        const int owner = server_of_advert(found.owner_advert);
        REQUIRE(world, owner == NOBODY || message->sent_us < world->blameless_from_us[owner]);
        world->tally->takeovers++;
    }
    if (!is_party) return;
    if (route == ROUTE_TO_OWNER) dial(world, match, server_of_advert(found.owner_advert), 0);
    if (route == ROUTE_TO_PEER) dial(world, match, NOBODY, 0);
    if (route == ROUTE_HERE && !facts.rejoins) create(world, copy);
    if (route == ROUTE_HERE && facts.rejoins) {
        REQUIRE(world, facts.over || match->wiped);
        match->given_up = true;
    }
}

static void take_taken(struct world *world, const struct message *message) {
    struct copy *copy = &world->servers[message->server].copies[message->match];
    struct taken_match taken;
    copy->taking = false;
    if (!registry_read_taken(message->reply, &taken)) return;
    create(world, copy);
    copy->instance = message->instance;
    copy->ownership = ownership_of_taken_match(taken.fence, taken.journal.size);
    copy->journal.size = taken.journal.size;
    memcpy(copy->journal.entries, taken.journal.bytes, taken.journal.size);
}

static void take_answer(struct world *world, const struct message *message) {
    switch (message->kind) {
    case RENEW: take_renewal(world, message); break;
    case WRITE: take_written(world, message); break;
    case FIND:
    case FIND_FOR_PARTY: take_found(world, message); break;
    case TAKE: take_taken(world, message); break;
    }
}

// ---- The network, and the registry ----

static void carry_out(struct world *world, struct message *message) {
    struct match *match = &world->matches[message->match];
    struct taken_match taken;
    message->reply = test_redis_run(&message->request, world->now_us);
    message->due_us = world->now_us + below(world, 2 * STEP_US);
    if (match->waived || message->instance != match->key.instance) return;

    if (message->kind == WRITE && registry_read_written(message->reply).verdict == WRITE_STORED) {
        REQUIRE(world,
                begins_with(message->journal.entries, message->journal.size, &match->stored));
        match->stored = message->journal;
    }
    if (message->kind == TAKE && registry_read_taken(message->reply, &taken)) {
        REQUIRE(world, taken.journal.size == match->stored.size);
        REQUIRE(world, begins_with(taken.journal.bytes, taken.journal.size, &match->stored));
    }
}

static struct message remove_message(struct world *world, size_t index) {
    const struct message message = world->messages[index];
    memmove(&world->messages[index], &world->messages[index + 1],
            (--world->message_count - index) * sizeof message);
    return message;
}

static void discard(struct message *message) {
    test_redis_discard(&message->request);
    freeReplyObject(message->reply);
}

// What the connection had sent may still be carried out, after what the next one sends.
static void break_connection(struct world *world, int index) {
    struct server *server = &world->servers[index];
    const uint32_t connection = server->connection++;
    lease_break(&server->lease);
    for (size_t i = 0, count = world->message_count; i < count; i++) {
        struct message unanswered = world->messages[i];
        if (unanswered.server != index || unanswered.connection != connection) continue;
        unanswered.reply = NULL;
        if (server->alive) take_answer(world, &unanswered);
        if (unanswered.kind == FIND_FOR_PARTY) world->matches[unanswered.match].asking = false;
        world->messages[i].due_us += below(world, 4 * SECOND_US);
    }
}

// Returns whether the message is done with. Within a connection, none overtakes another.
static bool move_message(struct world *world, struct message *message, bool held_up[2]) {
    const struct server *server = &world->servers[message->server];
    const bool is_ghost = message->connection != server->connection;
    const bool is_cut = world->now_us < server->cut_until_us;
    if (!message->reply) {
        if (is_ghost && is_cut && below(world, 4) == 0) return true;
        const bool waits = is_cut || world->now_us < message->due_us ||
                           world->now_us < world->outage_until_us || (held_up[0] && !is_ghost);
        held_up[0] |= waits && !is_ghost;
        if (!waits) carry_out(world, message);
    }
    if (is_ghost) return message->reply != NULL;
    held_up[1] |=
        !message->reply || is_cut || world->now_us < message->due_us || !is_awake(world, server);
    if (!held_up[1]) take_answer(world, message);
    return !held_up[1];
}

static void update_network(struct world *world) {
    bool held_up[SERVERS][2] = {0};
    for (size_t i = 0; i < world->message_count;) {
        struct message *message = &world->messages[i];
        if (!move_message(world, message, held_up[message->server])) {
            i++;
            continue;
        }
        struct message done = remove_message(world, i);
        discard(&done);
    }
    for (size_t i = 0; i < world->message_count; i++) {
        const struct message *message = &world->messages[i];
        const struct server *server = &world->servers[message->server];
        if (message->connection == server->connection && is_awake(world, server) &&
            world->now_us > message->sent_us + ANSWER_PATIENCE_US)
            break_connection(world, message->server);
    }
}

// ---- A server ----

static void start_server(struct world *world, int index) {
    struct server *server = &world->servers[index];
    *server = (struct server){.alive = true, .connection = server->connection};
    snprintf(server->id, sizeof server->id, "%u", ++world->serial);
}

// Its advert stays in the registry, so its place is to blame from now on.
static void stop_server(struct world *world, int index) {
    struct server *server = &world->servers[index];
    server->alive = false;
    server->restart_us = world->now_us + SECOND_US + below(world, 3 * SECOND_US);
    world->blameless_from_us[index] = UINT64_MAX;
    break_connection(world, index);
    memset(server->copies, 0, sizeof server->copies);
}

static void play(struct world *world, int index, int match_index) {
    struct copy *copy = &world->servers[index].copies[match_index];
    struct match *match = &world->matches[match_index];
    if (match->server == index && ownership_lets_match_run(&copy->ownership))
        match->played_us = copy->party_seen_us = world->now_us;
    if (copy->ownership.state != OWNERSHIP_HELD) return;
    if (world->now_us >= copy->entry_us + ENTRY_US) {
        REQUIRE(world, copy->journal.size < sizeof copy->journal.entries);
        copy->entry_us = world->now_us;
        copy->journal.entries[copy->journal.size / sizeof(uint32_t)] = ++world->serial;
        copy->journal.size += sizeof(uint32_t);
        ownership_note_journal(&copy->ownership, copy->journal.size);
    }
    if (match->server == index) match->seen_size = copy->journal.size;
    if (copy->journal.size >= ENTRIES_TO_WIN * sizeof(uint32_t) ||
        world->now_us > copy->party_seen_us + GRACE_US)
        ownership_end(&copy->ownership);
}

static void hand_over_if_possible(struct world *world, int index, struct copy *copy) {
    if (copy->ownership.state != OWNERSHIP_HELD) return;
    if (!lease_is_held(&world->servers[index].lease, world->now_us)) return;
    copy->heir = (int)below(world, SERVERS);
    const struct server *heir = &world->servers[copy->heir];
    if (heir->alive && !heir->draining) ownership_hand_over(&copy->ownership);
}

static void update_server(struct world *world, int index) {
    struct server *server = &world->servers[index];
    if (!server->alive && world->now_us >= server->restart_us) start_server(world, index);
    if (!is_awake(world, server)) return;

    size_t count = 0;
    for (int match = 0; match < MATCHES; match++) count += server->copies[match].exists;
    if (!server->renewing && world->now_us >= server->renewal_us + LEASE_RENEW_US) {
        struct registry_request request;
        const char advert[] = {(char)('0' + index), '\0'};
        registry_renew(&request, advert, count);
        send_request(world, index, RENEW, 0, &request);
        server->renewing = true;
        server->renewal_us = world->now_us;
    }
    for (int match = 0; match < MATCHES; match++) {
        if (!server->copies[match].exists) continue;
        play(world, index, match);
        if (server->draining) hand_over_if_possible(world, index, &server->copies[match]);
        write_if_due(world, index, match);
    }
    if (server->draining && count == 0) stop_server(world, index);
}

// ---- Faults ----

static void wipe(struct world *world) {
    for (int index = 0; index < SERVERS; index++) break_connection(world, index);
    while (world->message_count > 0) {
        struct message lost = remove_message(world, 0);
        discard(&lost);
    }
    for (int index = 0; index < MATCHES; index++) {
        struct match *match = &world->matches[index];
        struct registry_request request;
        registry_find(&request, &match->key, "");
        struct frozen_request frozen = test_redis_freeze(&request, "");
        redisReply *reply = test_redis_run(&frozen, world->now_us);
        const struct found_match found = registry_read_found(reply, "");
        for (int server = 0; server < SERVERS; server++) {
            const struct copy *copy = &world->servers[server].copies[index];
            match->waived |= copy->exists && copy->ownership.fence < found.fence;
        }
        freeReplyObject(reply);
        match->wiped = true;
        match->stored.size = 0;
    }
    test_redis_wipe();
}

// A server is to blame for a while after its fault, until its next renewal is sure to have come.
static void blame(struct world *world, int index, uint64_t until_us) {
    until_us += 2 * ANSWER_PATIENCE_US;
    if (until_us > world->blameless_from_us[index]) world->blameless_from_us[index] = until_us;
}

static void inject_fault(struct world *world) {
    unsigned fault = 0;
    while (!(fault & world->scenario->faults)) fault = 1U << below(world, 6);
    const int index = (int)below(world, SERVERS);
    struct server *server = &world->servers[index];
    const uint64_t until_us = world->now_us + below(world, 16 * SECOND_US);
    if (fault == FAULT_KILL && server->alive) stop_server(world, index);
    if (fault == FAULT_DRAIN) server->draining = true;
    if (fault == FAULT_FREEZE) server->frozen_until_us = until_us;
    if (fault == FAULT_PARTITION) server->cut_until_us = until_us;
    if (fault == FAULT_FREEZE || fault == FAULT_PARTITION) blame(world, index, until_us);
    if (fault == FAULT_OUTAGE || fault == FAULT_WIPE) world->outage_until_us = until_us;
    if (fault == FAULT_WIPE) wipe(world);
    world->fault_us = world->now_us + world->scenario->fault_gap_us + below(world, 5 * SECOND_US);
}

// ---- A run ----

static bool is_over(const struct world *world) {
    for (int match = 0; match < MATCHES; match++) {
        if (world->matches[match].results == 0 && !world->matches[match].given_up) return false;
        for (int server = 0; server < SERVERS; server++)
            if (world->servers[server].copies[match].exists) return false;
    }
    return true;
}

static void check_stored_journal(struct world *world, const struct match *match) {
    struct registry_request request;
    registry_begin(&request, "replay");
    registry_add_text(&request, match->key.name);
    struct frozen_request frozen = test_redis_freeze(&request, "");
    redisReply *reply = test_redis_run(&frozen, world->now_us);
    REQUIRE(world, reply->len == match->stored.size);
    REQUIRE(world, reply->len == 0 || begins_with(reply->str, reply->len, &match->stored));
    freeReplyObject(reply);
}

void world_run(const struct scenario *scenario, struct tally *tally) {
    struct world *world = calloc(1, sizeof *world);
    if (!world) abort();
    world->scenario = scenario;
    world->tally = tally;
    world->random = scenario->seed;
    world->fault_us = FAULTS_FROM_US;
    test_redis_wipe();
    for (int index = 0; index < SERVERS; index++) start_server(world, index);
    for (int index = 0; index < MATCHES; index++) {
        world->matches[index].key.name[0] = (char)('a' + index);
        dial(world, &world->matches[index], NOBODY, SECOND_US + below(world, 2 * SECOND_US));
    }

    for (world->now_us = SECOND_US; !is_over(world); world->now_us += STEP_US) {
        REQUIRE(world, world->now_us < RUN_US);
        if (world->now_us >= world->fault_us && world->now_us < FAULTS_UNTIL_US)
            inject_fault(world);
        for (int index = 0; index < SERVERS; index++) update_server(world, index);
        for (int index = 0; index < MATCHES; index++) update_party(world, index);
        update_network(world);
    }

    for (const struct match *match = world->matches; match < world->matches + MATCHES; match++) {
        if (!match->waived) check_stored_journal(world, match);
        tally->results += match->results;
        tally->waived += match->waived;
    }
    while (world->message_count > 0) discard(&world->messages[--world->message_count]);
    free(world);
}
