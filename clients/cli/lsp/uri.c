// Converts between the URIs by which an editor names files, and paths.
#include "clients/cli/lsp/uri.h"

#include "host/system/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool is_escape(const char *text) {
    return text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
}

bool uri_to_path(const char *uri, char path[PATH_MAX]) {
    static const char SCHEME[] = "file://";
    if (strncmp(uri, SCHEME, strlen(SCHEME)) != 0) return false;
    const char *next = uri + strlen(SCHEME);
    if (*next != '/') next -= 2; // A host's share, as //host/share.

    size_t size = 0;
    for (; *next; next++) {
        if (size == PATH_MAX - 1) return false;
        char byte = *next;
        if (is_escape(next)) {
            byte = (char)strtol((char[]){next[1], next[2], '\0'}, NULL, 16);
            next += 2;
        }
        if (byte == '\0') return false;
        path[size++] = byte;
    }
    path[size] = '\0';
    bool has_drive = size >= 3 && isalpha((unsigned char)path[1]) && path[2] == ':';
    if (has_drive) memmove(path, path + 1, size);
    return true;
}

void uri_from_path(const char *path, char uri[URI_BYTES_MAX]) {
    char *out = uri + sprintf(uri, "file:");
    if (path[0] != '/') *out++ = '/';
    if (strncmp(path, "//", 2) != 0) out += sprintf(out, "//");
    for (const unsigned char *byte = (const unsigned char *)path; *byte; byte++) {
        bool plain = *byte < 0x80 && (isalnum(*byte) || strchr("/-._~:", *byte));
        out += sprintf(out, plain ? "%c" : "%%%02X", *byte);
    }
}

bool path_cut_last(char *path) {
    char *slash = strrchr(path, '/');
    if (slash) *slash = '\0';
    return slash != NULL;
}

void path_make_canonical(char path[PATH_MAX]) {
    char given[PATH_MAX], found[PATH_MAX];
    snprintf(given, sizeof given, "%s", path);
    if (!realpath(given, found)) {
        char folder[PATH_MAX];
        if (!path_cut_last(given) || !realpath(given, folder)) return;
        if (!file_join(found, folder, given + strlen(given) + 1, NULL)) return;
    }
    memcpy(path, found, strlen(found) + 1);
}
