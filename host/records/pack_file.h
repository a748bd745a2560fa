// Reads a pack that is built into the rules, or that is a folder, in the form that matches share.
//
// A folder's pack is named as the folder, and is the files that its game asks for. For a game that
// does not say, it is every file but the hidden ones and those that editors leave behind. Files are
// sorted by name. No pack comes loaded, and each function returns NULL on failure.
#ifndef HOST_RECORDS_PACK_FILE_H
#define HOST_RECORDS_PACK_FILE_H

#include "proto/timeline/timeline.h"

// Keeps files out of a pack. A game that asks for one of them by name gets no pack at all.
struct pack_filter {
    bool (*withholds_path)(const void *context, const char *path); // Of a file or a folder.
    bool (*withholds_bytes)(const void *context, const uint8_t *bytes, size_t size);
    const void *context;
    struct buffer *withheld; // If set, it gets the name of each that is kept out, and a NUL.
};

// `name` is a built-in pack, else a folder; write "./embers" for a folder that a built-in pack
// hides. NULL is the default pack, or an empty one if the rules have none.
struct pack *pack_read(const volley_rules *rules, const char *name, volley_error *error);
struct pack *pack_read_filtered(const volley_rules *rules, const char *name,
                                const struct pack_filter *filter, volley_error *error);

// A folder as a game that does not say would get it.
struct pack *pack_read_whole_folder(const char *folder, volley_error *error);

// The built-in pack of that name, or for NULL the default; or NULL if there is none.
const volley_pack *pack_find_built_in(const volley_rules *rules, const char *name);

// Whether a file's name leads neither out of its pack's folder, nor to a hidden file.
bool pack_name_stays_inside(const char *name);

// A new game of the pack that `pack_read` gives.
bool pack_start(const volley_rules *rules, const char *name, uint64_t seed,
                struct timeline *timeline, volley_error *error);
bool pack_start_with(const volley_rules *rules, const char *name, const struct match_setup *setup,
                     struct timeline *timeline, volley_error *error);

#endif
