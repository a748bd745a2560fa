// Opens, replaces and removes files, as Windows does.
#include "host/system/file.h"

#include "host/system/clock.h"
#include "host/windows/wide.h"

#include <direct.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <io.h>

FILE *file_open(const char *path, const char *mode) {
    return _wfopen(wide_path(path).text, (wchar_t[]){mode[0], L'b', L'N', L'\0'});
}

// Windows cannot wait on an editor's pipe. Peeking fails on one that has ended, and on a file.
bool file_await_input(int timeout_ms) {
    enum { PEEK_EVERY_MS = 10 };
    for (int waited_ms = 0; waited_ms < timeout_ms; waited_ms += PEEK_EVERY_MS) {
        DWORD size;
        if (!PeekNamedPipe(GetStdHandle(STD_INPUT_HANDLE), NULL, 0, NULL, &size, NULL) || size > 0)
            return true;
        Sleep(PEEK_EVERY_MS);
    }
    return false;
}

const char *file_base_name(const char *path) {
    const char *name = path;
    for (; *path; path++)
        if (*path == '/' || *path == '\\') name = path + 1;
    return name;
}

static bool has_attribute(const char *path, DWORD attribute) {
    DWORD attributes = GetFileAttributesW(wide_path(path).text);
    return attributes != INVALID_FILE_ATTRIBUTES && (attributes & attribute);
}

bool file_is_folder(const char *path) {
    return has_attribute(path, FILE_ATTRIBUTE_DIRECTORY);
}

static bool write_draft(const char *draft, const void *bytes, size_t size) {
    FILE *stream = file_open(draft, "w");
    if (!stream) return false;
    bool written = fwrite(bytes, 1, size, stream) == size && fflush(stream) == 0;
    if (written) written = _commit(_fileno(stream)) == 0;
    return fclose(stream) == 0 && written;
}

// A new file takes its permissions from its folder, which in a user's profile is private.
bool file_write(const char *path, const void *bytes, size_t size, int mode, volley_error *error) {
    (void)mode;
    char draft[PATH_MAX + 64];
    snprintf(draft, sizeof draft, "%.*s.%lu-%" PRIu64 ".tmp", (int)(file_base_name(path) - path),
             path, GetCurrentProcessId(), clock_now_us());
    if (write_draft(draft, bytes, size)) {
        if (MoveFileExW(wide_path(draft).text, wide_path(path).text,
                        MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH))
            return true;
        errno = EACCES; // The file is read-only, or open in another program.
    }
    file_fail(error, path);
    _wremove(wide_path(draft).text);
    return false;
}

bool file_find_user_caches(char *path) {
    const wchar_t *folder = _wgetenv(L"LOCALAPPDATA");
    return folder && WideCharToMultiByte(CP_UTF8, 0, folder, -1, path, PATH_MAX, NULL, NULL) > 1;
}

static bool empty_folder(const char *folder, volley_error *error) {
    DIR *listing = opendir(folder);
    if (!listing) return file_fail(error, folder);
    bool removed = true;
    for (const struct dirent *entry; removed && (entry = readdir(listing));) {
        char path[PATH_MAX];
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
        removed = file_join(path, folder, entry->d_name, error) && file_remove_tree(path, error);
    }
    closedir(listing);
    return removed;
}

bool file_remove_tree(const char *path, volley_error *error) {
    if (!file_is_folder(path)) return _wremove(wide_path(path).text) == 0 || file_fail(error, path);
    bool is_link = has_attribute(path, FILE_ATTRIBUTE_REPARSE_POINT);
    if (!is_link && !empty_folder(path, error)) return false;
    return _wrmdir(wide_path(path).text) == 0 || file_fail(error, path);
}
