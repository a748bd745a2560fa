// The data folder's one copy of each file that matches share: those of large packs, and saves.
//
// A file is files/HASH. Each match or bundle that needs some lists their hashes in NAME.files, and
// the pruner deletes a file that no list has.
#ifndef SERVER_STORE_SHARED_FILES_H
#define SERVER_STORE_SHARED_FILES_H

#include "proto/timeline/pack.h"
#include "server/store/folder.h"

// Holds a reference to each. All zero is empty.
struct blob_list {
    struct blob **items;
    size_t count;
};

// Each adds what the list does not have yet. A small pack adds nothing. False when out of memory.
bool blob_list_add(struct blob_list *list, struct blob *blob);
bool blob_list_add_pack(struct blob_list *list, const struct pack *pack);
void blob_list_free(struct blob_list *list);

// Adds the files to the list of the match or bundle `name`, and writes those that the folder lacks.
// It waits for the disk.
bool shared_files_write(const struct data_folder *folder, const char *name,
                        const struct blob_list *files, volley_error *error);

// Appends the DIGEST_TEXT_BYTES of each hash in the list `name`.files to `hashes`. Returns false if
// the list is there and cannot be read.
bool shared_files_read_list(const struct data_folder *folder, const char *name,
                            struct buffer *hashes);

#endif
