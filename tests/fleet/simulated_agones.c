// A model of Agones.
#include "tests/fleet/simulated_agones.h"

#include "host/system/file.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

enum { SIDECAR_DELAY_US = 300000, RECONCILE_US = 500000, DEFAULT_SYNC_S = 30 };

#define EACH_SERVER(agones, server)                      \
    for (struct game_server *server = (agones)->servers; \
         server < (agones)->servers + GAME_SERVERS_MAX; server++)

static bool is_up(const struct game_server *server) {
    return server->state != GS_NONE && server->state != GS_SHUTDOWN;
}

static int64_t available(const struct game_server *server) {
    return server->counter.capacity - server->counter.count;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most) {
    return value < least ? least : value > most ? most : value;
}

// ---- The manifests ----

static char *read_manifest(const char *path) {
    size_t size;
    char *bytes = file_read(path, 1 << 20, &size, NULL),
         *text = bytes ? strndup(bytes, size) : NULL;
    if (!text) ck_abort_msg("cannot read %s", path);
    free(bytes);
    return text;
}

static int64_t number_after(const char *text, const char *key) {
    const char *found = strstr(text, key);
    if (!found) ck_abort_msg("no manifest has %s", key);
    return strtoll(found + strlen(key), NULL, 10);
}

void agones_model_begin(struct simulated_agones *agones) {
    char *fleet = read_manifest("docker/agones/fleet.yaml");
    char *scaler = read_manifest("docker/agones/autoscaler.yaml");
    char *allocation = read_manifest("docker/agones/allocation.yaml");
    struct manifests read = {number_after(fleet, "replicas:"),
                             number_after(fleet, ", capacity:"),
                             number_after(scaler, "bufferSize:"),
                             number_after(scaler, "minCapacity:"),
                             number_after(scaler, "maxCapacity:"),
                             strstr(scaler, "seconds:") ? number_after(scaler, "seconds:")
                                                        : DEFAULT_SYNC_S,
                             strstr(fleet, "scheduling: Distributed") &&
                                 strstr(fleet, "key: matches, order: Descending")};
    for (const char *at = allocation; (at = strstr(at, "matches: { minAvailable: 1 }")); at++)
        read.selectors++;
    ck_assert(strstr(allocation, "scheduling: Distributed") &&
              strstr(allocation, "order: Ascending"));
    *agones = (struct simulated_agones){read, .replicas = read.replicas};
    free(fleet);
    free(scaler);
    free(allocation);
}

// ---- The sidecar ----

static enum agones_state state_for_plan(enum game_server_state state) {
    static const enum agones_state STATES[] = {[GS_READY] = AGONES_IS_READY,
                                               [GS_RESERVED] = AGONES_IS_RESERVED,
                                               [GS_ALLOCATED] = AGONES_IS_ALLOCATED,
                                               [GS_SHUTDOWN] = AGONES_IS_OTHER};
    return STATES[state];
}

static struct agones_counter counter_once_written(const struct game_server *server) {
    const int64_t capacity =
        server->asked_capacity < 0 ? server->counter.capacity : server->asked_capacity;
    return (struct agones_counter){clamp(server->counter.count + server->count_diff, 0, capacity),
                                   capacity};
}

static bool ask_for_counter(struct game_server *server, const struct agones_plan *plan) {
    const int64_t diff = server->count_diff + plan->wanted.count - plan->counter.count;
    const int64_t count = server->counter.count + diff;
    if (diff != server->count_diff && (count < 0 || count > plan->wanted.capacity)) return false;
    server->count_diff = diff;
    server->asked_capacity = plan->wanted.capacity;
    return true;
}

void agones_model_call(struct simulated_agones *agones, struct game_server *server,
                       struct agones_plan *plan, enum agones_call call) {
    static const enum game_server_state ASKED[AGONES_CALL_COUNT] = {
        [AGONES_READY] = GS_READY,
        [AGONES_ALLOCATE] = GS_ALLOCATED,
        [AGONES_RESERVE] = GS_RESERVED,
        [AGONES_SHUTDOWN] = GS_SHUTDOWN};
    if (ASKED[call]) server->asked_state = ASKED[call];
    if ((ASKED[call] || call == AGONES_WRITE_COUNTER) && !server->writes_us)
        server->writes_us = agones->now_us + SIDECAR_DELAY_US;
    agones_plan_take_outcome(
        plan, call, call != AGONES_WRITE_COUNTER || ask_for_counter(server, plan), agones->now_us);
    if (call == AGONES_READ_COUNTER) agones_plan_see_counter(plan, counter_once_written(server));
    if (call != AGONES_READ_SERVER) return;
    agones_plan_see_state(plan, state_for_plan(server->state), server->is_labelled, agones->now_us);
}

// The state is written over whatever it has become meanwhile.
static void write_what_was_asked(struct game_server *server) {
    if (server->asked_state && is_up(server)) server->state = server->asked_state;
    server->counter = counter_once_written(server);
    server->asked_state = GS_NONE;
    server->count_diff = 0;
    server->asked_capacity = -1;
    server->writes_us = 0;
}

// ---- The allocator ----

int agones_model_allocate(struct simulated_agones *agones) {
    static const enum game_server_state STATES[] = {GS_ALLOCATED, GS_READY, GS_ALLOCATED};
    for (int selector = 0; selector < agones->manifests.selectors && selector < 3; selector++) {
        struct game_server *best = NULL;
        EACH_SERVER(agones, server) {
            if (server->state != STATES[selector] || available(server) < 1) continue;
            if (server->is_labelled && selector < 2) continue;
            if (!best || available(server) < available(best)) best = server;
        }
        if (!best) continue;
        best->state = GS_ALLOCATED;
        best->counter.count++;
        return (int)(best - agones->servers);
    }
    return -1;
}

// ---- The order of deletion ----

static int by_room_then_age(const void *left, const void *right) {
    const struct game_server *first = *(struct game_server *const *)left;
    const struct game_server *second = *(struct game_server *const *)right;
    const int64_t more_room = available(second) - available(first);
    return more_room != 0 ? (int)more_room : first->serial - second->serial;
}

// A Packed Fleet goes by how full each pod's node is, which says nothing of its matches.
static int by_node(const void *left, const void *right) {
    return (*(struct game_server *const *)left)->serial * 7 % 11 -
           (*(struct game_server *const *)right)->serial * 7 % 11;
}

static size_t list_for_deletion(struct simulated_agones *agones, int version,
                                struct game_server *list[GAME_SERVERS_MAX]) {
    size_t count = 0;
    EACH_SERVER(agones, server) {
        if (is_up(server) && (version < 0 || server->version == version)) list[count++] = server;
    }
    qsort((void *)list, count, sizeof list[0],
          agones->manifests.deletes_emptiest_first ? by_room_then_age : by_node);
    return count;
}

// ---- Sets, and the Fleet ----

static int64_t count_in_state(const struct simulated_agones *agones, int version,
                              enum game_server_state state) {
    int64_t count = 0;
    for (size_t i = 0; i < GAME_SERVERS_MAX; i++)
        count += agones->servers[i].state == state &&
                 (version < 0 || agones->servers[i].version == version);
    return count;
}

int64_t agones_model_count(const struct simulated_agones *agones, int version) {
    int64_t count = 0;
    for (enum game_server_state state = GS_SCHEDULED; state < GS_SHUTDOWN; state++)
        count += count_in_state(agones, version, state);
    return count;
}

static void create_server(struct simulated_agones *agones, int version) {
    EACH_SERVER(agones, server) {
        if (server->state != GS_NONE) continue;
        *server = (struct game_server){GS_SCHEDULED,       {0, agones->manifests.capacity},
                                       .version = version, agones->created++,
                                       agones->now_us,     .asked_capacity = -1};
        return;
    }
    ck_abort_msg("the fleet grows without end");
}

// A set deletes no server that is Allocated or Reserved. It labels those that are Allocated beyond
// its size, for good.
static void reconcile_set(struct simulated_agones *agones, int version) {
    struct game_server *list[GAME_SERVERS_MAX];
    const size_t count = list_for_deletion(agones, version, list);
    const int64_t wanted = agones->set_replicas[version % 2];
    int64_t surplus = (int64_t)count - wanted;
    int64_t overflow = count_in_state(agones, version, GS_ALLOCATED) - wanted;
    for (size_t i = 0; i < count; i++)
        overflow -= list[i]->state == GS_ALLOCATED && list[i]->is_labelled;
    for (size_t i = 0; i < count; i++) {
        if (list[i]->state <= GS_READY && surplus > 0) {
            list[i]->state = GS_SHUTDOWN;
            surplus--;
        }
        if (list[i]->state == GS_ALLOCATED && !list[i]->is_labelled && overflow > 0) {
            list[i]->is_labelled = true;
            overflow--;
        }
    }
    for (; surplus < 0; surplus++) create_server(agones, version);
}

// A rolling update, with its default surge and unavailability of 25%. The new set leaves room for
// the old one's Allocated servers, and the old one goes to 0 as soon as it has no others.
static void reconcile_fleet(struct simulated_agones *agones) {
    const int version = agones->version, old = version - 1;
    int64_t *active = &agones->set_replicas[version % 2];
    int64_t *rest = &agones->set_replicas[(version + 1) % 2];
    const int64_t old_count = old < 0 ? 0 : agones_model_count(agones, old);
    const int64_t old_allocated = old < 0 ? 0 : count_in_state(agones, old, GS_ALLOCATED);
    const int64_t old_reserved = old < 0 ? 0 : count_in_state(agones, old, GS_RESERVED);
    if (*rest == 0) {
        *active = clamp(agones->replicas - old_allocated - old_reserved, 0, INT32_MAX);
    } else {
        const int64_t surge = (agones->replicas + 3) / 4,
                      ready = count_in_state(agones, -1, GS_READY);
        const int64_t unavailable = ready / 4 > 0 ? ready / 4 : 1;
        const int64_t unready = *active - agones_model_count(agones, version) +
                                count_in_state(agones, version, GS_SCHEDULED);
        if (*active == agones_model_count(agones, version))
            *active = clamp(clamp(*active + surge, 0, agones->replicas + surge - old_count), 0,
                            clamp(agones->replicas - old_allocated, 0, INT32_MAX));
        if (unavailable > unready && *rest == old_count &&
            !count_in_state(agones, old, GS_SHUTDOWN))
            *rest = old_count == old_allocated ? 0 : clamp(*rest - unavailable, 0, *rest);
    }
    if (old >= 0) reconcile_set(agones, old);
    reconcile_set(agones, version);
}

// ---- The autoscaler ----

// It goes by what servers report, in whatever state. To scale down, it leaves out one after another
// for as long as the buffer holds, whether or not they could be deleted.
static void scale(struct simulated_agones *agones) {
    const struct manifests *policy = &agones->manifests;
    struct game_server *list[GAME_SERVERS_MAX];
    const size_t count = list_for_deletion(agones, -1, list);
    int64_t capacity = 0, room = 0, replicas = (int64_t)count;
    for (size_t i = 0; i < count; i++) {
        capacity += list[i]->counter.capacity;
        room += available(list[i]);
    }
    const int64_t lack =
        capacity < policy->min_capacity ? policy->min_capacity - capacity : policy->buffer - room;
    if (lack > 0)
        replicas += clamp((lack + policy->capacity - 1) / policy->capacity, 0,
                          (policy->max_capacity - capacity) / policy->capacity);
    for (size_t i = 0; lack < 0 && i < count; i++, replicas--) {
        capacity -= list[i]->counter.capacity;
        room -= available(list[i]);
        if (room < policy->buffer || capacity < policy->min_capacity) break;
    }
    agones->replicas = replicas;
}

void agones_model_step(struct simulated_agones *agones, uint64_t now_us) {
    agones->now_us = now_us;
    EACH_SERVER(agones, server) {
        if (server->writes_us && now_us >= server->writes_us) write_what_was_asked(server);
    }
    if (now_us < agones->reconciled_us + RECONCILE_US) return;
    agones->reconciled_us = now_us;
    reconcile_fleet(agones);
    if (now_us < agones->scaled_us + (uint64_t)agones->manifests.sync_s * 1000000) return;
    agones->scaled_us = now_us;
    scale(agones);
}
