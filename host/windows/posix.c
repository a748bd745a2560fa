// The POSIX that Volley uses and mingw-w64 lacks. Only programs call these, and a program's narrow
// strings are UTF-8: see program.manifest.
#include <assert.h>
#include <direct.h>
#include <dirent.h>
#include <fnmatch.h>
#include <io.h>
#include <stdbool.h>
#include <string.h>

char *realpath(const char *path, char *resolved) {
    if (_access(path, 0) != 0) return NULL;
    resolved = _fullpath(resolved, path, PATH_MAX);
    if (!resolved) return NULL;
    for (char *at = resolved; (at = strchr(at, '\\'));) *at = '/';
    size_t length = strlen(resolved);
    if (length > strlen("C:/") && resolved[length - 1] == '/') resolved[length - 1] = '\0';
    return resolved;
}

char *mkdtemp(char *path) {
    return _mktemp(path) && _mkdir(path) == 0 ? path : NULL;
}

ssize_t getline(char **line, size_t *capacity, FILE *stream) {
    size_t length = 0;
    for (int byte = 0; byte != '\n' && (byte = getc(stream)) != EOF;) {
        if (!*line || length + 2 > *capacity) {
            size_t wanted = 2 * length + 128;
            char *grown = realloc(*line, wanted);
            if (!grown) return -1;
            *line = grown;
            *capacity = wanted;
        }
        (*line)[length++] = (char)byte;
        (*line)[length] = '\0';
    }
    return length > 0 ? (ssize_t)length : -1;
}

int alphasort(const struct dirent **first, const struct dirent **second) {
    return strcmp((*first)->d_name, (*second)->d_name);
}

static bool append_entry(struct dirent ***entries, int count, const struct dirent *entry) {
    struct dirent **grown = realloc(*entries, (size_t)(count + 1) * sizeof *grown);
    if (!grown) return false;
    *entries = grown;
    grown[count] = malloc(sizeof *entry);
    if (grown[count]) *grown[count] = *entry;
    return grown[count] != NULL;
}

int scandir(const char *folder, struct dirent ***entries, int (*keep)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **)) {
    DIR *listing = opendir(folder);
    if (!listing) return -1;
    int count = 0;
    const struct dirent *entry;
    *entries = NULL;
    while ((entry = readdir(listing))) {
        if (keep && !keep(entry)) continue;
        if (!append_entry(entries, count, entry)) break;
        count++;
    }
    closedir(listing);
    if (entry) {
        while (count > 0) free((*entries)[--count]);
        free(*entries);
        return -1;
    }
    if (compare && count > 0)
        qsort(*entries, (size_t)count, sizeof **entries,
              (int (*)(const void *, const void *))compare);
    return count;
}

// Returns the rest of the pattern if its first element takes `letter`, or else NULL.
static const char *match_letter(const char *pattern, char letter) {
    if (*pattern != '[') return *pattern == '?' || *pattern == letter ? pattern + 1 : NULL;
    assert(pattern[2] == '-' && pattern[4] == ']');
    return letter >= pattern[1] && letter <= pattern[3] ? pattern + strlen("[a-z]") : NULL;
}

int fnmatch(const char *pattern, const char *name, int flags) {
    assert(flags == 0);
    for (; *pattern != '*'; name++) {
        if (!*name) return *pattern != '\0';
        pattern = match_letter(pattern, *name);
        if (!pattern) return 1;
    }
    while (fnmatch(pattern + 1, name, flags) != 0)
        if (!*name++) return 1;
    return 0;
}
