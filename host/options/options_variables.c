// Sets options from environment variables.
#include "host/options/option_value.h"

#include "proto/wire/json.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// For a Service named "volley", Kubernetes gives every pod VOLLEY_SERVICE_HOST,
// VOLLEY_PORT=udp://10.0.0.1:7777, VOLLEY_PORT_7777_UDP_ADDR and more.
static bool is_service_link(const char *name, const char *value) {
    return strstr(name, "_SERVICE_") || strstr(name, "_TCP_") || strstr(name, "_UDP_") ||
           strncmp(value, "tcp://", 6) == 0 || strncmp(value, "udp://", 6) == 0;
}

static bool refuse(const options *spec, const char *label, const char *name, volley_error *error) {
    const char *near = option_suggest(spec->table, name);
    if (!near) return volley_fail(error, "unknown variable %s", label);
    char upper[OPTION_NAME_MAX] = "";
    for (size_t i = 0; near[i] && i + 1 < sizeof upper; i++)
        upper[i] = (char)(near[i] == '-' ? '_' : toupper((unsigned char)near[i]));
    return volley_fail(error, "unknown variable %s; did you mean %s%s?", label,
                       spec->variable_prefix, upper);
}

// The variable of an option that may be repeated is a list with colons, as PATH is.
static bool set_each(options *spec, const option *row, const char *label, const char *value,
                     volley_error *error) {
    if (!spec->pieces) spec->pieces = cJSON_CreateArray();
    cJSON *copy = spec->pieces ? cJSON_CreateString(value) : NULL;
    if (!copy) return volley_fail(error, "out of memory");
    cJSON_AddItemToArray(spec->pieces, copy);
    for (char *piece = copy->valuestring, *next; *piece; piece = next) {
        next = piece + strcspn(piece, ":");
        if (*next) *next++ = '\0';
        if (*piece && !option_set(row, label, piece, error)) return false;
    }
    return true;
}

bool options_read_variables(options *spec, bool *taken, volley_error *error) {
    size_t prefix_length = strlen(spec->variable_prefix);
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchr(*entry, '=');
        if (!equals || strncmp(*entry, spec->variable_prefix, prefix_length) != 0) continue;
        char label[OPTION_NAME_MAX], name[OPTION_NAME_MAX] = "";
        snprintf(label, sizeof label, "%.*s", (int)(equals - *entry), *entry);
        const char *value = equals + 1;
        // Compose turns a variable that it was not given into an empty one.
        if (!*value || is_service_link(label, value)) continue;

        for (size_t i = prefix_length; label[i]; i++)
            name[i - prefix_length] = (char)tolower((unsigned char)label[i]);
        const option *row = option_find(spec->table, name);
        if (!row) return refuse(spec, label, name, error);
        if (taken[row - spec->table]) continue;
        taken[row - spec->table] = true;
        if (!(row->each ? set_each(spec, row, label, value, error)
                        : option_set(row, label, value, error)))
            return false;
    }
    return true;
}
