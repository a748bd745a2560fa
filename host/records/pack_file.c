// Reads a pack that is built into the rules, or that is a folder.
#include "host/records/pack_file.h"

#include "host/system/file.h"
#include "sim/rules/utf8.h"

#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// Ends the walk of a huge tree, or of links that lead in a circle, where no file would.
enum { FOLDERS_MAX = 256 };

// The files of a folder, so far.
struct gathering {
    const char *folder;
    const struct pack_filter *filter;
    volley_file files[VOLLEY_PACK_FILES_MAX];
    char names[VOLLEY_PACK_FILES_MAX][VOLLEY_PACK_NAME_MAX + 1];
    size_t file_count, total_bytes, folder_count;
    bool failed; // While the game was asking.
    volley_error *error;
};

enum addition { ADDED, WITHHELD, FAILED };

static bool withholds_path(const struct gathering *gathering, const char *path) {
    const struct pack_filter *filter = gathering->filter;
    return filter && filter->withholds_path(filter->context, path);
}

static enum addition withhold(const struct gathering *gathering, const char *name) {
    struct buffer *names = gathering->filter->withheld;
    if (!names || buffer_append(names, name, strlen(name) + 1)) return WITHHELD;
    volley_fail(gathering->error, "out of memory");
    return FAILED;
}

static bool has_room_for(const struct gathering *gathering, const char *path, const char *name) {
    size_t length = strlen(name);
    if (length > VOLLEY_PACK_NAME_MAX)
        return volley_fail(gathering->error, "%s: a name in a pack may have at most %d bytes", path,
                           VOLLEY_PACK_NAME_MAX);
    if (utf8_valid_length(name, length) < length)
        return volley_fail(gathering->error, "%s: the name is not UTF-8", path);
    if (gathering->file_count == VOLLEY_PACK_FILES_MAX)
        return volley_fail(gathering->error, "%s: a pack may have at most %d files", path,
                           VOLLEY_PACK_FILES_MAX);
    return true;
}

static enum addition add_file(struct gathering *gathering, const char *path, const char *name) {
    const struct pack_filter *filter = gathering->filter;
    if (withholds_path(gathering, path)) return withhold(gathering, name);
    if (!has_room_for(gathering, path, name)) return FAILED;
    size_t size;
    uint8_t *bytes = file_read(path, VOLLEY_PACK_BYTES_MAX, &size, gathering->error);
    if (!bytes) return FAILED;
    if (filter && filter->withholds_bytes(filter->context, bytes, size)) {
        free(bytes);
        return withhold(gathering, name);
    }
    const char *kept_name = strcpy(gathering->names[gathering->file_count], name);
    gathering->files[gathering->file_count++] = (volley_file){kept_name, bytes, size};
    gathering->total_bytes += size;
    if (gathering->total_bytes <= VOLLEY_PACK_BYTES_MAX) return ADDED;
    volley_fail(gathering->error, "%s: a pack may have at most %d bytes in all", path,
                VOLLEY_PACK_BYTES_MAX);
    return FAILED;
}

// ---- The files that a game asks for ----

// A name may come from a script, or from a server.
bool pack_name_stays_inside(const char *name) {
    if (name[0] == '.' || name[0] == '/' || strchr(name, '\\')) return false;
    return !strstr(name, "/.") && !strstr(name, "//");
}

static const volley_file *ask(void *context, const char *name) {
    struct gathering *gathering = context;
    if (gathering->failed || !name || !pack_name_stays_inside(name)) return NULL;
    for (size_t i = 0; i < gathering->file_count; i++)
        if (strcmp(gathering->files[i].name, name) == 0) return &gathering->files[i];

    char path[PATH_MAX];
    struct stat status;
    if (!file_join(path, gathering->folder, name, NULL)) return NULL;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
    enum addition addition = add_file(gathering, path, name);
    if (addition == ADDED) return &gathering->files[gathering->file_count - 1];
    if (addition == WITHHELD)
        volley_fail(gathering->error,
                    "%s: the game asks for this file, but it is the server's own or holds one of "
                    "its secrets, and a pack is sent to every client",
                    path);
    gathering->failed = true;
    return NULL;
}

// ---- Every file ----

static bool is_hidden_or_backup(const char *name) {
    // Vim tests a folder with "4913"; JetBrains editors save through "___jb_tmp___".
    static const char *const PATTERNS[] = {".*",     "*~",    "#*#",  "*.sw[a-p]", "*.bak",
                                           "*.orig", "*.tmp", "4913", "*___jb_*",  "Thumbs.db"};
    for (size_t i = 0; i < sizeof PATTERNS / sizeof *PATTERNS; i++)
        if (fnmatch(PATTERNS[i], name, 0) == 0) return true;
    return false;
}

static bool add_folder(struct gathering *gathering, const char *path, const char *prefix);

static bool add_entry(struct gathering *gathering, const char *folder, const char *prefix,
                      const char *entry) {
    char path[PATH_MAX], name[PATH_MAX];
    struct stat status;
    if (!file_join(path, folder, entry, gathering->error)) return false;
    if (!file_join(name, prefix, entry, gathering->error)) return false;
    if (stat(path, &status) != 0) return file_fail(gathering->error, path);
    if (S_ISREG(status.st_mode)) return add_file(gathering, path, name) != FAILED;
    if (!S_ISDIR(status.st_mode)) return true;
    if (withholds_path(gathering, path)) return withhold(gathering, name) != FAILED;
    return add_folder(gathering, path, name);
}

// `prefix` is the folder's name within the pack.
static bool add_folder(struct gathering *gathering, const char *path, const char *prefix) {
    if (gathering->folder_count++ > FOLDERS_MAX)
        return volley_fail(gathering->error, "%s: a pack may have at most %d folders", path,
                           FOLDERS_MAX);
    DIR *listing = opendir(path);
    if (!listing) return file_fail(gathering->error, path);
    bool good = true;
    for (const struct dirent *entry; good && (entry = readdir(listing));)
        if (!is_hidden_or_backup(entry->d_name))
            good = add_entry(gathering, path, prefix, entry->d_name);
    closedir(listing);
    return good;
}

// ---- Packs ----

static int by_name(const void *left, const void *right) {
    return strcmp(((const volley_file *)left)->name, ((const volley_file *)right)->name);
}

static struct pack *read_folder(const char *folder, void (*gather)(volley_ask *, void *),
                                const struct pack_filter *filter, volley_error *error) {
    char resolved[PATH_MAX];
    struct gathering *gathering = realpath(folder, resolved) ? calloc(1, sizeof *gathering) : NULL;
    if (!gathering) {
        file_fail(error, folder);
        return NULL;
    }
    gathering->folder = folder;
    gathering->filter = filter;
    gathering->error = error;
    if (gather)
        gather(ask, gathering);
    else
        gathering->failed = !add_folder(gathering, folder, "");

    qsort(gathering->files, gathering->file_count, sizeof *gathering->files, by_name);
    const volley_pack files = {strrchr(resolved, '/') + 1, gathering->files, gathering->file_count};
    struct pack *pack = gathering->failed ? NULL : pack_from_files(&files, error);
    for (size_t i = 0; i < gathering->file_count; i++) free((void *)gathering->files[i].bytes);
    free(gathering);
    return pack;
}

struct pack *pack_read_whole_folder(const char *folder, volley_error *error) {
    return read_folder(folder, NULL, NULL, error);
}

const volley_pack *pack_find_built_in(const volley_rules *rules, const char *name) {
    for (const volley_pack *const *pack = rules->packs; pack && *pack; pack++)
        if (!name || strcmp((*pack)->name, name) == 0) return *pack;
    return NULL;
}

static void explain_unknown(const volley_rules *rules, const char *name, volley_error *error) {
    char known[256] = "none";
    size_t used = 0;
    for (size_t i = 0; rules->packs && rules->packs[i] && used < sizeof known; i++)
        used +=
            snprintf(known + used, sizeof known - used, i ? ", %s" : "%s", rules->packs[i]->name);
    volley_fail(error, "%s: neither a folder nor a built-in pack (%s)", name, known);
}

struct pack *pack_read_filtered(const volley_rules *rules, const char *name,
                                const struct pack_filter *filter, volley_error *error) {
    const volley_pack *built_in = pack_find_built_in(rules, name);
    if (built_in) return pack_from_files(built_in, error);
    if (!name) return pack_from_files(&(volley_pack){"default"}, error);
    if (!rules->load) {
        volley_fail(error, "%s takes no pack", rules->name);
        return NULL;
    }
    if (file_is_folder(name)) return read_folder(name, rules->gather, filter, error);
    explain_unknown(rules, name, error);
    return NULL;
}

struct pack *pack_read(const volley_rules *rules, const char *name, volley_error *error) {
    return pack_read_filtered(rules, name, NULL, error);
}

bool pack_start(const volley_rules *rules, const char *name, uint64_t seed,
                struct timeline *timeline, volley_error *error) {
    return pack_start_with(rules, name, &(struct match_setup){.instance = 1, .seed = seed},
                           timeline, error);
}

bool pack_start_with(const volley_rules *rules, const char *name, const struct match_setup *setup,
                     struct timeline *timeline, volley_error *error) {
    *timeline = (struct timeline){0};
    if (!rules_check(rules, error)) return false;
    struct pack *pack = pack_read(rules, name, error);
    if (!pack) return false;
    bool opened = timeline_open_with(timeline, rules, pack, setup, error);
    pack_release(pack);
    return opened;
}
