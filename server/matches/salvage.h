// Makes the files of an unfinished match fit to be written on: cuts off what is not whole.
#ifndef SERVER_MATCHES_SALVAGE_H
#define SERVER_MATCHES_SALVAGE_H

#include "host/records/replay_file.h"
#include "server/storage/store.h"

// If the replay has bytes after its last whole record, keeps a copy of all of it beside it, and
// logs what is lost. Fails if the copy cannot be made.
bool salvage_keep_damaged(const struct store *store, const char *name,
                          const struct replay_file *file, volley_error *error);

// Cuts the replay to `size`, and the hash log to its last whole line.
bool salvage_cut(const struct store *store, const char *name, size_t size, volley_error *error);

#endif
