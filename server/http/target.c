// Turns the address that a request names into its path and its query.
#include "server/http/target.h"

#include "server/percent.h"

#include <string.h>

// `path` begins with a slash, and `clean` has room for a copy of it.
static void remove_dot_segments(const char *path, char *clean) {
    char *end = stpcpy(clean, "/");
    const char *segment = path + 1;
    while (*segment && strcmp(clean, MATCH_NAME_PREFIX) != 0) {
        const size_t length = strcspn(segment, "/"), with_slash = length + (segment[length] == '/');
        const bool is_dots = length <= 2 && strspn(segment, ".") == length;
        if (!is_dots)
            end = mempcpy(end, segment, with_slash);
        else if (length == 2 && end > clean + 1)
            end = (char *)memrchr(clean, '/', (size_t)(end - 1 - clean)) + 1;
        *end = '\0';
        segment += with_slash;
    }
    strcpy(end, segment);
}

// No route takes a part that is too long or badly encoded, and a page's own are not ours to judge.
static void read_query(char *query, struct request *request) {
    memset(request->query, 0, sizeof request->query);
    for (size_t count = 0; query && count < QUERY_PARTS_MAX;) {
        char *part = strsep(&query, "&;");
        if (percent_decode(part, PLUS_IS_SPACE) && strlen(part) < QUERY_PART_MAX)
            strcpy(request->query[count++], part);
    }
}

enum target_status target_read(char *target, struct request *request) {
    char *query = target, *path = strsep(&query, "?");
    read_query(query, request);

    // A proxy may send the scheme and the host too.
    char *host = path[0] == '/' ? NULL : strstr(path, "://");
    if (host) path = strchrnul(host + strlen("://"), '/');

    // A `+` is a space in a path too, for clients that encode a name as they would a form.
    if (!percent_decode(path, PLUS_IS_SPACE)) return TARGET_MALFORMED;
    if (path[0] != '/' && !host) return TARGET_MALFORMED;
    if (strlen(path) >= sizeof request->path) return TARGET_TOO_LONG;
    remove_dot_segments(path[0] ? path : "/", request->path);
    return TARGET_GOOD;
}
