// Makes the files of an unfinished match fit to be written on.
#ifndef SERVER_STORE_SALVAGE_H
#define SERVER_STORE_SALVAGE_H

#include "proto/replay/replay.h"
#include "server/store/folder.h"

// If the replay, whose bytes these are, is not whole: copies it aside as it was found, and logs
// what is lost. It waits for the disk.
void salvage_keep_damaged(const struct data_folder *folder, const char *name, const uint8_t *bytes,
                          const struct replay *replay);

// Has the disk's thread cut the replay to this size, and the hash log to its last whole line.
void salvage_cut(struct data_folder *folder, const char *name, size_t size);

#endif
