// A game's module on Windows: a DLL.
//
// A DLL calls its own functions, and Windows lets nobody write to its file while it is loaded. But
// a process has one DLL of each name for all that import it, so a module is refused if it would get
// another's in place of the one beside it.
#include "host/modules/library.h"
#include "host/modules/object_file.h"
#include "host/system/file.h"
#include "host/windows/wide.h"
#include "sim/hash/hash.h"

#include <inttypes.h>
#include <string.h>

enum { FILE_BYTES_MAX = 1 << 30, IMPORT_DEPTH_MAX = 4 };

struct library {
    HMODULE handle;
    char path[PATH_MAX];
};

// Writes up to PATH_MAX bytes.
static bool find_path(HMODULE handle, char *path) {
    struct wide_path wide;
    return GetModuleFileNameW(handle, wide.text, PATH_MAX) &&
           WideCharToMultiByte(CP_UTF8, 0, wide.text, -1, path, PATH_MAX, NULL, NULL);
}

// 0 if the file cannot be read.
static uint64_t hash_file(const char *path) {
    size_t size;
    void *bytes = file_read(path, FILE_BYTES_MAX, &size, NULL);
    uint64_t hash = bytes ? hash_bytes(bytes, size) : 0;
    free(bytes);
    return hash;
}

static const IMAGE_IMPORT_DESCRIPTOR *list_imports(HMODULE handle) {
    static const IMAGE_IMPORT_DESCRIPTOR NONE;
    const char *base = (const char *)handle;
    const IMAGE_NT_HEADERS *headers = (const void *)(base + ((IMAGE_DOS_HEADER *)handle)->e_lfanew);
    DWORD at = headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    return at ? (const void *)(base + at) : &NONE;
}

// Follows the imports of `handle` that have a file beside the module, but for Volley's own.
static bool has_own_imports(const char *path, HMODULE handle, int depth, volley_error *error) {
    for (const IMAGE_IMPORT_DESCRIPTOR *each = list_imports(handle); each->Name; each++) {
        const char *name = (const char *)handle + each->Name;
        char beside[2 * PATH_MAX], loaded[PATH_MAX];
        snprintf(beside, sizeof beside, "%.*s%s", (int)(file_base_name(path) - path), path, name);
        HMODULE imported = GetModuleHandleW(wide_path(name).text);
        bool is_volley = strncmp(name, "volley-", strlen("volley-")) == 0;
        uint64_t wanted = is_volley ? 0 : hash_file(beside);
        if (!wanted || !imported || !find_path(imported, loaded)) continue;
        if (hash_file(loaded) != wanted)
            return volley_fail(error,
                               "%s: cannot be loaded: it would get %s in place of the %s beside "
                               "it; give the two DLLs different names, or link that one in",
                               path, loaded, name);
        if (depth < IMPORT_DEPTH_MAX && !has_own_imports(path, imported, depth + 1, error))
            return false;
    }
    return true;
}

static void explain_failure(const char *path, DWORD cause, volley_error *error) {
    const char *reason = "Windows refused it";
    if (cause == ERROR_BAD_EXE_FORMAT) reason = "it is not a DLL for 64-bit Windows";
    if (cause == ERROR_MOD_NOT_FOUND)
        reason = "it is missing, or a DLL that it needs is not beside it or this program";
    if (cause == ERROR_PROC_NOT_FOUND) reason = "it needs a function that one of its DLLs lacks";
    volley_fail(error, "%s: cannot be loaded: %s (error %lu)", path, reason, cause);
}

static struct library *load(const char *name, const wchar_t *wide, DWORD flags,
                            volley_error *error) {
    struct library *library = calloc(1, sizeof *library);
    if (!library) {
        volley_fail(error, "%s: out of memory", name);
        return NULL;
    }
    DWORD old_mode;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &old_mode); // A message, and no dialog.
    library->handle = LoadLibraryExW(wide, NULL, flags);
    bool loaded = library->handle && find_path(library->handle, library->path);
    if (!loaded) explain_failure(name, GetLastError(), error);
    SetThreadErrorMode(old_mode, NULL);
    if (loaded && has_own_imports(library->path, library->handle, 0, error)) return library;
    library_close(library);
    return NULL;
}

// The DLLs that the module needs are looked for beside it, beside the program, and in the system.
struct library *library_open(const char *path, volley_error *error) {
    FILE *stream = file_open(path, "r");
    if (!stream) {
        file_fail(error, path);
        return NULL;
    }
    fclose(stream);
    wchar_t full[PATH_MAX] = L"";
    GetFullPathNameW(wide_path(path).text, PATH_MAX, full, NULL);
    return load(path, full, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS,
                error);
}

struct library *library_open_named(const char *name, volley_error *error) {
    return load(name, wide_path(name).text, 0, error);
}

void library_close(struct library *library) {
    if (library && library->handle) FreeLibrary(library->handle);
    free(library);
}

library_function *library_find(const struct library *library, const char *name) {
    return (library_function *)GetProcAddress(library->handle, name);
}

const char *library_loaded_path(const struct library *library) {
    return library->path;
}

bool object_file_path(uintptr_t code, char *path) {
    HMODULE holder;
    const DWORD by_address =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    return GetModuleHandleExW(by_address, (LPCWSTR)code, &holder) && find_path(holder, path);
}

struct module_identity object_file_identify(uintptr_t code) {
    struct module_identity identity = {""};
    char path[PATH_MAX];
    uint64_t hash = object_file_path(code, path) ? hash_file(path) : 0;
    if (hash) snprintf(identity.id, sizeof identity.id, "%016" PRIx64, hash);
    return identity;
}
