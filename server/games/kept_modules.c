// Keeps the installed `lua` game in the data folder, and opens its earlier versions from there.
#include "server/games/kept_modules.h"

#include "host/modules/stock.h"
#include "host/system/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MODULE_BYTES_MAX = 64 << 20, OWNER_WRITES = 0644 };

struct kept_file {
    char path[PATH_MAX];
    int64_t played_ns;
};

static bool name_file(char *path, const char *folder, uint32_t version, const char *suffix,
                      volley_error *error) {
    char name[NAME_MAX];
    snprintf(name, sizeof name, KEPT_NAME_FORMAT, version, suffix);
    return file_join(path, folder, name, error);
}

static void note_problem(struct buffer *problems, const char *path, const char *what,
                         const volley_error *why) {
    volley_error problem = {""};
    volley_fail(&problem, "%s %s: %s", path, what, why->message);
    buffer_append(problems, &problem, sizeof problem);
}

// ---- Keeping ----

// A copy that is there already is given the present time, and is written again only if it differs.
static bool keep_file(const char *stock_module, const char *folder, uint32_t version,
                      const char *suffix, volley_error *error) {
    char from[PATH_MAX + sizeof "wasm"], to[PATH_MAX];
    snprintf(from, sizeof from, "%.*s.%s", (int)(strrchr(stock_module, '.') - stock_module),
             stock_module, suffix);
    if (!name_file(to, folder, version, suffix, error)) return false;
    size_t size = 0;
    void *bytes = file_read(from, MODULE_BYTES_MAX, &size, error);
    if (!bytes) return false;
    const bool is_same = file_has_bytes(to, bytes, size);
    const bool is_kept = (is_same && utimensat(AT_FDCWD, to, NULL, 0) == 0) ||
                         file_write(to, bytes, size, OWNER_WRITES, error);
    free(bytes);
    return is_kept;
}

static void keep_installed(const char *folder, uint32_t version, struct buffer *problems) {
    char module[PATH_MAX];
    volley_error error;
    if (!stock_find_lua(module, &error) || !file_make_folder(folder, &error) ||
        !keep_file(module, folder, version, "so", &error) ||
        !keep_file(module, folder, version, "wasm", &error))
        note_problem(problems, folder, "cannot keep this version of the lua game", &error);
}

// ---- Opening ----

static int compare_latest_first(const void *left, const void *right) {
    const struct kept_file *first = left, *second = right;
    return (first->played_ns < second->played_ns) - (first->played_ns > second->played_ns);
}

// Of `struct kept_file`, with the one that was played last first.
static struct buffer list_files(const char *folder) {
    struct buffer files = {0};
    DIR *directory = opendir(folder);
    if (!directory) return files;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        struct kept_file file;
        struct stat status;
        if (!stock_is_kept_path(entry->d_name) ||
            !file_join(file.path, folder, entry->d_name, NULL) || stat(file.path, &status) != 0)
            continue;
        file.played_ns = (int64_t)status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec;
        buffer_append(&files, &file, sizeof file);
    }
    closedir(directory);
    if (files.size > 0)
        qsort(files.bytes, files.size / sizeof(struct kept_file), sizeof(struct kept_file),
              compare_latest_first);
    return files;
}

// Whether the list has the version that the file is named for.
static bool is_open(const struct module_list *list, const char *folder,
                    const struct kept_file *file) {
    for (const struct module *module = list->items; module < list->items + list->count; module++) {
        char path[PATH_MAX];
        if (strcmp(module->rules->name, VOLLEY_SCRIPT_GAME) == 0 &&
            name_file(path, folder, module->rules->version, "so", NULL) &&
            strcmp(path, file->path) == 0)
            return true;
    }
    return false;
}

// Others may be able to write to a data folder. The file that is checked is the one that is loaded.
static bool open_own(struct module *module, const char *path, volley_error *error) {
    const int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0) return file_fail(error, "it cannot be read");
    struct stat status;
    char checked_path[32];
    snprintf(checked_path, sizeof checked_path, "/proc/self/fd/%d", file);
    const bool is_own = fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                        (status.st_uid == geteuid() || status.st_uid == 0) &&
                        !(status.st_mode & S_IWOTH);
    const bool opened = is_own ? module_open_kept(module, checked_path, error)
                               : volley_fail(error, "another user may have written it");
    module->path = VOLLEY_SCRIPT_GAME;
    close(file);
    return opened;
}

static void open_earlier(struct module_list *list, const char *folder, struct buffer *problems) {
    struct buffer files = list_files(folder);
    const size_t wanted = list->count + KEPT_MODULES_OPEN_MAX;
    for (size_t at = 0; at < files.size && list->count < wanted; at += sizeof(struct kept_file)) {
        const struct kept_file *file = (const void *)(files.bytes + at);
        struct module module;
        volley_error error;
        if (!is_open(list, folder, file) &&
            (!open_own(&module, file->path, &error) || !module_list_take(list, &module, &error)))
            note_problem(problems, file->path, "is not played", &error);
    }
    buffer_free(&files);
}

void kept_modules_add(struct module_list *list, const char *data_folder, struct buffer *problems) {
    const struct module *installed = list->items, *end = list->items + list->count;
    while (installed < end && strcmp(installed->path, VOLLEY_SCRIPT_GAME) != 0) installed++;
    char folder[PATH_MAX];
    if (installed == end || !file_join(folder, data_folder, KEPT_MODULES_FOLDER, NULL)) return;
    keep_installed(folder, installed->rules->version, problems);
    open_earlier(list, folder, problems);
}
