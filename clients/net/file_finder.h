// Finds the files of a server's pack on a client's own disk, and keeps those that are downloaded.
#ifndef CLIENTS_NET_FILE_FINDER_H
#define CLIENTS_NET_FILE_FINDER_H

#include "volley/session.h"

#include <limits.h>

// Each is "" if there is no such folder.
struct file_finder {
    char pack_folder[PATH_MAX], cache_folder[PATH_MAX];
};

bool file_finder_open(struct file_finder *finder, const volley_session_options *options,
                      volley_error *error);

// Answers what the session asks for, but leaves the rest for the next call after some milliseconds.
void file_finder_answer(const struct file_finder *finder, volley_session *session);

// For `session_keep_files`, with the finder. A cache that cannot be written only costs a download.
void file_finder_keep(void *context, const volley_file_id *file, const uint8_t *bytes);

#endif
