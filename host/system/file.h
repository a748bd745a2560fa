// Reads and writes whole files. Paths are UTF-8, and errors begin with the path.
#ifndef HOST_SYSTEM_FILE_H
#define HOST_SYSTEM_FILE_H

#include "volley/rules.h"

#include <stdio.h>

// Permissions for a new file, before the umask.
enum { FILE_SHARED = 0666, FILE_PRIVATE = 0600 };

// As fopen, with a mode of "r", "w" or "a". The stream is binary, and no child inherits it.
FILE *file_open(const char *path, const char *mode);

// Returns the bytes, followed by a NUL that `size` does not count, for the caller to free; or NULL.
// Pipes work too.
void *file_read(const char *path, size_t max_bytes, size_t *size, volley_error *error);
void *file_read_stream(FILE *stream, const char *name, size_t max_bytes, size_t *size,
                       volley_error *error);

// Whether the file can be read, and has just these bytes.
bool file_has_bytes(const char *path, const void *bytes, size_t size);

// Waits until standard input has bytes or has ended, and returns false if the time is up first.
// Bytes in the stream's own buffer are not seen, so make it unbuffered.
bool file_await_input(int timeout_ms);

// Leaves either the old file or all of the new one, even after a power cut. A file that exists
// keeps its permissions, and a symbolic link stays one.
bool file_write(const char *path, const void *bytes, size_t size, int mode, volley_error *error);

// Makes a folder, and those above it, unless they exist.
bool file_make_folder(const char *path, volley_error *error);

// The same for the folder in which a file is to be.
bool file_make_folder_of(const char *path, volley_error *error);

// Makes a new, private folder under $TMPDIR or /tmp. `path` has room for PATH_MAX bytes.
bool file_make_temporary_folder(char *path, const char *prefix, volley_error *error);

// Finds the folder for this user's caches, or returns false. `path` has room for PATH_MAX bytes.
bool file_find_user_caches(char *path);

// Deletes a file, or a folder with all that it holds. No link is followed.
bool file_remove_tree(const char *path, volley_error *error);

bool file_is_folder(const char *path);

// What follows the last separator.
const char *file_base_name(const char *path);

// Writes `folder`/`name` to `path`, which has room for PATH_MAX bytes.
bool file_join(char *path, const char *folder, const char *name, volley_error *error);

// Sets the error to the path and what `errno` says, and returns false.
bool file_fail(volley_error *error, const char *path);

#endif
