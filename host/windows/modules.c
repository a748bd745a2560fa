// A game's module on Windows: a DLL.
#include "host/modules/library.h"
#include "host/modules/object_file.h"
#include "host/system/file.h"
#include "host/windows/wide.h"
#include "sim/hash/hash.h"

#include <inttypes.h>

enum { FILE_BYTES_MAX = 1 << 30 };

static void explain_failure(const char *path, DWORD cause, volley_error *error) {
    const char *reason = "Windows refused it";
    if (cause == ERROR_BAD_EXE_FORMAT) reason = "it is not a DLL for 64-bit Windows";
    if (cause == ERROR_MOD_NOT_FOUND)
        reason = "a DLL that it needs is not beside it or this program";
    if (cause == ERROR_PROC_NOT_FOUND) reason = "it needs a function that one of its DLLs lacks";
    volley_fail(error, "%s: cannot be loaded: %s (error %lu)", path, reason, cause);
}

// The DLLs that the module needs are looked for beside it, beside the program, and in the system.
void *library_open(const char *path, volley_error *error) {
    wchar_t full[PATH_MAX] = L"";
    GetFullPathNameW(wide_path(path).text, PATH_MAX, full, NULL);
    DWORD old_mode;
    SetThreadErrorMode(SEM_FAILCRITICALERRORS, &old_mode); // A message, and no dialog.
    HMODULE library = LoadLibraryExW(
        full, NULL, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
    if (!library) explain_failure(path, GetLastError(), error);
    SetThreadErrorMode(old_mode, NULL);
    return library;
}

void library_close(void *library) {
    if (library) FreeLibrary(library);
}

library_function *library_find(void *library, const char *name) {
    return (library_function *)GetProcAddress(library, name);
}

// Windows' loader checks a file's contents itself.
bool object_file_check(const char *path, volley_error *error) {
    FILE *stream = file_open(path, "r");
    if (!stream) return file_fail(error, path);
    fclose(stream);
    return true;
}

struct module_identity object_file_identify(uintptr_t code) {
    struct module_identity identity = {""};
    HMODULE holder;
    struct wide_path wide;
    char path[PATH_MAX];
    const DWORD by_address =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    if (!GetModuleHandleExW(by_address, (LPCWSTR)code, &holder)) return identity;
    if (!GetModuleFileNameW(holder, wide.text, PATH_MAX)) return identity;
    if (!WideCharToMultiByte(CP_UTF8, 0, wide.text, -1, path, sizeof path, NULL, NULL))
        return identity;

    size_t size;
    void *bytes = file_read(path, FILE_BYTES_MAX, &size, NULL);
    if (bytes) snprintf(identity.id, sizeof identity.id, "%016" PRIx64, hash_bytes(bytes, size));
    free(bytes);
    return identity;
}
