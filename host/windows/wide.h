// Paths for Windows' own calls. A library cannot rely on the code page of the game that loads it.
#ifndef HOST_WINDOWS_WIDE_H
#define HOST_WINDOWS_WIDE_H

#include <windows.h>

struct wide_path {
    wchar_t text[PATH_MAX];
};

// A path that is too long, or is not UTF-8, becomes the empty one, which names no file.
static inline struct wide_path wide_path(const char *path) {
    struct wide_path wide;
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide.text, PATH_MAX))
        wide.text[0] = L'\0';
    return wide;
}

#endif
