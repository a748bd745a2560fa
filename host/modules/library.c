// Loads a library on Linux, apart from the system, from other libraries and from its file.
//
// The system's loader gives a process one namespace. A library's call to its own `step` goes to the
// C library's, two versions of one game share their C++ inline variables and any library that both
// need, and all are mapped from files that a build may overwrite.
//
// So the loader is given copies, in memory, of the library and of all that it needs but the C
// library and Volley's. Every symbol that these define gets a suffix that no other has, wherever
// they define or use it. Among themselves they link as they always would, and nothing else can
// answer to their names.
//
// RTLD_DEEPBIND would leave the sharing, and bypass the process's allocator and its sanitizers.
// `dlmopen` has room for a dozen libraries, and hides Volley's functions from them.
#include "host/modules/library.h"

#include "host/modules/elf_rename.h"
#include "host/modules/library_search.h"
#include "host/system/file.h"
#include "proto/wire/buffer.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MEMBERS_MAX = 256, MEMFD_NAME_BYTES = 200 };

// A process can have only one of each: the C library's parts, the unwinder, a sanitizer, and
// Volley.
static const char *const SHARED_LIBRARY_PREFIXES[] = {
    "ld-",        "ld64.",      "libc.so",     "libm.so",    "libdl.so",     "libpthread.so",
    "librt.so",   "libutil.so", "libgcc_s.so", "libasan.so", "libtsan.so",   "libubsan.so",
    "liblsan.so", "libbs.so",   "libvolley.",  "libvolley-", "libclang_rt.", NULL};

// The C library hands out blocks that a library frees, so there is one allocator too.
static const char *const SHARED_SYMBOLS[] = {"malloc",
                                             "calloc",
                                             "realloc",
                                             "reallocarray",
                                             "free",
                                             "memalign",
                                             "valloc",
                                             "pvalloc",
                                             "posix_memalign",
                                             "aligned_alloc",
                                             "malloc_usable_size",
                                             NULL};

// The library itself, or one that it needs.
struct member {
    char *name;   // As it was asked for.
    void *handle; // Of one that is shared. The rest is for one that is copied.

    FILE *copy;
    char copy_path[48];
    struct elf_image image;    // Until the copy is written.
    struct search_path search; // The same.
};

struct library {
    void *handle;
    struct member members[MEMBERS_MAX]; // The library is the first.
    size_t count;
    struct buffer exports; // The members' names for their symbols, sorted, until they are copied.
};

// ---- Gathering the members ----

static bool is_shared_library(const char *name) {
    for (const char *const *prefix = SHARED_LIBRARY_PREFIXES; *prefix; prefix++)
        if (strncmp(file_base_name(name), *prefix, strlen(*prefix)) == 0) return true;
    return false;
}

// A library that the first member needs may need that one in turn, by its SONAME.
static const struct member *find_member(const struct library *library, const char *name) {
    const struct elf_image *first = &library->members[0].image;
    if (strcmp(name, elf_image_string(first, elf_image_value(first, DT_SONAME))) == 0)
        return &library->members[0];
    for (size_t i = 0; i < library->count; i++)
        if (strcmp(library->members[i].name, name) == 0) return &library->members[i];
    return NULL;
}

static struct member *add_member(struct library *library, const char *name, volley_error *error) {
    if (library->count == MEMBERS_MAX) {
        volley_fail(error, "it needs more than %d libraries", MEMBERS_MAX - 1);
        return NULL;
    }
    struct member *member = &library->members[library->count];
    member->name = strdup(name);
    if (!member->name) volley_fail(error, "out of memory");
    library->count += member->name != NULL;
    return member->name ? member : NULL;
}

// A debugger or a symbolizer opens the path from another process, so it cannot have "self" in it.
static bool create_copy(struct member *member, const char *path, volley_error *error) {
    char process[16] = "", label[MEMFD_NAME_BYTES];
    if (readlink("/proc/self", process, sizeof process - 1) < 0) return file_fail(error, "/proc");
    snprintf(label, sizeof label, "%s", file_base_name(path));
    int descriptor = memfd_create(label, MFD_CLOEXEC);
    if (descriptor < 0) return file_fail(error, path);
    snprintf(member->copy_path, sizeof member->copy_path, "/proc/%s/fd/%d", process, descriptor);
    member->copy = fdopen(descriptor, "w");
    if (member->copy) return true;
    close(descriptor);
    return volley_fail(error, "out of memory");
}

static bool read_member(struct member *member, const char *path,
                        const struct search_path *inherited, volley_error *error) {
    if (!elf_image_read(&member->image, path, error)) return false;
    if (!search_path_read(&member->search, &member->image, path, inherited))
        return volley_fail(error, "%s: out of memory", path);
    return create_copy(member, path, error);
}

// A shared library is opened by itself first, so that it binds to nothing of the copies'.
static bool add_needed(struct library *library, const char *name, const struct search_path *search,
                       volley_error *error) {
    struct member *member = add_member(library, name, error);
    if (!member) return false;
    bool is_shared = is_shared_library(name);
    if (is_shared) member->handle = dlopen(name, RTLD_NOW | RTLD_NOLOAD);
    if (member->handle) return true;

    char path[PATH_MAX];
    if (!library_search(name, search, path, error)) return false;
    if (!is_shared) return read_member(member, path, search, error);
    member->handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    return member->handle || volley_fail(error, "%s", dlerror());
}

// Breadth first, as the loader goes.
static bool add_all_needed(struct library *library, volley_error *error) {
    for (struct member *each = library->members; each < library->members + library->count; each++) {
        if (!each->copy) continue;
        for (const elf_entry *entry = each->image.entries; entry->d_tag != DT_NULL; entry++) {
            const char *name = elf_image_string(&each->image, entry->d_un.d_val);
            if (entry->d_tag != DT_NEEDED || find_member(library, name)) continue;
            if (!add_needed(library, name, &each->search, error)) return false;
        }
    }
    return true;
}

// ---- Copying them ----

static int compare_names(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool list_exports(struct library *library) {
    struct buffer *exports = &library->exports;
    for (size_t i = 0; i < library->count; i++) {
        const struct elf_image *image = &library->members[i].image;
        for (size_t k = 0; k < image->symbol_count; k++) {
            const char *name = elf_image_string(image, image->symbols[k].st_name);
            if (!elf_symbol_is_export(&image->symbols[k])) continue;
            if (!buffer_append(exports, (const void *)&name, sizeof name)) return false;
        }
    }
    if (exports->size > 0)
        qsort(exports->bytes, exports->size / sizeof(char *), sizeof(char *), compare_names);
    return true;
}

static bool is_private_symbol(void *context, const char *name) {
    const struct buffer *exports = &((const struct library *)context)->exports;
    for (const char *const *shared = SHARED_SYMBOLS; *shared; shared++)
        if (strcmp(name, *shared) == 0) return false;
    return exports->size > 0 && bsearch((const void *)&name, exports->bytes,
                                        exports->size / sizeof name, sizeof name, compare_names);
}

static const char *find_copy_path(void *context, const char *name) {
    const struct member *member = find_member(context, name);
    return member && member->copy ? member->copy_path : NULL;
}

// The first member goes last, since `find_member` reads its image.
static bool write_copies(struct library *library, volley_error *error) {
    struct stat first;
    char suffix[32];
    if (!list_exports(library)) return volley_fail(error, "out of memory");
    if (fstat(fileno(library->members[0].copy), &first) != 0) return file_fail(error, "its copy");
    snprintf(suffix, sizeof suffix, ".module.%ju", (uintmax_t)first.st_ino);

    for (size_t i = library->count; i-- > 0;) {
        struct member *member = &library->members[i];
        if (!member->copy) continue;
        const struct search_path *search = &member->search;
        const struct elf_renaming renaming = {
            library,
            is_private_symbol,
            suffix,
            find_copy_path,
            member->copy_path,
            search->after_environment[0] ? search->after_environment : search->before_environment,
        };
        if (!elf_rename(&member->image, &renaming, member->copy))
            return file_fail(error, member->name);
    }
    return true;
}

static void free_originals(struct library *library) {
    buffer_free(&library->exports);
    for (size_t i = 0; i < library->count; i++) {
        elf_image_free(&library->members[i].image);
        search_path_free(&library->members[i].search);
    }
}

// ---- Opening and closing ----

// The loader's messages begin with the path of a copy, which would tell the user nothing.
static bool load_copies(struct library *library, volley_error *error) {
    library->handle = dlopen(library->members[0].copy_path, RTLD_NOW | RTLD_LOCAL);
    if (library->handle) return true;

    const char *reason = dlerror(), *needed = "", *advice = "";
    for (size_t i = 0; i < library->count; i++) {
        size_t length = strlen(library->members[i].copy_path);
        if (strncmp(reason, library->members[i].copy_path, length) != 0) continue;
        if (reason[length] != ':') continue;
        reason += length + (i == 0 ? strlen(": ") : 0);
        if (i > 0) needed = library->members[i].name;
        break;
    }
    if (strstr(reason, "undefined symbol: volley_") || strstr(reason, "undefined symbol: bs_"))
        advice = "; if it was built for a newer Volley, upgrade this program";
    return volley_fail(error, "%s%s%s", needed, reason, advice);
}

struct library *library_open(const char *path, volley_error *error) {
    struct library *library = calloc(1, sizeof *library);
    if (!library) {
        volley_fail(error, "%s: out of memory", path);
        return NULL;
    }
    struct member *first = add_member(library, path, error);
    if (first && read_member(first, path, NULL, error)) {
        volley_error why;
        if (!add_all_needed(library, &why) || !write_copies(library, &why) ||
            !load_copies(library, &why))
            volley_fail(error, "%s: cannot be loaded: %s", path, why.message);
    }
    free_originals(library);
    if (library->handle) return library;
    library_close(library);
    return NULL;
}

struct library *library_open_named(const char *name, volley_error *error) {
    char file[PATH_MAX], path[PATH_MAX];
    snprintf(file, sizeof file, "%s%s%s", strncmp(name, "lib", strlen("lib")) == 0 ? "" : "lib",
             name, strchr(name, '.') ? "" : ".so");
    if (!library_search(file, &(struct search_path){0}, path, error)) return NULL;
    return library_open(path, error);
}

// The loader never unloads some libraries, such as most of C++. It knows each by its path, so the
// descriptor of one that stays must not be used again.
static void close_copy(const struct member *member) {
    void *still_loaded = dlopen(member->copy_path, RTLD_LAZY | RTLD_NOLOAD);
    if (still_loaded)
        dlclose(still_loaded);
    else
        fclose(member->copy);
}

void library_close(struct library *library) {
    if (!library) return;
    if (library->handle) dlclose(library->handle);
    for (struct member *each = library->members; each < library->members + library->count; each++) {
        if (each->copy) close_copy(each);
        if (each->handle) dlclose(each->handle);
        free(each->name);
    }
    free(library);
}

library_function *library_find(const struct library *library, const char *name) {
    return (library_function *)dlsym(library->handle, name);
}

const char *library_loaded_path(const struct library *library) {
    return library->members[0].copy_path;
}
