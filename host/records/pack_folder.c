// Gathers a folder's files into a pack.
#include "host/records/pack_folder.h"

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

typedef struct open_pack {
    volley_pack pack; // First, so that `pack_close` finds the rest.
    char name[NAME_MAX + 1];
    volley_file files[VOLLEY_PACK_FILES_MAX];
    char file_names[VOLLEY_PACK_FILES_MAX][VOLLEY_PACK_NAME_MAX + 1];
    size_t owned_count, total_bytes, folder_count;
} open_pack;

bool pack_ignores(const char *name) {
    // Vim tests a folder with "4913"; JetBrains editors save through "___jb_tmp___".
    static const char *const patterns[] = {".*",     "*~",    "#*#",  "*.sw[a-p]", "*.bak",
                                           "*.orig", "*.tmp", "4913", "*___jb_*",  "Thumbs.db"};
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
        if (fnmatch(patterns[i], name, 0) == 0) return true;
    return false;
}

static bool add_file(open_pack *open, const char *path, const char *name, volley_error *error) {
    size_t length = strlen(name), size;
    if (length > VOLLEY_PACK_NAME_MAX)
        return volley_fail(error, "%s: a name in a pack may have at most %d bytes", path,
                           VOLLEY_PACK_NAME_MAX);
    if (utf8_valid_length(name, length) < length)
        return volley_fail(error, "%s: the name is not UTF-8", path);
    if (open->owned_count == VOLLEY_PACK_FILES_MAX)
        return volley_fail(error, "%s: a pack may have at most %d files", path,
                           VOLLEY_PACK_FILES_MAX);
    uint8_t *bytes = file_read(path, VOLLEY_PACK_BYTES_MAX, &size, error);
    if (!bytes) return false;
    const char *copy = memcpy(open->file_names[open->owned_count], name, length + 1);
    open->files[open->owned_count++] = (volley_file){copy, bytes, size};
    open->total_bytes += size;
    return open->total_bytes <= VOLLEY_PACK_BYTES_MAX ||
           volley_fail(error, "%s: a pack may have at most %d bytes in all", path,
                       VOLLEY_PACK_BYTES_MAX);
}

// `prefix` is the name of `folder` within the pack.
static bool add_folder(open_pack *open, const char *folder, const char *prefix,
                       volley_error *error) {
    if (open->folder_count++ > FOLDERS_MAX)
        return volley_fail(error, "%s: a pack may have at most %d folders", folder, FOLDERS_MAX);
    DIR *listing = opendir(folder);
    if (!listing) return file_fail(error, folder);
    bool ok = true;
    for (const struct dirent *entry; ok && (entry = readdir(listing));) {
        if (pack_ignores(entry->d_name)) continue;
        char path[PATH_MAX], name[PATH_MAX];
        struct stat status;
        if (!file_join(path, folder, entry->d_name, error) ||
            !file_join(name, prefix, entry->d_name, error))
            ok = false;
        else if (stat(path, &status) != 0)
            ok = file_fail(error, path);
        else if (S_ISDIR(status.st_mode))
            ok = add_folder(open, path, name, error);
        else if (S_ISREG(status.st_mode))
            ok = add_file(open, path, name, error);
    }
    closedir(listing);
    return ok;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const volley_file *)a)->name, ((const volley_file *)b)->name);
}

static open_pack *allocate(volley_error *error) {
    open_pack *open = calloc(1, sizeof *open);
    if (!open) volley_fail(error, "out of memory");
    return open;
}

const volley_pack *pack_open_folder(const char *folder, volley_error *error) {
    char resolved[PATH_MAX];
    if (!realpath(folder, resolved)) {
        file_fail(error, folder);
        return NULL;
    }
    open_pack *open = allocate(error);
    if (!open) return NULL;
    if (!add_folder(open, folder, "", error)) {
        pack_close(&open->pack);
        return NULL;
    }
    qsort(open->files, open->owned_count, sizeof *open->files, by_name);
    snprintf(open->name, sizeof open->name, "%s", strrchr(resolved, '/') + 1);
    open->pack = (volley_pack){open->name, open->files, open->owned_count};
    return &open->pack;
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

const volley_pack *pack_open(const volley_rules *rules, const char *name, volley_error *error) {
    const volley_pack *built_in = pack_find_built_in(rules, name);
    if (name && !built_in) {
        if (rules->load && file_is_folder(name)) return pack_open_folder(name, error);
        if (rules->load)
            explain_unknown(rules, name, error);
        else
            volley_fail(error, "%s takes no pack", rules->name);
        return NULL;
    }
    open_pack *open = allocate(error);
    if (!open) return NULL;
    open->pack = built_in ? *built_in : (volley_pack){"default", open->files, 0};
    return &open->pack;
}

void pack_close(const volley_pack *pack) {
    if (!pack) return;
    open_pack *open = (open_pack *)pack;
    for (size_t i = 0; i < open->owned_count; i++) free((void *)open->files[i].bytes);
    free(open);
}
