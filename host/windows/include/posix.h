// The POSIX that Volley uses and mingw-w64 lacks. A build for Windows includes this in every file,
// so that nothing outside host/ has to know the platform.
#ifndef HOST_WINDOWS_POSIX_H
#define HOST_WINDOWS_POSIX_H

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

// The platform's 260 counts characters, and paths here are UTF-8.
#undef PATH_MAX
#define PATH_MAX 4096
#define NAME_MAX (3 * 255)

struct dirent;

// The result has '/' between its parts.
char *realpath(const char *path, char *resolved);
char *mkdtemp(char *path);
ssize_t getline(char **line, size_t *capacity, FILE *stream);
int alphasort(const struct dirent **first, const struct dirent **second);
int scandir(const char *folder, struct dirent ***entries, int (*keep)(const struct dirent *),
            int (*compare)(const struct dirent **, const struct dirent **));

#endif
