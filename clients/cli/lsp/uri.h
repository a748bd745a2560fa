// Converts between the URIs by which an editor names files, and paths.
#ifndef CLIENTS_CLI_LSP_URI_H
#define CLIENTS_CLI_LSP_URI_H

#include <limits.h>
#include <stdbool.h>

enum { URI_BYTES_MAX = 3 * PATH_MAX + sizeof "file:///" };

// False if `uri` names no file, as for a buffer that has never been saved.
bool uri_to_path(const char *uri, char path[PATH_MAX]);

void uri_from_path(const char *path, char uri[URI_BYTES_MAX]);

// Rewrites a path so that all paths to one file are the same, also before the file exists.
void path_make_canonical(char path[PATH_MAX]);

// Cuts a path down to its folder, or returns false if there is no folder above.
bool path_cut_last(char *path);

#endif
