// Turns the names of hosts into IPv4 addresses, at once or in the background.
#include "host/net/address.h"

#include "host/system/thread.h"

#include <netdb.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool address_split(const char *text, char name[HOST_NAME_BYTES], uint16_t *port,
                   volley_error *error) {
    const char *colon = strrchr(text, ':');
    if (!colon || colon == text || colon - text >= HOST_NAME_BYTES)
        return volley_fail(error, "'%.300s' is not HOST:PORT", text);
    char *end;
    long number = strtol(colon + 1, &end, 10);
    if (number < 1 || number > UINT16_MAX || *end)
        return volley_fail(error, "'%.300s' is not HOST:PORT", text);
    snprintf(name, HOST_NAME_BYTES, "%.*s", (int)(colon - text), text);
    *port = (uint16_t)number;
    return true;
}

bool address_list_parse(const char *text, struct address_list *list, volley_error *error) {
    static const char SEPARATORS[] = ", \t\r\n";
    list->count = 0;
    for (const char *rest = text + strspn(text, SEPARATORS); *rest;
         rest += strspn(rest, SEPARATORS)) {
        if (list->count == ADDRESSES_MAX)
            return volley_fail(error, "a client takes at most %d addresses", ADDRESSES_MAX);
        char one[HOST_NAME_BYTES + sizeof ":65535"];
        const size_t size = strcspn(rest, SEPARATORS);
        if (size >= sizeof one) return volley_fail(error, "'%.200s...' is not HOST:PORT", rest);
        snprintf(one, sizeof one, "%.*s", (int)size, rest);
        struct named_address *added = &list->items[list->count++];
        if (!address_split(one, added->name, &added->port, error)) return false;
        rest += size;
    }
    return list->count > 0 || volley_fail(error, "'%.300s' is not HOST:PORT", text);
}

static struct host_list ask_resolver(const char *name, int flags) {
    const struct addrinfo hints = {
        .ai_flags = flags, .ai_family = AF_INET, .ai_socktype = SOCK_DGRAM};
    struct addrinfo *answers;
    struct host_list found = {0};
    // Windows resolves nothing until its sockets have been started, which ENet does.
    if (enet_initialize() != 0 || getaddrinfo(name, NULL, &hints, &answers) != 0) return found;
    for (const struct addrinfo *answer = answers; answer && found.count < HOSTS_MAX;
         answer = answer->ai_next) {
        struct sockaddr_in address;
        memcpy(&address, answer->ai_addr, sizeof address);
        found.hosts[found.count++] = address.sin_addr.s_addr;
    }
    freeaddrinfo(answers);
    return found;
}

struct host_list address_parse_dotted(const char *text) {
    return ask_resolver(text, AI_NUMERICHOST);
}

bool address_find_hosts(const char *name, struct host_list *found, volley_error *error) {
    *found = ask_resolver(name, 0);
    if (found->count == 0) return volley_fail(error, "'%.300s' has no IPv4 address", name);
    return true;
}

bool address_find_dotted(const char *name, char dotted[HOST_DOTTED_BYTES], volley_error *error) {
    struct host_list found;
    if (!address_find_hosts(name, &found, error)) return false;
    enet_address_get_host_ip(&(ENetAddress){.host = found.hosts[0]}, dotted, HOST_DOTTED_BYTES);
    return true;
}

bool address_resolve(const char *text, ENetAddress *address, volley_error *error) {
    char name[HOST_NAME_BYTES];
    struct host_list found;
    if (!address_split(text, name, &address->port, error)) return false;
    if (!address_find_hosts(name, &found, error)) return false;
    address->host = found.hosts[0];
    return true;
}

// ---- In the background ----

// The thread and the caller each own the lookup, and the last to let go frees it. So a caller that
// is the only owner knows that the thread has finished.
struct lookup {
    struct thread_job job; // First, so that the job is its lookup.
    atomic_int owners;
    char name[HOST_NAME_BYTES];
    struct host_list found;
};

static void run_lookup(struct thread_job *job) {
    struct lookup *lookup = (struct lookup *)job;
    lookup->found = ask_resolver(lookup->name, 0);
    lookup_release(lookup);
}

struct lookup *lookup_start(const char *name) {
    if (address_parse_dotted(name).count > 0) return NULL;
    struct lookup *lookup = calloc(1, sizeof *lookup);
    if (!lookup) return NULL;
    lookup->job.run = run_lookup;
    atomic_init(&lookup->owners, 2);
    snprintf(lookup->name, sizeof lookup->name, "%s", name);
    if (thread_start_detached(&lookup->job)) return lookup;
    free(lookup);
    return NULL;
}

const struct host_list *lookup_result(const struct lookup *lookup) {
    return atomic_load(&lookup->owners) == 1 ? &lookup->found : NULL;
}

void lookup_release(struct lookup *lookup) {
    if (lookup && atomic_fetch_sub(&lookup->owners, 1) == 1) free(lookup);
}
